"""The nearest row at which an additive model meets its conditions, by branch and bound.

Each box on a stack is bounded by its relaxation. Rounding the relaxed answer gives real rows to
try. A box that may still hold a nearer row is then split in two.
"""

import math
from typing import NamedTuple

import numpy as np

from evenhand.analyses.counterfactuals.moves import (
    BOX_ROWS,
    CELL_LEVEL,
    HIGH,
    LOW,
    MAY_STAY,
    Gains,
    Moves,
    cell_of,
    gain_at,
    list_moves,
)
from evenhand.analyses.counterfactuals.relaxation import NONE, Relaxed, falls_short_under_cap, relax
from evenhand.analyses.counterfactuals.tasks import CellTable, Task
from evenhand.exact.box_search import is_listed
from evenhand.exact.boxes import TIE
from evenhand.records import Floats
from evenhand.runtime.kernels import inlined, inner, kernel, mix
from evenhand.search.space import Rows, Space, at_least, at_most, distance, is_same

_MAX_BOXES = 2000
# The work of listing and weighing one move, in the units of the tree search.
_MOVE_WORK = 8
# A feature that may stay is split into staying and moving, which needs no cut.
_NO_CUT = 0.0


class _Scratch(NamedTuple):
    # The stack of boxes that wait to be searched, and a lower bound on the cost in each.
    boxes: Floats
    bounds: Floats
    # The relaxed answer, rounded to a real row.
    row: Floats
    weights: Floats
    extra_gain: Floats


def nearest_in_sums(
    space: Space, rows: Rows, table: CellTable, task: Task, gains: Gains, moves: Moves
) -> None:
    """Search for each goal in turn, and write the answers to `task`."""
    features = len(space.scale)
    scratch = _Scratch(
        boxes=np.empty((_MAX_BOXES, BOX_ROWS, features)),
        bounds=np.empty(_MAX_BOXES),
        row=np.empty(features),
        weights=np.empty(task.limits.shape[1]),
        extra_gain=np.empty(features),
    )
    search_each(space, rows, table, task, gains, moves, scratch)


@kernel
def search_each(
    space: Space,
    rows: Rows,
    table: CellTable,
    task: Task,
    gains: Gains,
    moves: Moves,
    scratch: _Scratch,
) -> None:
    """The compiled part of `nearest_in_sums`."""
    boxes = scratch.boxes
    for goal in range(len(rows.origin)):
        for feature in range(len(space.scale)):
            boxes[0, LOW, feature] = rows.low[goal, feature]
            boxes[0, HIGH, feature] = rows.high[goal, feature]
            boxes[0, MAY_STAY, feature] = True
        scratch.bounds[0] = task.lower_bound[goal]
        _search(space, rows.origin[goal], table, task, goal, gains, moves, scratch)


@inlined
def _search(
    space: Space,
    origin: Floats,
    table: CellTable,
    task: Task,
    goal: int,
    gains: Gains,
    moves: Moves,
    scratch: _Scratch,
) -> None:
    """Search the one box on the stack, until nothing is left of it or the work runs out."""
    boxes, bounds, row, weights, extra_gain = scratch
    limits = task.limits[goal]
    has_cap = space.max_changes < len(origin)
    task.work[goal] = 0
    waiting = 1
    while 0 < waiting < len(boxes) and task.work[goal] <= task.max_work:
        waiting -= 1
        box = boxes[waiting]
        to_beat = task.cost[goal] * (1 - TIE)
        if bounds[waiting] >= to_beat:
            continue
        list_moves(space, table, gains, origin, box, moves)
        task.work[goal] += _MOVE_WORK * moves.first[len(origin)] * len(limits) ** 2
        relaxed = relax(moves, weights, limits, to_beat)
        if relaxed.cost >= to_beat:
            continue
        if has_cap and falls_short_under_cap(moves, box, space.max_changes, limits, extra_gain):
            continue

        stop = _offer_roundings(space, origin, table, task, goal, gains, moves, box, relaxed, row)
        if relaxed.cost >= task.cost[goal] * (1 - TIE):
            continue
        feature, cut = _choose_split(space, origin, table, gains, moves, box, row, relaxed, stop)
        if feature != NONE:
            _split(space, box, boxes[waiting + 1], feature, cut)
            bounds[waiting] = bounds[waiting + 1] = max(relaxed.cost, bounds[waiting])
            waiting += 2

    task.lower_bound[goal] = task.cost[goal]
    for index in range(waiting):
        task.lower_bound[goal] = min(task.lower_bound[goal], bounds[index])


