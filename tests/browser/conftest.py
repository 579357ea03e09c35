import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, Visitor, launch, running_dashboard


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        if os.environ.get("CI"):
            pytest.fail("Chromium is not installed.")
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    with running_dashboard(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def visitor(browser, address):
    visitor = Visitor(browser, address)
    yield visitor
    visitor.page.close()
    local = (address, f"blob:{address}", "data:")
    assert [url for url in visitor.requests if not url.startswith(local)] == []
