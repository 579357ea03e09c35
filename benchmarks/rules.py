"""Rules of the form "nobody who meets all these conditions is approved", true and false.

A rule is a list of conditions.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Between:
    name: str
    low: int
    high: int

    def __str__(self):
        return f"{self.low} <= {self.name} <= {self.high}"


@dataclass(frozen=True)
class OneOf:
    name: str
    values: list[str]

    def __str__(self):
        return f"{self.name} in ({', '.join(map(repr, self.values))})"


YOUNG_AND_SINGLE = [
    Between("age", 17, 25),
    OneOf("marital_status", ["Never-married"]),
    Between("hours_per_week", 1, 40),
    Between("capital_gain", 0, 0),
    Between("capital_loss", 0, 0),
]


def rules_for(setup, verdict):
    """Two true rules that cannot lose a condition, each beside a false one, and a fifth."""
    conditions = _conditions_of_worst_row(setup)
    rules = []
    for order in (conditions, conditions[::-1]):
        rule = conditions
        for condition in order:
            shorter = [other for other in rule if other != condition]
            if verdict(shorter) == "proved":
                rule = shorter
        rules += [rule, rule[1:]]
    rules.append(YOUNG_AND_SINGLE if "age" in setup.frame else conditions[:1])
    return rules


def random_rules(setup, count):
    """Rules that each fix about two thirds of the values of the row with the lowest score."""
    conditions = _conditions_of_worst_row(setup)
    rng = np.random.default_rng(0)
    return [[one for one in conditions if rng.random() < 2 / 3] for _ in range(count)]


def _conditions_of_worst_row(setup):
    """Conditions that fix every value of the row with the lowest score."""
    rows = setup.frame.drop(columns="target")
    scores = setup.model.predict_proba(rows)[:, 1]
    conditions = []
    for name, value in rows.iloc[scores.argmin()].items():
        if name in setup.numeric:
            conditions.append(Between(name, int(value), int(value)))
        else:
            conditions.append(OneOf(name, [value]))
    return conditions


def as_text(rule):
    """The rule in Evenhand's typed form, as what must hold for an approval."""
    conditions = " and ".join(map(str, rule)) or "true"
    return f"not ({conditions})"
