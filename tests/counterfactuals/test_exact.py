"""The exact search against brute force on the real model."""

import os
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from evenhand import InputError
from evenhand.analyses.counterfactuals import searcher
from evenhand.exact import sklearn_trees
from tests.counterfactuals.small_models import (
    COLUMNS,
    GRADES,
    KINDS,
    NATIVE,
    NUMBERS,
    WRAPPERS,
    as_trained,
    every_row,
    small_data,
    small_model,
)
from tests.helpers import applicants, audit, fitted, replayed

# Raise this for a longer comparison.
SEEDS = range(int(os.environ.get("SEEDS", 1)))
EXPLAINED_ROWS = 15
CONSTRAINTS = {
    "count": [{"change": "up"}, {"min": 3, "max": 9}, {"within": "50%"}, {"values": [1, 5, 8]}],
    "rate": [{"change": "down"}, {"change": "never"}, {"min": 0.25, "change": "up"}],
    "colour": [{"values": ["red", "blue"]}, {"change": "never"}],
    "grade": [{"order": GRADES, "change": "up"}, {"order": GRADES, "change": "down"}],
}


def random_settings(rng):
    """Random constraints on the features, and random settings of the search."""
    features = {}
    for name, choices in CONSTRAINTS.items():
        if rng.random() < 0.4:
            features[name] = choices[rng.integers(len(choices))]
    search = {
        "scale": rng.choice(["mad", "range"]),
        "sparsity": rng.choice([0, 0.1, 0.7]),
        "max_changes": rng.choice([None, None, 1, 2]),
        "count": rng.choice([1, 3]),
    }
    return features, search


def is_permitted(own, values, rule):
    """For each value, whether a feature's constraints let it change from `own` to that."""
    if rule.get("change") == "never":
        return np.zeros(len(values), dtype=bool)
    permitted = ~pd.isna(values)
    if "values" in rule:
        permitted &= np.isin(values, rule["values"])
    if "min" in rule:
        permitted &= values >= rule["min"]
    if "max" in rule:
        permitted &= values <= rule["max"]
    if "within" in rule:
        permitted &= np.abs(values - own) <= own / 2
    if "order" in rule:
        own = GRADES.index(own)
        values = np.array([GRADES.index(value) for value in values])
    if rule.get("change") == "up":
        permitted &= values > own
    if rule.get("change") == "down":
        permitted &= values < own
    return permitted


def change_sizes(own, values, column, scale_name):
    """The distance from `own` to each value, in one column of the data."""
    if column.name not in NUMBERS:
        return np.ones(len(values))
    data = column.dropna()
    scale = np.ptp(data) if scale_name == "range" else (data - data.median()).abs().median()
    if pd.isna(own):
        return 1 + np.abs(values - data.median()) / scale
    return np.abs(values - own) / scale


def costs_from(row, grid, frame, features, search):
    """By grid row: the distance, infinite where a constraint is broken, and what changes."""
    costs = np.zeros(len(grid))
    moved = np.zeros((len(grid), len(COLUMNS)), dtype=bool)
    for index, name in enumerate(COLUMNS):
        own = row[name]
        values = grid[name].to_numpy()
        prices = change_sizes(own, values, frame[name], search["scale"]) + search["sparsity"]
        prices[~is_permitted(own, values, features.get(name, {}))] = np.inf
        moved[:, index] = ~pd.isna(values) if pd.isna(own) else values != own
        costs += np.where(moved[:, index], prices, 0)
    if search["max_changes"] is not None:
        costs[moved.sum(axis=1) > search["max_changes"]] = np.inf
    return costs, moved


def differs(own, others, direction):
    return others != own


class Task(NamedTuple):
    """What counts as another outcome: as keys of the audit, and again for brute force."""

    keys: dict
    # Gives each of some rows its outcome.
    outcome: Callable
    # Takes a row's outcome, other outcomes and a goal's direction, and marks those that meet it.
    reaches: Callable = differs


def random_regression_task(rng, model, frame):
    threshold = float(frame.target.median())
    shift = 0.5 * frame.target.std()

    def prediction(rows):
        return model.predict(rows).astype(float)

    def is_shifted(own, others, direction):
        return others >= own + shift if direction == "better" else others <= own - shift

    if rng.random() < 0.5:
        keys = {"favourable": "lower", "decline_above": threshold}
        return Task(keys, lambda rows: prediction(rows) > threshold)
    return Task({"favourable": "higher"}, prediction, is_shifted)


