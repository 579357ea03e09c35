"""The Kolmogorov-Smirnov statistic of a score, and its interval."""

import math

import numpy as np

from evenhand.records import Bools, Estimate, Floats
from evenhand.stats.intervals import Z
from evenhand.stats.weighted import effective_size

# The 95% point of Kolmogorov's distribution.
_CRITICAL = 1.358


def ks_estimate(is_positive: Bools, scores: Floats, weights: Floats) -> Estimate:
    """Estimate the widest gap between the two sides' distributions of the score.

    The widest of many gaps overstates the truth, which a bootstrap does not correct. So the lower
    end allows for the error at every score at once, and the upper for the largest error at one.
    """
    _, ranks = np.unique(scores, return_inverse=True)
    sides = (weights * is_positive, weights * ~is_positive)
    positive, negative = (np.bincount(ranks, side).cumsum() for side in sides)
    value = float(np.abs(positive / positive[-1] - negative / negative[-1]).max())
    scale = math.sqrt(sum(1 / effective_size(side) for side in sides))
    low = max(value - _CRITICAL * scale, 0)
    high = min(value + Z * scale / 2, 1)
    return Estimate(value=value, low=low, high=high, method="kolmogorov")
