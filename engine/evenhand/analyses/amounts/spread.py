"""An amount's spread, from which its default tolerance is taken."""

import math

import numpy as np
from scipy.special import ndtri

from evenhand.analyses.controls.columns import Categories
from evenhand.analyses.controls.strata import by_stratum
from evenhand.records import Bools, Floats

# The share left off each end of a range. A later one serves where most rows have one value.
_TAILS = (0.1, 0.05, 0.01)
# A smaller stratum says little of the spread about its median.
_FEWEST_ROWS = 3
_ROUNDING = 1e-9


def deviation_of(numbers: Floats, weights: Floats) -> float:
    if len(numbers) == 0 or np.ptp(numbers) == 0:
        return 0
    return math.sqrt(np.cov(numbers, ddof=0, aweights=weights))


def resistant_deviation(numbers: Floats, weights: Floats) -> float:
    """The standard deviation of normal data with the same middle range. 0 only for a constant."""
    if len(numbers) == 0:
        return 0
    for tail in _TAILS:
        low, high = _quantiles(numbers, weights, [tail, 1 - tail])
        if high - low > _ROUNDING * max(abs(low), abs(high)):
            return float((high - low) / (2 * ndtri(1 - tail)))
    return deviation_of(numbers, weights)


def deviation_within(numbers: Floats, weights: Floats, rows: Bools, strata: Categories) -> float:
    """The resistant deviation of the rows from the medians of their own strata."""
    residuals = np.full(len(numbers), np.nan)
    for stratum in by_stratum(strata, rows):
        if len(stratum) >= _FEWEST_ROWS:
            (median,) = _quantiles(numbers[stratum], weights[stratum], [0.5])
            residuals[stratum] = numbers[stratum] - median
    known = ~np.isnan(residuals)
    return resistant_deviation(residuals[known], weights[known])


def _quantiles(numbers: Floats, weights: Floats, shares: list[float]) -> Floats:
    order = np.argsort(numbers)
    totals = weights[order].cumsum()
    return np.asarray(numbers[order[np.searchsorted(totals, np.multiply(shares, totals[-1]))]])
