"""Verdicts against enumeration on the real model."""

import json
import os
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from evenhand.analyses.rules.binding import bind_claims
from evenhand.analyses.rules.formulas import PairRule, Specification
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.standalone import standalone_setting
from evenhand.analyses.rules.typed import parse_rule
from evenhand.analyses.rules.verifier import verify
from evenhand.definition import Definition, definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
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
from tests.rules.random_rules import constant, meaning, pick, random_formula, variable

# Raise this for a longer hunt.
SEEDS = range(int(os.environ.get("SEEDS", 1)))
MODELS = [(kind, False) for kind in KINDS] + [(kind, True) for kind in NATIVE]


def verdicts(model, frame, entries, uses_rows=False, **keys):
    """Without the rows, which would settle most false rules before the prover sees them."""
    definition = definition_from(keys)
    specs = read_specs(json.dumps(entries).encode(), "specs.json")
    setting = proof_context_for(
        prepare(definition, load_inputs(definition, Path(), model, frame)), specs
    )
    return verify(bind_claims(specs, replace(setting, has_data=uses_rows)), Executor(1)).results


def random_problem(rng, kind, is_native, classes):
    frame = small_data(rng, classes, has_gaps=rng.random() < 0.4)
    model, grid = small_model(rng, frame, kind, classes, is_native=is_native), every_row(frame)
    rows, keys = as_trained(grid, is_native), {}
    if classes == 0:
        keys = {"approve_from": float(frame.target.quantile(0.7))}
        scores = model.predict(rows).astype(float)
        return (
            frame,
            model,
            grid,
            keys,
            np.where(scores >= keys["approve_from"], "approved", "declined"),
            scores,
        )
    has_shares = hasattr(model, "predict_proba")
    outcomes = model.predict(rows).astype(str)
    scores = (
        model.predict_proba(rows)[:, 1].astype(float)
        if has_shares
        else model.decision_function(rows)
    )
    if classes == 2 and has_shares and rng.random() < 0.5:
        keys, outcomes = {"favourable": 1, "approve_from": 0.75}, np.where(scores >= 0.75, "1", "0")
    return frame, model, grid, keys, outcomes, scores


def place_in(grid, row):
    same = [grid[name].isna() if row[name] is None else grid[name] == row[name] for name in COLUMNS]
    (place,) = np.flatnonzero(np.all(same, axis=0))
    return place


def tight_bounds(rng, grid, has_outcome):
    """A bound on a sum that the outcome just keeps, and one that it just breaks."""
    weight = int(pick(rng, [-10, 0, 10]))
    term = {
        "type": "+",
        "operands": [
            variable("count"),
            {"type": "*", "operands": [variable("rate"), constant(weight)]},
        ],
    }
    colour, grade = pick(rng, ["red", "blue"]), pick(rng, GRADES)
    sums = (
        (grid["count"] + weight * grid.rate)[
            has_outcome & (grid.colour == colour) & (grid.grade == grade)
        ]
        .round()
        .dropna()
    )
    given = [
        {"type": "Membership", "name": "colour", "subset": [colour]},
        {"type": "Membership", "name": "grade", "subset": [grade]},
    ]
    for sign, least in (
        [("<", sums.min()), ("<=", sums.min()), (">", sums.max())] if len(sums) else []
    ):
        beyond = {
            "type": sign,
            "left": term if weight else variable("count"),
            "right": constant(least),
        }
        yield {"type": "!", "internal": {"type": "&&", "operands": [*given, beyond]}}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("classes", [2, 3, 0], ids=["binary", "three classes", "regression"])
