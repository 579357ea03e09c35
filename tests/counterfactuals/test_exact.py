"""The exact search against brute force on the real model."""

import os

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

# Raise this for a longer hunt.
SEEDS = range(int(os.environ.get("SEEDS", 1)))
CONSTRAINTS = {
    "count": [{"change": "up"}, {"min": 3, "max": 9}, {"within": "50%"}, {"values": [1, 5, 8]}],
    "rate": [{"change": "down"}, {"change": "never"}, {"min": 0.25, "change": "up"}],
    "colour": [{"values": ["red", "blue"]}, {"change": "never"}],
    "grade": [{"order": GRADES, "change": "up"}, {"order": GRADES, "change": "down"}],
}


def random_settings(rng):
    features = {
        name: c[rng.integers(len(c))] for name, c in CONSTRAINTS.items() if rng.random() < 0.4
    }
    search = {
        "scale": rng.choice(["mad", "range"]),
        "sparsity": rng.choice([0, 0.1, 0.7]),
        "max_changes": rng.choice([None, None, 1, 2]),
        "count": rng.choice([1, 3]),
    }
    return features, search


def costs_from(row, grid, frame, features, search):
    """By grid row: the distance, infinite where a constraint is broken, and what changes."""
    total, moved = 0, {}
    for name in COLUMNS:
        own, values, rule = row[name], grid[name].to_numpy(), features.get(name, {})
        moved[name] = ~pd.isna(values) if pd.isna(own) else values != own
        legal = ~pd.isna(values) & (rule.get("change") != "never")
        legal &= np.isin(values, rule["values"]) if "values" in rule else True
        size = np.ones(len(grid))
        if name in NUMBERS:
            data = frame[name].dropna()
            scale = (
                np.ptp(data)
                if search["scale"] == "range"
                else (data - data.median()).abs().median()
            )
            size = pd.isna(own) + np.abs(values - (data.median() if pd.isna(own) else own)) / scale
            legal &= (values >= rule.get("min", -np.inf)) & (values <= rule.get("max", np.inf))
            legal &= np.abs(values - own) <= own / 2 if "within" in rule else True
        elif "order" in rule:
            own, values = GRADES.index(own), np.array([GRADES.index(value) for value in values])
        if rule.get("change") in ("up", "down"):
            legal &= values > own if rule["change"] == "up" else values < own
        total = total + np.where(moved[name], np.where(legal, size + search["sparsity"], np.inf), 0)
    moved = np.column_stack(list(moved.values()))
    return np.where(moved.sum(axis=1) <= (search["max_changes"] or 4), total, np.inf), moved


def random_task(rng, model, frame, classes, is_native, cuts_off=True):
    """Keys, and for each grid row a level at which `reaches(own, others, direction)` judges."""

    def across(own, others, direction):
        return others != own

    if classes == 0:
        threshold, shift = float(frame.target.median()), 0.5 * frame.target.std()
        if rng.random() < 0.5:
            keys = {"favourable": "lower", "decline_above": threshold}
            return keys, lambda rows: model.predict(rows).astype(float) > threshold, across
        return (
            {"favourable": "higher"},
            lambda rows: model.predict(rows).astype(float),
            lambda own, others, way: (
                others >= own + shift if way == "better" else others <= own - shift
            ),
        )
    choice = rng.integers(3)
    if choice == 0 and cuts_off and hasattr(model, "predict_proba"):
        threshold = float(rng.choice([0.25, 0.5, 0.6]))
        if rng.random() < 0.5:
            keys = {"favourable": 1, "approve_from": threshold}
            return (
                keys,
                lambda rows: model.predict_proba(rows)[:, 1].astype(float) >= threshold,
                across,
            )
        keys = {"favourable": list(range(1, classes)), "decline_above": threshold}
        return keys, lambda rows: model.predict_proba(rows)[:, 0].astype(float) > threshold, across
    if classes == 2 or choice == 0:
        return {"favourable": 1}, lambda rows: model.predict(rows) == 1, across
    if choice == 1:
        return {"favourable": None}, model.predict, across
    return (
        {"favourable": None, "order": list(range(classes))},
        model.predict,
        lambda own, others, way: others > own if way == "better" else others < own,
    )


