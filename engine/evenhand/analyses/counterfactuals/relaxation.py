"""A lower bound for additive models: the cheapest way there if moves could be made in part.

Each feature offers a few moves whose convex hull covers all its real ones. Taking the best gain
for the cost first then solves the relaxed problem exactly.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.analyses.counterfactuals.tasks import CellTable
from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import inner
from evenhand.search.space import Space, at_least, at_most, change_cost, start_of

# A range of more cells than this is covered by blocks of cells, each at its best cell's gain.
BLOCKS = 32
# The rows of a box: the range that a feature may move to, and whether it may also stay.
LOW, HIGH, STAYS = range(3)


class Gains(NamedTuple):
    """What each feature adds to each condition."""

    # peaks[starts[f, level] + block] is the most over that block of 2 ** level cells.
    peaks: Floats
    starts: Ints
    slopes: Floats


class Moves(NamedTuple):
    """Feature f's moves stand from first[f] to first[f + 1]."""

    first: Ints
    value: Floats
    cost: Floats
    # By move and condition, then mixed into one condition.
    gain: Floats
    mixed: Floats
    # The ends of the block that the move belongs to.
    block: Floats
    # By feature, the move that the relaxed answer takes in full.
    taken: Ints


def gains_of(tables: Sequence[Floats], slopes: Floats) -> Gains:
    levels = max(len(table) for table in tables).bit_length() + 1
    parts = []
    for table in tables:
        for _ in range(levels):
            parts.append(table)
            table = np.maximum.reduceat(table, np.arange(0, len(table), 2))
    starts = np.cumsum([0, *map(len, parts)])[:-1].reshape(len(tables), levels)
    return Gains(np.concatenate(parts), starts, np.ascontiguousarray(slopes))


def new_moves(features: int, conditions: int) -> Moves:
    room = features * (4 * BLOCKS + 1)
    value, cost, mixed = np.zeros((3, room))
    first, taken = np.zeros((2, features + 1), dtype=np.int64)
    return Moves(
        first, value, cost, np.zeros((room, conditions)), mixed, np.zeros((room, 2)), taken
    )


@inner
def cell_of(table: CellTable, feature: int, value: float) -> int:
    if math.isnan(value):
        return 0
    first, low, high = (
        table.offsets[feature],
        1,
        table.offsets[feature + 1] - table.offsets[feature],
    )
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table.edges[first + middle] <= value else (low, middle)
    return low


@inner
def gain_at(
    gains: Gains, feature: int, level: int, block: int, value: float, condition: int
) -> float:
    line = 0.0 if math.isnan(value) else gains.slopes[feature, condition] * value
    return float(gains.peaks[gains.starts[feature, level] + block, condition] + line)


@inner
def list_moves(
    space: Space, table: CellTable, gains: Gains, origin: Floats, box: Floats, moves: Moves
) -> None:
    count, forced = 0, 0
    for feature in range(len(origin)):
        forced += not box[STAYS, feature]
    for feature in range(len(origin)):
        moves.first[feature], own = count, origin[feature]
        if box[STAYS, feature]:
            moves.value[count], moves.cost[count] = own, 0.0
            moves.block[count, 0] = moves.block[count, 1] = own
            for condition in range(moves.gain.shape[1]):
                cell = cell_of(table, feature, own)
                moves.gain[count, condition] = gain_at(gains, feature, 0, cell, own, condition)
            count += 1
            if forced >= space.max_changes:
                continue
        start = start_of(space, feature, own)
        for side in range(2):
            low, high = box[LOW, feature], box[HIGH, feature]
            if side == 1:
                low = max(low, np.nextafter(start, math.inf))
            elif math.isnan(own):
                high = min(high, start)
            else:
                high = min(high, np.nextafter(start, -math.inf))
            if low <= high:
                count = _list_range(space, table, gains, feature, own, low, high, moves, count)
    moves.first[len(origin)] = count


@inner
def _list_range(
    space: Space,
    table: CellTable,
    gains: Gains,
    feature: int,
    own: float,
    low: float,
    high: float,
    moves: Moves,
    count: int,
) -> int:
    """Within a block on one side of the start, cost and bound are straight, so its ends suffice."""
    first, last, level = cell_of(table, feature, low), cell_of(table, feature, high), 0
    low, high = at_least(space, feature, low), at_most(space, feature, high)
    while (last >> level) - (first >> level) >= BLOCKS:
        level += 1
    offset = table.offsets[feature]
    for block in range(first >> level, (last >> level) + 1):
        start = max(low, table.starts[offset + max(block << level, first)])
        end = min(high, table.ends[offset + min(((block + 1) << level) - 1, last)])
        for side in range((start <= end) + (start < end)):
            value = end if side else start
            moves.value[count], moves.cost[count] = value, change_cost(space, feature, own, value)
            moves.block[count, 0], moves.block[count, 1] = start, end
            for condition in range(moves.gain.shape[1]):
                moves.gain[count, condition] = gain_at(
                    gains, feature, level, block, value, condition
                )
            count += 1
    return count


