"""Verdicts against enumeration on the real model."""

import os
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.counterfactuals.small_models import (
    COLUMNS,
    GRADES,
    KINDS,
    NATIVE,
    as_trained,
    every_row,
    small_data,
    small_model,
)
from tests.helpers import INPUTS, Rules, audit
from tests.rules.helpers import (
    change,
    typed,
    verdicts,
    verdicts_without_data,
)
from tests.rules.random_rules import constant, meaning, pick, random_formula, variable

# Raise this for a longer search.
SEEDS = range(int(os.environ.get("SEEDS", 1)))
MODELS = [(kind, False) for kind in KINDS] + [(kind, True) for kind in NATIVE]


class Problem(NamedTuple):
    """A small model, with its answer for every row of its domain."""

    frame: pd.DataFrame
    model: Any
    # The audit's settings, which may hold a cut-off.
    keys: dict
    grid: pd.DataFrame
    outcomes: np.ndarray
    scores: np.ndarray


def random_problem(rng, kind, is_native, classes):
    frame = small_data(rng, classes, has_gaps=rng.random() < 0.4)
    model = small_model(rng, frame, kind, classes, is_native=is_native)
    return problem_of(rng, frame, model, classes, is_native)


def problem_of(rng, frame, model, classes, is_native=False):
    grid = every_row(frame)
    rows = as_trained(grid, is_native)
    if classes == 0:
        cut_off = float(frame.target.quantile(0.7))
        scores = model.predict(rows).astype(float)
        outcomes = np.where(scores >= cut_off, "approved", "declined")
        return Problem(frame, model, {"approve_from": cut_off}, grid, outcomes, scores)
    has_shares = hasattr(model, "predict_proba")
    if has_shares:
        scores = model.predict_proba(rows)[:, 1].astype(float)
    else:
        scores = model.decision_function(rows)
    if classes == 2 and has_shares and rng.random() < 0.5:
        keys = {"favourable": 1, "approve_from": 0.75}
        outcomes = np.where(scores >= 0.75, "1", "0")
    else:
        keys = {}
        outcomes = model.predict(rows).astype(str)
    return Problem(frame, model, keys, grid, outcomes, scores)


def position_in(grid, row):
    same = [grid[name].isna() if row[name] is None else grid[name] == row[name] for name in COLUMNS]
    (position,) = np.flatnonzero(np.all(same, axis=0))
    return position


def tight_bounds(rng, grid, has_outcome):
    """Formulas that bound a sum, which the outcome just keeps or just breaks."""
    weight = int(pick(rng, [-10, 0, 10]))
    colour = pick(rng, ["red", "blue"])
    grade = pick(rng, GRADES)
    rows = grid[has_outcome & (grid.colour == colour) & (grid.grade == grade)]
    sums = (rows["count"] + weight * rows.rate).round().dropna()
    if sums.empty:
        return
    term = variable("count")
    if weight:
        weighted_rate = {"type": "*", "operands": [variable("rate"), constant(weight)]}
        term = {"type": "+", "operands": [term, weighted_rate]}
    given = [
        {"type": "Membership", "name": "colour", "subset": [colour]},
        {"type": "Membership", "name": "grade", "subset": [grade]},
    ]
    for sign, bound in [("<", sums.min()), ("<=", sums.min()), (">", sums.max())]:
        beyond = {"type": sign, "left": term, "right": constant(bound)}
        yield {"type": "!", "internal": {"type": "&&", "operands": [*given, beyond]}}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("classes", [2, 3, 0], ids=["binary", "three classes", "regression"])
@pytest.mark.parametrize(("kind", "is_native"), MODELS)
def test_random_formulas_agree_with_enumeration(kind, is_native, classes, seed):
    rng = np.random.default_rng([seed, classes, is_native, *kind.encode()])
    check_formulas(rng, random_problem(rng, kind, is_native, classes))


def check_formulas(rng, problem):
    outcome = pick(rng, np.unique(problem.outcomes))
    has_outcome = problem.outcomes == outcome
    formulas = [random_formula(rng) for _ in range(3)]
    formulas += tight_bounds(rng, problem.grid, has_outcome)
    entries = [{"name": "rule", "outcome": outcome, "constraint_formula": one} for one in formulas]
    results = verdicts(problem.model, problem.frame, entries, **problem.keys)
    rows = problem.grid.to_dict("records")
    for formula, result in zip(formulas, results, strict=True):
        is_kept = all(meaning(formula, rows[position]) for position in np.flatnonzero(has_outcome))
        assert result.verdict == ("proved" if is_kept else "violated"), result
        if not is_kept:
            position = position_in(problem.grid, result.counterexample)
            assert has_outcome[position]
            assert not meaning(formula, rows[position])