def compare_with_brute_force(
    rng, kind, classes, wrapper=None, is_native=False, method="exact", has_gaps=False
):
    frame = small_data(rng, classes, has_gaps=rng.random() < 0.5 or has_gaps)
    model = small_model(rng, frame, kind, classes, wrapper, is_native)
    cuts_off = classes == 2 or kind in ("tree", "forest", "extra trees")
    keys, level, reaches = random_task(rng, model, frame, classes, is_native, cuts_off)
    features, search = random_settings(rng)
    settings = search | {"method": method, "rows": 15}
    result = audit(
        model,
        frame,
        "counterfactuals",
        label="target",
        features=features,
        counterfactuals=settings,
        **keys,
    )

    grid = every_row(frame)
    levels, own_levels = (
        level(as_trained(grid, is_native)),
        level(as_trained(frame[COLUMNS], is_native)),
    )
    places = {tuple(map(str, row)): at for at, row in enumerate(grid.itertuples(index=False))}
    by_goal = {}
    for entry in result.counterfactuals:
        by_goal.setdefault((entry.row, entry.direction), []).append(entry)
    assert len({row for row, _ in by_goal}) == 15
    for (row, direction), entries in by_goal.items():
        costs, moved = costs_from(frame.iloc[row], grid, frame, features, search)
        costs[~reaches(own_levels[row], levels, direction)] = np.inf
        for entry in entries:
            if entry.distance is None:
                assert (entry.status, costs.min()) == (
                    "impossible" if method == "exact" else entry.status,
                    np.inf,
                )
                continue
            shown = frame.iloc[row][COLUMNS].to_dict() | entry.changes
            place = places[tuple(str(np.nan if pd.isna(v) else v) for v in shown.values())]
            assert costs[place] == pytest.approx(entry.distance)
            if method == "exact":
                assert (entry.status, entry.lower_bound) == ("optimal", entry.distance)
                assert entry.distance == pytest.approx(costs.min())
            costs[moved[:, moved[place]].all(axis=1)] = np.inf
        assert len(entries) == search["count"] or costs.min() == np.inf


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("classes", [2, 3, 0], ids=["binary", "three classes", "regression"])
@pytest.mark.parametrize(
    ("kind", "is_native"), [(k, False) for k in KINDS] + [(k, True) for k in NATIVE]
)
def test_every_supported_model(kind, is_native, classes, seed):
    rng = np.random.default_rng([seed, classes, is_native, *kind.encode()])
    compare_with_brute_force(rng, kind, classes, is_native=is_native)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("kind", ["forest", "boosting", "linear"])
def test_calibration_and_threshold_wrappers(kind, wrapper, seed):
    compare_with_brute_force(
        np.random.default_rng([seed, *(kind + wrapper).encode()]), kind, 2, wrapper
    )


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
@pytest.mark.parametrize("classes", [2, 3, 0])
def test_the_genetic_search_keeps_the_same_constraints(classes, seed):
    compare_with_brute_force(
        np.random.default_rng([seed, classes]), "boosting", classes, method="search"
    )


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
    model = make_pipeline(FunctionTransformer(np.log), LogisticRegression()).fit(
        frame[["x", "y"]], frame.outcome
    )
    x, y = (
        axis.ravel()
        for axis in np.mgrid[frame.x.min() : frame.x.max() + 1, frame.y.min() : frame.y.max() + 1]
    )
    answers = model.decision_function(pd.DataFrame({"x": x, "y": y})) > 0
    for entry in search(model, frame, scale="range", sparsity=0).counterfactuals:
        own = frame.iloc[entry.row]
        costs = np.abs(x - own.x) / np.ptp(frame.x) + np.abs(y - own.y) / np.ptp(frame.y)
        assert entry.status == "optimal"
        assert entry.distance == pytest.approx(
            costs[answers == (entry.direction == "better")].min()
        )


def test_a_score_exactly_on_the_boundary_is_left_to_the_real_model():
    frame = pd.DataFrame({"x": range(11), "sex": "f", "outcome": ["bad"] * 6 + ["good"] * 5})
    model = LogisticRegression().fit(frame[["x"]], frame.outcome)
    model.coef_[:], model.intercept_[:] = 1, -5
    entries = search(model, frame).counterfactuals
    assert [entry.changes["x"] for entry in entries] == [6] * 6 + [5] * 5
    assert {entry.status for entry in entries} == {"optimal"}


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
    assert (model.predict(replayed(frame, hurried.counterfactuals)) != before).all()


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
    split = sklearn_trees.Split
    monkeypatch.setattr(
        sklearn_trees, "Split", lambda c, threshold, m: split(c, threshold + 1e-6, m)
    )
    summary = search(fitted(frame, RandomForestClassifier(3, random_state=0)), frame, rows=3).search
    assert "disagreed with the real model" in summary.reason


@pytest.mark.parametrize("leaf", range(4))
def test_every_leaf_of_a_lone_tree_can_be_reached(leaf):
    frame = pd.DataFrame({"x": range(8)})
    model = DecisionTreeClassifier().fit(frame, frame.x // 2)
    assert audit(model, frame, "counterfactuals", favourable=leaf).search.statuses == {"optimal": 8}


@pytest.mark.parametrize("seed", [100, 104])
def test_the_best_fill_need_not_be_the_lowest_value_of_a_leaf(seed):
    compare_with_brute_force(np.random.default_rng([seed, 2]), "lightgbm", 2, has_gaps=True)
