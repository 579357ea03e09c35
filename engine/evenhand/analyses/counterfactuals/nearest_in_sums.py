"""The nearest row at which an additive model meets its conditions, by branch and bound."""

import math

import numpy as np

from evenhand.analyses.counterfactuals.relaxation import (
    HIGH,
    LOW,
    STAYS,
    Gains,
    Moves,
    cell_of,
    gain_at,
    is_capped_short,
    list_moves,
    relax_all,
)
from evenhand.analyses.counterfactuals.tasks import CellTable, Task
from evenhand.exact.box_search import is_listed
from evenhand.exact.boxes import TIE
from evenhand.records import Floats
from evenhand.runtime.kernels import inner, kernel, mix
from evenhand.search.space import Rows, Space, at_least, at_most, distance, is_same

_MAX_BOXES = 2000
# The work of listing and weighing one move, in the units of the tree search.
_MOVE_WORK = 8


@kernel
def nearest_in_sums(
    space: Space, rows: Rows, table: CellTable, task: Task, gains: Gains, moves: Moves
) -> None:
    features = len(space.scale)
    boxes, bounds = np.empty((_MAX_BOXES, 3, features)), np.empty(_MAX_BOXES)
    row, weights = np.empty(features), np.empty(task.limits.shape[1])
    for goal in range(len(rows.origin)):
        for feature in range(features):
            boxes[0, LOW, feature] = rows.low[goal, feature]
            boxes[0, HIGH, feature], boxes[0, STAYS, feature] = rows.high[goal, feature], 1
        _search(
            space, rows.origin[goal], table, task, goal, gains, moves, boxes, bounds, row, weights
        )


@inner
def _search(
    space: Space,
    origin: Floats,
    table: CellTable,
    task: Task,
    goal: int,
    gains: Gains,
    moves: Moves,
    boxes: Floats,
    bounds: Floats,
    row: Floats,
    weights: Floats,
) -> None:
    limits, count = task.limits[goal], 1
    bounds[0], task.work[goal] = task.lower_bound[goal], 0
    while 0 < count < len(boxes) and task.work[goal] <= task.max_work:
        count -= 1
        box = boxes[count]
        if bounds[count] >= task.cost[goal] * (1 - TIE):
            continue
        list_moves(space, table, gains, origin, box, moves)
        task.work[goal] += _MOVE_WORK * moves.first[len(origin)] * len(limits) ** 2
        bound, partial, heading, share = relax_all(
            moves, weights, limits, task.cost[goal] * (1 - TIE)
        )
        if bound >= task.cost[goal] * (1 - TIE):
            continue
        if space.max_changes < len(origin) and is_capped_short(
            moves, box, space.max_changes, limits, row
        ):
            continue

        for feature in range(len(origin)):
            row[feature] = moves.value[moves.taken[feature]]
        cut = 0.0
        if partial >= 0:
            start, end = row[partial], moves.value[heading]
            cut = end if math.isnan(start) else start + share * (end - start)
            beyond = at_least(space, partial, cut) if end > start else at_most(space, partial, cut)
            if box[LOW, partial] <= beyond <= box[HIGH, partial]:
                row[partial] = beyond
                _offer(space, origin, table, task, goal, gains, row)
            row[partial] = end
        _offer(space, origin, table, task, goal, gains, row)
        if bound >= task.cost[goal] * (1 - TIE):
            continue

        feature, cut = _choose_split(
            space, origin, table, gains, moves, box, row, partial, heading, cut
        )
        if feature >= 0:
            _split(space, boxes[count], boxes[count + 1], feature, cut)
            bounds[count] = bounds[count + 1] = max(bound, bounds[count])
            count += 2
    task.lower_bound[goal] = task.cost[goal]
    for waiting in range(count):
        task.lower_bound[goal] = min(task.lower_bound[goal], bounds[waiting])


@inner
def _is_level(gains: Gains, feature: int) -> bool:
    """Whether all values in one of the feature's cells give the same scores."""
    steepness = 0.0
    for slope in gains.slopes[feature]:
        steepness += abs(slope)
    return steepness == 0


