"""A group's approvals against its reference's within each stratum, and pooled over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr

from evenhand.analyses.controls.columns import Categories
from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.fixing import all_but_tells
from evenhand.analyses.controls.rates import (
    Counts,
    around_logarithm,
    evidence_among,
    rate_difference,
)
from evenhand.analyses.controls.results import APPROVAL, Disparity, Obstacle, Stratum
from evenhand.records import Bools, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.estimator import is_below_screen, p_value
from evenhand.stats.evidence import Evidence, Members, Metric, observe
from evenhand.stats.significance import SIGNIFICANCE, holm


@dataclass(frozen=True)
class _Side:
    """One group's weights in each stratum: sums and sums of squares, approved and then declined."""

    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, codes: Ints, size: int, approved: Bools, weights: Floats) -> "_Side":
        cells = codes + size * ~approved
        sums = np.bincount(cells, weights, 2 * size).reshape(2, size)
        squares = np.bincount(cells, weights**2, 2 * size).reshape(2, size)
        return cls(sums.astype(float), squares.astype(float))

    def among(self, strata: Bools) -> "_Side":
        return _Side(self.sums[:, strata], self.squares[:, strata])

    @property
    def totals(self) -> Floats:
        return np.asarray(self.sums.sum(axis=0))

    @property
    def rates(self) -> Floats:
        return np.asarray(self.sums[0] / self.totals)

    @property
    def variances(self) -> Floats:
        """Of each rate. A few rows that happen to agree are not taken to have none."""
        rates = self.rates
        rows = self.totals**2 / self.squares.sum(axis=0)
        deviations = self.squares[0] * (1 - rates) ** 2 + self.squares[1] * rates**2
        unbiased = deviations / self.totals**2 * rows / np.maximum(rows - 1, 1e-9)
        shrunk = (rates * rows + 0.5) / (rows + 1)
        is_uniform = (self.sums == 0).any(axis=0)
        variances = np.where(is_uniform, shrunk * (1 - shrunk) / rows, unbiased)
        return np.asarray(np.minimum(variances, 0.25))

    def standardised(self, shares: Floats) -> Counts:
        """The rate in a given mix of strata, as the counts of a plain sample that is as precise."""
        rate = min(float(shares @ self.rates), 1)
        if self.sums.sum(axis=1).min() == 0:
            rate = round(rate)
            rows = 1 / (shares**2 @ (self.squares.sum(axis=0) / self.totals**2))
        else:
            rows = rate * (1 - rate) / (shares**2 @ self.variances)
        return rate * float(rows), float(rows)


@dataclass(frozen=True)
class Stratifier:
    compared: Compared
    strata: Categories
    approved: Bools
    screen: Fraction
    # The number of comparisons that a single stratum's test is adjusted for, beside the strata.
    family: int

    def disparity(self, group: int) -> Disparity:
        compared = self.compared
        members = (compared.members(group), compared.members(compared.reference))
        own, other = (self._side(rows) for rows in members)
        has_both_groups = (own.totals > 0) & (other.totals > 0)
        is_pooled = has_both_groups & (own.sums + other.sums > 0).all(axis=0)
        used = np.append(is_pooled, False)[self.strata.codes]
        gap = compared.disparity(group, APPROVAL, "within", np.ones_like(used), used)
        if not compared.is_sufficient[group]:
            return gap
        columns = (self.strata.name,)
        if self.strata.name in compared.columns:
            obstacle = Obstacle(cause="is_protected", columns=columns)
            return gap.model_copy(update={"obstacle": obstacle})
        update: dict[str, Any] = {"strata": self._each_stratum(members, is_pooled)}
        if not is_pooled.any():
            update["obstacle"] = Obstacle(cause="no_strata", columns=columns)
        elif all_but_tells(self.strata, self.approved, compared.known):
            update["obstacle"] = Obstacle(cause="nearly_fixed", columns=columns)
        elif gap.obstacle is None:
            own, other = own.among(is_pooled), other.among(is_pooled)
            update |= _pooled(own, other)
            update |= _weighted_tests(own, other) if compared.is_weighted else _tests(own, other)
            rates = (evidence_among(self.approved, rows & used, self._weights) for rows in members)
            update["unadjusted"] = rate_difference(*(rate.effective_counts for rate in rates))
        return gap.model_copy(update=update)

    @property
    def _weights(self) -> Floats | None:
        return self.compared.weights if self.compared.is_weighted else None

    def _side(self, members: Bools) -> _Side:
        rows = members & self.strata.known
        size = len(self.strata.levels)
        weights = self.compared.weights[rows]
        return _Side.of(self.strata.codes[rows], size, self.approved[rows], weights)

    def _each_stratum(self, members: tuple[Bools, Bools], is_pooled: Bools) -> tuple[Stratum, ...]:
        """Count each stratum that the group is in, and give a ratio where both sides allow one."""
        own_rows, other_rows = (by_stratum(self.strata, rows) for rows in members)
        strata: list[Stratum] = []
        p_values = {}
        for code, level in enumerate(self.strata.levels):
            rows = (own_rows[code], other_rows[code])
            if len(rows[0]) == 0:
                continue
            own, other = (self._rate(side) for side in rows)
            ratio = None
            is_enough = min(own.effective_rows, other.effective_rows) >= self.compared.fewest_rows
            if is_enough and other.value > 0:
                counts = (own.effective_counts, other.effective_counts)
                ratio = intervals.mover(own.value / other.value, *counts)
            if is_pooled[code] and is_below_screen(own, other, self.screen):
                p_values[len(strata)] = p_value(own, other)
            strata.append(
                Stratum(
                    stratum=level,
                    rows=own.rows,
                    approved=int(self.approved[rows[0]].sum()),
                    reference_rows=other.rows,
                    reference_approved=int(self.approved[rows[1]].sum()),
                    ratio=ratio,
                    is_pooled=bool(is_pooled[code]),
                )
            )
        return marked_behind(strata, p_values, self.family)

    def _rate(self, rows: Ints) -> Evidence:
        weights = None if self._weights is None else self._weights[rows]
        return observe(Metric(self.approved), Members(rows, weights))


