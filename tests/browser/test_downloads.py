"""A download always comes, has what is on the screen, and reaches no one else."""

import io
import zipfile

import pytest
import yaml
from playwright.sync_api import expect

from evenhand.result import Audit, definition_of
from tests.browser.driving import RACES
from tests.helpers import pdf_pages

pytestmark = [pytest.mark.browser, pytest.mark.slow]

OWNER = "Owner of the model"


def test_a_download_straight_after_typing_has_what_was_typed(visitor, files):
    visitor.set_up(files)
    visitor.run_audit()
    visitor.go_to("Report")
    for race in range(RACES):
        visitor.field(OWNER).fill(f"Ada {race}")
        saved = Audit.from_json(visitor.download("Download JSON"))
        assert definition_of(saved).owner == f"Ada {race}"

        visitor.field(OWNER).fill(f"Grace {race}")
        assert f"Grace {race}" in " ".join(pdf_pages(visitor.download("Download PDF")))

        visitor.field(OWNER).fill(f"Mary {race}")
        with zipfile.ZipFile(io.BytesIO(visitor.saved_work())) as work:
            assert yaml.safe_load(work.read("audit.yaml"))["owner"] == f"Mary {race}"


def test_downloads_come_while_another_visitors_audit_runs(new_visitor, address, files, gate):
    reader = new_visitor(address)
    reader.set_up(files, owner="The reader")
    reader.run_audit()
    expected = reader.downloaded_audit()
    assert definition_of(expected).owner == "The reader"

    other = new_visitor(address)
    other.set_up(files, owner="The other")
    gate.shut()
    other.click("Run the audit")
    gate.wait_for_model()
    for _ in range(RACES):
        assert Audit.from_json(reader.download("Download JSON")) == expected
        assert yaml.safe_load(reader.download("Download YAML"))["owner"] == "The reader"
    expect(other.button("Cancel")).to_be_visible()
    gate.open()
    other.wait_for_job()
    assert other.downloaded_audit().groups == expected.groups

    with reader.page.expect_download() as waiting:
        reader.click("Download JSON")
    link = waiting.value.url
    assert Audit.from_json(reader.page.request.get(link).body()) == expected
    for stranger in (other, new_visitor(address)):
        answer = stranger.page.request.get(link)
        assert answer.status == 404
        assert "The reader" not in answer.text()
