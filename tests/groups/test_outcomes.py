"""Figures are given only where the true outcomes can support them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, ttest_ind
from statsmodels.stats.multitest import multipletests

import evenhand
from evenhand.analyses.groups.section import metric_chart
from tests.helpers import audit_counts, by_name, counted, finding


def gaps(result):
    return " ".join(gap.text for gap in result.not_assessed)


def outcomes_of_the_approved():
    frame = counted(few=(200, 500), many=(3200, 4000))
    few = ["no"] * 6 + ["yes"] * 194 + [None] * 300
    many = ["no"] * 400 + ["yes"] * 2800 + [None] * 800
    return frame.assign(label=few + many)


def test_rare_outcomes_leave_the_ratio_and_its_flag():
    few = by_name(audit_counts(outcomes_of_the_approved(), label="label"))["few"]
    assert few.verdict == "flagged"
    assert few.metrics.impact_ratio.value == 0.5


def test_outcomes_of_the_approved_give_no_error_rates():
    result = audit_counts(outcomes_of_the_approved(), label="label")
    for group in result.groups:
        assert group.metrics.false_positive_rate is None
        assert group.metrics.false_negative_rate is None
        assert group.metrics.expected_cost is None
    assert by_name(result)["few"].metrics.bad_rate_among_approved.value == 6 / 200
    assert "almost no declined person has an outcome" in gaps(result)
    assert finding(result, "bad-rate-among-approved/group").level == "caution"


def test_outcomes_of_the_declined_give_none_either():
    frame = counted(a=(100, 300), b=(100, 300))
    frame["label"] = ([None] * 100 + ["yes", "no"] * 100) * 2
    result = audit_counts(frame, label="label")
    assert by_name(result)["a"].metrics.false_positive_rate is None
    assert "almost no approved person has an outcome" in gaps(result)


def test_one_groups_one_sided_outcomes_withhold_its_rates_alone():
    frame = counted(a=(100, 200), b=(100, 200))
    frame["label"] = ["yes", "no"] * 50 + [None] * 100 + ["yes", "no"] * 100
    groups = by_name(audit_counts(frame, label="label"))
    assert groups["a"].metrics.false_positive_rate is None
    assert groups["b"].metrics.false_positive_rate.value == 0.5


def test_outcomes_that_lean_to_one_side_are_disclosed():
    frame = counted(a=(100, 200), b=(100, 200))
    frame["label"] = (["yes", "no"] * 70 + [None] * 60) * 2
    assert "100.0% of the approved and 40.0%" in gaps(audit_counts(frame, label="label"))


def test_outcomes_filled_in_for_the_declined_are_a_caution():
    frame = outcomes_of_the_approved().fillna("yes")
    assert finding(audit_counts(frame, label="label"), "uniform-outcomes").level == "caution"


def test_a_large_group_loses_only_the_metrics_that_lack_outcomes():
    frame = counted(a=(50, 100), b=(50, 100))
    frame["label"] = ["no"] * 9 + ["yes"] * 91 + ["yes", "no"] * 50
    result = audit_counts(frame, label="label")
    metrics = by_name(result)["a"].metrics
    assert metrics.false_positive_rate.value == 50 / 91
    assert metrics.false_negative_rate is None
    assert metrics.expected_cost is None
    assert "too few outcomes to measure some errors for people whose group is a" in gaps(result)


def scored(seed=0):
    """Three groups of 1,000, of whom 200 are labelled. The risk of 'c' is overstated."""
    rng = np.random.default_rng(seed)
    group = np.repeat(["a", "b", "c"], 1000)
    risk = rng.uniform(0.1, 0.7, 3000)
    label = pd.Series(np.where(rng.random(3000) < risk, "bad", "good"))
    label[np.arange(3000) % 5 > 0] = None
    return pd.DataFrame({"group": group, "score": risk + 0.3 * (group == "c"), "label": label})


def audit_scores(frame, reference="b"):
    keys = {"score": "score", "decline_above": 0.5, "label": "label", "favourable": "good"}
    groups = [{"column": "group", "reference": reference}]
    return evenhand.audit(None, frame, groups=groups, sections=["groups"], **keys)


def test_contrasts_match_the_libraries_tests_and_adjustment():
    frame = scored()
    labelled = frame.dropna().assign(is_bad=lambda rows: rows.label == "bad")
    reference = labelled[labelled.group == "b"]

    def expected(contrast):
        sides = [labelled[labelled.group == contrast.group], reference]
        if contrast.metric == "calibration_gap":
            values = [side.score - side.is_bad for side in sides]
            return max(ttest_ind(*values, equal_var=is_equal).pvalue for is_equal in (True, False))
        is_bad = contrast.metric == "false_negative_rate"
        declined = [side[side.is_bad == is_bad].score > 0.5 for side in sides]
        return fisher_exact([[side.sum(), (~side).sum()] for side in declined]).pvalue

    contrasts = audit_scores(frame).contrasts
    assert len(contrasts) == 6
    p_values = [expected(contrast) for contrast in contrasts]
    assert [contrast.p_value for contrast in contrasts] == pytest.approx(p_values)
    adjusted = multipletests(p_values, method="holm")[1]
    assert [contrast.adjusted_p_value for contrast in contrasts] == pytest.approx(adjusted)


def test_a_contrast_names_the_reference_and_the_rows_that_it_rests_on():
    result = audit_scores(scored())
    calibration = finding(result, "calibration-gap/group")
    assert calibration.headline.startswith("Relative to people whose group is b, the score")
    assert "overstates the risk for people whose group is c by" in calibration.headline
    assert "among 200)" in calibration.detail
    assert "1,000" not in calibration.detail
    assert metric_chart(result, "group", "calibration_gap").points[0].label == "A (200)"


@pytest.mark.parametrize(("named", "reference"), [("mid", "mid"), (None, "low")])
def test_prices_are_set_against_the_reference(named, reference):
    group = np.repeat(["low", "mid", "none"], 200)
    price = np.random.default_rng(0).normal(np.repeat([100, 110, 120], 200), 5)
    frame = pd.DataFrame({"group": group, "price": price})
    groups = [{"column": "group", "reference": named}]
    result = evenhand.audit(None, frame, score="price", favourable="lower", groups=groups)
    assert result.groupings[0].reference == reference
    assert {contrast.reference for contrast in result.contrasts} == {reference}
    headline = finding(result, "mean-prediction/group").headline
    assert f"than for people whose group is {reference}." in headline