def random_cut_off_task(rng, model, classes):
    threshold = float(rng.choice([0.25, 0.5, 0.6]))

    def probabilities(rows):
        return model.predict_proba(rows).astype(float)

    if rng.random() < 0.5:
        keys = {"favourable": 1, "approve_from": threshold}
        return Task(keys, lambda rows: probabilities(rows)[:, 1] >= threshold)
    keys = {"favourable": list(range(1, classes)), "decline_above": threshold}
    return Task(keys, lambda rows: probabilities(rows)[:, 0] > threshold)


def random_classification_task(rng, model, kind, classes):
    def is_ranked_past(own, others, direction):
        return others > own if direction == "better" else others < own

    # A cut-off on one of three softmax shares has no exact search.
    has_linear_shares = classes == 2 or kind in ("tree", "forest", "extra trees")
    choice = ("approval", "any other class", "ordered classes")[rng.integers(3)]
    if choice == "approval" and has_linear_shares and hasattr(model, "predict_proba"):
        return random_cut_off_task(rng, model, classes)
    if choice == "approval" or classes == 2:
        return Task({"favourable": 1}, lambda rows: model.predict(rows) == 1)
    if choice == "any other class":
        return Task({"favourable": None}, model.predict)
    return Task({"favourable": None, "order": list(range(classes))}, model.predict, is_ranked_past)


def as_key(values):
    """A row as text, so that missing values compare equal."""
    return tuple("nan" if pd.isna(value) else str(value) for value in values)


def compare_with_brute_force(
    rng, kind, classes, wrapper=None, is_native=False, method="exact", has_gaps=False
):
    frame = small_data(rng, classes, has_gaps=rng.random() < 0.5 or has_gaps)
    model = small_model(rng, frame, kind, classes, wrapper, is_native)
    check_counterfactuals(rng, frame, model, model, kind, classes, is_native, method)


def check_counterfactuals(rng, frame, saved, model, kind, classes, is_native=False, method="exact"):
    """Audit `saved`, and hold each answer against `model`'s own answers for every row."""
    if classes:
        task = random_classification_task(rng, model, kind, classes)
    else:
        task = random_regression_task(rng, model, frame)
    features, search = random_settings(rng)
    result = audit(
        saved,
        frame,
        "counterfactuals",
        label="target",
        features=features,
        counterfactuals=search | {"method": method, "rows": EXPLAINED_ROWS},
        **task.keys,
    )
    by_goal = defaultdict(list)
    for entry in result.counterfactuals:
        by_goal[entry.row, entry.direction].append(entry)
    assert len({row for row, _ in by_goal}) == EXPLAINED_ROWS

    grid = every_row(frame)
    grid_index = {as_key(row): index for index, row in enumerate(grid.itertuples(index=False))}
    grid_outcomes = task.outcome(as_trained(grid, is_native))
    own_outcomes = task.outcome(as_trained(frame[COLUMNS], is_native))
    for (row, direction), entries in by_goal.items():
        own = frame.iloc[row][COLUMNS]
        costs, moved = costs_from(own, grid, frame, features, search)
        costs[~task.reaches(own_outcomes[row], grid_outcomes, direction)] = np.inf
        for entry in entries:
            if method == "exact":
                assert_proved(entry, costs.min())
            if entry.distance is None:
                assert costs.min() == np.inf
                continue
            shown = own.to_dict() | entry.changes
            index = grid_index[as_key(shown.values())]
            assert costs[index] == pytest.approx(entry.distance)
            # A later option must leave out at least one of this one's changes.
            repeats_every_change = moved[:, moved[index]].all(axis=1)
            costs[repeats_every_change] = np.inf
        assert len(entries) == search["count"] or costs.min() == np.inf


def assert_proved(entry, least_cost):
    if entry.distance is None:
        assert entry.status == "impossible"
    else:
        assert entry.status == "optimal"
        assert entry.lower_bound == entry.distance
        assert entry.distance == pytest.approx(least_cost)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("classes", [2, 3, 0], ids=["binary", "three classes", "regression"])
@pytest.mark.parametrize(
    ("kind", "is_native"), [(kind, False) for kind in KINDS] + [(kind, True) for kind in NATIVE]
)
def test_every_supported_model(kind, is_native, classes, seed):
    rng = np.random.default_rng([seed, classes, is_native, *kind.encode()])
    compare_with_brute_force(rng, kind, classes, is_native=is_native)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("kind", ["forest", "boosting", "linear"])
def test_calibration_and_threshold_wrappers(kind, wrapper, seed):
    rng = np.random.default_rng([seed, *(kind + wrapper).encode()])
    compare_with_brute_force(rng, kind, 2, wrapper)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
@pytest.mark.parametrize("classes", [2, 3, 0])
def test_the_genetic_search_keeps_the_same_constraints(classes, seed):
    rng = np.random.default_rng([seed, classes])
    compare_with_brute_force(rng, "boosting", classes, method="search")


