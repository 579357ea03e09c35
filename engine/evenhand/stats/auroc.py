"""AUROC, with weights and for any number of classes, and its intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.weighted import critical_value

_BLOCK = 100


def auroc(classes: Ints, scores: Floats, weights: Floats) -> float:
    """Return the AUROC, or above two classes the mean of each against the rest.

    `scores` has a column for each class.
    """
    return float(_mean_area(_rankings(classes, scores), weights[:, None])[0])


def binary_auroc(is_positive: Bools, scores: Floats, weights: Floats | None = None) -> float:
    """Return the chance that a positive row outscores a negative one; NaN if either is lacking."""
    if is_positive.all() or not is_positive.any():
        return math.nan
    by_class = np.column_stack([-scores, scores])
    return auroc(
        is_positive.astype(int), by_class, np.ones(len(scores)) if weights is None else weights
    )


def auroc_difference(
    is_positive: Bools, before: Floats, after: Floats, weights: Floats | None = None
) -> Estimate:
    """Estimate the change in AUROC between two scores of the same rows, by DeLong's method."""
    weights = np.ones(len(before)) if weights is None else weights
    variance = 0.0
    for side in (is_positive, ~is_positive):
        other_side = (weights * ~side)[None, :]
        changes = (_placements(after, other_side) - _placements(before, other_side))[0, side]
        error = intervals.standard_error(changes, weights[side])
        variance += error**2 * len(changes) / (len(changes) - 1)
    difference = binary_auroc(is_positive, after, weights) - binary_auroc(
        is_positive, before, weights
    )
    widening = critical_value(weights) / intervals.Z
    return intervals.normal(difference, widening * math.sqrt(variance), "paired delong")


