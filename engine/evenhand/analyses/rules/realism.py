"""Bringing a counterexample close to a row of the data, so that it reads like a person."""

import math
from collections.abc import Sequence

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.bound_rules import BoundRule
from evenhand.models.blackbox import ModelError
from evenhand.records import Bools, Floats
from evenhand.text.wording import spell

_ROUNDS = 3
# How much of the way from the target back to the counterexample each compromise lies.
_SHARES = (0.1, 0.3, 0.6, 0.85)
_MAX_CHARACTERS = 7


def made_realistic(bound: BoundRule, row: Floats) -> tuple[Floats, int | None]:
    """A row that still breaks the rule, and the position of the data's row that it is near."""
    target, position = _target(bound, row)
    for _ in range(_ROUNDS):
        changes = _changes_that_work_alone(bound, row, target)
        if not changes:
            break
        # Changes that each work alone may not work together, so take as many as do.
        cumulative = np.tile(row, (len(changes), 1))
        for count, (index, value) in enumerate(changes.items()):
            cumulative[count:, index] = value
        still_breaks = _breaks(bound, cumulative)
        if still_breaks.any():
            row = cumulative[still_breaks][-1]
        are_on_target = all(value == target[index] for index, value in changes.items())
        if still_breaks[-1] and are_on_target:
            break
    return row, position


def _target(bound: BoundRule, row: Floats) -> tuple[Floats, int | None]:
    """The row to move towards: the data's nearest, with its position, or else a typical one."""
    target = np.array([axis.typical for axis in bound.axes])
    if not bound.context.has_data:
        return target, None
    matrix = bound.context.matrix
    # A pair has one more column, which keeps its typical value.
    width = matrix.shape[1]
    position = int(_distances(bound.axes[:width], matrix, row[:width]).argmin())
    target[:width] = matrix[position]
    return target, position


def _changes_that_work_alone(bound: BoundRule, row: Floats, target: Floats) -> dict[int, float]:
    """Each feature's best new value at which the row still breaks the rule, by index."""
    trials = [
        (index, value)
        for index, axis in enumerate(bound.axes)
        for value in _better_values(axis, row[index], target[index])
    ]
    trial_rows = np.tile(row, (len(trials), 1))
    for trial_row, (index, value) in zip(trial_rows, trials, strict=True):
        trial_row[index] = value
    still_breaks = _breaks(bound, trial_rows)
    working = [trial for trial, works in zip(trials, still_breaks, strict=True) if works]
    # A feature's best value comes first, so in reverse it is the one that stays.
    return dict(reversed(working))


def _breaks(bound: BoundRule, rows: Floats) -> Bools:
    """Whether each row breaks the rule. If the model refuses them, none counts."""
    try:
        return bound.breaks(rows)
    except ModelError:
        return np.zeros(len(rows), dtype=bool)


def _distances(axes: Sequence[Axis], matrix: Floats, row: Floats) -> Floats:
    """From the row to each of the matrix. Another category, or a gap on one side, counts as 1."""
    total = np.zeros(len(matrix))
    for axis, column, value in zip(axes, matrix.T, row, strict=True):
        if np.isnan(value):
            total[~np.isnan(column)] += 1
        elif axis.feature.is_category:
            total[column != value] += 1
        else:
            total += np.nan_to_num(np.abs(column - value) / axis.scale, nan=1.0)
    return total


def _better_values(axis: Axis, value: float, target: float) -> list[float]:
    """Values to try instead, best first: the target, round ones on the way, rounder ones here."""
    if value == target or (np.isnan(value) and np.isnan(target)):
        return []
    if axis.feature.is_category or np.isnan(value) or np.isnan(target):
        return [target]
    on_the_way = [float(f"{target + share * (value - target):.3g}") for share in _SHARES]
    candidates = axis.round_up(np.array([*on_the_way, *_rounder_values(value, axis.scale)]))
    allowed = [
        candidate
        for candidate in candidates.tolist()
        if axis.low <= candidate <= axis.high and candidate != value
    ]
    return [target, *dict.fromkeys(allowed)]


def _rounder_values(value: float, scale: float) -> list[float]:
    """Round numbers on either side of a long one, the roundest first."""
    text = spell(value)
    if len(text) <= _MAX_CHARACTERS and "e" not in text:
        return []
    magnitude = math.floor(math.log10(max(abs(value), scale)))
    rounder = []
    for unit in 10.0 ** (magnitude - np.arange(1, 7)):
        nearest = round(value / unit)
        for units in (nearest, nearest - 1, nearest + 1):
            rounder.append(float(f"{units * unit:.8g}"))
    return rounder
