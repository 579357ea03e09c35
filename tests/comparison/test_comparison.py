"""Comparisons with other models."""

from statistics import NormalDist

import joblib
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from evenhand import InputError
from evenhand.analyses.comparison import paired
from evenhand.records import Estimate
from evenhand.report.pdf import render_pdf
from evenhand.stats.evidence import Members
from tests.helpers import INPUTS, audit, by_name, finding, fitted, pdf_pages


@pytest.mark.slow
def test_a_comparison_shows_each_models_own_audit_and_who_moves(model, frame, tmp_path):
    other = fitted(frame, DecisionTreeClassifier(max_depth=2, random_state=0), INPUTS[1:])
    keys = {"groups": [{"column": "sex", "reference": "male"}]}
    joblib.dump(other, tmp_path / "other.joblib")
    result = audit(
        model, frame, "groups", "counterfactuals", compare=[tmp_path / "other.joblib"], **keys
    )
    alone = audit(other, frame, "groups", "counterfactuals", **keys)
    (comparison,) = result.comparisons
    for change in comparison.changes:
        for value, own_audit in ((change.before, result), (change.after, alone)):
            holder = by_name(own_audit)[change.group].metrics if change.group else own_audit.scores
            estimate = getattr(holder, change.measure, None)
            if isinstance(estimate, Estimate):
                assert value == pytest.approx(estimate.value)
    measures = {change.measure for change in comparison.changes}
    assert {
        "burden",
        "robustness",
        "explainability",
        "fairness",
        "auroc",
        "expected_cost",
    } <= measures
    gains = (model.predict(frame) == "bad") & (other.predict(frame) == "good")
    gains_by_group = {movement.group: movement.gain for movement in comparison.movements}
    assert gains_by_group == frame.sex[gains].value_counts().to_dict()
    assert "Who gains and loses" in " ".join(pdf_pages(render_pdf(result)))
    with pytest.raises(InputError, match=r"compare: .*absent"):
        audit(model, frame, compare=["absent.joblib"])


@pytest.mark.slow
def test_paired_intervals_cover_the_truth_and_use_the_pairing():
    rng = np.random.default_rng(0)
    members = np.arange(600) < 200
    true_auroc_change = NormalDist().cdf(0.5) - NormalDist().cdf(0.5**0.5)
    ratios = []
    aurocs = []
    for _ in range(200):
        luck = rng.random(600)
        good = rng.random(600) < 0.5
        before = luck < np.where(members, 0.3, 0.6)
        after = luck < np.where(members, 0.36, 0.6)
        change = paired.ratio_change(before, after, Members.of(members), Members.of(~members), rng)
        ratios.append(change.difference)
        signal = good + rng.normal(size=600)
        noisier = signal + rng.normal(size=600)
        aurocs.append(paired.auroc_change(good, signal, noisier).difference)
    assert np.mean([ratio.low < 0.1 < ratio.high for ratio in ratios]) > 0.9
    assert np.mean([auroc.low < true_auroc_change < auroc.high for auroc in aurocs]) > 0.9
    assert np.mean([ratio.high - ratio.low for ratio in ratios]) < 0.15


def test_a_real_change_of_ratio_is_still_stated(model, frame, tmp_path):
    joblib.dump(fitted(frame, inputs=["debt"]), tmp_path / "blind.joblib")
    result = audit(model, frame, "groups", groups=["sex"], compare=[tmp_path / "blind.joblib"])
    assert "impact ratio of 'female'" in finding(result, "comparison/blind.joblib").headline


def test_a_doubt_about_the_other_models_inputs_is_told(model, frame, tmp_path):
    never_saw_renters = fitted(frame[frame.housing != "rent"], unknown="ignore")
    joblib.dump(never_saw_renters, tmp_path / "other.joblib")
    result = audit(model, frame, "groups", groups=["sex"], compare=[tmp_path / "other.joblib"])
    assert "did not meet in training" in finding(result, "comparison/other.joblib").detail
