"""Work is found again: in another tab, after Back or a reload, and from its zip after a restart."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from evenhand.result import definition_of
from tests.browser.driving import running_dashboard

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_tabs_share_the_work_and_neither_overwrites_the_other(visitor, files):
    visitor.set_up(files, approve_from=0.5)
    second = visitor.in_new_tab(visitor.link_to("Set up"))
    second.type("Cut-off value", "0.3")

    visitor.page.bring_to_front()
    visitor.click("Run the audit")
    visitor.sees("changed in another tab")
    expect(visitor.field("Cut-off value")).to_have_value("0.3")
    visitor.select("Reference for sex", "female")

    second.page.bring_to_front()
    second.type("Cut-off value", "0.4")
    # Until it has shown the other's choice, this tab would refuse to run too.
    second.sees_chosen("Reference for sex", "female")
    second.run_audit()
    visitor.page.bring_to_front()
    visitor.go_to("Findings")
    definition = definition_of(visitor.downloaded_audit())
    assert float(definition.approve_from) == 0.4
    assert definition.groups[0].reference == "female"


def test_links_back_and_reload_work_as_on_any_site(visitor, files, model, frame):
    rates = frame.assign(approved=model.predict(frame) == "good").groupby("sex").approved.mean()
    ratio = f"{rates.female / rates.male:.2f}"
    visitor.set_up(files)
    visitor.run_audit()
    findings = visitor.page.url
    evidence = visitor.main.get_by_role("link", name="Evidence").first
    visitor.in_new_tab(evidence).sees(ratio)

    visitor.page.bring_to_front()
    evidence.click()
    expect(visitor.page).not_to_have_url(findings)
    visitor.settle()
    groups = visitor.page.url
    title = visitor.main.get_by_role("heading", level=1)
    groups_title = title.inner_text()
    visitor.go_to("Report")
    visitor.type("Owner of the model", "Credit risk")

    visitor.page.go_back()
    expect(title).to_have_text(groups_title)
    expect(visitor.page).to_have_url(groups)
    visitor.page.reload()
    visitor.sees(ratio)
    visitor.page.go_back()
    expect(visitor.page).to_have_url(findings)
    expect(evidence).to_be_visible()
    visitor.page.go_forward()
    expect(title).to_have_text(groups_title)
    visitor.page.go_forward()
    expect(visitor.field("Owner of the model")).to_have_value("Credit risk")


def test_saved_work_comes_back_after_a_restart(new_visitor, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    data = (files / "applicants.csv").read_bytes()

    def holds_the_data():
        return any(path.is_file() and path.read_bytes() == data for path in folder.rglob("*"))

    with running_dashboard(folder) as address:
        visitor = new_visitor(address)
        visitor.set_up(files, approve_from=0.4, owner="Credit risk")
        visitor.run_audit()
        before = visitor.downloaded_audit()
        work = visitor.saved_work("Include the model", "Include the data")
        assert holds_the_data()
    assert not holds_the_data()

    (files / "work.zip").write_bytes(work)
    with running_dashboard(folder, port=urlsplit(address).port):
        visitor.page.reload()
        visitor.sees("has been restarted")
        visitor.go_to("Set up")
        visitor.open_saved(files / "work.zip")
        visitor.sees("runs the code inside it")
        assert visitor.downloaded_audit() == before
        visitor.go_to("Set up")
        visitor.click("I trust this file")
        visitor.run_audit()
        after = visitor.downloaded_audit()
    assert after.seconds != before.seconds
    assert after.groups == before.groups
    assert after.definition == before.definition