@inner
def _offer(
    space: Space, origin: Floats, table: CellTable, task: Task, goal: int, gains: Gains, row: Floats
) -> None:
    """Keep the row if it is the best valid one so far."""
    cost, changes, signature = distance(space, origin, row), 0, np.uint64(1)
    if cost >= task.cost[goal]:
        return
    for condition in range(task.limits.shape[1]):
        total = 0.0
        for feature in range(len(row)):
            cell = cell_of(table, feature, row[feature])
            total += gain_at(gains, feature, 0, cell, row[feature], condition)
        if total < task.limits[goal, condition]:
            return
    for feature in range(len(row)):
        changes += not is_same(origin[feature], row[feature])
        mark = cell_of(table, feature, row[feature]) if _is_level(gains, feature) else row[feature]
        bits = np.float64(mark).view(np.uint64)
        signature = mix(signature, bits ^ (bits >> np.uint64(32)))
    if changes <= space.max_changes and not is_listed(task.rejected[goal], signature):
        task.cost[goal], task.signature[goal] = cost, signature
        for feature in range(len(row)):
            task.best[goal, feature] = row[feature]


@inner
def _choose_split(
    space: Space,
    origin: Floats,
    table: CellTable,
    gains: Gains,
    moves: Moves,
    box: Floats,
    row: Floats,
    partial: int,
    heading: int,
    cut: float,
) -> tuple[int, float]:
    """The feature whose relaxation is most to blame, and where to cut its range; or -1."""
    changes, undecided = 0, -1
    for feature in range(len(row)):
        if not is_same(origin[feature], row[feature]):
            changes += 1
            if box[STAYS, feature] and (undecided < 0 or feature != partial):
                undecided = feature
    if changes > space.max_changes and undecided >= 0:
        return undecided, 0.0

    chosen, worst, edge = -1, 0.0, 0.0
    for feature in range(len(row)):
        move = heading if feature == partial else moves.taken[feature]
        cell, excess = cell_of(table, feature, row[feature]), 0.0
        for condition in range(moves.gain.shape[1]):
            excess += moves.gain[move, condition] - gain_at(
                gains, feature, 0, cell, row[feature], condition
            )
        if excess > worst:
            start, end = moves.block[move, 0], moves.block[move, 1]
            is_nearer_low = start - box[LOW, feature] < box[HIGH, feature] - end
            chosen, worst, edge = (
                feature,
                excess,
                end if is_nearer_low else np.nextafter(start, -math.inf),
            )
    if chosen >= 0:
        return chosen, edge
    if partial >= 0:
        return partial, cut

    # The relaxed answer is a real row that failed all the same, so set it apart from the rest.
    for feature in range(len(row)):
        low, high, start, end = box[LOW, feature], box[HIGH, feature], row[feature], row[feature]
        if _is_level(gains, feature):
            place = table.offsets[feature] + cell_of(table, feature, start)
            start, end = table.starts[place], table.ends[place]
        if box[STAYS, feature]:
            if low <= high:
                return feature, 0.0
        elif at_least(space, feature, low) < start:
            return feature, np.nextafter(start, -math.inf)
        elif at_most(space, feature, high) > end:
            return feature, end
    return -1, 0.0


@inner
def _split(space: Space, later: Floats, sooner: Floats, feature: int, cut: float) -> None:
    """Divide the box in `later`: first by whether the feature moves, then along its range."""
    for part in range(3):
        for other in range(later.shape[1]):
            sooner[part, other] = later[part, other]
    if later[STAYS, feature]:
        sooner[STAYS, feature] = 0
        later[LOW, feature], later[HIGH, feature] = math.inf, -math.inf
        return
    low, high = (
        at_least(space, feature, later[LOW, feature]),
        at_most(space, feature, later[HIGH, feature]),
    )
    cut = max(min(cut, np.nextafter(high, -math.inf)), low)
    sooner[LOW, feature], sooner[HIGH, feature] = low, cut
    later[LOW, feature], later[HIGH, feature] = np.nextafter(cut, math.inf), high
    if low >= high:
        # One value is left, which a block overrated only because the range was not tight.
        later[LOW, feature] = math.inf
