"""A proved rule survives random and boundary rows on the real model, whatever the model."""

import os
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests.rules.helpers import typed, verdicts, verdicts_without_data
from tests.rules.random_pipelines import COLUMNS, random_data, random_model
from tests.rules.random_rules import pick

pytestmark = pytest.mark.slow

# Raise this for a longer search.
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
        if self.classes == 2:
            return self.model.decision_function(rows)
        return self.approves(rows).astype(int)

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
    in_data = frame.income if has_data else frame.income.dropna()
    options = [rng.uniform(low, high, ROWS), rng.choice(special, ROWS), rng.choice(in_data, ROWS)]
    incomes = np.choose(rng.integers(3, size=ROWS), options)
    return rows.assign(income=incomes)[COLUMNS]


def boundary_rows(real, rows, others):
    """Rows on either side of a change of decision, as close in income as bisection brings them."""
    others = rows.assign(income=others.income)
    sides = real.approves(rows)
    differs = (sides != real.approves(others)) & rows.income.notna() & others.income.notna()
    near = rows[differs][:200]
    far = others[differs][:200]
    if near.empty:
        return near
    for _ in range(12):
        middle = (near.income + far.income) / 2
        is_near = real.approves(near.assign(income=middle)) == sides[differs][:200]
        near = near.assign(income=middle.where(is_near, near.income))
        far = far.assign(income=middle.where(~is_near, far.income))
    return pd.concat([near, far])


def bounds_on_income(real, rows):
    """Rules as JSON entries, each with whether a row breaks it. Half are only just false."""
    is_approved = real.approves(rows)
    cases = [
        ("approved", is_approved & (rows.debts >= 6), "debts >= 6 and income <=", -1),
        ("declined", ~is_approved & (rows.debts <= 2), "debts <= 2 and income >=", 1),
    ]
    for outcome, is_chosen, condition, outward in cases:
        incomes = rows.income[is_chosen].dropna()
        if incomes.empty:
            continue
        extreme = incomes.max() if outward > 0 else incomes.min()
        for slack in (0, 0.05):
            bound = float(extreme + outward * slack)
            (entry,) = typed(f"not ({condition} {bound!r})", outcome)
            yield entry, slack == 0


def change_is_broken(real, rows, others, feature, never):
    """Whether any row, with its own and the other row's value of the feature, breaks the rule."""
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
    with_boundary = pd.concat([rows, boundary_rows(real, rows, others)])
    rules = list(bounds_on_income(real, with_boundary))
    for feature, never in CHANGES:
        is_broken = change_is_broken(real, rows, others, feature, never)
        if has_data or feature != "male":
            rules.append(({"feature": feature, "never": never}, is_broken))

    entries = [entry for entry, _ in rules]
    if has_data:
        results = verdicts(model, frame, entries, **keys)
    else:
        results = verdicts_without_data(tmp_path, model, entries, **keys)
    for (_, is_broken), result in zip(rules, results, strict=True):
        assert not (is_broken and result.verdict == "proved"), (model, result)
    record_property("verdicts", dict(Counter(result.verdict for result in results)))
