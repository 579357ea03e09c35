"""The analyses of a model claim only what their rows support, and say how many those are."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from evenhand.analyses.comparison import section as comparison
from evenhand.analyses.cut_offs import section as cut_offs
from evenhand.analyses.drivers import section as drivers
from evenhand.analyses.reasons import section as reasons
from evenhand.result import words_of
from tests.helpers import applicants, audit, finding, fitted


@pytest.fixture
def rival(frame, tmp_path):
    other = fitted(frame, DecisionTreeClassifier(max_depth=2, random_state=0))
    joblib.dump(other, tmp_path / "other.joblib")
    return tmp_path / "other.joblib"


def test_a_group_called_none_is_no_reference_and_gaps_state_their_rows():
    cover = np.repeat(["none", "full", "part"], [60, 50, 40])
    x = np.random.default_rng(0).normal(np.repeat([5, 0, 10], [60, 50, 40]))
    frame = pd.DataFrame({"cover": cover, "x": x})
    model = LinearRegression().fit(frame[["x"]], x)
    result = audit(model, frame, "drivers", groups=["cover"], favourable="lower")
    gaps = {(gap.group, gap.reference): gap for gap in result.score_gaps}
    assert set(gaps) == {("none", "full"), ("part", "full")}
    assert "from 60 people against 50" in drivers.gap_in_words(
        gaps["none", "full"], words_of(result)
    )


def test_a_sure_part_is_named_behind_a_larger_one_that_is_uncertain():
    # The gap is 3: a steady 1, and 2 from an input that a third input's noise cancels.
    is_behind = np.repeat([0, 1], 100)
    noise = np.tile([-20.0, 20.0], 100)
    inputs = pd.DataFrame({"steady": is_behind, "noisy": 2 * is_behind + noise, "offset": -noise})
    inputs += np.random.default_rng(0).normal(0, 0.01, inputs.shape)
    model = LinearRegression().fit(inputs, inputs.sum(axis=1))
    frame = inputs.assign(side=np.where(is_behind, "far", "near"))
    result = audit(model, frame, "drivers", groups=["side"], favourable="lower")
    assert result.drivers[0].feature == "noisy"
    told = finding(result, "drivers/side/far")
    assert told.headline.startswith("Steady carries part of the gap")
    assert "Another input may carry more" in told.detail


@pytest.mark.slow
def test_many_equal_groups_get_no_driver_and_no_changed_ratio(model, rival):
    frame = applicants(1200).assign(branch=[f"b{row % 30}" for row in range(1200)])
    keys = {"groups": ["branch"], "label": None, "compare": [rival], "drivers": {"rows": "all"}}
    result = audit(model, frame, "drivers", **keys)
    ratios = [
        change for change in result.comparisons[0].changes if change.measure == "impact_ratio"
    ]
    assert any(gap.gap.high < 0 for gap in result.score_gaps)
    assert any(change.p_value < 0.05 for change in ratios)
    headlines = " ".join(entry.headline for entry in result.findings)
    assert "too uncertain to split" in headlines
    assert "changes no ratio of approval rates" in headlines


def test_outcomes_of_the_approved_alone_give_no_errors_costs_or_alternatives(model, rival):
    frame = applicants(600)
    is_approved = model.predict(frame) == "good"
    frame["outcome"] = frame.outcome.where(is_approved)
    keys = {"groups": ["sex"], "compare": [rival], "alternatives": {"candidates": 2}}
    result = audit(model, frame, "cut_offs", **keys)
    reason = "almost no declined row has an outcome"
    assert result.cut_offs.costs is None
    assert reason in cut_offs.cut_offs_section(result).blocks[0].text
    assert reason in result.unavailable["alternatives"]
    assert reason.replace("row", "person") in finding(result, "comparison/other.joblib").detail
    changes = result.comparisons[0].changes
    assert {change.measure for change in changes} == {
        "approval_rate",
        "impact_ratio",
        "calibration_gap",
    }
    assert changes[1].rows == is_approved.sum()


def test_a_group_with_too_few_bad_outcomes_has_no_error_rate_to_compare(model, frame, rival):
    frame = frame.assign(outcome=frame.outcome.where(frame.sex == "female", "good"))
    (comparison,) = audit(model, frame, "groups", groups=["sex"], compare=[rival]).comparisons
    compared = {
        change.group for change in comparison.changes if change.measure == "false_negative_rate"
    }
    assert compared == {None, "female"}
    assert "sex: male" in comparison.withheld[0]


def test_beside_a_record_the_analyses_describe_the_model_and_say_so(model, rival):
    frame = applicants(600)
    made = np.where((frame.sex == "female") & (frame.debt > 1), "bad", model.predict(frame))
    frame = frame.assign(made=made, outcome=frame.outcome.where(made == "good"))
    keys = {"groups": ["sex"], "compare": [rival], "alternatives": {"candidates": 2}}
    result = audit(model, frame, "cut_offs", "drivers", "reasons", decision="made", **keys)
    by_model = model.predict(frame) == "good"
    curves = result.cut_offs
    assert curves.approval_rates[curves.thresholds.index(curves.own)] == by_model.mean()
    assert result.reason_summary.declined == (~by_model).sum()
    assert result.comparisons[0].changes[0].before == by_model.mean()
    assert result.comparisons[0].changes[1].rows == (made == "good").sum()
    assert curves.costs is None
    assert "almost no declined row" in result.unavailable["alternatives"]
    words = "describes the model, not the recorded decisions (made)"
    assert words in finding(result, "drivers/sex/female").detail
    assert words in cut_offs.cut_offs_section(result).blocks[0].text
    assert words in drivers.drivers_section(result).blocks[0].text
    assert words in reasons.reasons_section(result).blocks[0].text
    assert words in comparison.comparison_section(result).blocks[0].text


def test_a_model_that_approves_no_one_in_the_records_reference_has_no_ratios(frame, rival):
    women_only = frame.assign(outcome=np.where(frame.sex == "male", "bad", "good"))
    model = fitted(women_only, inputs=["sex"])
    keys = {"groups": ["sex"], "compare": [rival], "alternatives": {"candidates": 2}}
    result = audit(model, frame.assign(made=frame.outcome), "cut_offs", decision="made", **keys)
    (ratio,) = [
        change for change in result.comparisons[0].changes if change.measure == "impact_ratio"
    ]
    assert ratio.before is None
    assert cut_offs.cut_offs_section(result).blocks[1].series
