"""Floats as consecutive integers, so that bisection can end on two neighbours."""

import numpy as np

from evenhand.records import Floats, Ints

_MAGNITUDE = np.int64(2**63 - 1)


def rungs(values: Floats) -> Ints:
    bits = np.ascontiguousarray(values, dtype=float).view(np.int64)
    return np.where(bits < 0, -(bits & _MAGNITUDE), bits)


def floats(steps: Ints) -> Floats:
    return np.asarray(np.copysign(np.abs(steps).view(float), np.where(steps < 0, -1.0, 1.0)))


def between(low: Floats, high: Floats, is_whole: bool = False) -> Floats:
    """A value halfway along the ladder; `low` itself where the two are neighbours."""
    first, last = rungs(low), rungs(high)
    middle = floats((first >> 1) + (last >> 1) + (first & last & 1))
    if not is_whole:
        return middle
    # Whole numbers are evenly spaced, but over a vast range the ladder closes in sooner.
    middle = np.floor(np.where(high - low < 2**20, low / 2 + high / 2, middle))
    return np.where((middle <= low) & (low + 1 < high), low + 1, middle)
