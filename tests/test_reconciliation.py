"""Recorded decisions or scores beside a model, against counts made in pandas."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import evenhand
from evenhand.report.csv_tables import csv_tables
from evenhand.report.pdf import render_pdf
from evenhand.subject.recorded_scores import ScoredRows
from tests.helpers import INPUTS, applicants, audit, by_name, finding, fitted, pdf_pages, replayed

FRAME = applicants(600)
MODEL = fitted(FRAME)
GOOD = MODEL.predict_proba(FRAME[INPUTS])[:, 1]
POINTS = (600 + 20 / np.log(2) * np.log(GOOD / (1 - GOOD))).round()


def reconciled(frame, *sections, model=MODEL, **keys):
    return audit(model, frame, "groups", *sections, groups=["sex"], **keys)


def test_a_record_that_is_the_models_own_has_no_overrides():
    result = reconciled(FRAME.assign(made=MODEL.predict(FRAME[INPUTS])), decision="made")
    assert result.reconciliation.rows == 600
    assert result.reconciliation.differing == 0
    assert finding(result, "reconciliation").level == "note"
    assert result.groups == reconciled(FRAME).groups


def test_overrides_are_counted_by_group_and_direction_and_the_record_is_audited():
    by_model = GOOD > 0.5
    recorded = by_model.copy()
    recorded[np.flatnonzero(by_model & (FRAME.sex == "female"))[:30]] = False
    recorded[np.flatnonzero(~by_model & (FRAME.sex == "male"))[:4]] = True
    frame = FRAME.assign(made=np.where(recorded, "approved", "declined"))
    result = reconciled(frame, decision="made", favourable="approved", favourable_label="good")

    assert result.reconciliation.differing == 34
    counts = {
        group.group: (group.declined_in_record, group.approved_in_record)
        for group in result.reconciliation.groups
    }
    assert counts == {"female": (30, 0), "male": (0, 4)}
    approved = {name: group.approved for name, group in by_name(result).items()}
    assert approved == pd.Series(recorded).groupby(FRAME.sex).sum().to_dict()
    assert finding(result, "reconciliation").level == "caution"
    assert "women were declined more often" in finding(result, "declined-in-record/sex").headline
    assert b"sex,female" in csv_tables(result)["overrides.csv"]
    assert "Overrides by sex" in " ".join(pdf_pages(render_pdf(result)))
    assert evenhand.Audit.from_json(result.to_json()) == result


def test_a_record_read_the_wrong_way_round_is_flagged():
    frame = FRAME.assign(made=np.where(GOOD > 0.5, "bad", "good"))
    flagged = finding(reconciled(frame, decision="made"), "reconciliation")
    assert flagged.level == "flag"
    assert "favourable value" in flagged.detail


@pytest.mark.parametrize(
    ("scores", "cut_off", "relation"),
    [
        (GOOD, {"approve_from": 0.7}, "equal"),
        ((1 - GOOD).round(2), {"decline_above": 0.3}, "equal"),
        (GOOD.astype("float32"), {"approve_from": 0.7}, "equal"),
        (POINTS, {"approve_from": 620}, "monotone"),
        (np.ceil(10 * (1 - GOOD)), {"decline_above": 3}, "monotone"),
    ],
)
def test_the_models_cut_off_follows_from_the_scores(scores, cut_off, relation):
    frame = FRAME.assign(points=scores)
    result = reconciled(frame, score="points", **cut_off)
    approved = scores >= cut_off.get("approve_from", -np.inf)
    approved &= scores <= cut_off.get("decline_above", np.inf)
    assert result.reconciliation.scores.relation == relation
    assert result.reconciliation.differing == 0
    assert result.reconciliation.overrides.approved_by_model == approved.sum()
    assert result.scope.approved == approved.sum()


def test_counterfactuals_reach_the_cut_off_in_points():
    result = reconciled(
        FRAME.assign(points=POINTS),
        "counterfactuals",
        "cut_offs",
        score="points",
        approve_from=640,
        counterfactuals={"rows": 40},
    )
    better = [entry for entry in result.counterfactuals if entry.direction == "better"]
    good = MODEL.predict_proba(replayed(FRAME, better)[INPUTS])[:, 1]
    assert better
    assert good.min() > GOOD[POINTS < 640].max()
    assert result.cut_offs.own == 640


@pytest.mark.parametrize(
    "scores",
    [
        fitted(FRAME, inputs=["income", "housing"]).predict_proba(FRAME)[:, 1],
        np.where(np.arange(600) == GOOD.argmin(), 0.99, GOOD),
        np.clip(GOOD - 0.05 * (FRAME.sex == "female"), 0, 1),
    ],
)
def test_scores_that_the_model_did_not_make_are_flagged(scores):
    result = reconciled(FRAME.assign(points=scores), score="points", approve_from=0.5)
    assert result.reconciliation.differing > 0
    assert "did not make" in finding(result, "reconciliation").headline
    assert finding(result, "reconciliation").level == "flag"
    assert result.scope.approved == (scores >= 0.5).sum()


def test_a_coarser_model_than_the_one_that_made_the_scores_is_flagged():
    stump = DecisionTreeClassifier(max_depth=1).fit(FRAME[["income"]], FRAME.outcome)
    frame = FRAME.assign(points=10 * FRAME.income)
    result = reconciled(frame, model=stump, score="points", approve_from=450)
    assert result.reconciliation.is_refuted


def test_points_can_fall_as_a_predicted_number_rises():
    model = LinearRegression().fit(FRAME[["debt", "age"]], FRAME.debt * 3 + FRAME.age / 10)
    frame = FRAME.drop(columns="outcome")
    frame["points"] = (900 - 10 * model.predict(frame[["debt", "age"]])).round()
    result = reconciled(frame, model=model, score="points", approve_from=780, favourable=None)
    assert result.reconciliation.differing == 0
    assert "declined when the prediction is above" in result.scope.decision


def test_scores_beside_a_model_with_no_probability_are_said_to_be_unchecked():
    frame = FRAME.assign(points=POINTS)
    result = reconciled(frame, model=fitted(FRAME, LinearSVC()), score="points", approve_from=600)
    assert "reconciliation" in {gap.id for gap in result.not_assessed}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"score": "points", "decline_above": 600}, "the model says the opposite"),
        ({"score": "points", "approve_from": 0.5}, "approves every row"),
        ({"score": "points"}, "needs a cut-off"),
        ({"decision": "made"}, "must name the good value of column 'made'"),
        ({"decision": "made", "favourable": "in"}, "as 'favourable_label'"),
        ({"decision": "made", "score": "points"}, "not both"),
        ({"score": "points", "approve_from": 600, "out_of_fold": 3}, "Remove one"),
    ],
)
def test_settings_that_leave_a_doubt_are_refused(keys, message):
    frame = FRAME.assign(points=POINTS, made=np.where(GOOD > 0.5, "in", "out"))
    with pytest.raises(evenhand.InputError, match=message):
        reconciled(frame, **keys)


@pytest.mark.parametrize("seed", range(20))
def test_the_rows_off_the_curve_are_the_fewest_by_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores = rng.permutation(np.arange(8) // 2).astype(float)
    outputs = rng.uniform(0.1, 0.9, 8)

    def is_monotone(rows):
        return all(
            (scores[a] - scores[b]) * (outputs[a] - outputs[b]) >= 0
            for a, b in combinations(rows, 2)
        )

    most = max(size for size in range(9) if any(map(is_monotone, combinations(range(8), size))))
    assert ScoredRows(scores, outputs, are_probabilities=True).rows_off_the_curve() == 8 - most
