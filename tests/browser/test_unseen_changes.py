"""A tab keeps what is typed in it, and says what another tab did before it acts on that."""

import re

import pytest
from playwright.sync_api import expect

from evenhand.result import definition_of

pytestmark = [pytest.mark.browser, pytest.mark.slow]

SAVE = re.compile("^Save$")
RESPONSE = "Your response"
RULE = "this must hold"


def test_what_is_typed_outlasts_a_visit_to_another_page(visitor, files, frame):
    people = frame.assign(case_number=[f"C{row}" for row in frame.index])
    people.to_csv(files / "applicants.csv", index=False)
    visitor.set_up(files, id="case_number")
    visitor.run_audit()
    visitor.click("Respond")
    visitor.field(RESPONSE).fill("Half a thought")
    visitor.go_to("Rules")
    visitor.field(RULE).fill("income > 10")
    visitor.go_to("Findings")
    visitor.sees("Not saved yet")
    visitor.click("Respond")
    expect(visitor.field(RESPONSE)).to_have_value("Half a thought")
    visitor.field(RESPONSE).fill("A whole thought")
    visitor.click(SAVE)
    visitor.sees(": A whole thought")
    visitor.click("Undo")
    expect(visitor.main).not_to_contain_text("thought")
    visitor.go_to("Rules")
    expect(visitor.field(RULE)).to_have_value("income > 10")

    visitor.go_to("One case")
    visitor.type("Row of the data", "7")
    expect(visitor.page).to_have_url(re.compile(r"\?row=7$"))
    visitor.page.reload()
    visitor.sees("For row 7 (id C7), with its own values")
    visitor.type("Or its id", "C12")
    expect(visitor.page).to_have_url(re.compile("id=C12"))
    visitor.page.goto(visitor.page.url)
    visitor.sees("For row 12 (id C12), with its own values")


def test_a_tab_is_told_of_anothers_changes_before_it_acts_on_them(visitor, files):
    visitor.set_up(files, approve_from=0.5)
    visitor.run_audit()
    other = visitor.in_new_tab(visitor.link_to("Findings"))
    other.click("Respond")
    other.field(RESPONSE).fill("Theirs")
    other.click(SAVE)
    other.sees(": Theirs")

    visitor.page.bring_to_front()
    visitor.click("Respond")
    visitor.type(RESPONSE, "Mine")
    visitor.sees(": Theirs")
    visitor.sees("Yours is not saved")
    visitor.page.keyboard.press("Escape")
    visitor.click("Respond")
    expect(visitor.field(RESPONSE)).to_have_value("Mine")
    visitor.click("Replace the saved text")
    visitor.sees(": Mine")
    visitor.go_to("Rules")

    other.page.bring_to_front()
    other.go_to("Set up")
    other.type("Cut-off value", "0.3")
    other.go_to("Report")
    with other.page.expect_download() as waiting:
        other.click("Download YAML (earlier audit)")
    assert waiting.value.suggested_filename == "earlier-audit.yaml"

    visitor.page.bring_to_front()
    visitor.type(RULE, "income > 10")
    visitor.click("Undo")
    visitor.sees("Click again to undo changing “Cut-off value")
    visitor.click("Add and prove")
    visitor.sees("” is now 0.3")
    visitor.click("Add and prove")
    visitor.sees("The domain of the proofs")
    visitor.wait_for_job()
    assert float(definition_of(visitor.downloaded_audit()).approve_from) == 0.3
