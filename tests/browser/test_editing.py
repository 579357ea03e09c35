"""Editing one case and the table of constraints, faster than the dashboard answers."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import RACES
from tests.helpers import INPUTS

pytestmark = [pytest.mark.browser, pytest.mark.slow]

BACK = "Back to the row's own values"
CONSTRAINTS = "Counterfactuals and constraints"
# The columns of the table of constraints, counted from 0.
MIN, MAX, VALUES = 2, 3, 5


def open_first_case(visitor, files):
    visitor.set_up(files)
    visitor.run_audit()
    visitor.go_to("One case")
    visitor.sees("For row 0, with its own values")


def sees_answer_for(visitor, model, row):
    """Check that the form holds this row, and that the model's answer for it stands beside."""
    for name in ("income", "debt"):
        expect(visitor.field(name)).to_have_value(f"{row[name].item():g}")
    probability = f"{model.predict_proba(row)[0, 1]:.1%}"
    score = visitor.main.get_by_test_id("stMetricValue").last
    expect(score).to_have_text(probability)
    # No answer that comes later may take its place.
    visitor.settle()
    assert score.inner_text() == probability


def test_edits_made_while_the_model_is_asked_get_their_own_answer(
    visitor, files, gate, model, frame
):
    open_first_case(visitor, files)
    for race in range(RACES):
        gate.shut()
        visitor.type("income", str(70 + race))
        gate.wait_for_model()
        visitor.sees("Asking the model")
        expect(visitor.main.get_by_test_id("stMetric")).to_have_count(0)
        visitor.field("debt").fill(str(1 + race % 2))
        visitor.field("income").fill(str(30 + race))
        # The first answer arrives while the last edit is still being typed.
        gate.open()
        visitor.page.keyboard.press("Enter")
        sees_answer_for(visitor, model, frame[:1].assign(income=30 + race, debt=1 + race % 2))


def test_going_back_straight_after_an_edit_gives_the_rows_own_answer(visitor, files, model, frame):
    open_first_case(visitor, files)
    for race in range(RACES):
        visitor.field("income").fill(str(70 + race))
        visitor.button(BACK).click()
        sees_answer_for(visitor, model, frame[:1])

        visitor.field("income").fill(str(20 + race))
        visitor.page.keyboard.press("Enter")
        visitor.button(BACK).click()
        sees_answer_for(visitor, model, frame[:1])
        visitor.sees("For row 0, with its own values")


def constraints_table(visitor):
    return visitor.main.get_by_test_id("stDataFrame").filter(has_text="May change")


def cell(visitor, feature, column):
    """A cell as screen readers have it. What is seen is drawn on a canvas."""
    row = INPUTS.index(feature)
    return constraints_table(visitor).get_by_test_id(f"glide-cell-{column}-{row}")


def type_in_cell(visitor, feature, column, text):
    """Open a cell and type in it, without confirming."""
    keyboard = visitor.page.keyboard
    constraints_table(visitor).click(position={"x": 30, "y": 50 + 35 * INPUTS.index(feature)})
    for passed in range(column):
        expect(cell(visitor, feature, passed)).to_be_focused()
        keyboard.press("ArrowRight")
    expect(cell(visitor, feature, column)).to_be_focused()
    keyboard.press("Enter")
    visitor.page.locator(".gdg-input").fill(text)


def test_the_table_of_constraints_keeps_each_edit_and_binds_the_search(visitor, files):
    visitor.set_up(
        files, sections=["counterfactuals"], counterfactuals={"rows": 30}, attach_rows=True
    )
    visitor.unfold(CONSTRAINTS)
    for race in range(RACES):
        # Each edit starts a check, whose end draws the page again during the next edit.
        edits = [("income", MAX, str(46 + race % 2)), ("debt", MIN, str(1 + race % 2))]
        for edit in edits:
            type_in_cell(visitor, *edit)
            visitor.page.keyboard.press("Enter")
        visitor.settle()
        for feature, column, text in edits:
            expect(cell(visitor, feature, column)).to_have_text(text)
    most_income, least_debt = (int(text) for _, _, text in edits)

    type_in_cell(visitor, "income", MAX, "20")
    visitor.page.keyboard.press("Enter")
    visitor.settle()
    visitor.click("Undo")
    expect(cell(visitor, "income", MAX)).to_have_text(str(most_income))
    type_in_cell(visitor, "housing", VALUES, "rent; free")
    visitor.run_audit()

    result = visitor.downloaded_audit()
    assert result.definition["features"] == {
        "income": {"max": most_income},
        "debt": {"min": least_debt},
        "housing": {"values": ["rent", "free"]},
    }
    changes = pd.DataFrame([entry.changes for entry in result.counterfactuals], columns=INPUTS)
    assert changes.income.max() == most_income
    assert changes.debt.min() >= least_debt
    assert "own" not in set(changes.housing)


def test_a_click_straight_after_typing_in_a_cell_loses_nothing(visitor, files):
    # Tall enough to show the button and the table together.
    visitor.page.set_viewport_size({"width": 1366, "height": 2000})
    visitor.set_up(files)
    for race in range(RACES):
        visitor.go_to("Set up")
        visitor.unfold(CONSTRAINTS)
        type_in_cell(visitor, "income", MAX, str(50 + race))
        visitor.go_to("Findings")
        visitor.go_to("Set up")
        visitor.unfold(CONSTRAINTS)
        type_in_cell(visitor, "debt", MAX, str(5 + race))
        visitor.run_audit()
        features = visitor.downloaded_audit().definition["features"]
        assert features == {"income": {"max": 50 + race}, "debt": {"max": 5 + race}}
