"""The change in a ratio of two rates from one sample to another, with its interval and test."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, rel_entr

from evenhand.records import Estimate
from evenhand.stats import intervals

_POWER = 0.8
# Keeps the search for a root inside the counts that are possible.
_INSIDE = 1 - 1e-12


class Rate(NamedTuple):
    """A rate, and the number of rows of equal weight that it is worth."""

    value: float
    rows: float

    @property
    def events(self) -> float:
        return self.value * self.rows

    @property
    def smoothed(self) -> "Rate":
        """The rate with half a row added to each side, so that it is neither 0 nor 1."""
        return Rate((self.events + 0.5) / (self.rows + 1), self.rows + 1)

    @property
    def log_variance(self) -> float:
        return (1 - self.smoothed.value) / self.smoothed.events


class RatePair(NamedTuple):
    """One group's rate in both samples."""

    before: Rate
    after: Rate
    # Between the two estimates. It is above 0 where the samples share rows.
    correlation: float = 0.0

    @property
    def highest_correlation(self) -> float:
        """The correlation on the same rows, if decisions changed in one direction only."""
        low, high = sorted((self.before.smoothed.value, self.after.smoothed.value))
        return math.sqrt(low * (1 - high) / (high * (1 - low)))

    @property
    def covariance(self) -> float:
        """The covariance of the two logarithms."""
        return self.correlation * math.sqrt(self.before.log_variance * self.after.log_variance)

    @property
    def independent_variance(self) -> float:
        return self.before.log_variance + self.after.log_variance

    @property
    def variance(self) -> float:
        """The variance of the change in the logarithm."""
        # One more changed row in each direction, or a handful of them would seem certain.
        floor = 2 / (self.before.smoothed.events * self.after.smoothed.events)
        paired = self.independent_variance - 2 * self.covariance + floor
        return min(paired, self.independent_variance)


def ratio_estimate(group: Rate, reference: Rate) -> Estimate:
    """Give the ratio of two rates its MOVER interval. The reference's rate must be above 0."""
    value = group.value / reference.value
    return intervals.mover(value, (group.events, group.rows), (reference.events, reference.rows))


@dataclass(frozen=True)
class RatioChange:
    """A group's ratio to its reference in two samples."""

    group: RatePair
    reference: RatePair

    @cached_property
    def before(self) -> Estimate:
        return ratio_estimate(self.group.before, self.reference.before)

    @cached_property
    def after(self) -> Estimate:
        return ratio_estimate(self.group.after, self.reference.after)

    def estimate(self) -> Estimate:
        """The later ratio less the earlier, with an interval recovered from both of theirs."""
        before_below, before_above = _margins(self.before)
        after_below, after_above = _margins(self.after)
        value = self.after.value - self.before.value
        share = self._share_of_error
        return Estimate(
            value=value,
            low=value - share * math.hypot(after_below, before_above),
            high=value + share * math.hypot(after_above, before_below),
            method="mover" if share == 1 else "paired mover",
        )

    @cached_property
    def p_value(self) -> float:
        """Test that the ratio is unchanged, two-sided, by the ratio of likelihoods."""
        if math.isclose(self.before.value, self.after.value, rel_tol=1e-9):
            return 1.0
        return float(2 * ndtr(-math.sqrt(self._deviance()) / self._share_of_error))

    def detectable_fall(self, significance: float) -> float:
        """The fall in the ratio that a test at this level would show four times in five."""
        errors = float(ndtri(1 - significance / 2) + ndtri(_POWER))
        error = math.sqrt(self.group.variance + self.reference.variance)
        return self.before.value * (1 - math.exp(-errors * error))

    @property
    def _share_of_error(self) -> float:
        """The standard error, over that of independent samples."""
        independent = self.group.independent_variance + self.reference.independent_variance
        return math.sqrt((self.group.variance + self.reference.variance) / independent)

    def _deviance(self) -> float:
        """The deviance of the likeliest four rates whose two ratios are equal.

        By Lagrange's method, these add one number of events to two cells and take it from the
        other two.
        """
        cells = [self.group.after, self.reference.before, self.group.before, self.reference.after]
        events = np.array([cell.smoothed.events for cell in cells])
        rows = np.array([cell.smoothed.rows for cell in cells])
        signs = np.array([1, 1, -1, -1])

        def log_ratio_of_ratios(shift: float) -> float:
            return float(signs @ np.log((events + signs * shift) / (rows + signs * shift)))

        shift = brentq(log_ratio_of_ratios, -events[:2].min() * _INSIDE, events[2:].min() * _INSIDE)
        expected = rows * (events + signs * shift) / (rows + signs * shift)
        terms = rel_entr(events, expected) + rel_entr(rows - events, rows - expected)
        return max(2 * float(terms.sum()), 0.0)


def _margins(estimate: Estimate) -> tuple[float, float]:
    assert estimate.low is not None
    assert estimate.high is not None
    return estimate.value - estimate.low, estimate.high - estimate.value
