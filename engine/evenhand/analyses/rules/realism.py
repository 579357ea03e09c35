"""Bringing a counterexample close to a row of the data, so that it reads like a person."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.bound_rules import Claim
from evenhand.models.blackbox import ModelError
from evenhand.records import Bools, Floats
from evenhand.text.wording import spell

_ROUNDS = 3


def made_realistic(claim: Claim, row: Floats) -> tuple[Floats, int | None]:
    """A row that still breaks the rule, and the position of the data's row that it is near."""
    axes, setting, near = claim.axes, claim.setting, None
    model_row = np.array([axis.typical for axis in axes])
    if setting.has_data:
        width = setting.matrix.shape[1]
        near = int(_distances(axes[:width], setting.matrix, row[:width]).argmin())
        model_row[:width] = setting.matrix[near]

    def breaks(rows: Floats) -> Bools:
        try:
            return claim.breaks(rows)
        except ModelError:
            return np.zeros(len(rows), dtype=bool)

    for _ in range(_ROUNDS):
        trials = [
            (place, value)
            for place, axis in enumerate(axes)
            for value in _better_values(axis, row[place], model_row[place])
        ]
        singles = np.tile(row, (len(trials), 1))
        for single, (place, value) in zip(singles, trials, strict=True):
            single[place] = value
        kept = {
            place: value
            for (place, value), works in zip(trials[::-1], breaks(singles)[::-1], strict=True)
            if works
        }
        if not kept:
            break
        # Changes that each work alone may not work together, so take as many as do.
        together = np.tile(row, (len(kept), 1))
        for count, (place, value) in enumerate(kept.items()):
            together[count:, place] = value
        working = np.flatnonzero(breaks(together))
        row = together[working[-1]] if len(working) else row
        if (
            len(working)
            and working[-1] == len(kept) - 1
            and all(value == model_row[place] for place, value in kept.items())
        ):
            break
    return row, near


def _distances(axes: Sequence[Axis], matrix: Floats, row: Floats) -> Floats:
    total = np.zeros(len(matrix))
    for axis, column, value in zip(axes, matrix.T, row, strict=True):
        gaps = column != value if axis.feature.is_category else np.abs(column - value) / axis.scale
        total += ~np.isnan(column) if np.isnan(value) else np.nan_to_num(gaps, nan=1.0)
    return total


def _better_values(axis: Axis, value: float, wish: float) -> list[float]:
    """Best first: the wish itself, then round numbers on the way to it, then rounder ones here."""
    if value == wish or (np.isnan(value) and np.isnan(wish)):
        return []
    if axis.feature.is_category or np.isnan(value) or np.isnan(wish):
        return [wish]
    between = [float(f"{wish + share * (value - wish):.3g}") for share in (0.1, 0.3, 0.6, 0.85)]
    size = math.floor(math.log10(max(abs(value), axis.scale)))
    units: Any = (
        10.0 ** (size - np.arange(1, 7)) if len(spell(value)) > 7 or "e" in spell(value) else []
    )
    rounder = [
        float(f"{(round(value / unit) + step) * unit:.8g}") for unit in units for step in (0, -1, 1)
    ]
    values = axis.at_least(np.array([*between, *rounder]))
    return [
        wish,
        *dict.fromkeys(
            one for one in values.tolist() if axis.low <= one <= axis.high and one != value
        ),
    ]
