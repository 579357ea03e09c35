"""A generated file in the shape of the HMDA register goes from upload to an audit in one click."""

import numpy as np
import pandas as pd
import pytest

from pages.work import actions
from pages.work.hmda import usual_settings
from tests.work.driving import answer, run, upload

BLACK = "Black or African American"


def register(rows=3000):
    """Black applicants are denied more often and pay half a point more, all else being equal."""
    rng = np.random.default_rng(5)

    def draw(*values):
        return rng.choice(np.array(values, dtype=object), rows)

    frame = pd.DataFrame(
        {
            "derived_loan_product_type": draw("Conventional:First Lien", "FHA:First Lien"),
            "derived_ethnicity": draw(
                *["Not Hispanic or Latino"] * 4, "Hispanic or Latino", "Ethnicity Not Available"
            ),
            "derived_race": draw("White", "White", BLACK, "Race Not Available"),
            "derived_sex": draw("Male", "Female", "Joint", "Sex Not Available"),
            "loan_purpose": draw(1, 31, 32),
            "loan_amount": rng.integers(10, 60, rows) * 10_000 + 5000,
            "loan_to_value_ratio": draw(*range(60, 98), "Exempt"),
            "income": rng.integers(30, 200, rows),
            "debt_to_income_ratio": draw("<20%", "20%-<30%", "30%-<36%", 36, 42, "50%-60%", "NA"),
            "applicant_age": draw("<25", "35-44", "65-74", 8888),
        }
    )
    ages = {"<25": "No", "35-44": "No", "65-74": "Yes", 8888: "NA"}
    frame["applicant_age_above_62"] = frame["applicant_age"].map(ages)
    is_black = frame["derived_race"] == BLACK
    is_approved = rng.random(rows) < 0.55 + frame["income"] / 500 - 0.3 * is_black
    decided = np.where(is_approved, draw(1, 1, 2), 3)
    frame["action_taken"] = np.where(rng.random(rows) < 0.2, draw(4, 5, 6, 7, 8), decided)
    rate = (rng.integers(48, 58, rows) / 8 + 0.5 * is_black).astype(object)
    frame["interest_rate"] = rate.where(frame["action_taken"].isin([1, 2, 6, 8]), "NA")
    return frame


@pytest.fixture
def uploaded(new_workspace, tmp_path):
    def make(frame):
        frame.to_csv(tmp_path / "register.csv", index=False)
        workspace = new_workspace()
        upload(workspace, "data", tmp_path / "register.csv")
        return workspace, usual_settings(workspace.preview)

    return make


def test_one_click_gives_the_examiners_population_and_groups(uploaded):
    frame = register()
    workspace, usual = uploaded(frame)
    workspace.change(
        "naming", lambda draft: draft.with_answer(("wording", "income", "printed"), "pay")
    )
    actions.take_usual_settings(workspace, usual)
    assert usual.are_in(workspace.draft)
    assert "withdrawn (4)" in usual.in_words["Rows kept"]
    audit = run(workspace).audit

    kept = frame[frame["action_taken"].isin([1, 2, 3])]
    is_hispanic = kept["derived_ethnicity"] == "Hispanic or Latino"
    race = kept["derived_race"].replace("Race Not Available", "(missing)")
    by_origin = (kept["action_taken"] != 3).groupby(race.mask(is_hispanic, "Hispanic or Latino"))
    groups = [group for group in audit.groups if group.grouping == "race and ethnicity"]
    assert {group.group: group.n for group in groups} == dict(by_origin.size())
    assert {group.group: group.approved for group in groups} == dict(by_origin.sum())
    assert [summary.reference for summary in audit.groupings] == ["White", "Male", "under 62"]
    assert audit.definition["names"]["income"] == "pay"

    gaps = {(gap.outcome, gap.basis): gap for gap in audit.disparities if gap.group == BLACK}
    for key in [("approval", "controls"), ("approval", "within"), ("interest_rate", "controls")]:
        assert gaps[key].verdict == "flagged"
    adjusted = gaps["approval", "controls"].difference
    assert adjusted.low < -0.3 < adjusted.high
    rates = pd.to_numeric(kept["interest_rate"], errors="coerce")[~is_hispanic].groupby(race).mean()
    price_gap = gaps["interest_rate", "raw"].difference.value
    assert price_gap == pytest.approx(rates[BLACK] - rates["White"])
    pairs = [pair for pair in audit.matched_pairs if pair.group == BLACK]
    assert {frame["action_taken"][pair.row] for pair in pairs} == {3}
    assert {frame["action_taken"][pair.match] for pair in pairs} <= {1, 2}

    answer(workspace, "Reference for derived_sex", "Female")
    assert not usual.are_in(workspace.draft)


def test_only_what_the_file_holds_is_offered(uploaded):
    frame = register(600).query("derived_ethnicity != 'Hispanic or Latino' and action_taken < 4")
    frame = frame.query("derived_sex in ['Female', 'Joint'] and action_taken != 2")
    few = ["action_taken", "derived_race", "derived_ethnicity", "derived_sex", "applicant_age"]
    workspace, usual = uploaded(frame[few].assign(income="NA"))
    actions.take_usual_settings(workspace, usual)
    audit = run(workspace).audit
    assert not {"where", "controls", "within", "amounts"} & audit.definition.keys()
    assert audit.scope.approved == (frame["action_taken"] == 1).sum()
    assert "8888" not in [group.group for group in audit.groups]


def test_a_recoded_decision_is_taken_with_a_warning(uploaded):
    frame = register(200)
    _, usual = uploaded(frame.assign(action_taken=frame["action_taken"].eq(1).astype(int)))
    assert usual.keys["favourable"] == ["1"]
    assert "not the register's own codes" in usual.in_words["Approval"]


@pytest.mark.parametrize("codes", [[1, 2], [0, 1, 3], [3, 4], ["yes", "no"]])
def test_nothing_is_offered_where_approvals_cannot_be_told(uploaded, codes):
    _, usual = uploaded(register(200).assign(action_taken=np.resize(codes, 200)))
    assert usual is None
