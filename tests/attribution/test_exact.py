"""Exact attribution, against brute force over coalitions on the real model, and against shap."""

from itertools import islice, product
from math import comb
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from evenhand.analyses.reasons import analysis as reasons
from evenhand.attribution import exact, trees
from evenhand.attribution.choice import attributor_of
from evenhand.definition import definition_from
from evenhand.report.views import VIEWS
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from evenhand.worker.case import examine
from tests.helpers import INPUTS, applicants, audit, fitted

HERE = Executor(1)


def subject_of(model, frame, **keys):
    definition = definition_from(keys)
    return prepare(definition, load_inputs(definition, Path(), model, frame))


def attributed(subject, rows):
    attributor = attributor_of(subject)
    assert attributor.method.why_sampled is None
    values = attributor.attribute(subject.matrix[rows], HERE).values
    return pd.DataFrame(values, columns=subject.schema.names), attributor.method.unit


def by_coalitions(score, row, background):
    """Shapley's formula, with each coalition's worth taken from the real model."""
    names = list(background)
    coalitions = list(product([False, True], repeat=len(names)))
    mixes = [
        background.assign(**{name: row[name] for name in np.compress(held, names).tolist()})
        for held in coalitions
    ]
    means = score(pd.concat(mixes)).reshape(len(coalitions), -1).mean(axis=1)
    worth = dict(zip(coalitions, means, strict=True))
    values = dict.fromkeys(names, 0.0)
    for held, (index, name) in product(coalitions, enumerate(names)):
        if not held[index]:
            joined = (*held[:index], True, *held[index + 1 :])
            weight = 1 / (len(names) * comb(len(names) - 1, sum(held)))
            values[name] += weight * (worth[joined] - worth[held])
    return values


def log_odds(model, rows):
    return logit(model.predict_proba(rows)[:, 0].astype(float))


def probability(model, rows):
    return model.predict_proba(rows)[:, 0]


def margin(model, rows):
    return -model.decision_function(rows)


def uncalibrated(model, rows):
    inner = model[-1].calibrated_classifiers_[0].estimator
    return -inner.decision_function(model[0].transform(rows))


def prediction(model, rows):
    return model.predict(rows)


def log_prediction(model, rows):
    return np.log(model.predict(rows))


def forest():
    return RandomForestClassifier(5, random_state=0)


def boosted(**settings):
    return GradientBoostingClassifier(n_estimators=8, max_depth=4, random_state=0, **settings)


LOG_ODDS = "log-odds of approval"
PROBABILITY = "probability of approval"
OWN = "the model's own score"
MODELS = {
    "logistic": (LogisticRegression(), "outcome", log_odds, LOG_ODDS),
    "boosted": (boosted(), "outcome", log_odds, LOG_ODDS),
    "exponential loss": (boosted(loss="exponential"), "outcome", log_odds, LOG_ODDS),
    "forest": (forest(), "outcome", probability, PROBABILITY),
    "forest of grades": (forest(), "grade", probability, PROBABILITY),
    "thresholded": (FixedThresholdClassifier(forest()), "outcome", probability, PROBABILITY),
    "calibrated": (CalibratedClassifierCV(boosted(), ensemble=False), "outcome", uncalibrated, OWN),
    "margins": (LinearSVC(), "outcome", margin, "decision function"),
    "regression": (RandomForestRegressor(3, random_state=0), "age", prediction, "prediction"),
    "log link": (PoissonRegressor(), "age", log_prediction, OWN),
}


@pytest.mark.parametrize("name", MODELS)
def test_values_are_those_of_every_coalition_on_the_models_additive_scale(name):
    estimator, label, score, unit = MODELS[name]
    frame = applicants(90)
    frame["grade"] = np.where(frame.age > 55, "fair", frame.outcome)
    model = fitted(frame, estimator, [*INPUTS, "sex"], label)
    frame = frame[[*INPUTS, "sex"]]
    # The first class is the favourable one, so that a wrong sign would show.
    subject = subject_of(model, frame, favourable="higher" if label == "age" else "bad")
    values, found_unit = attributed(subject, np.arange(3))
    assert found_unit == unit
    for row in range(3):
        expected = by_coalitions(lambda rows: score(model, rows), frame.loc[row], frame)
        assert values.loc[row].to_dict() == pytest.approx(expected, abs=1e-9)


def numbers(rows, features, missing=0.0):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, features)).round(2)
    target = values.sum(axis=1) + values[:, 0] * values[:, 1] + rng.normal(size=rows)
    values[rng.random(values.shape) < missing] = np.nan
    return pd.DataFrame(values).add_prefix("x"), target


