"""Whether a gap in approvals is beyond the screen, and beyond chance.

Approvals are given as (approved, rows).
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from scipy.stats import fisher_exact

from evenhand.analyses.groups.results import Verdict
from evenhand.records import Estimate
from evenhand.stats.intervals import Z

Approvals: TypeAlias = tuple[int, int]
SIGNIFICANCE = 0.05


def is_below_screen(group: Approvals, reference: Approvals, screen: Fraction) -> bool:
    """In exact fractions, because floats put 20/30 against 25/30 just under 0.8."""
    return Fraction(*group) < screen * Fraction(*reference)


def declines(group: Approvals) -> Approvals:
    """The same counts as (declined, rows)."""
    approved, rows = group
    return rows - approved, rows


def is_declined_past_screen(group: Approvals, reference: Approvals, screen: Fraction) -> bool:
    """Whether the denial ratio is above 1 / screen."""
    return is_below_screen(declines(reference), declines(group), screen)


def shortfall(group: Approvals, reference: Approvals) -> int:
    return max(math.ceil(Fraction(*reference) * group[1] - group[0]), 0)


@lru_cache(maxsize=4096)
def exact_test(group: Approvals, reference: Approvals) -> float:
    table = [[approved, rows - approved] for approved, rows in (group, reference)]
    return float(fisher_exact(np.array(table)).pvalue)


def holm(p_values: Sequence[float], family: int) -> list[float]:
    """Holm's adjustment, in a family whose other members were not tested and count as p = 1."""
    adjusted, running = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=lambda at: p_values[at])):
        running = max(running, (family - rank) * p_values[place])
        adjusted[place] = min(running, 1.0)
    return adjusted


def verdict(ratio: Estimate, below_screen: bool, adjusted_p: float, screen: Fraction) -> Verdict:
    if below_screen:
        return "flagged" if adjusted_p < SIGNIFICANCE else "inconclusive"
    return "clear" if ratio.low is not None and ratio.low >= float(screen) else "inconclusive"


def rows_to_settle(
    group: Approvals, reference: Approvals, screen: Fraction, family: int
) -> int | None:
    """Roughly the group's size at which today's rates would give a verdict.

    The reference is taken to grow in proportion. A ratio exactly on the screen never settles.
    """
    (approved, rows), (reference_approved, reference_rows) = group, reference
    rate, reference_rate = approved / rows, reference_approved / reference_rows
    if is_below_screen(group, reference, screen):
        pooled = (approved + reference_approved) / (rows + reference_rows)
        error = math.sqrt(pooled * (1 - pooled) * (1 / rows + 1 / reference_rows))
        needed = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2 / family)
        growth = (needed * error / (reference_rate - rate)) ** 2
    elif Fraction(*group) == screen * Fraction(*reference):
        return None
    else:
        variance = (1 - rate) / approved + (1 - reference_rate) / reference_approved
        growth = Z**2 * variance / math.log(rate / reference_rate / screen) ** 2
    size = rows * max(growth, 1.1)
    unit = 10 ** max(math.floor(math.log10(size)) - 1, 0)
    return int(math.ceil(size / unit) * unit)