def auroc_estimate(
    classes: Ints, scores: Floats, weights: Floats, rng: np.random.Generator
) -> Estimate:
    """Give the AUROC its interval: a bootstrap's, or DeLong's for many rows."""
    value = auroc(classes, scores, weights)
    if len(classes) > intervals.LARGE:
        margin = intervals.Z * _delong_error(classes, scores, weights)
        low = max(value - margin, 0)
        high = min(value + margin, 1)
        return Estimate(value=value, low=low, high=high, method="delong")
    rankings = _rankings(classes, scores)
    draws = [
        _mean_area(rankings, _multiplicities(classes, rng) * weights[:, None])
        for _ in range(intervals.RESAMPLES // _BLOCK)
    ]
    return intervals.percentile(value, np.concatenate(draws))


def delong_estimate(classes: Ints, scores: Floats, weights: Floats) -> Estimate:
    """Give the AUROC DeLong's interval on the logit scale, which needs no resampling."""
    value = auroc(classes, scores, weights)
    if math.isclose(value, 0, abs_tol=1e-12) or math.isclose(value, 1, abs_tol=1e-12):
        # DeLong's variance is 0 here, however few the rows.
        is_rarest = classes == np.bincount(classes).argmin()
        bound = simultaneous_low(1, weights[is_rarest], weights[~is_rarest], family=1)
        low, high = (bound, 1.0) if round(value) else (0.0, 1 - bound)
        return Estimate(value=round(value), low=low, high=high, method="hanley-mcneil")
    error = _delong_error(classes, scores, weights) / (value * (1 - value))
    margin = critical_value(weights) * error
    low, high = expit([logit(value) - margin, logit(value) + margin]).tolist()
    return Estimate(value=value, low=min(low, value), high=max(high, value), method="logit delong")


def simultaneous_low(
    value: float, inside: Floats, outside: Floats, family: int, inflation: float = 1
) -> float:
    """The lower end of a 95% interval, widened to hold for `family` AUROCs at once.

    `inside` and `outside` are the weights of the two sides. The variance is Hanley and McNeil's,
    made symmetric and taken at the bound, so that an AUROC of 1 has a bound too. It is
    multiplied by `inflation`.
    """
    sizes = [weights.sum() ** 2 / (weights**2).sum() for weights in (inside, outside)]
    critical = NormalDist().inv_cdf(1 - 0.025 / family)

    def excess(bound: float) -> float:
        overlap = (1 - bound) / (2 - bound) + bound / (1 + bound)
        variance = bound * (1 - bound) * (1 + (np.mean(sizes) - 1) * overlap) / np.prod(sizes)
        return float(value - bound - critical * np.sqrt(inflation * variance))

    highest = min(value, 1 - 1e-9)
    return highest if excess(highest) >= 0 else float(brentq(excess, 0, highest))


def _contrasts(scores: Floats) -> range:
    """The classes to set against the rest. Of two, one will do."""
    return range(1, 2) if scores.shape[1] == 2 else range(scores.shape[1])


def _placements(score: Floats, weights: Floats) -> Floats:
    """Give each row the share of `weights` that scores lower, with ties counted half."""
    _, rank, sizes = np.unique(score, return_inverse=True, return_counts=True)
    tied = np.add.reduceat(weights[:, np.argsort(rank)], np.cumsum(sizes) - sizes, axis=1)
    below = np.cumsum(tied, axis=1) - tied / 2
    return np.asarray(below[:, rank] / weights.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class _Ranking:
    """Where one class's rows stand among the rest. It serves for any weights."""

    inside: Ints
    # The other rows, from the lowest score up.
    outside: Ints
    # For each row inside, how many outside score lower, and how many score no higher.
    lower: Ints
    no_higher: Ints

    def areas(self, weights: Floats) -> Floats:
        """One AUROC for each column of `weights`."""
        running = np.zeros((len(self.outside) + 1, weights.shape[1]))
        np.cumsum(weights[self.outside], axis=0, out=running[1:])
        beaten = (running[self.lower] + running[self.no_higher]) / (2 * running[-1])
        return np.asarray(np.average(beaten, weights=weights[self.inside], axis=0))


def _rankings(classes: Ints, scores: Floats) -> list[_Ranking]:
    rankings = []
    for target in _contrasts(scores):
        score = scores[:, target]
        inside = np.flatnonzero(classes == target)
        outside = np.flatnonzero(classes != target)
        outside = outside[np.argsort(score[outside])]
        lower = np.searchsorted(score[outside], score[inside], side="left")
        no_higher = np.searchsorted(score[outside], score[inside], side="right")
        rankings.append(_Ranking(inside, outside, lower, no_higher))
    return rankings


def _mean_area(rankings: Sequence[_Ranking], weights: Floats) -> Floats:
    return np.asarray(np.mean([ranking.areas(weights) for ranking in rankings], axis=0))


def _multiplicities(classes: Ints, rng: np.random.Generator) -> Floats:
    """How often each row is drawn, by row and resample. Each class keeps its size."""
    counts = np.zeros((len(classes), _BLOCK))
    for target in np.unique(classes):
        rows = np.flatnonzero(classes == target)
        drawn = rng.integers(len(rows), size=(_BLOCK, len(rows)))
        cells = drawn * _BLOCK + np.arange(_BLOCK)[:, None]
        counts[rows] = np.bincount(cells.ravel(), minlength=cells.size).reshape(-1, _BLOCK)
    return counts


def _delong_error(classes: Ints, scores: Floats, weights: Floats) -> float:
    """DeLong's variance, from each row's influence summed over the contrasts."""
    influence = np.zeros(len(classes))
    for target in _contrasts(scores):
        inside = classes == target
        for side, sign in ((inside, 1), (~inside, -1)):
            placed = _placements(sign * scores[:, target], (weights * ~side)[None, :])[0, side]
            shares = weights[side] / weights[side].sum()
            influence[side] += shares * (placed - shares @ placed)
    return float(np.sqrt((influence**2).sum()) / len(_contrasts(scores)))
