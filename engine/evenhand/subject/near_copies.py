"""Whether an input all but gives an attribute away, though neither determines the other.

Both columns are cut into cells, and each is asked to tell the other's groups. The input may mark
one group of the attribute, as `is_female` with a few slips does. Or the attribute may tell one
group of the input, which then marks several of its own, as `is_minority` does.
"""

import math
from collections.abc import Callable

import numpy as np

from evenhand.records import Bools, Floats, Ints
from evenhand.subject.dependence import FEW_LEVELS, MISSING_LEVEL, Levels

# A flag that is wrong in 8% of rows explains this much. A number with an AUROC of 0.9 explains 0.5.
_MIN_EXPLAINED = 0.7
# It takes this many rows' worth more, since a few lucky rows explain much of a small table.
_LUCKY_ROWS = 3
# A cell is pure if it has this many rows, and this share of them is on one side of a group.
_PURE_ROWS = 20
_PURE_SHARE = 0.99
# A group is sizeable with 1% of the rows, but needs at least 10 and at most 50.
_GROUP_SHARE = 0.01
_GROUP_ROWS = (10, 50)
_MIN_RANGE_ROWS = 5
_MAX_RANGES = 200
_MIN_CATEGORY_ROWS = 10
_MAX_CATEGORIES = 1000


def is_near_copy(column: Levels, attribute: Levels, distinct_rows: Callable[[], Bools]) -> bool:
    """Whether either column all but tells a sizeable group of the other.

    `distinct_rows` masks repeated records.
    """
    is_used = attribute.codes != MISSING_LEVEL
    if max(column.codes.max(), attribute.codes.max()) > FEW_LEVELS:
        # Among so many values, a repeated record would be told by its own twin.
        is_used &= distinct_rows()
    if not is_used.any():
        return False
    counts = _cross_table(_cells(column, is_used), _cells(attribute, is_used))
    if _tells_a_group(counts, attribute.is_ordered):
        return True
    return _tells_a_group(counts.T, column.is_ordered)


def _cells(levels: Levels, is_used: Bools) -> Ints:
    """The cell of each used row. Missing values keep their level, as a cell of their own."""
    codes = levels.codes[is_used]
    sizes = np.bincount(codes)[1:]
    if len(sizes) <= FEW_LEVELS:
        return codes
    cell_of_level = _ranges(sizes) if levels.is_ordered else _common_categories(sizes)
    return np.concatenate([[MISSING_LEVEL], cell_of_level])[codes]


def _ranges(sizes: Ints) -> Ints:
    """A cell from 1 for each level: its own if it is common, else one shared with neighbours."""
    rows = sizes.sum()
    cell_rows = max(_MIN_RANGE_ROWS, math.sqrt(rows) / 2, rows / _MAX_RANGES)
    rows_before = np.cumsum(sizes) - sizes
    passes_a_quantile = np.diff(rows_before // cell_rows, prepend=-1) > 0
    return np.cumsum(passes_a_quantile | (sizes >= cell_rows))


def _common_categories(sizes: Ints) -> Ints:
    """A cell from 1 for each level: its own if it is common, else the one for all rare levels."""
    is_common = sizes >= max(_MIN_CATEGORY_ROWS, sizes.sum() / _MAX_CATEGORIES)
    return np.where(is_common, np.cumsum(is_common) + 1, 1)


def _cross_table(first: Ints, second: Ints) -> Ints:
    """The number of rows in each pair of cells."""
    height = first.max() + 1
    width = second.max() + 1
    return np.bincount(first * width + second, minlength=height * width).reshape(height, width)


def _tells_a_group(counts: Ints, is_ordered: bool) -> bool:
    """Whether the cells down the table all but tell a sizeable group of those across it.

    A group is one cell or, where the cells have an order, all up to one.
    """
    members = np.delete(counts, MISSING_LEVEL, axis=1)
    sizes = members.sum(axis=1, keepdims=True)
    if is_ordered:
        members = np.hstack([members, members.cumsum(axis=1)])
    members = members[:, _is_sizeable(members.sum(axis=0), sizes.sum())]
    if members.size == 0:
        return False
    others = sizes - members
    is_explained = _explained(members, others) >= _MIN_EXPLAINED + _LUCKY_ROWS / sizes.sum()
    # A copy with many gaps, filled or not, explains less, but is sure wherever it has a value.
    is_sure = _is_half_in_pure_cells(members, sizes) & _is_half_in_pure_cells(others, sizes)
    return bool((is_explained | is_sure).any())


def _is_sizeable(group_rows: Ints, rows: int) -> Bools:
    """Whether each group, and the rest beside it, has enough rows to be judged."""
    enough = np.clip(_GROUP_SHARE * rows, *_GROUP_ROWS)
    return np.asarray(np.minimum(group_rows, rows - group_rows) >= enough)


def _explained(members: Ints, others: Ints) -> Floats:
    """The share of the variance of each group's membership that the cells explain.

    Each row is predicted from the other rows of its cell, so small cells gain nothing by chance.
    A row that is alone in its cell is predicted by the group's share of all rows.
    """
    sizes = members + others
    share = members.sum(axis=0) / sizes.sum(axis=0)
    error_with_peers = members * others * sizes / np.maximum(sizes - 1, 1) ** 2
    error_by_share = members * (1 - share) ** 2 + others * share**2
    error = np.where(sizes > 1, error_with_peers, error_by_share)
    return np.asarray(1 - error.sum(axis=0) / error_by_share.sum(axis=0))


def _is_half_in_pure_cells(side: Ints, sizes: Ints) -> Bools:
    """Whether half of the rows on this side of each group are in cells that hold little else."""
    is_pure = (sizes >= _PURE_ROWS) & (side >= _PURE_SHARE * sizes)
    in_pure_cells = np.where(is_pure, side, 0).sum(axis=0)
    return np.asarray(in_pure_cells >= side.sum(axis=0) / 2)