@inlined
def _offer_roundings(
    space: Space,
    origin: Floats,
    table: CellTable,
    task: Task,
    goal: int,
    gains: Gains,
    moves: Moves,
    box: Floats,
    relaxed: Relaxed,
    row: Floats,
) -> float:
    """Offer the relaxed answer with its partial move rounded up, and with that move in full.

    The latter is left in `row`. Return the value at which the partial move stops, if there is one.
    """
    for feature in range(len(row)):
        row[feature] = moves.value[moves.taken[feature]]
    stop = _NO_CUT
    feature = relaxed.partial_feature
    if feature != NONE:
        start = row[feature]
        end = moves.value[relaxed.next_move]
        stop = end if math.isnan(start) else start + relaxed.share * (end - start)
        rounded = at_least(space, feature, stop) if end > start else at_most(space, feature, stop)
        if box[LOW, feature] <= rounded <= box[HIGH, feature]:
            row[feature] = rounded
            _offer(space, origin, table, task, goal, gains, row)
        row[feature] = end
    _offer(space, origin, table, task, goal, gains, row)
    return stop


@inner
def _offer(
    space: Space, origin: Floats, table: CellTable, task: Task, goal: int, gains: Gains, row: Floats
) -> None:
    """Keep the row if it is the best valid one so far."""
    cost = distance(space, origin, row)
    if cost >= task.cost[goal]:
        return
    for condition in range(task.limits.shape[1]):
        total = 0.0
        for feature in range(len(row)):
            cell = cell_of(table, feature, row[feature])
            total += gain_at(gains, feature, CELL_LEVEL, cell, row[feature], condition)
        if total < task.limits[goal, condition]:
            return
    if _count_changes(origin, row) > space.max_changes:
        return
    signature = _signature_of(table, gains, row)
    if is_listed(task.rejected[goal], signature):
        return
    task.cost[goal] = cost
    task.signature[goal] = signature
    for feature in range(len(row)):
        task.best[goal, feature] = row[feature]


@inner
def _count_changes(origin: Floats, row: Floats) -> int:
    changes = 0
    for feature in range(len(row)):
        if not is_same(origin[feature], row[feature]):
            changes += 1
    return changes


@inner
def _signature_of(table: CellTable, gains: Gains, row: Floats) -> np.uint64:
    """A hash that is equal for rows which the model cannot tell apart."""
    signature = np.uint64(1)
    for feature in range(len(row)):
        value = row[feature]
        key = cell_of(table, feature, value) if _is_stepwise(gains, feature) else value
        bits = np.float64(key).view(np.uint64)
        signature = mix(signature, bits ^ (bits >> np.uint64(32)))
    return signature


@inner
def _is_stepwise(gains: Gains, feature: int) -> bool:
    """Whether all values in one of the feature's cells give the same scores."""
    steepness = 0.0
    for slope in gains.slopes[feature]:
        steepness += abs(slope)
    return steepness == 0


