"""The moves that each feature of an additive model can make within a box, with cost and gain.

A box gives each feature a range that it may move to, and says whether it may also stay as it is.
Each feature offers a few moves whose convex hull covers all its real ones.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evenhand.analyses.counterfactuals.tasks import CellTable
from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import inlined, inner
from evenhand.search.space import Space, at_least, at_most, change_cost, start_of

# The rows of a box, which has a column for each feature.
LOW = 0
HIGH = 1
MAY_STAY = 2
BOX_ROWS = 3

# A range of more cells than this is covered by blocks of cells, each at its best cell's gain.
_MAX_BLOCKS = 32
# Both ends of each block below the original value and above it, and staying.
_MAX_MOVES_PER_FEATURE = 4 * _MAX_BLOCKS + 1
# The level at which a block is one cell. Typed, so that numba compiles `gain_at` only once.
CELL_LEVEL: Any = np.int64(0)
_MISSING_CELL = 0


class Gains(NamedTuple):
    """What each feature adds to each condition: a step for each cell, plus a straight line."""

    # peaks[starts[f, level] + block] is the most over that block of 2 ** level cells.
    peaks: Floats
    starts: Ints
    slopes: Floats


class Moves(NamedTuple):
    """The moves within one box. Feature f's stand from first[f] to first[f + 1].

    Staying counts as a move. Where it is allowed, it is the feature's first.
    """

    first: Ints
    value: Floats
    cost: Floats
    # By move and condition.
    gain: Floats
    # The ends of the block that the move belongs to.
    block_start: Floats
    block_end: Floats
    # Written by the relaxation: each move's weighted sum of gains, and by feature the move that
    # is taken in full.
    weighted_gain: Floats
    taken: Ints


def gains_of(tables: Sequence[Floats], slopes: Floats) -> Gains:
    """Find the peaks at every level, from a table by cell and condition for each feature."""
    levels = max(len(table) for table in tables).bit_length() + 1
    parts = []
    for table in tables:
        peaks = table
        for _ in range(levels):
            parts.append(peaks)
            pair_starts = np.arange(0, len(peaks), 2)
            peaks = np.maximum.reduceat(peaks, pair_starts)
    starts = np.cumsum([0, *map(len, parts)])[:-1].reshape(len(tables), levels)
    return Gains(np.concatenate(parts), starts, np.ascontiguousarray(slopes))


def new_moves(features: int, conditions: int) -> Moves:
    capacity = features * _MAX_MOVES_PER_FEATURE
    return Moves(
        first=np.zeros(features + 1, dtype=np.int64),
        value=np.zeros(capacity),
        cost=np.zeros(capacity),
        gain=np.zeros((capacity, conditions)),
        block_start=np.zeros(capacity),
        block_end=np.zeros(capacity),
        weighted_gain=np.zeros(capacity),
        taken=np.zeros(features, dtype=np.int64),
    )


@inner
def cell_of(table: CellTable, feature: int, value: float) -> int:
    """Which of the feature's cells holds the value, by binary search."""
    if math.isnan(value):
        return _MISSING_CELL
    offset = table.offsets[feature]
    low = _MISSING_CELL + 1
    high = table.offsets[feature + 1] - offset
    while high - low > 1:
        middle = (low + high) // 2
        if table.edges[offset + middle] <= value:
            low = middle
        else:
            high = middle
    return low


@inner
def gain_at(
    gains: Gains, feature: int, level: int, block: int, value: float, condition: int
) -> float:
    """The most that a value in the block adds to the condition. It is exact at CELL_LEVEL."""
    peak = gains.peaks[gains.starts[feature, level] + block, condition]
    line = 0.0 if math.isnan(value) else gains.slopes[feature, condition] * value
    return float(peak + line)


@inner
def count_forced(box: Floats) -> int:
    """How many features have to move."""
    forced = 0
    for feature in range(box.shape[1]):
        if not box[MAY_STAY, feature]:
            forced += 1
    return forced


@inlined
def list_moves(
    space: Space, table: CellTable, gains: Gains, origin: Floats, box: Floats, moves: Moves
) -> None:
    """Fill `moves` for the box: for each feature, staying, then moving down, then moving up."""
    is_at_cap = count_forced(box) >= space.max_changes
    count = 0
    for feature in range(len(origin)):
        moves.first[feature] = count
        original = origin[feature]
        if box[MAY_STAY, feature]:
            moves.value[count] = original
            moves.cost[count] = 0.0
            moves.block_start[count] = original
            moves.block_end[count] = original
            cell = cell_of(table, feature, original)
            for condition in range(moves.gain.shape[1]):
                gain = gain_at(gains, feature, CELL_LEVEL, cell, original, condition)
                moves.gain[count, condition] = gain
            count += 1
            if is_at_cap:
                continue
        start = start_of(space, feature, original)
        for is_upward in (False, True):
            low = box[LOW, feature]
            high = box[HIGH, feature]
            if is_upward:
                low = max(low, np.nextafter(start, math.inf))
            elif math.isnan(original):
                # Filling in the median itself is a move too.
                high = min(high, start)
            else:
                high = min(high, np.nextafter(start, -math.inf))
            if low <= high:
                count = _list_range(space, table, gains, feature, original, low, high, moves, count)
    moves.first[len(origin)] = count


@inner
def _list_range(
    space: Space,
    table: CellTable,
    gains: Gains,
    feature: int,
    original: float,
    low: float,
    high: float,
    moves: Moves,
    count: int,
) -> int:
    """Add a move to each end of each block from `low` to `high`, and return the new count.

    The range is on one side of the original value. So within a block, the cost and the bound on
    the gain are straight lines, and its ends suffice.
    """
    first_cell = cell_of(table, feature, low)
    last_cell = cell_of(table, feature, high)
    level = CELL_LEVEL
    while (last_cell >> level) - (first_cell >> level) >= _MAX_BLOCKS:
        level += 1

    low = at_least(space, feature, low)
    high = at_most(space, feature, high)
    offset = table.offsets[feature]
    for block in range(first_cell >> level, (last_cell >> level) + 1):
        start_cell = max(block << level, first_cell)
        end_cell = min(((block + 1) << level) - 1, last_cell)
        start = max(low, table.starts[offset + start_cell])
        end = min(high, table.ends[offset + end_cell])
        if start > end:
            continue
        distinct_ends = 1 if start == end else 2
        for side in range(distinct_ends):
            value = start if side == 0 else end
            moves.value[count] = value
            moves.cost[count] = change_cost(space, feature, original, value)
            moves.block_start[count] = start
            moves.block_end[count] = end
            for condition in range(moves.gain.shape[1]):
                gain = gain_at(gains, feature, level, block, value, condition)
                moves.gain[count, condition] = gain
            count += 1
    return count