@pytest.mark.parametrize(("kind", "is_native"), MODELS)
def test_random_formulas_agree_with_enumeration(kind, is_native, classes, seed):
    rng = np.random.default_rng([seed, classes, is_native, *kind.encode()])
    frame, model, grid, keys, outcomes, _ = random_problem(rng, kind, is_native, classes)
    outcome, rows = pick(rng, np.unique(outcomes)), grid.to_dict("records")
    formulas = [
        *(random_formula(rng) for _ in range(3)),
        *tight_bounds(rng, grid, outcomes == outcome),
    ]
    entries = [{"name": "rule", "outcome": outcome, "constraint_formula": one} for one in formulas]
    for formula, result in zip(formulas, verdicts(model, frame, entries, **keys), strict=True):
        is_kept = all(meaning(formula, rows[at]) for at in np.flatnonzero(outcomes == outcome))
        assert result.verdict == ("proved" if is_kept else "violated"), result
        if not is_kept:
            place = place_in(grid, result.counterexample)
            assert outcomes[place] == outcome
            assert not meaning(formula, rows[place])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("classes", [2, 3, 0], ids=["binary", "three classes", "regression"])
@pytest.mark.parametrize(("kind", "is_native"), MODELS)
def test_pair_rules_agree_with_enumeration(kind, is_native, classes, seed):
    rng = np.random.default_rng([seed + 100, classes, is_native, *kind.encode()])
    frame, model, grid, keys, outcomes, scores = random_problem(rng, kind, is_native, classes)
    old = {"type": ">=", "left": variable("count"), "right": constant(int(rng.integers(2, 12)))}
    rules = [{"feature": name, "never": "changes_decision"} for name in ("count", "grade")]
    rules += [{"feature": "count", "never": "changes_decision", "entering": old}]
    if scores.ndim == 1:
        rules += [
            {"feature": name, "never": never}
            for name in ("count", "rate")
            for never in ("lowers_score", "raises_score")
        ]
        rules += [
            {"feature": "colour", "never": "changes_score"},
            {"feature": "count", "never": "lowers_score", "entering": old},
        ]
    results = verdicts(model, frame, [rule | {"outcome": "1"} for rule in rules], **keys)
    for rule, result in zip(rules, results, strict=True):
        name, table = (
            rule["feature"],
            grid.assign(outcome=outcomes, score=scores.reshape(len(grid), -1)[:, 0]).reset_index(),
        )
        table = table[table[name].notna()]
        pairs = table.merge(table, on=[column for column in COLUMNS if column != name])
        if "entering" in rule:
            pairs = pairs[
                (pairs.count_x < old["right"]["value"]) & (pairs.count_y >= old["right"]["value"])
            ]
        elif not rule["never"].startswith("changes"):
            pairs = pairs[pairs[f"{name}_x"] < pairs[f"{name}_y"]]
        fall = pairs.score_x - pairs.score_y
        effects = {
            "lowers_score": fall,
            "raises_score": -fall,
            "changes_score": fall.abs(),
            "changes_decision": pairs.outcome_x != pairs.outcome_y,
        }
        broken = pairs[effects[rule["never"]] > 1e-11]
        if result.verdict == "unknown" and classes == 3 and "score" in rule["never"]:
            # One class's softmax share is not a sum, so a true rule may stay undecided.
            assert broken.empty
            continue
        assert result.verdict == ("proved" if broken.empty else "violated"), (rule, result)
        if len(broken):
            first, second = result.counterexample, result.counterexample | result.second_row.changes
            assert (
                (broken.index_x == place_in(grid, first))
                & (broken.index_y == place_in(grid, second))
            ).any()


def typed(text, outcome="good"):
    return json.loads(write_specs([Specification("rule", outcome, parse_rule(text, "rule"))]))


def test_a_row_of_the_data_is_preferred_and_the_rows_are_counted(model, frame):
    (result,) = verdicts(model, frame, typed("income >= 40"), uses_rows=True)
    broken = frame[(model.predict(frame) == "good") & (frame.income < 40)]
    assert (result.rows_breaking, result.features_changed) == (len(broken), 0)
    assert result.counterexample == broken.loc[result.row, INPUTS].to_dict()


def test_a_made_up_counterexample_stays_close_to_a_row(model, frame):
    least = frame.income[model.predict(frame) == "good"].min()
    (result,) = verdicts(model, frame, typed(f"income >= {least}"), uses_rows=True)
    assert (result.verdict, result.rows_breaking) == ("violated", 0)
    differs = pd.Series(result.counterexample) != frame.loc[result.row, INPUTS]
    assert 0 < differs.sum() == result.features_changed < 3