def pair_rules(rng, has_one_score):
    threshold = int(rng.integers(2, 12))
    high_count = {"type": ">=", "left": variable("count"), "right": constant(threshold)}
    rules = [
        {"feature": "count", "never": "changes_decision"},
        {"feature": "grade", "never": "changes_decision"},
        {"feature": "count", "never": "changes_decision", "entering": high_count},
    ]
    if has_one_score:
        rules += [
            {"feature": "count", "never": "lowers_score"},
            {"feature": "count", "never": "raises_score"},
            {"feature": "rate", "never": "lowers_score"},
            {"feature": "rate", "never": "raises_score"},
            {"feature": "colour", "never": "changes_score"},
            {"feature": "count", "never": "lowers_score", "entering": high_count},
        ]
    return [rule | {"outcome": "1"} for rule in rules]


def pairs_breaking(rule, problem):
    """Every pair of the grid's rows that breaks the rule. Columns end in _x, then in _y."""
    name = rule["feature"]
    scores = problem.scores.reshape(len(problem.grid), -1)[:, 0]
    table = problem.grid.assign(outcome=problem.outcomes, score=scores).reset_index()
    table = table[table[name].notna()]
    pairs = table.merge(table, on=[column for column in COLUMNS if column != name])
    if "entering" in rule:
        threshold = rule["entering"]["right"]["value"]
        pairs = pairs[(pairs.count_x < threshold) & (pairs.count_y >= threshold)]
    elif not rule["never"].startswith("changes"):
        pairs = pairs[pairs[f"{name}_x"] < pairs[f"{name}_y"]]
    fall = pairs.score_x - pairs.score_y
    effects = {
        "lowers_score": fall,
        "raises_score": -fall,
        "changes_score": fall.abs(),
        "changes_decision": pairs.outcome_x != pairs.outcome_y,
    }
    return pairs[effects[rule["never"]] > 1e-11]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("classes", [2, 3, 0], ids=["binary", "three classes", "regression"])
@pytest.mark.parametrize(("kind", "is_native"), MODELS)
def test_pair_rules_agree_with_enumeration(kind, is_native, classes, seed):
    rng = np.random.default_rng([seed + 100, classes, is_native, *kind.encode()])
    check_pair_rules(rng, random_problem(rng, kind, is_native, classes), classes)


def check_pair_rules(rng, problem, classes):
    rules = pair_rules(rng, has_one_score=problem.scores.ndim == 1)
    results = verdicts(problem.model, problem.frame, rules, **problem.keys)
    for rule, result in zip(rules, results, strict=True):
        broken = pairs_breaking(rule, problem)
        if result.verdict == "unknown" and classes == 3 and "score" in rule["never"]:
            # One class's softmax share is not a sum, so a true rule may stay undecided.
            assert broken.empty
            continue
        assert result.verdict == ("proved" if broken.empty else "violated"), (rule, result)
        if len(broken):
            first = position_in(problem.grid, result.counterexample)
            second = position_in(problem.grid, result.counterexample | result.second_row.changes)
            assert ((broken.index_x == first) & (broken.index_y == second)).any()


def test_a_row_of_the_data_is_preferred_and_the_rows_are_counted(model, frame):
    (result,) = verdicts(model, frame, typed("income >= 40"), uses_rows=True)
    broken = frame[(model.predict(frame) == "good") & (frame.income < 40)]
    assert result.rows_breaking == len(broken)
    assert result.features_changed == 0
    assert result.counterexample == broken.loc[result.row, INPUTS].to_dict()


def test_a_made_up_counterexample_stays_close_to_a_row(model, frame):
    least = frame.income[model.predict(frame) == "good"].min()
    (result,) = verdicts(model, frame, typed(f"income >= {least}"), uses_rows=True)
    assert result.verdict == "violated"
    assert result.rows_breaking == 0
    differs = pd.Series(result.counterexample) != frame.loc[result.row, INPUTS]
    assert result.features_changed == differs.sum()
    assert 0 < result.features_changed < 3


def test_a_proof_about_an_outcome_that_never_occurs_is_called_vacuous(model, frame):
    rule = typed("income > 1000")
    assert verdicts(model, frame, rule, favourable="good", approve_from=1)[0].is_vacuous
    assert not verdicts(model, frame, typed("income > 0"))[0].is_vacuous


def test_a_black_box_is_searched_and_never_proved(frame):
    def approves(rows):
        is_in_corner = (rows.debt > 4.7) & (rows.housing == "free") & (rows.age > 70)
        return (rows.income > 45) | is_in_corner

    box = Rules(approves)
    frame = frame[frame.debt.le(4.7) | frame.housing.ne("free")]
    rules = typed("income > 45") + typed("income > 45 or debt > 4")
    hidden, true = verdicts(box, frame, rules, uses_rows=True)
    assert hidden.verdict == "violated"
    assert hidden.rows_breaking == 0
    assert box.predict(pd.DataFrame([hidden.counterexample])) == ["good"]
    assert true.verdict == "unknown"
    assert true.tries > 1000


