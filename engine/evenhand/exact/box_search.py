"""Branch and bound over boxes of cells: the cheapest point at which trees add up to enough.

A box keeps only the leaves that a point in it could reach within the budget. If their best values
cannot add up, the box is dropped; if its cheapest point already does, that point is the answer for
the box; otherwise it is split on the feature that the best leaves most want moved. The budget
starts small and grows from round to round. docs/search.md follows an example.
"""

import numpy as np

from evenhand.exact.bounding import SOLVED, UNDECIDED, bound, want_other_leaves
from evenhand.exact.boxes import MAX_DEPTH, TIE, Answer, Layout, LiveLeaves, Problem, Scratch
from evenhand.exact.branching import split_box
from evenhand.exact.cell_sets import Words
from evenhand.exact.form import Trees
from evenhand.exact.narrowing import gather, narrow, open_root
from evenhand.records import Ints
from evenhand.runtime.kernels import inlined, inner, mix

# Each round that finds nothing allows this many times the cost.
_GROWTH = 1.6
# Only what is free fits in this budget.
_LEAST_BUDGET = 1e-300
# The work of a box apart from its leaves, counted in leaves.
_BOX_WORK = 100
_NO_SIGNATURE = np.uint64(0)


@inner
def search_boxes(
    trees: Trees,
    layout: Layout,
    problem: Problem,
    scratch: Scratch,
    floor: float,
    ceiling: float,
    max_work: int,
    cells: Ints,
) -> Answer:
    """Find the cheapest point that costs less than `ceiling`, and write it to `cells`.

    `floor` is a cost that no point is known to beat. Without a point, the cost stays `ceiling`.
    """
    open_root(layout, problem, scratch.root)
    answer = Answer(ceiling, floor, _NO_SIGNATURE, 0)
    while answer.lower_bound < _just_under(answer.cost):
        answer, has_run_out = _search_round(
            trees, layout, problem, scratch, answer, max_work, cells
        )
        if has_run_out:
            return answer
    return Answer(answer.cost, answer.cost, answer.signature, answer.work)


@inlined
def _search_round(
    trees: Trees,
    layout: Layout,
    problem: Problem,
    scratch: Scratch,
    known: Answer,
    max_work: int,
    cells: Ints,
) -> tuple[Answer, bool]:
    """Search depth first in one budget. Return the new answer, and whether work or room ran out."""
    cost, floor, signature, work = known
    live = scratch.live
    budget = min(max(floor * _GROWTH, _LEAST_BUDGET), _just_under(cost))
    least_left_out = gather(trees, layout, problem, scratch, budget)
    # A literal 0 would have numba compile a second copy of each step for that value.
    level = int(np.int64(0))
    while True:
        work += live.stop[level] - live.start[level] + _BOX_WORK
        if work > max_work or not _has_room_to_split(live, level):
            return Answer(cost, floor, signature, work), True

        verdict = bound(trees.leaf_tree, problem, live, scratch.prospects, level)
        if verdict == SOLVED:
            point_cost, point_signature = _cost_and_signature(live, level)
            if is_listed(problem.rejected, point_signature):
                want_other_leaves(trees.leaf_tree, live, scratch.prospects, level)
                verdict = UNDECIDED
            else:
                cost = point_cost
                signature = point_signature
                for feature in range(len(cells)):
                    cells[feature] = scratch.stack.point[level, feature]
                budget = _just_under(cost)
                if budget <= floor:
                    break

        if verdict == UNDECIDED and split_box(trees, layout, problem, scratch, level):
            source = level
            half = scratch.stack.first_half
            level += 1
        elif level > 0:
            # The second half takes its parent's level, since nothing else of the parent remains.
            level -= 1
            source = level
            half = scratch.stack.second_half[level]
        else:
            break
        left_out = narrow(trees, layout, problem, scratch, source, level, half, budget)
        least_left_out = min(least_left_out, left_out)

    floor = max(min(least_left_out, cost), budget)
    return Answer(cost, floor, signature, work), False


@inner
def _just_under(cost: float) -> float:
    """What a point must cost less than to count as cheaper than `cost`."""
    return cost * (1 - TIE)


@inner
def _has_room_to_split(live: LiveLeaves, level: int) -> bool:
    leaf_count = live.stop[level] - live.start[level]
    return level + 1 < MAX_DEPTH and live.stop[level] + leaf_count <= len(live.leaf)


@inner
def _cost_and_signature(live: LiveLeaves, level: int) -> tuple[float, np.uint64]:
    """The cost of the box's point, and the signature of the leaves that it lands in."""
    cost = 0.0
    signature = np.uint64(1)
    for entry in range(live.start[level], live.stop[level]):
        if live.efforts.misses[entry] == 0:
            cost = live.efforts.cost[entry]
            signature = mix(signature, np.uint64(live.leaf[entry]))
    return cost, signature


@inner
def is_listed(signatures: Words, signature: np.uint64) -> bool:
    for listed in signatures:  # noqa: SIM110 (numba cannot compile a generator)
        if listed == signature:
            return True
    return False