def test_a_proof_about_an_outcome_that_never_occurs_is_called_vacuous(model, frame):
    rule = typed("income > 1000")
    assert verdicts(model, frame, rule, favourable="good", approve_from=1)[0].is_vacuous
    assert not verdicts(model, frame, typed("income > 0"))[0].is_vacuous


def test_a_black_box_is_searched_and_never_proved(frame):
    box = Rules(
        lambda rows: (
            (rows.income > 45) | ((rows.debt > 4.7) & (rows.housing == "free") & (rows.age > 70))
        )
    )
    frame = frame[frame.debt.le(4.7) | frame.housing.ne("free")]
    hidden, true = verdicts(
        box, frame, typed("income > 45") + typed("income > 45 or debt > 4"), uses_rows=True
    )
    assert (hidden.verdict, hidden.rows_breaking) == ("violated", 0)
    assert box.predict(pd.DataFrame([hidden.counterexample])) == ["good"]
    assert true.verdict == "unknown"
    assert true.tries > 1000


def test_a_score_exactly_on_the_threshold_is_left_to_the_real_model():
    frame = pd.DataFrame({"x": range(11), "y": [0.25, 1 / 3] * 5 + [2.0]})
    model = LogisticRegression().fit(frame, ["bad"] * 6 + ["good"] * 5)
    model.coef_[:], model.intercept_[:] = [1, 0], -5
    results = verdicts(
        model, frame, typed("x > 5") + typed("x > 6") + typed("x < 5", "bad") + typed("x + y > 5.1")
    )
    assert [result.verdict for result in results[:3]] == ["proved", "violated", "violated"]
    assert results[3].verdict == "proved"


def test_a_monotone_booster_is_proved_monotone_and_a_free_one_is_not(frame):
    rule, rows = [{"feature": "income", "never": "lowers_score"}], frame[["income", "debt"]]
    results = [
        verdicts(
            HistGradientBoostingClassifier(monotonic_cst=limits).fit(rows, frame.outcome),
            frame,
            rule,
            favourable="good",
        )[0]
        for limits in ({"income": 1}, None)
    ]
    assert [result.verdict for result in results] == ["proved", "violated"]
    assert results[1].second_row.scores[0] > results[1].second_row.scores[1]


def test_the_trees_that_keep_a_rule_alone_are_counted():
    frame = small_data(np.random.default_rng(1), 2, has_gaps=False)
    columns, grid = ["count", "rate"], every_row(frame)
    forest = RandomForestClassifier(20, max_depth=2, random_state=0).fit(
        frame[columns], frame.target
    )
    for text, kept in [
        ("count > 2", grid["count"] > 2),
        ("count + 10 * rate < 19.5", grid["count"] + 10 * grid.rate < 19.5),
    ]:
        for outcome in (0, 1):
            alone = sum(
                kept[tree.predict(grid[columns].to_numpy()) == outcome].all() for tree in forest
            )
            (result,) = verdicts(forest, frame, typed(text, str(outcome)))
            assert (result.trees_keeping, result.trees) == (alone, 20)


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
    joblib.dump(
        make_pipeline(*steps).fit(frame, ["bad"] * 10 + ["good"] * 10), tmp_path / "model.joblib"
    )
    specs = [PairRule("rule", "x", "raises_score", outcome="good")]
    setting = standalone_setting(Definition(model=tmp_path / "model.joblib"), specs)
    assert verify(bind_claims(specs, setting), Executor(1)).results[0].verdict == verdict


def test_single_precision_data_keeps_its_proofs_and_its_counterexamples_replay(frame):
    rows = (frame[["income", "debt"]] / 7).astype("float32")
    model = LogisticRegression().fit(rows, frame.outcome)
    assert (
        audit(model, rows, "counterfactuals", counterfactuals={"rows": 5}).search.method == "exact"
    )
    (result,) = verdicts(model, rows, typed("income > 6"))
    assert model.predict(pd.DataFrame([result.counterexample])) == ["good"]