def by_stratum(strata: Categories, members: Bools) -> list[Ints]:
    """The members' rows in each stratum."""
    rows = np.flatnonzero(members & strata.known)
    codes = strata.codes[rows]
    ends = np.bincount(codes, minlength=len(strata.levels)).cumsum()
    return np.split(rows[np.argsort(codes, kind="stable")], ends[:-1])


def marked_behind(
    strata: Sequence[Stratum], p_values: dict[int, float], family: int
) -> tuple[Stratum, ...]:
    """Mark the strata whose tests, given by position, hold when adjusted for all the strata."""
    pooled = sum(stratum.is_pooled for stratum in strata)
    adjusted = dict(zip(p_values, holm(list(p_values.values()), family * pooled), strict=True))
    return tuple(
        stratum.model_copy(update={"is_behind": adjusted.get(position, 1) < SIGNIFICANCE})
        for position, stratum in enumerate(strata)
    )


def demographic_disparity(own: Floats, other: Floats) -> float:
    """The group's share of the declined less its share of the approved, averaged by size.

    Each argument has a row of approvals and one of declines, and a column for each stratum.
    """
    shares = own / (own + other)
    return float(np.average(shares[1] - shares[0], weights=(own + other).sum(axis=0)))


def _pooled(own: _Side, other: _Side) -> dict[str, Any]:
    """The group's approvals against those expected at the reference's rate in each stratum."""
    shares = own.totals / own.totals.sum()
    observed = own.standardised(shares)
    expected = other.standardised(shares)
    ratio = None
    if expected[0] > 0:
        value = (observed[0] / observed[1]) / (expected[0] / expected[1])
        ratio = intervals.mover(value, observed, expected)
    return {
        "difference": rate_difference(observed, expected),
        "ratio": ratio,
        "demographic_disparity": demographic_disparity(own.sums, other.sums),
    }


def _tests(own: _Side, other: _Side) -> dict[str, Any]:
    """Mantel and Haenszel's odds ratio and test, and Breslow and Day's test."""
    # Imported here, since it takes a second and most audits have no strata.
    from statsmodels.stats.contingency_tables import StratifiedTable

    table = StratifiedTable(np.stack([own.sums, other.sums]))
    figures: dict[str, Any] = {"p_value": float(chdtrc(1, table.test_null_odds().statistic))}
    if own.sums[0] @ other.sums[1] == 0 or own.sums[1] @ other.sums[0] == 0:
        return figures
    odds = float(table.oddsratio_pooled)
    figures["odds_ratio"] = around_logarithm(odds, table.logodds_pooled_se, "mantel-haenszel")
    if len(own.totals) > 1:
        # At odds of 1 statsmodels divides by zero, and the statistic is Pearson's.
        is_even = math.isclose(odds, 1)
        statistic = _pearson(own, other) if is_even else table.test_equal_odds().statistic
        figures["breslow_day_p_value"] = float(chdtrc(len(own.totals) - 1, statistic))
    return figures


def _pearson(own: _Side, other: _Side) -> float:
    rates = (own.sums[0] + other.sums[0]) / (own.totals + other.totals)
    variances = rates * (1 - rates) * (1 / own.totals + 1 / other.totals)
    return float(((own.rates - other.rates) ** 2 / variances).sum())


def _weighted_tests(own: _Side, other: _Side) -> dict[str, Any]:
    """The same odds ratio and test, with variances that follow the weights."""
    sizes = own.totals * other.totals / (own.totals + other.totals)
    error = math.sqrt(sizes**2 @ (own.variances + other.variances))
    figures: dict[str, Any] = {
        "p_value": float(2 * ndtr(-abs(sizes @ (own.rates - other.rates)) / error))
    }
    ahead = sizes @ (own.rates * (1 - other.rates))
    behind = sizes @ ((1 - own.rates) * other.rates)
    if ahead > 0 and behind > 0:
        odds = float(ahead / behind)
        variances = (1 - other.rates + odds * other.rates) ** 2 * own.variances
        variances += (own.rates + odds * (1 - own.rates)) ** 2 * other.variances
        error = math.sqrt(sizes**2 @ variances) / float(ahead)
        figures["odds_ratio"] = around_logarithm(odds, error, "design-based mantel-haenszel")
    return figures
