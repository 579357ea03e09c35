"""The model's own performance, against scikit-learn, SciPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp, norm
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression

from evenhand.analyses.performance.section import figures_table, performance_section
from evenhand.analyses.performance.words import caveats
from evenhand.report.csv_tables import csv_tables
from evenhand.stats.auroc import delong_estimate
from evenhand.stats.ks import ks_estimate
from tests.helpers import INPUTS, Rules, applicants, audit, fitted


def said(result):
    return " ".join(caveats(result, result.performance))


def shown(result):
    return {row[0].text: row[1].text for row in figures_table(result, result.performance).rows}


def with_score(frame, model):
    return frame.assign(score=model.predict_proba(frame[INPUTS])[:, 1])


def test_a_classifiers_figures_are_those_of_scikit_learn(model, frame):
    frame.loc[::7, "outcome"] = None
    result = audit(model, frame, "performance", decline_above=0.3)
    known = frame.dropna()
    is_bad = known.outcome == "bad"
    risk = model.predict_proba(known[INPUTS])[:, 0]
    declined = risk > 0.3
    expected = {
        "auroc": metrics.roc_auc_score(is_bad, risk),
        "ks": ks_2samp(risk[is_bad], risk[~is_bad]).statistic,
        "accuracy": metrics.accuracy_score(is_bad, declined),
        "baseline_accuracy": is_bad.value_counts(normalize=True).max(),
        "approved_among_good": metrics.recall_score(~is_bad, ~declined),
        "declined_among_bad": metrics.recall_score(is_bad, declined),
        "bad_among_approved": 1 - metrics.precision_score(~is_bad, ~declined),
        "bad_among_declined": metrics.precision_score(is_bad, declined),
    }
    found = {name: figure for name, figure in result.performance.figures if figure}
    assert {name: figure.value for name, figure in found.items()} == pytest.approx(expected)
    assert all(figure.low < figure.value < figure.high for figure in found.values())
    assert result.performance.labelled == len(known)
    assert "in-sample" in said(result)
    assert performance_section(result).blocks[0].kind == "plot"


def test_the_calibration_curve_is_that_of_scikit_learn(model, frame):
    frame["debt"] += np.linspace(0, 0.01, len(frame))
    bands = audit(model, frame, "performance").performance.calibration.bands
    risk = model.predict_proba(frame[INPUTS])[:, 0]
    is_bad = frame.outcome == "bad"
    observed, predicted = calibration_curve(is_bad, risk, n_bins=10, strategy="quantile")
    assert [band.predicted for band in bands] == pytest.approx(predicted)
    assert [band.observed.value for band in bands] == pytest.approx(observed)


def test_tied_scores_share_a_band_and_no_band_is_small(frame):
    frame["score"] = np.repeat([0.1, 0.2, 0.5, 0.9], [100, 5, 190, 5])
    result = audit(None, frame, "performance", score="score", decline_above=0.3)
    assert [band.rows for band in result.performance.calibration.bands] == [100, 200]


def test_each_sufficient_group_has_its_own_auroc(model, frame):
    groups = ["sex", {"column": "age", "bands": [20]}, {"cross": ["sex", "age"]}]
    result = audit(model, frame, "performance", groups=groups)
    found = {group.group: group.auroc for group in result.performance.groups}
    assert found.keys() == {"female", "male", "under 20", "20+"}
    assert found["under 20"] is None
    for sex, rows in with_score(frame, model).groupby("sex"):
        expected = metrics.roc_auc_score(rows.outcome == "good", rows.score)
        assert found[sex].value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("factor", "cut_off", "scale"),
    [
        (1, {"approve_from": 0.5}, "probability"),
        (800, {"approve_from": 400}, "score"),
        (-800, {"decline_above": -400}, "score"),
    ],
)
def test_a_recorded_score_is_read_in_its_own_direction(model, frame, factor, cut_off, scale):
    frame = with_score(frame, model)
    expected = metrics.roc_auc_score(frame.outcome == "good", frame.score)
    frame["score"] *= factor
    result = audit(None, frame, "performance", score="score", **cut_off)
    assert result.performance.figures.auroc.value == pytest.approx(expected)
    assert result.performance.calibration.scale == scale
    has_diagonal = len(performance_section(result).blocks[0].series) == 2
    assert has_diagonal == (scale == "probability")


def test_a_predicted_number_has_the_errors_of_scikit_learn(frame):
    frame["pay"] = 1000 * frame.income + np.random.default_rng(1).normal(0, 5000, len(frame))
    model = fitted(frame.iloc[:50], LinearRegression(), label="pay")
    result = audit(model, frame, "performance", label="pay", favourable="higher")
    predicted = model.predict(frame[INPUTS])
    expected = {
        "mean_error": (predicted - frame.pay).mean(),
        "mean_absolute_error": metrics.mean_absolute_error(frame.pay, predicted),
        "root_mean_squared_error": metrics.root_mean_squared_error(frame.pay, predicted),
        "r_squared": metrics.r2_score(frame.pay, predicted),
    }
    found = {name: figure.value for name, figure in result.performance.figures if figure}
    assert found == pytest.approx(expected)
    lowest = result.performance.calibration.bands[0]
    assert lowest.observed.value == pytest.approx(frame.pay[np.argsort(predicted)[:30]].mean())
    assert "Accuracy" not in shown(result)

    few = audit(model, frame.iloc[:25], "performance", label="pay", favourable="higher")
    assert [block.kind for block in performance_section(few).blocks] == ["paragraph", "table"]


def test_classes_with_no_favourite_get_a_mean_auroc(frame):
    frame["tier"] = pd.qcut(frame.income + frame.age / 4, 3, labels=["a", "b", "c"]).astype(str)
    model = fitted(frame, label="tier")
    result = audit(model, frame, "performance", label="tier", favourable=None)
    figures = result.performance.figures
    probabilities = model.predict_proba(frame[INPUTS])
    expected = metrics.roc_auc_score(frame.tier, probabilities, multi_class="ovr")
    assert figures.auroc.value == pytest.approx(expected)
    assert figures.accuracy.value == pytest.approx(model.score(frame[INPUTS], frame.tier))
    assert performance_section(result).blocks[0].kind == "chart"


def test_out_of_fold_figures_are_not_flattered(frame):
    model = fitted(frame, RandomForestClassifier(10, random_state=0))
    as_given = audit(model, frame, "performance")
    refitted = audit(model, frame, "performance", out_of_fold=3)
    assert as_given.performance.figures.auroc.value > 0.99
    assert refitted.performance.figures.auroc.high < 0.95
    assert "out of fold" in said(refitted)
    assert "in-sample" not in said(refitted)


def test_outcomes_of_the_approved_alone_give_no_accuracy():
    frame = applicants(1000)
    frame = with_score(frame, fitted(frame))
    frame["outcome"] = frame.outcome.where(frame.score >= 0.5)
    result = audit(None, frame, "performance", score="score", approve_from=0.5)
    approved = frame.dropna()
    figures = result.performance.figures
    expected = metrics.roc_auc_score(approved.outcome == "good", approved.score)
    assert figures.auroc.value == pytest.approx(expected)
    assert figures.bad_among_approved.value == pytest.approx((approved.outcome == "bad").mean())
    assert figures.approved_among_good is None
    assert shown(result)["Accuracy"] == "unknown"
    assert "only for approved" in said(result)

    filled = frame.fillna({"outcome": "bad"})
    assert "filled in" in said(audit(None, filled, "performance", score="score", approve_from=0.5))


def test_without_a_score_the_ranking_is_unknown(frame):
    result = audit(Rules(lambda rows: rows.income > 45), frame, "performance", inputs=INPUTS)
    matches = (frame.income > 45) == (frame.outcome == "good")
    assert shown(result)["Accuracy"] == f"{matches.mean():.1%}"
    assert shown(result)["Ranking (AUROC)"] == "unknown"
    assert performance_section(result).blocks[0].kind == "chart"


@pytest.mark.parametrize(("labelled", "lack"), [(None, "no outcomes"), (5, "too few people")])
def test_without_enough_outcomes_it_is_not_assessed(model, frame, labelled, lack):
    frame.loc[labelled or 0 :, "outcome"] = None
    result = audit(model, frame, "performance", label="outcome" if labelled else None)
    assert result.performance is None
    assert any(lack in gap.text for gap in result.not_assessed if gap.id == "performance")


def test_a_definition_that_lists_other_sections_gives_nothing_new(model, frame):
    result = audit(model, frame, "groups", groups=["sex"])
    assert result.analyses == ("groups",)
    assert {gap.id for gap in result.not_assessed}.isdisjoint({"performance", "population"})
    assert csv_tables(result).keys().isdisjoint({"model_performance.csv", "group_sizes.csv"})


@pytest.mark.parametrize("shift", [0, 1, 2.5])
def test_the_intervals_cover_a_known_truth(shift):
    rng = np.random.default_rng(0)
    is_bad = np.arange(200) < 40
    true_auroc = norm.cdf(shift / np.sqrt(2))
    true_ks = 2 * norm.cdf(shift / 2) - 1
    covered = []
    for _ in range(400):
        risk = rng.normal(shift * is_bad)
        auroc = delong_estimate(is_bad.astype(int), np.column_stack([-risk, risk]), np.ones(200))
        ks = ks_estimate(is_bad, risk, np.ones(len(risk)))
        covered.append([auroc.low <= true_auroc <= auroc.high, ks.low <= true_ks <= ks.high])
    auroc_coverage, ks_coverage = np.mean(covered, axis=0)
    assert 0.92 <= auroc_coverage <= 0.98
    assert ks_coverage >= 0.94


@pytest.mark.parametrize("sign", [1, -1])
def test_a_perfect_order_of_few_rows_is_not_certain(sign):
    risk = sign * np.arange(20.0)
    found = delong_estimate(np.repeat([0, 1], 10), np.column_stack([-risk, risk]), np.ones(20))
    assert found.value == (sign + 1) / 2
    assert found.high - found.low > 0.1
