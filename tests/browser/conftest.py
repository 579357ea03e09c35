import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, Visitor, launch, running_dashboard
from tests.browser.gate import Gate
from tests.models.hosting import SECRET


@pytest.fixture(scope="session")
def needs_chromium():
    if CHROMIUM is None:
        if os.environ.get("CI"):
            pytest.fail("Chromium is not installed.")
        pytest.skip("Chromium is not installed.")


# Not for the session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser(needs_chromium):
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def address(needs_chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    env = {
        "MODEL_KEY": f"Bearer {SECRET}",
        "NO_PROXY": "127.0.0.1",
        # A model that a test holds at its gate must not be stopped as one that has hung.
        "EVENHAND_MODEL_SECONDS": "3600",
    }
    with running_dashboard(folder, env=env) as address:
        yield address


@pytest.fixture
def new_visitor(browser):
    """A function from an address to a visitor, whose pages must ask no other address."""
    visitors = []

    def arrive(address):
        visitors.append(Visitor(browser, address))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.leave()
        local = (visitor.address, f"blob:{visitor.address}", "data:")
        assert [url for url in visitor.requests if not url.startswith(local)] == []


@pytest.fixture
def visitor(new_visitor, address):
    return new_visitor(address)


@pytest.fixture
def gate(files, model):
    """Replace the model in `files` with one that answers only while this gate is open."""
    gate = Gate(files)
    gate.save(model, files / "model.joblib")
    yield gate
    gate.open()
