"""Floats as consecutive integers, so that bisection can end on two neighbours."""

import numpy as np

from evenhand.records import Floats, Ints

# Every bit of a float but its sign.
_MAGNITUDE = np.int64(2**63 - 1)
_VAST_RANGE = 2**20


def between(low: Floats, high: Floats, is_whole: bool = False) -> Floats:
    """A value halfway along the ladder; `low` itself where the two are neighbours."""
    middle = _floats(_floor_mean(_rungs(low), _rungs(high)))
    if not is_whole:
        return middle
    # Whole numbers are evenly spaced, but over a vast range the ladder closes in sooner.
    middle = np.floor(np.where(high - low < _VAST_RANGE, low / 2 + high / 2, middle))
    is_stuck = (middle <= low) & (low + 1 < high)
    return np.where(is_stuck, low + 1, middle)


def _rungs(values: Floats) -> Ints:
    """Each float's position among all floats, counted from 0."""
    bits = np.ascontiguousarray(values, dtype=float).view(np.int64)
    return np.where(bits < 0, -(bits & _MAGNITUDE), bits)


def _floats(rungs: Ints) -> Floats:
    magnitudes = np.abs(rungs).view(float)
    return np.where(rungs < 0, -magnitudes, magnitudes)


def _floor_mean(first: Ints, second: Ints) -> Ints:
    """(first + second) // 2, without overflow."""
    carry = first & second & 1
    return np.asarray((first >> 1) + (second >> 1) + carry)
