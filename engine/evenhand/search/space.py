"""The values that a feature can take, and what it costs to move between them."""

import math
from typing import NamedTuple

import numpy as np

from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner


class Space(NamedTuple):
    """Arrays with an entry for each feature."""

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
    sparsity: float
    max_changes: int


class Rows(NamedTuple):
    """Rows to explain. A feature keeps its own value or takes one from `low` to `high`."""

    origin: Floats
    low: Floats
    high: Floats

    def take(self, places: Ints | Bools) -> "Rows":
        return Rows(self.origin[places], self.low[places], self.high[places])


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
    moved = abs(value - start_of(space, feature, own)) / space.scale[feature]
    if math.isnan(own):
        moved += 1.0
    return float(moved + space.sparsity)


@inner
def distance(space: Space, origin: Floats, row: Floats) -> float:
    total = 0.0
    for feature in range(len(origin)):
        total += change_cost(space, feature, origin[feature], row[feature])
    return total


@inner
def at_least(space: Space, feature: int, limit: float) -> float:
    """The feature's smallest value at or above `limit`; infinite if there is none."""
    start, stop = space.starts[feature], space.starts[feature + 1]
    if stop > start:
        for place in range(start, stop):
            if space.choices[place] >= limit:
                return float(space.choices[place])
        return math.inf
    step, divisor = space.step[feature], space.divisor[feature]
    steps = np.rint(limit * divisor / step)
    if steps * step / divisor < limit:
        steps += 1
    return float(max(steps * step / divisor, limit) + 0.0)


@inner
def at_most(space: Space, feature: int, limit: float) -> float:
    start, stop = space.starts[feature], space.starts[feature + 1]
    if stop > start:
        for place in range(stop - 1, start - 1, -1):
            if space.choices[place] <= limit:
                return float(space.choices[place])
        return -math.inf
    return -at_least(space, feature, -limit) + 0.0


def changed(origin: Floats, rows: Floats) -> Bools:
    return np.asarray((origin != rows) & ~(np.isnan(origin) & np.isnan(rows)))


def distances(space: Space, origin: Floats, rows: Floats) -> Floats:
    start, end = (np.where(np.isnan(side), space.median, side) for side in (origin, rows))
    moved = np.abs(end - start) / space.scale + (np.isnan(origin) | np.isnan(rows))
    moved = np.where(space.is_category, 1.0, moved)
    return np.asarray(np.where(changed(origin, rows), moved + space.sparsity, 0).sum(axis=1))


def mean_pair_distance(space: Space, matrix: Floats, alike: Ints) -> float | None:
    """The mean distance over all pairs of rows with the same code in `alike`.

    The distance is a sum over features, so sorting each gives the exact mean without the pairs.
    """
    total, pairs = 0.0, 0
    for code in np.unique(alike):
        rows = matrix[alike == code]
        count = len(rows)
        pairs += math.comb(count, 2)
        for feature, column in enumerate(rows.T):
            present = np.sort(column[~np.isnan(column)])
            repeats = np.append(np.unique(present, return_counts=True)[1], count - len(present))
            differing = math.comb(count, 2) - int((repeats * (repeats - 1) // 2).sum())
            total += space.sparsity * differing
            if space.is_category[feature]:
                total += differing
            else:
                below = np.arange(1.0, len(present))
                total += np.diff(present) @ (below * below[::-1]) / space.scale[feature]
                fills = 1 + np.abs(present - space.median[feature]) / space.scale[feature]
                total += fills.sum() * (count - len(present))
    return total / pairs if pairs else None
