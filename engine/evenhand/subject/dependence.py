"""Whether one column, the key, determines another by more than chance.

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
    """The evidence that it takes to call a column determined, and the exceptions allowed."""

    min_evidence: float
    # Rows that break the dependence, as a share of those that lack the column's commonest value.
    max_stray_share: float


UNNAMED = Standard(min_evidence=math.log(10_000), max_stray_share=0.01)
# The name is evidence too, as that of `sex_male` is.
NAMED = Standard(min_evidence=math.log(3), max_stray_share=0.1)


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


def example_rows(
    key: Levels, column: Levels, standard: Standard, distinct_rows: Callable[[], Bools]
) -> Ints | None:
    """One row for each level of the key, in order, that shows the column's value at that level.

    None if the key does not determine the column. `distinct_rows` masks repeated records.
    """
    for rows in _rows_to_try(key, column):
        conforming = _conforming_rows(key, column, rows, standard)
        if conforming is None or _evidence(key, column, conforming) < standard.min_evidence:
            continue
        examples = conforming[_run_starts(key.codes[conforming])]
        if len(examples) <= FEW_LEVELS:
            return examples
        distinct = conforming[distinct_rows()[conforming]]
        if _evidence(key, column, distinct) >= standard.min_evidence:
            return examples
    return None


def _is_identifier(column: "pd.Series[Any]", distinct_values: int) -> bool:
    """Whether it holds whole numbers that lie too close together to all differ by chance."""
    if column.dtype.kind not in "iuf" or distinct_values < max(len(column), 2):
        return False
    numbers = column.to_numpy(float)
    # Random whole numbers this crowded would be expected to hold ten equal pairs.
    is_crowded = len(numbers) ** 2 > 20 * np.ptp(numbers)
    return bool(is_crowded and (numbers % 1 == 0).all())


def _rows_to_try(key: Levels, column: Levels) -> list[Ints]:
    """The sets of rows on which the dependence may hold, each sorted by the key.

    A copy may have been filled in where the key has gaps, or may have gaps of its own.
    """
    has_key = key.codes != MISSING_LEVEL
    has_both = has_key & (column.codes != MISSING_LEVEL)
    rows = key.order
    if has_both.all():
        return [rows]
    return [rows, rows[has_key[rows]], rows[has_both[rows]]]


def _conforming_rows(key: Levels, column: Levels, rows: Ints, standard: Standard) -> Ints | None:
    """The rows that hold their level's commonest value, or None if too many others do not."""
    if len(rows) == 0:
        return None
    levels = key.codes[rows]
    values = column.codes[rows]
    rows_without_commonest = len(rows) - np.bincount(values).max()
    max_strays = standard.max_stray_share * rows_without_commonest
    changes_within_levels = np.count_nonzero((np.diff(levels) == 0) & (np.diff(values) != 0))
    if changes_within_levels == 0:
        return rows
    # A stray differs from two neighbours at most, which rules most columns out without a sort.
    if changes_within_levels > 2 * max_strays:
        return None
    conforms = _is_commonest_of_level(levels, values)
    return rows[conforms] if np.count_nonzero(~conforms) <= max_strays else None


def _is_commonest_of_level(levels: Ints, values: Ints) -> Bools:
    """Whether each row holds the commonest value among the rows of its level."""
    value_count = values.max() + 1
    pair_codes = levels * value_count + values
    pairs, pair_of_row, sizes = np.unique(pair_codes, return_inverse=True, return_counts=True)
    level_of_pair = pairs // value_count
    by_level_then_size = np.lexsort([-sizes, level_of_pair])
    commonest_pairs = by_level_then_size[_run_starts(level_of_pair)]
    return np.isin(pair_of_row, commonest_pairs)


def _evidence(key: Levels, column: Levels, rows: Ints) -> float:
    """The evidence of rows that share a level, plus that of the levels' order."""
    if len(rows) == 0:
        return 0.0
    values = column.codes[rows]
    value_of_level = values[_run_starts(key.codes[rows])]
    evidence = 0.0
    if len(value_of_level) <= _max_categories(len(rows)):
        evidence += _log_arrangements(values) - _log_arrangements(value_of_level)
    if key.is_ordered:
        as_simple = _log_arrangements_as_steps(value_of_level)
        if column.is_ordered:
            as_simple = min(as_simple, _log_arrangements_as_curve(value_of_level))
        evidence += max(_log_arrangements(value_of_level) - as_simple, 0.0)
    return evidence


def _max_categories(rows: int) -> float:
    """The most levels that count as categories. More likely name people with several rows each."""
    in_a_small_table = min(rows / 2, _MANY_LEVELS)
    return max(in_a_small_table, rows / _ROWS_FOR_EACH_OF_MANY)


def _log_arrangements(values: Ints) -> float:
    """The log of the number of different orders of the values."""
    counts = np.bincount(values)
    return float(gammaln(len(values) + 1) - gammaln(counts + 1).sum())


def _log_arrangements_as_steps(values: Ints) -> float:
    """The log of the number of arrangements in as few runs, as `is_senior` has along age."""
    runs = values[_run_starts(values)]
    repeats = len(runs) - len(np.unique(runs))
    # A close proxy also has fewer runs than chance gives, but it flickers near each step.
    if repeats > _MAX_TURNS:
        return math.inf
    return _log_arrangements(runs) + repeats * math.log(len(values))


def _log_arrangements_as_curve(values: Ints) -> float:
    """The log of the number of arrangements with as few turns, as a logarithm or a square has."""
    slopes = np.sign(np.diff(values))
    turns = np.count_nonzero(np.diff(slopes[slopes != 0]))
    if turns > _MAX_TURNS:
        return math.inf
    return math.log(2) + len(values) * math.log(turns + 1)


def _run_starts(values: Ints) -> Ints:
    """The index at which each run of equal values begins."""
    return np.flatnonzero(np.diff(values, prepend=-1))