def test_a_score_exactly_on_the_threshold_is_left_to_the_real_model():
    frame = pd.DataFrame({"x": range(11), "y": [0.25, 1 / 3] * 5 + [2.0]})
    model = LogisticRegression().fit(frame, ["bad"] * 6 + ["good"] * 5)
    model.coef_[:] = [1, 0]
    model.intercept_[:] = -5
    rules = typed("x > 5") + typed("x > 6") + typed("x < 5", "bad") + typed("x + y > 5.1")
    results = verdicts(model, frame, rules)
    assert [result.verdict for result in results] == ["proved", "violated", "violated", "proved"]


@pytest.mark.slow
def test_a_monotone_booster_is_proved_monotone_and_a_free_one_is_not(frame):
    def result_with(constraints):
        model = HistGradientBoostingClassifier(monotonic_cst=constraints)
        model.fit(frame[["income", "debt"]], frame.outcome)
        rule = {"feature": "income", "never": "lowers_score"}
        return verdicts(model, frame, [rule], favourable="good")[0]

    assert result_with({"income": 1}).verdict == "proved"
    free = result_with(None)
    assert free.verdict == "violated"
    before, after = free.second_row.scores
    assert before > after


def test_the_trees_that_keep_a_rule_alone_are_counted():
    frame = small_data(np.random.default_rng(1), 2, has_gaps=False)
    columns = ["count", "rate"]
    forest = RandomForestClassifier(20, max_depth=2, random_state=0)
    forest.fit(frame[columns], frame.target)
    grid = every_row(frame)
    predictions_by_tree = [tree.predict(grid[columns].to_numpy()) for tree in forest]
    formulas = {
        "count > 2": grid["count"] > 2,
        "count + 10 * rate < 19.5": grid["count"] + 10 * grid.rate < 19.5,
    }
    for text, holds in formulas.items():
        for outcome in (0, 1):
            keeping = sum(holds[predicted == outcome].all() for predicted in predictions_by_tree)
            (result,) = verdicts(forest, frame, typed(text, str(outcome)))
            assert result.trees_keeping == keeping
            assert result.trees == 20


def test_a_counterexample_does_not_depend_on_what_was_proved_before():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"a": rng.normal(size=200), "b": rng.integers(9, size=200)})
    frame["c"] = rng.normal(size=200).round(1)
    model = LogisticRegression().fit(frame, pd.qcut(2 * frame.a - 0.3 * frame.b, 3, labels=False))
    rules = typed("a + c != 0.3", "1") + typed("a > 0", "1")
    rules.append({"name": "rule", "feature": "a", "never": "changes_decision"})
    forwards = verdicts(model, frame, rules)
    backwards = verdicts(model, frame, rules[::-1])
    assert forwards == backwards[::-1]


def test_an_outlier_does_not_coarsen_the_domain():
    frame = pd.DataFrame({"r": [*np.arange(100) / 100, 329664]})
    model = DecisionTreeClassifier().fit(frame, np.where(frame.r.between(0.1, 0.45), "good", "bad"))
    assert verdicts(model, frame, typed("r >= 0.2"))[0].verdict == "violated"
    assert audit(model, frame, "counterfactuals").search.statuses == {"optimal": 101}


@pytest.mark.parametrize(
    ("steps", "scale", "verdict"),
    [
        ([StandardScaler(), LogisticRegression()], 1e19, "violated"),
        ([FunctionTransformer(np.log1p), DecisionTreeClassifier()], 1, "violated"),
        ([DecisionTreeClassifier()], 1e32, "unknown"),
    ],
)
def test_without_data_no_scale_or_logarithm_gives_a_false_proof(tmp_path, steps, scale, verdict):
    frame = pd.DataFrame({"x": np.arange(40.0, 60) * scale})
    model = make_pipeline(*steps).fit(frame, ["bad"] * 10 + ["good"] * 10)
    (result,) = verdicts_without_data(tmp_path, model, change("x", "raises_score", "good"))
    assert result.verdict == verdict


def test_single_precision_data_keeps_its_proofs_and_its_counterexamples_replay(frame):
    rows = (frame[["income", "debt"]] / 7).astype("float32")
    model = LogisticRegression().fit(rows, frame.outcome)
    search = audit(model, rows, "counterfactuals", counterfactuals={"rows": 5}).search
    assert search.method == "exact"
    (result,) = verdicts(model, rows, typed("income > 6"))
    assert model.predict(pd.DataFrame([result.counterexample])) == ["good"]
