"""Intervals for the gap between two rates, each given as its events and rows."""

import math
from typing import TypeAlias

from evenhand.records import Bools, Estimate, Floats
from evenhand.stats import intervals
from evenhand.stats.evidence import Evidence, Members, Metric, observe

Counts: TypeAlias = tuple[float, float]


def evidence_among(values: Bools | Floats, rows: Bools, weights: Floats | None) -> Evidence:
    return observe(Metric(values), Members.of(rows, weights))


def rate_difference(group: Counts, reference: Counts) -> Estimate:
    """Give the difference Newcombe's interval, which joins the two Wilson intervals."""
    rate = group[0] / group[1]
    reference_rate = reference[0] / reference[1]
    low, high = intervals.wilson(*group)
    reference_low, reference_high = intervals.wilson(*reference)
    value = rate - reference_rate
    return Estimate(
        value=value,
        low=value - math.hypot(rate - low, reference_high - reference_rate),
        high=value + math.hypot(high - rate, reference_rate - reference_low),
        method="newcombe",
    )


def odds_ratio(group: Counts, reference: Counts) -> Estimate | None:
    """Give the odds ratio Woolf's interval. None where a group has only one decision."""
    cells = (group[0], group[1] - group[0], reference[0], reference[1] - reference[0])
    if min(cells) <= 0:
        return None
    value = cells[0] * cells[3] / (cells[1] * cells[2])
    return around_logarithm(value, math.sqrt(sum(1 / cell for cell in cells)), "woolf")


def around_logarithm(value: float, error: float, method: str) -> Estimate:
    """Give a positive value the interval that follows from its logarithm's standard error."""
    factor = math.exp(min(intervals.Z * error, 100))
    return Estimate(value=value, low=value / factor, high=value * factor, method=method)