def search(model, frame, **settings):
    return audit(
        model, frame, "counterfactuals", groups=["sex"], counterfactuals={"rows": 40} | settings
    )


def test_a_curved_step_on_a_fine_grid_matches_brute_force():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": rng.integers(1, 3000, 60), "y": rng.integers(1, 200, 60), "sex": "f"}
    )
    frame["outcome"] = np.where(np.log(frame.x * frame.y) > 11.5, "good", "bad")
    model = make_pipeline(FunctionTransformer(np.log), LogisticRegression())
    model.fit(frame[["x", "y"]], frame.outcome)
    grid = np.mgrid[frame.x.min() : frame.x.max() + 1, frame.y.min() : frame.y.max() + 1]
    x, y = grid.reshape(2, -1)
    is_approved = model.decision_function(pd.DataFrame({"x": x, "y": y})) > 0
    for entry in search(model, frame, scale="range", sparsity=0).counterfactuals:
        own = frame.iloc[entry.row]
        costs = np.abs(x - own.x) / np.ptp(frame.x) + np.abs(y - own.y) / np.ptp(frame.y)
        is_valid = is_approved if entry.direction == "better" else ~is_approved
        assert entry.status == "optimal"
        assert entry.distance == pytest.approx(costs[is_valid].min())


def test_a_score_exactly_on_the_boundary_is_left_to_the_real_model():
    frame = pd.DataFrame({"x": range(11), "sex": "f", "outcome": ["bad"] * 6 + ["good"] * 5})
    model = LogisticRegression().fit(frame[["x"]], frame.outcome)
    model.coef_[:] = 1
    model.intercept_[:] = -5
    entries = search(model, frame).counterfactuals
    assert [entry.changes["x"] for entry in entries] == [6] * 6 + [5] * 5
    assert {entry.status for entry in entries} == {"optimal"}


@pytest.mark.slow
def test_out_of_budget_it_gives_a_valid_row_and_a_bracket(monkeypatch):
    frame = applicants(200)
    model = fitted(frame, RandomForestClassifier(30, random_state=0))
    proved = search(model, frame)
    monkeypatch.setattr(searcher, "PASSES", (1500,))
    hurried = search(model, frame)
    assert "found" in hurried.search.statuses
    for rough, exact in zip(hurried.counterfactuals, proved.counterfactuals, strict=True):
        assert rough.lower_bound - 1e-9 <= exact.distance <= rough.distance + 1e-9
    for rough, exact in zip(hurried.search.burdens, proved.search.burdens, strict=True):
        assert rough.lower_bound < exact.burden.value <= rough.burden.value + 1e-9
    before = model.predict(frame.iloc[[entry.row for entry in hurried.counterfactuals]])
    after = model.predict(replayed(frame, hurried.counterfactuals))
    assert (after != before).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier is neither"),
        (make_pipeline(PCA(2), LogisticRegression()), "PCA may combine several columns"),
        (CalibratedClassifierCV(LogisticRegression(), cv=3), "averages 3 calibrated models"),
        (type("Custom", (LogisticRegression,), {})(), "Custom is neither"),
    ],
)
def test_an_unsupported_model_falls_back_and_says_why(frame, estimator, reason):
    model = fitted(frame, estimator)
    summary = search(model, frame, rows=3).search
    assert summary.method == "search"
    assert reason in summary.reason
    with pytest.raises(InputError, match=reason):
        search(model, frame, method="exact")


def test_a_lowered_form_that_is_wrong_only_at_the_thresholds_is_not_trusted(frame, monkeypatch):
    frame["debt"] = np.random.default_rng(0).uniform(0, 5, len(frame))
    real_split = sklearn_trees.Split

    def misread_split(column, threshold, missing_left):
        return real_split(column, threshold + 1e-6, missing_left)

    monkeypatch.setattr(sklearn_trees, "Split", misread_split)
    model = fitted(frame, RandomForestClassifier(3, random_state=0))
    summary = search(model, frame, rows=3).search
    assert "disagreed with the real model" in summary.reason


@pytest.mark.parametrize("leaf", range(4))
def test_every_leaf_of_a_lone_tree_can_be_reached(leaf):
    frame = pd.DataFrame({"x": range(8)})
    model = DecisionTreeClassifier().fit(frame, frame.x // 2)
    result = audit(model, frame, "counterfactuals", favourable=leaf)
    assert result.search.statuses == {"optimal": 8}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [100, 104])
def test_the_best_fill_need_not_be_the_lowest_value_of_a_leaf(seed):
    rng = np.random.default_rng([seed, 2])
    compare_with_brute_force(rng, "lightgbm", 2, has_gaps=True)