@inlined
def _choose_split(
    space: Space,
    origin: Floats,
    table: CellTable,
    gains: Gains,
    moves: Moves,
    box: Floats,
    row: Floats,
    relaxed: Relaxed,
    stop: float,
) -> tuple[int, float]:
    """The feature whose relaxation is most to blame, or NONE, and where to cut its range."""
    if _count_changes(origin, row) > space.max_changes:
        feature = _optional_change(origin, box, row, relaxed.partial_feature)
        if feature != NONE:
            return feature, _NO_CUT
    feature, cut = _split_at_overrated_block(table, gains, moves, box, row, relaxed)
    if feature != NONE:
        return feature, cut
    if relaxed.partial_feature != NONE:
        return relaxed.partial_feature, stop
    # The relaxed answer is a real row that failed all the same.
    return _split_beside_row(space, table, gains, box, row)


@inner
def _optional_change(origin: Floats, box: Floats, row: Floats, last_resort: int) -> int:
    """A feature that the row changes although the box lets it stay, or NONE."""
    chosen: int = NONE
    for feature in range(len(row)):
        is_optional = box[MAY_STAY, feature] != 0 and not is_same(origin[feature], row[feature])
        if is_optional and (chosen == NONE or feature != last_resort):
            chosen = feature
    return chosen


@inner
def _split_at_overrated_block(
    table: CellTable, gains: Gains, moves: Moves, box: Floats, row: Floats, relaxed: Relaxed
) -> tuple[int, float]:
    """The feature whose block's peak most exceeds the row's gain, or NONE, and the block's edge."""
    chosen: int = NONE
    cut = _NO_CUT
    worst_excess = 0.0
    for feature in range(len(row)):
        move = relaxed.next_move if feature == relaxed.partial_feature else moves.taken[feature]
        cell = cell_of(table, feature, row[feature])
        excess = 0.0
        for condition in range(moves.gain.shape[1]):
            real_gain = gain_at(gains, feature, CELL_LEVEL, cell, row[feature], condition)
            excess += moves.gain[move, condition] - real_gain
        if excess > worst_excess:
            chosen = feature
            worst_excess = excess
            start = moves.block_start[move]
            end = moves.block_end[move]
            is_nearer_low = start - box[LOW, feature] < box[HIGH, feature] - end
            cut = end if is_nearer_low else np.nextafter(start, -math.inf)
    return chosen, cut


@inner
def _split_beside_row(
    space: Space, table: CellTable, gains: Gains, box: Floats, row: Floats
) -> tuple[int, float]:
    """A feature and a cut that part the row from other rows of the box; NONE if it is alone."""
    for feature in range(len(row)):
        low = box[LOW, feature]
        high = box[HIGH, feature]
        start = end = row[feature]
        if _is_stepwise(gains, feature):
            cell = table.offsets[feature] + cell_of(table, feature, row[feature])
            start = table.starts[cell]
            end = table.ends[cell]
        if box[MAY_STAY, feature]:
            if low <= high:
                return feature, _NO_CUT
        elif at_least(space, feature, low) < start:
            return feature, np.nextafter(start, -math.inf)
        elif at_most(space, feature, high) > end:
            return feature, end
    return NONE, _NO_CUT


@inner
def _split(space: Space, box: Floats, top: Floats, feature: int, cut: float) -> None:
    """Divide `box` between itself and `top`, which is searched first.

    If the feature may stay, it moves in `top` and stays in `box`. Otherwise `top` gets its values
    up to the cut, and `box` those above.
    """
    for box_row in range(BOX_ROWS):
        for column in range(box.shape[1]):
            top[box_row, column] = box[box_row, column]
    if box[MAY_STAY, feature]:
        top[MAY_STAY, feature] = False
        box[LOW, feature] = math.inf
        box[HIGH, feature] = -math.inf
        return
    low = at_least(space, feature, box[LOW, feature])
    high = at_most(space, feature, box[HIGH, feature])
    cut = max(min(cut, np.nextafter(high, -math.inf)), low)
    top[LOW, feature] = low
    top[HIGH, feature] = cut
    box[LOW, feature] = np.nextafter(cut, math.inf)
    box[HIGH, feature] = high
    if low >= high:
        # One value is left, which a block overrated only because the range was not tight.
        box[LOW, feature] = math.inf