@pytest.mark.parametrize("way", ["_STEPS_A_PAIR", "_STEPS_A_TABLE_ENTRY"])
@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=1),
        lightgbm.LGBMRegressor(n_estimators=4, min_child_samples=1, verbose=-1, n_jobs=1),
        xgboost.XGBRegressor(n_estimators=3, max_depth=9, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_tables_and_pairs_each_match_brute_force_with_missing_values(model, way, monkeypatch):
    monkeypatch.setattr(trees, way, 1e15)
    frame, target = numbers(80, 6, missing=0.15)
    model.fit(frame, target)
    values, _ = attributed(subject_of(model, frame, favourable="higher"), np.arange(80))
    for row in (0, 41, 79):
        expected = by_coalitions(model.predict, frame.loc[row], frame)
        assert values.loc[row].to_dict() == pytest.approx(expected, abs=1e-5)


def shap_values(model, rows, background):
    shap = pytest.importorskip("shap")
    # Left to itself, shap would keep only 100 rows of the background.
    whole = shap.maskers.Independent(background, max_samples=len(background))
    explainer = shap.TreeExplainer(model, whole, feature_perturbation="interventional")
    return explainer.shap_values(rows, check_additivity=False)


def test_a_forest_of_many_features_matches_shap():
    frame, target = numbers(400, 14)
    frame = (100 * frame).round()
    model = RandomForestRegressor(4, max_features=2, random_state=0).fit(frame, target)
    values, _ = attributed(subject_of(model, frame, favourable="higher"), np.arange(400))
    expected = shap_values(model, frame[:60], frame)
    assert values[frame.columns][:60].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_a_path_of_thirty_features_matches_shap():
    # Each feature singles out one row, so the tree is a chain.
    chain = pd.DataFrame(np.eye(31)[:, :30]).add_prefix("x")
    model = DecisionTreeRegressor(random_state=0).fit(chain, 1.1 ** np.arange(31))
    assert model.get_depth() == 30
    is_set = np.random.default_rng(0).random((200, 30)) < 0.06
    frame = pd.DataFrame(is_set.astype(float), columns=chain.columns)
    values, _ = attributed(subject_of(model, frame, favourable="higher"), np.arange(200))
    expected = shap_values(model, frame, frame)
    assert values[frame.columns].to_numpy() == pytest.approx(expected, abs=1e-4)


def methods_of(result, name):
    return " ".join(next(view for view in VIEWS if view.name == name).methods(result))


@pytest.fixture(scope="module")
def many():
    return applicants(6000)


@pytest.fixture(scope="module")
def booster(many):
    return fitted(many[:500], boosted())


@pytest.fixture(scope="module")
def whole(booster, many):
    return audit(booster, many, "drivers", "reasons", groups="sex")


def test_every_declined_row_has_the_same_reasons_whatever_the_seed(whole, booster, many):
    declined = np.flatnonzero(booster.predict(many) == "bad")
    assert len(declined) > 2000
    assert [entry.row for entry in whole.reasons] == list(declined)
    assert all(entry.is_settled for entry in whole.reasons)
    other = audit(booster, many, "drivers", "reasons", groups="sex", seed=7)
    assert other.reasons == whole.reasons
    assert [one.part.value for one in other.drivers] == [one.part.value for one in whole.drivers]
    assert "exact" in methods_of(whole, "drivers")
    assert "against 5,000" in methods_of(whole, "reasons")


def test_the_gap_is_that_of_all_the_rows(whole, booster, many):
    means = pd.Series(booster.decision_function(many)).groupby(many.sex).mean()
    (gap,) = whole.score_gaps
    assert gap.gap.value == pytest.approx(means.female - means.male)
    assert not gap.is_sampled


def test_an_edited_case_beyond_the_datas_range_is_exact(model, frame):
    subject = subject_of(model, frame, favourable="good")
    _, case = islice(examine(subject, 0, {"income": "-400"}, HERE), 2)
    rows = frame[INPUTS]
    edited = rows.loc[0].to_dict() | {"income": -400}
    expected = by_coalitions(model.decision_function, edited, rows)
    assert case.reasons[0].feature == "income"
    assert case.reasons[0].attribution == pytest.approx(expected["income"])


def test_a_tight_budget_takes_every_declined_row_and_weighs_the_others(
    whole, booster, many, monkeypatch
):
    monkeypatch.setattr(exact, "MAX_VALUES", len(INPUTS) * (len(whole.reasons) + 2100))
    result = audit(booster, many, "drivers", "reasons", groups="sex")
    (gap,) = result.score_gaps
    assert gap.rows == len(whole.reasons) + 2100
    assert gap.gap.low < whole.score_gaps[0].gap.value < gap.gap.high
    assert result.reason_summary.explained == len(whole.reasons)


def test_less_work_gives_fewer_rows_and_then_sampling(booster, many, monkeypatch):
    parts = attributor_of(subject_of(booster, many, favourable="good")).parts
    monkeypatch.setattr(exact, "MAX_WORK", parts.work(2500))
    fewer = audit(booster, many, "drivers", groups="sex")
    assert fewer.score_gaps[0].rows == 2500
    assert fewer.score_gaps[0].method.is_exact
    monkeypatch.setattr(exact, "MAX_WORK", parts.work(1500))
    sampled = audit(booster, many, "drivers", groups="sex", drivers={"rows": 200})
    assert "estimated" in methods_of(sampled, "drivers")
    assert "too many and too deep" in methods_of(sampled, "drivers")


def test_a_long_list_is_cut_but_its_rows_are_all_counted(whole, booster, many, monkeypatch):
    monkeypatch.setattr(reasons, "MOST_LISTED", 50)
    result = audit(booster, many, "reasons", groups="sex")
    assert result.reasons == whole.reasons[:50]
    assert result.reason_summary == whole.reason_summary.model_copy(update={"listed": 50})
    assert audit(booster, many, "reasons", drivers={"rows": "all"}).reasons == whole.reasons


def test_classes_under_a_softmax_are_sampled_since_approval_is_no_sum(frame):
    graded = frame.assign(outcome=np.where(frame.age > 55, "fair", frame.outcome))
    result = audit(fitted(graded), graded, "reasons")
    assert "several classes' scores" in methods_of(result, "reasons")