@inner
def relax(moves: Moves, weights: Floats, limits: Floats) -> tuple[float, int, int, float]:
    """The least cost of meeting the weighted sum of the conditions; infinite if none does.

    Also the feature that moves only in part (or -1), the move it is heading for, and how far.
    """
    features, lacking, total = len(moves.first) - 1, 0.0, 0.0
    for condition in range(len(limits)):
        lacking += weights[condition] * limits[condition]
    for feature in range(features):
        taken = moves.first[feature]
        if taken == moves.first[feature + 1]:
            return math.inf, -1, -1, 0.0
        for move in range(moves.first[feature], moves.first[feature + 1]):
            moves.mixed[move] = 0
            for condition in range(len(limits)):
                moves.mixed[move] += weights[condition] * moves.gain[move, condition]
            saved = moves.cost[taken] - moves.cost[move]
            if saved > 0 or (saved == 0 and moves.mixed[move] > moves.mixed[taken]):
                taken = move
        moves.taken[feature] = taken
        lacking -= moves.mixed[taken]
        total += moves.cost[taken]

    while lacking > 0:
        chosen, heading, price = -1, -1, math.inf
        for feature in range(features):
            taken = moves.taken[feature]
            for move in range(moves.first[feature], moves.first[feature + 1]):
                gained = moves.mixed[move] - moves.mixed[taken]
                if gained > 0 and (moves.cost[move] - moves.cost[taken]) / gained < price:
                    chosen, heading = feature, move
                    price = (moves.cost[move] - moves.cost[taken]) / gained
        if chosen < 0:
            return math.inf, -1, -1, 0.0
        gained = moves.mixed[heading] - moves.mixed[moves.taken[chosen]]
        if gained > lacking:
            return total + price * lacking, chosen, heading, lacking / gained
        lacking -= gained
        total += moves.cost[heading] - moves.cost[moves.taken[chosen]]
        moves.taken[chosen] = heading
    return total, -1, -1, 0.0


@inner
def relax_all(
    moves: Moves, weights: Floats, limits: Floats, enough: float
) -> tuple[float, int, int, float]:
    """With several conditions, shift weight to the one that is furthest from met, and repeat."""
    for condition in range(len(limits)):
        weights[condition] = 1 / len(limits)
    bound, step, previous = 0.0, 0.5, -1
    for _ in range(1 if len(limits) == 1 else 40):
        cost, chosen, heading, share = relax(moves, weights, limits)
        bound = max(bound, cost)
        if bound >= enough:
            break
        worst, lacking = -1, 1e-12
        for condition in range(len(limits)):
            lacks = limits[condition]
            for feature in range(len(moves.first) - 1):
                lacks -= moves.gain[moves.taken[feature], condition]
            if chosen >= 0:
                rest = moves.gain[heading, condition] - moves.gain[moves.taken[chosen], condition]
                lacks -= share * rest
            if lacks > lacking:
                worst, lacking = condition, lacks
        if worst < 0:
            break
        step, previous = step * (1.0 if worst == previous else 0.6), worst
        for condition in range(len(limits)):
            weights[condition] += step * ((condition == worst) - weights[condition])
    return bound, chosen, heading, share


@inner
def is_capped_short(
    moves: Moves, box: Floats, max_changes: int, limits: Floats, spare: Floats
) -> bool:
    """Whether even the best few features, as many as may change, fall short of a condition."""
    features = len(moves.first) - 1
    for condition in range(len(limits)):
        total, free = 0.0, max_changes
        for feature in range(features):
            most = -math.inf
            for move in range(moves.first[feature], moves.first[feature + 1]):
                most = max(most, moves.gain[move, condition])
            held = moves.gain[moves.first[feature], condition] if box[STAYS, feature] else most
            total, spare[feature], free = (
                total + held,
                most - held,
                free - (not box[STAYS, feature]),
            )
        for _ in range(free):
            top = 0
            for feature in range(features):
                top = feature if spare[feature] > spare[top] else top
            total, spare[top] = total + spare[top], 0.0
        if free < 0 or total < limits[condition]:
            return True
    return False
