"""A proved rule survives random and boundary rows on the real model, whatever the model."""

import json
import os
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.rules.binding import bind_claims
from evenhand.analyses.rules.rule_files import read_specs
from evenhand.analyses.rules.standalone import standalone_setting
from evenhand.analyses.rules.verifier import verify
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from tests.rules.random_pipelines import COLUMNS, random_data, random_model
from tests.rules.random_rules import pick
from tests.rules.test_prover import typed, verdicts

# Raise this for a longer hunt.
SEEDS = range(int(os.environ.get("SEEDS", 1)))
SHAPES = [
    *((2, wrapper) for wrapper in (None, "sigmoid", "isotonic", "threshold", "passthrough")),
    *((3, wrapper) for wrapper in (None, "stack")),
    *((0, wrapper) for wrapper in (None, "passthrough")),
]
CHANGES = [
    ("income", "lowers_score"),
    ("debts", "raises_score"),
    ("male", "changes_decision"),
    ("male", "changes_score"),
    ("region", "changes_decision"),
]
ROWS = 3000


class RealModel:
    """The model's own decisions and scores, read with none of the engine's code."""

    def __init__(self, model, classes, cut_off):
        self.model = model
        self.classes = classes
        self.cut_off = cut_off

    def scores(self, rows):
        if not self.classes:
            return self.model.predict(rows).astype(float)
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(rows)[:, -1].astype(float)
        return self.model.decision_function(rows) if self.classes == 2 else self.approves(rows) * 1

    def approves(self, rows):
        if self.cut_off is None:
            return self.model.predict(rows) == self.classes - 1
        return self.scores(rows) >= self.cut_off


def domain_rows(rng, frame, has_data):
    """Random rows of the domain, many at its ends, at the data's values and around 0."""
    rows = pd.DataFrame(
        {name: rng.integers(frame[name].min(), frame[name].max() + 1, ROWS) for name in COLUMNS[1:]}
    )
    low = frame.income.min()
    high = frame.income.max()
    special = [low, high, 0, 1e-36, -1e-36, -float(np.float32(1e-35))]
    if not has_data:
        special += [-1e6, -300, -30, 30, 300, 1e6]
    own = frame.income if has_data else frame.income.dropna()
    options = [rng.uniform(low, high, ROWS), rng.choice(special, ROWS), rng.choice(own, ROWS)]
    return rows.assign(income=np.choose(rng.integers(3, size=ROWS), options))[COLUMNS]


def boundary_rows(real, rows, others):
    """Rows on either side of a change of decision, as close in income as bisection brings them."""
    others = rows.assign(income=others.income)
    sides = real.approves(rows)
    differs = (sides != real.approves(others)) & rows.income.notna() & others.income.notna()
    near = rows[differs][:200]
    far = others[differs][:200]
    for _ in range(12 if len(near) else 0):
        middle = (near.income + far.income) / 2
        is_near = real.approves(near.assign(income=middle)) == sides[differs][:200]
        near = near.assign(income=middle.where(is_near, near.income))
        far = far.assign(income=middle.where(~is_near, far.income))
    return pd.concat([near, far])


def bounds_on_income(real, rows):
    """Rules as text, each with whether a row breaks it. Half are only just false."""
    is_approved = real.approves(rows)
    for outcome, chosen, sign in (("approved", is_approved, 1), ("declined", ~is_approved, -1)):
        part = (rows.debts >= 6) if sign > 0 else (rows.debts <= 2)
        incomes = sign * rows.income[chosen & part].dropna()
        for slack in (0, 0.05) if len(incomes) else ():
            given = "debts >= 6" if sign > 0 else "debts <= 2"
            beyond = (
                f"income {'<=' if sign > 0 else '>='} {float(sign * (incomes.min() - slack))!r}"
            )
            yield typed(f"not ({given} and {beyond})", outcome)[0], slack == 0


def change_is_broken(real, rows, others, feature, never):
    is_present = rows[feature].notna() & others[feature].notna()
    ends = np.sort([rows[feature], others[feature]], axis=0)
    lower, higher = (rows.assign(**{feature: end})[is_present] for end in ends)
    if never == "changes_decision":
        return (real.approves(lower) != real.approves(higher)).any()
    before = real.scores(lower)
    after = real.scores(higher)
    moves = {"lowers_score": before - after, "raises_score": after - before}
    # A proof is about exact sums, and XGBoost adds in single precision.
    return (moves.get(never, abs(after - before)) > 1e-6 * (1 + abs(before))).any()


def verdicts_without_data(folder, model, entries, keys):
    joblib.dump(model, folder / "model.joblib")
    specs = read_specs(json.dumps(entries).encode(), "specs.json")
    setting = standalone_setting(definition_from(keys | {"model": folder / "model.joblib"}), specs)
    return verify(bind_claims(specs, setting), Executor(1)).results


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("classes", "wrapper"), SHAPES)
@pytest.mark.filterwarnings("ignore")
def test_a_proved_rule_survives(classes, wrapper, seed, tmp_path, monkeypatch, record_property):
    # Finding a black box's violations is not what is tested here.
    monkeypatch.setattr("evenhand.analyses.rules.falsifier.GENERATIONS", 0)
    rng = np.random.default_rng([seed, classes, *str(wrapper).encode()])
    frame, target = random_data(rng, classes)
    model = random_model(rng, classes, wrapper).fit(frame, target)
    cut_off = None if classes else float(target.median())
    if classes and hasattr(model, "predict_proba"):
        cut_off = pick(rng, [None, 0.2, 0.9])
    keys = {"favourable": classes - 1 if classes else "higher", "approve_from": cut_off}
    real = RealModel(model, classes, cut_off)

    has_data = not classes or rng.random() < 0.7
    rows = domain_rows(rng, frame, has_data)
    others = domain_rows(rng, frame, has_data)
    rules = list(bounds_on_income(real, pd.concat([rows, boundary_rows(real, rows, others)])))
    for feature, never in CHANGES:
        is_broken = change_is_broken(real, rows, others, feature, never)
        if has_data or feature != "male":
            rules.append(({"feature": feature, "never": never}, is_broken))

    entries = [entry for entry, _ in rules]
    if has_data:
        results = verdicts(model, frame, entries, **keys)
    else:
        results = verdicts_without_data(tmp_path, model, entries, keys)
    for (_, is_broken), result in zip(rules, results, strict=True):
        assert not (is_broken and result.verdict == "proved"), (model, result)
    record_property("verdicts", dict(Counter(result.verdict for result in results)))
