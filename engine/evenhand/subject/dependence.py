"""Whether one column determines another, by more than chance.

An identifier trivially determines everything, and anything determines a constant. So a dependence
counts only by its evidence: the logarithm of how many times fewer ways there are to arrange a
column's values as a function of the key than to arrange them freely.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.special import gammaln

from evenhand.records import Bools, Ints

MISSING_LEVEL = 0
# Up to this many values, a key's rows repeat because they share a category, not a person.
FEW_LEVELS = 20
_MANY_LEVELS = 200
_ROWS_FOR_EACH_OF_MANY = 20
_MAX_TURNS = 2
_ORDERED_OBJECTS = ("date", "decimal", "floating", "integer", "mixed-integer-float")


@dataclass(frozen=True)
class Standard:
    """What it takes to call a column determined."""

    evidence: float
    # Rows that break the dependence, as a share of those that lack the column's commonest value.
    strays: float


UNNAMED = Standard(evidence=math.log(10_000), strays=0.01)
# The name is evidence too, as that of `sex_male` is.
NAMED = Standard(evidence=math.log(3), strays=0.1)


@dataclass(frozen=True)
class Levels:
    """A column as codes: 0 where it is missing, and from 1 in the order of its values."""

    codes: Ints
    # Whether that order means anything.
    is_ordered: bool = False

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> Self:
        is_quantity = column.dtype.kind in "biufmM" or infer_dtype(column) in _ORDERED_OBJECTS
        codes, values = pd.factorize(column, sort=is_quantity)
        is_ordered = is_quantity and not _is_identifier(column, len(values))
        return cls(codes.astype(np.int64) + 1, is_ordered)

    @cached_property
    def order(self) -> Ints:
        """The rows, sorted by level."""
        return np.argsort(self.codes, kind="stable")


def examples(
    key: Levels, column: Levels, standard: Standard, distinct_rows: Callable[[], Bools]
) -> Ints | None:
    """For each level of the key in turn, a row that shows the column's value there.

    None if the key does not determine the column. `distinct_rows` masks repeated records.
    """
    is_known = (key.codes != MISSING_LEVEL) & (column.codes != MISSING_LEVEL)
    attempts = [key.order]
    if not is_known.all():
        # A copy may have gaps of its own, or may have been filled in where the key has them.
        attempts.append(key.order[(key.codes != MISSING_LEVEL)[key.order]])
        attempts.append(key.order[is_known[key.order]])
    for attempt in attempts:
        rows = _conforming(key, column, attempt, standard)
        if rows is None or _evidence(key, column, rows) < standard.evidence:
            continue
        firsts = rows[_starts(key.codes[rows])]
        if len(firsts) > FEW_LEVELS:
            rows = rows[distinct_rows()[rows]]
        if _evidence(key, column, rows) >= standard.evidence:
            return firsts
    return None


def _is_identifier(column: "pd.Series[Any]", distinct: int) -> bool:
    """Whether it holds whole numbers that lie too close together to all differ by chance."""
    if column.dtype.kind not in "iuf" or distinct < max(len(column), 2):
        return False
    numbers = column.to_numpy(float)
    return bool(len(numbers) ** 2 > 20 * np.ptp(numbers) and (numbers % 1 == 0).all())


def _conforming(key: Levels, column: Levels, rows: Ints, standard: Standard) -> Ints | None:
    """The rows that hold their level's commonest value, or None if too many others do not."""
    if len(rows) == 0:
        return None
    levels = key.codes[rows]
    values = column.codes[rows]
    counts = np.bincount(values)
    allowed = standard.strays * (len(rows) - counts.max())
    breaks = np.count_nonzero((np.diff(levels) == 0) & (np.diff(values) != 0))
    if breaks == 0:
        return rows
    # A stray differs from two neighbours at most, which rules most columns out without a sort.
    if breaks > 2 * allowed:
        return None
    pairs, pair_of_row, sizes = np.unique(
        levels * len(counts) + values, return_inverse=True, return_counts=True
    )
    level_of_pair = pairs // len(counts)
    commonest = np.lexsort([-sizes, level_of_pair])[_starts(level_of_pair)]
    conforms = np.isin(pair_of_row, commonest)
    return rows[conforms] if np.count_nonzero(~conforms) <= allowed else None


def _evidence(key: Levels, column: Levels, rows: Ints) -> float:
    """Add the evidence of rows that share a level to that of the levels' order."""
    if len(rows) == 0:
        return 0.0
    values = column.codes[rows]
    by_level = values[_starts(key.codes[rows])]
    evidence = 0.0
    # With more levels than this, the key more likely names people who have several rows each.
    if len(by_level) <= max(min(len(rows) / 2, _MANY_LEVELS), len(rows) / _ROWS_FOR_EACH_OF_MANY):
        evidence += _arrangements(values) - _arrangements(by_level)
    if key.is_ordered:
        simple = min(_as_steps(by_level), _as_curve(by_level) if column.is_ordered else math.inf)
        evidence += max(_arrangements(by_level) - simple, 0.0)
    return evidence


def _as_steps(values: Ints) -> float:
    """The log of the number of arrangements in as few runs, as `is_senior` has along age."""
    runs = values[_starts(values)]
    repeats = len(runs) - len(np.unique(runs))
    # A close proxy also has fewer runs than chance gives, but it flickers near each step.
    if repeats > _MAX_TURNS:
        return math.inf
    return _arrangements(runs) + repeats * math.log(len(values))


def _as_curve(values: Ints) -> float:
    """The log of the number of arrangements with as few turns, as a logarithm or a square has."""
    slopes = np.sign(np.diff(values))
    turns = np.count_nonzero(np.diff(slopes[slopes != 0]))
    if turns > _MAX_TURNS:
        return math.inf
    return math.log(2) + len(values) * math.log(turns + 1)


def _arrangements(values: Ints) -> float:
    """The log of the number of different orders of the values."""
    return float(gammaln(len(values) + 1) - gammaln(np.bincount(values) + 1).sum())


def _starts(values: Ints) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.diff(values, prepend=-1))
