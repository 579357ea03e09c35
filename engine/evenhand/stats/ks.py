"""The Kolmogorov-Smirnov statistic of a score, and its interval."""

import math

import numpy as np

from evenhand.records import Bools, Estimate, Floats
from evenhand.stats.intervals import Z

# The 95% point of Kolmogorov's distribution.
_CRITICAL = 1.358


def ks_estimate(is_positive: Bools, scores: Floats) -> Estimate:
    """Estimate the widest gap between the two sides' distributions of the score.

    The widest of many gaps overstates the truth, which a bootstrap does not correct. So the lower
    end allows for the error at every score at once, and the upper for the largest error at one.
    """
    positive = np.sort(scores[is_positive])
    negative = np.sort(scores[~is_positive])
    cuts = np.unique(scores)
    positive_shares = np.searchsorted(positive, cuts, side="right") / len(positive)
    negative_shares = np.searchsorted(negative, cuts, side="right") / len(negative)
    value = float(np.abs(positive_shares - negative_shares).max())
    scale = math.sqrt(1 / len(positive) + 1 / len(negative))
    low = max(value - _CRITICAL * scale, 0)
    high = min(value + Z * scale / 2, 1)
    return Estimate(value=value, low=low, high=high, method="kolmogorov")
