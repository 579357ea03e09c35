"""The values that a feature can take, and what it costs to move between them."""

import math
from typing import NamedTuple

import numpy as np

from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner


class Space(NamedTuple):
    """The values that changes may take, and their prices. Arrays are by feature."""

    is_category: Bools
    scale: Floats
    # A missing number is filled at a cost of 1, plus the way from here to its new value.
    median: Floats
    # A number moves on the grid k * step / divisor. Dividing keeps 0.07 from being 0.07000001.
    step: Floats
    divisor: Floats
    # Where a feature has listed values instead, they are choices[starts[f] : starts[f + 1]].
    choices: Floats
    starts: Ints
    # What each changed feature costs, beside the size of its change.
    sparsity: float
    max_changes: int


class Rows(NamedTuple):
    """Rows to explain. A feature keeps its own value or takes one from `low` to `high`."""

    origin: Floats
    low: Floats
    high: Floats

    def take(self, indices: Ints | Bools) -> "Rows":
        return Rows(self.origin[indices], self.low[indices], self.high[indices])


@inner
def is_same(own: float, value: float) -> bool:
    return own == value or (math.isnan(own) and math.isnan(value))


@inner
def start_of(space: Space, feature: int, own: float) -> float:
    """Where a number's change is measured from: its own value, or else the median."""
    return float(space.median[feature]) if math.isnan(own) else own


@inner
def change_cost(space: Space, feature: int, own: float, value: float) -> float:
    if is_same(own, value):
        return 0.0
    if space.is_category[feature]:
        return 1.0 + space.sparsity
    size = abs(value - start_of(space, feature, own)) / space.scale[feature]
    if math.isnan(own):
        size += 1.0
    return float(size + space.sparsity)


@inner
def distance(space: Space, origin: Floats, row: Floats) -> float:
    """The cost of all the changes from `origin` to `row`."""
    total = 0.0
    for feature in range(len(origin)):
        total += change_cost(space, feature, origin[feature], row[feature])
    return total


@inner
def at_least(space: Space, feature: int, limit: float) -> float:
    """The feature's smallest value at or above `limit`; infinite if there is none."""
    start = space.starts[feature]
    stop = space.starts[feature + 1]
    if stop > start:
        for index in range(start, stop):
            if space.choices[index] >= limit:
                return float(space.choices[index])
        return math.inf
    step = space.step[feature]
    divisor = space.divisor[feature]
    steps = np.rint(limit * divisor / step)
    if steps * step / divisor < limit:
        steps += 1
    # Adding 0 turns -0.0 into 0.0.
    return float(max(steps * step / divisor, limit) + 0.0)


@inner
def at_most(space: Space, feature: int, limit: float) -> float:
    """The feature's largest value at or below `limit`; minus infinity if there is none."""
    start = space.starts[feature]
    stop = space.starts[feature + 1]
    if stop > start:
        for index in range(stop - 1, start - 1, -1):
            if space.choices[index] <= limit:
                return float(space.choices[index])
        return -math.inf
    # The grid is symmetric about 0.
    return -at_least(space, feature, -limit) + 0.0


def changed(origin: Floats, rows: Floats) -> Bools:
    """Where two matrices differ. Two missing values are the same."""
    are_both_missing = np.isnan(origin) & np.isnan(rows)
    return np.asarray((origin != rows) & ~are_both_missing)


def distances(space: Space, origin: Floats, rows: Floats) -> Floats:
    """The distance from each row of `origin` to the same row of `rows`."""
    start = np.where(np.isnan(origin), space.median, origin)
    end = np.where(np.isnan(rows), space.median, rows)
    sizes = np.abs(end - start) / space.scale
    sizes = np.where(np.isnan(origin) | np.isnan(rows), sizes + 1.0, sizes)
    sizes = np.where(space.is_category, 1.0, sizes)
    costs = np.where(changed(origin, rows), sizes + space.sparsity, 0)
    return np.asarray(costs.sum(axis=1))


def mean_pair_distance(space: Space, matrix: Floats, alike: Ints) -> float | None:
    """The mean distance over all pairs of rows with the same code in `alike`.

    The distance is a sum over features, so sorting each gives the exact mean without the pairs.
    """
    total = 0.0
    pair_count = 0
    for code in np.unique(alike):
        rows = matrix[alike == code]
        pair_count += math.comb(len(rows), 2)
        for feature, column in enumerate(rows.T):
            present = np.sort(column[~np.isnan(column)])
            missing_count = len(column) - len(present)
            differing = _count_differing_pairs(present, missing_count)
            total += space.sparsity * differing
            if space.is_category[feature]:
                total += differing
                continue
            total += _sum_of_pair_differences(present) / space.scale[feature]
            fill_costs = 1 + np.abs(present - space.median[feature]) / space.scale[feature]
            total += fill_costs.sum() * missing_count
    return total / pair_count if pair_count else None


def _count_differing_pairs(present: Floats, missing_count: int) -> int:
    _, repeats = np.unique(present, return_counts=True)
    equal_pairs = int((repeats * (repeats - 1) // 2).sum()) + math.comb(missing_count, 2)
    return math.comb(len(present) + missing_count, 2) - equal_pairs


def _sum_of_pair_differences(ascending: Floats) -> np.float64:
    """Sum the steps between neighbours, each as often as a pair of values spans it."""
    count_below = np.arange(1.0, len(ascending))
    count_above = count_below[::-1]
    return np.float64(np.diff(ascending) @ (count_below * count_above))
