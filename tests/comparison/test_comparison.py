"""Comparisons with other models."""

from statistics import NormalDist

import joblib
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from evenhand import InputError
from evenhand.analyses.comparison import paired
from evenhand.analyses.comparison.section import comparison_table, movement_table
from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.report.pdf import render_pdf
from evenhand.stats.evidence import Members
from evenhand.text.vocabulary import Words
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
    assert "Whose decision would change" in " ".join(pdf_pages(render_pdf(result)))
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
    assert (
        "ratio of approval rates for women" in finding(result, "comparison/blind.joblib").headline
    )


def test_a_doubt_about_the_other_models_inputs_is_told(model, frame, tmp_path):
    never_saw_renters = fitted(frame[frame.housing != "rent"], unknown="ignore")
    joblib.dump(never_saw_renters, tmp_path / "other.joblib")
    result = audit(model, frame, "groups", groups=["sex"], compare=[tmp_path / "other.joblib"])
    assert "did not meet some values" in finding(result, "comparison/other.joblib").detail


def compared(model, frame, other, folder, names=None, **keys):
    path = folder / "other.joblib"
    joblib.dump(other, path)
    if names:
        keys["compare_classes"] = {str(path): names}
    return audit(model, frame, "groups", groups=["sex"], compare=[path], **keys)


def numbered(frame, **numbers):
    return frame.assign(outcome=frame.outcome.map(numbers))


def moved(result):
    return sum(movement.gain + movement.lose for movement in result.comparisons[0].movements)


@pytest.mark.parametrize("folds", [None, 3])
def test_a_refit_is_told_beside_every_figure(model, frame, tmp_path, folds):
    result = compared(model, frame, model, tmp_path, out_of_fold=folds)
    (comparison,) = result.comparisons
    texts = [
        finding(result, "comparison/other.joblib").detail,
        comparison_table(comparison, Words(), by_group=False).note,
        movement_table(comparison, Words()).note,
    ]
    assert ["refitted on this data in 3 folds" in text for text in texts] == [bool(folds)] * 3


@pytest.mark.parametrize("column", ["sex", "is_woman", "age", None])
def test_a_protected_input_of_the_other_model_is_told(model, frame, tmp_path, column):
    frame["is_woman"] = (frame.sex == "female").astype(int)
    other = fitted(frame, inputs=[*INPUTS, column] if column else INPUTS)
    result = compared(model, frame, other, tmp_path, excluded=["age"])
    (comparison,) = result.comparisons
    expected = {"sex": ("sex",), "is_woman": ("sex",), "age": ("age",), None: ()}[column]
    assert comparison.protected_inputs == expected
    headline = finding(result, "comparison/other.joblib").headline
    for text in (headline, comparison_table(comparison, Words(), by_group=False).note):
        assert tuple(name for name in ("sex", "age") if f"reads {name}" in text) == expected


@pytest.mark.parametrize("folds", [None, 3])
@pytest.mark.parametrize("names", [["bad", "good"], ["Good", "bad"]])
def test_the_same_model_with_numbered_classes_moves_no_one(model, frame, tmp_path, names, folds):
    other = fitted(numbered(frame, bad=names.index("bad"), good=1 - names.index("bad")))
    result = compared(model, frame, other, tmp_path, names, out_of_fold=folds)
    (auroc,) = [change for change in result.comparisons[0].changes if change.measure == "auroc"]
    assert auroc.after == pytest.approx(auroc.before, abs=1e-3)
    if not folds:
        assert moved(result) == 0
    assert f"0 as {names[0].lower()}" in finding(result, "comparison/other.joblib").detail


@pytest.mark.parametrize("names", [None, ["good"], ["good", "good"], ["good", "poor"]])
def test_numbered_classes_are_asked_for_until_they_fit(model, frame, tmp_path, names):
    other = fitted(numbered(frame, bad=0, good=1))
    with pytest.raises(InputError, match="compare_classes") as refusal:
        compared(model, frame, other, tmp_path, names)
    assert refusal.value.setting == ("compare_classes", str(tmp_path / "other.joblib"))
    assert "has the classes '0', '1'" in refusal.value.in_form
    assert "compare_classes" not in refusal.value.in_form


def test_a_number_that_two_numberings_share_is_not_taken_for_one_class(frame, tmp_path):
    ours = fitted(numbered(frame, good=1, bad=2))
    other = fitted(numbered(frame, good=0, bad=1))
    unlabelled = frame.drop(columns="outcome")
    with pytest.raises(InputError, match="compare_classes"):
        compared(ours, unlabelled, other, tmp_path, favourable=1)
    assert moved(compared(ours, unlabelled, other, tmp_path, [1, 2], favourable=1)) == 0


def test_names_carry_over_to_the_same_numbers_unless_others_are_given(frame, tmp_path):
    ours = fitted(numbered(frame, bad=0, good=1))
    flipped = fitted(numbered(frame, good=0, bad=1))
    keys = {"classes": ["bad", "good"]}
    assert moved(compared(ours, frame, ours, tmp_path, **keys)) == 0
    assert moved(compared(ours, frame, flipped, tmp_path, ["good", "bad"], **keys)) == 0


def test_classes_are_not_asked_for_where_none_could_fit(model, frame, tmp_path):
    three = fitted(frame.assign(outcome=frame.index % 3))
    with pytest.raises(InputError, match="cannot be matched one to one"):
        compared(model, frame, three, tmp_path)


def test_the_classes_of_a_hosted_model_are_kept_without_its_password():
    definition = Definition(compare_classes={"https://me:secret@example.test/m": ["bad", "good"]})
    assert list(definition.compare_classes) == ["https://example.test/m"]
