"""Putting boxes on the stack, each with its point and its live leaves."""

import math

import numpy as np

from evenhand.exact.boxes import (
    Effort,
    Layout,
    Problem,
    Root,
    Scratch,
    Stack,
    minus,
    plus,
    read_effort,
    write_effort,
)
from evenhand.exact.cell_sets import (
    NO_CELL,
    Words,
    bit_of,
    first_shared,
    last_shared,
    word_of,
)
from evenhand.exact.form import MISSING_CELL, NO_LEAF, Trees, passes
from evenhand.records import Floats
from evenhand.runtime.kernels import inlined, inner, unsigned


@inner
def open_root(layout: Layout, problem: Problem, root: Root) -> None:
    """Make the box of every permitted cell, and forget the efforts of the last problem."""
    root.memo.clock[0] += 1
    root.box[:] = 0
    for feature in range(len(problem.own)):
        first_cell = layout.cell_start[feature]
        for cell in range(layout.cell_start[feature + 1] - first_cell):
            if problem.cell_cost[first_cell + cell] < math.inf:
                root.box[layout.word_start[feature] + word_of(cell)] |= bit_of(cell)


@inner
def _stack_root(trees: Trees, layout: Layout, problem: Problem, root: Root, stack: Stack) -> bool:
    """Put the root box and its point on level 0. Return False if the box is empty."""
    for word in range(len(root.box)):
        stack.box[0, word] = root.box[word]
    total = Effort(0.0, 0, 0)
    for feature in range(len(problem.own)):
        # The test with a feature's own number passes all its cells.
        cell = cheapest_cell(trees, layout, problem, root.box, feature)
        if cell == NO_CELL:
            return False
        stack.point[0, feature] = cell
        effort = _effort_of_test(trees, layout, problem, root.box, cell, feature)
        write_effort(root.memo.efforts, feature, effort)
        root.memo.stamp[feature] = root.memo.clock[0]
        total = plus(total, effort)
    write_effort(root.path, 0, total)
    return True


@inlined
def gather(
    trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, budget: float
) -> float:
    """Put the root box and its live leaves on level 0. Return the least cost left out."""
    root = scratch.root
    live = scratch.live
    live.stop[0] = 0
    if not _stack_root(trees, layout, problem, root, scratch.stack):
        return math.inf

    now = root.memo.clock[0]
    least_left_out = math.inf
    node = 0
    while node < len(trees.node_test):
        # Of one type everywhere, so that its steps are compiled only once.
        test = int(np.int64(trees.node_test[node]))
        if root.memo.stamp[test] != now:
            root.memo.stamp[test] = now
            point_cell = scratch.stack.point[0, trees.test_feature[test]]
            effort = _effort_of_test(trees, layout, problem, root.box, point_cell, test)
            write_effort(root.memo.efforts, test, effort)

        # The node's test replaces an earlier one of the same feature, which the path has paid for.
        paid = read_effort(root.memo.efforts, trees.node_earlier[node])
        added = minus(read_effort(root.memo.efforts, test), paid)
        depth = trees.node_depth[node]
        effort = plus(read_effort(root.path, depth), added)
        if effort.moves > problem.max_moves:
            node = trees.node_skip[node]
        elif effort.cost >= budget:
            least_left_out = min(least_left_out, effort.cost)
            node = trees.node_skip[node]
        else:
            write_effort(root.path, depth + 1, effort)
            if trees.node_leaf[node] != NO_LEAF:
                live.leaf[live.stop[0]] = trees.node_leaf[node]
                write_effort(live.efforts, live.stop[0], effort)
                live.stop[0] += 1
            node += 1
    return least_left_out


@inlined
def narrow(
    trees: Trees,
    layout: Layout,
    problem: Problem,
    scratch: Scratch,
    source: int,
    target: int,
    half: Words,
    budget: float,
) -> float:
    """Put a half of level `source`'s box on level `target`, which is the same level or the next.

    Return the least cost left out.
    """
    stack = scratch.stack
    live = scratch.live
    added = scratch.added
    added.clock[0] += 1
    now = added.clock[0]

    box = stack.box[source]
    feature = stack.split_feature[source]
    tests = trees.leaf_tests[feature]
    old_cell = stack.point[source, feature]
    new_cell = cheapest_cell(trees, layout, problem, half, feature)

    start = live.start[source] if target == source else live.stop[source]
    stop = start
    least_left_out = math.inf
    for entry in range(unsigned(live.start[source]), unsigned(live.stop[source])):
        leaf = unsigned(live.leaf[entry])
        test = int(np.int64(tests[leaf]))
        if added.stamp[unsigned(test)] != now:
            added.stamp[test] = now
            before = _effort_of_test(trees, layout, problem, box, old_cell, test)
            after = _effort_of_test(trees, layout, problem, half, new_cell, test)
            write_effort(added.efforts, test, minus(after, before))

        effort = plus(read_effort(live.efforts, entry), read_effort(added.efforts, test))
        if effort.moves > problem.max_moves:
            continue
        # Writing every entry, kept or not, is quicker than a branch that cannot be predicted.
        live.leaf[unsigned(stop)] = leaf
        write_effort(live.efforts, stop, effort)
        is_affordable = effort.cost < budget
        stop += 1 if is_affordable else 0
        least_left_out = min(least_left_out, math.inf if is_affordable else effort.cost)

    live.start[target] = start
    live.stop[target] = stop
    _stack_half(layout, stack, source, target, half, new_cell)
    return least_left_out


@inner
def _stack_half(
    layout: Layout, stack: Stack, source: int, target: int, half: Words, point_cell: int
) -> None:
    """Copy a level's box and point, with `half` and `point_cell` for the split feature."""
    for word in range(stack.box.shape[1]):
        stack.box[target, word] = stack.box[source, word]
    for feature in range(stack.point.shape[1]):
        stack.point[target, feature] = stack.point[source, feature]

    split_feature = stack.split_feature[source]
    for word in range(layout.word_start[split_feature], layout.word_start[split_feature + 1]):
        stack.box[target, word] = half[word]
    stack.point[target, split_feature] = point_cell


@inner
def _effort_of_test(
    trees: Trees, layout: Layout, problem: Problem, box: Words, point_cell: int, test: int
) -> Effort:
    """What passing the test takes in a box whose point has `point_cell` for the test's feature."""
    if passes(trees, test, point_cell):
        cell = point_cell
        misses = 0
    else:
        cell = cheapest_cell(trees, layout, problem, box, test)
        misses = 1
    if cell == NO_CELL:
        return Effort(math.inf, 0, 0)
    feature = trees.test_feature[test]
    moves = 0 if cell == problem.own[feature] else 1
    return Effort(problem.cell_cost[layout.cell_start[feature] + cell], moves, misses)


@inner
def cheapest_cell(trees: Trees, layout: Layout, problem: Problem, box: Words, test: int) -> int:
    """The cheapest cell of the box that passes the test, or NO_CELL."""
    feature = trees.test_feature[test]
    in_box = box[layout.word_start[feature] :]
    mask = trees.mask_words[trees.test_mask[test] :]
    costs = problem.cell_cost[layout.cell_start[feature] :]
    first = int(np.int64(trees.test_first[test]))
    last = int(np.int64(trees.test_last[test]))
    own_cell = problem.own[feature]
    if own_cell != MISSING_CELL:
        return _cheapest_beside(in_box, mask, costs, own_cell, first, last)
    if _shares_missing(in_box, mask):
        return MISSING_CELL
    return _cheapest_fill(in_box, mask, costs, first, last)


@inner
def _shares_missing(in_box: Words, mask: Words) -> bool:
    return bool(in_box[0] & mask[0] & bit_of(MISSING_CELL))


@inner
def _cheapest_beside(
    in_box: Words, mask: Words, costs: Floats, own_cell: int, first: int, last: int
) -> int:
    """The cheapest cell of a run in both sets, which is the nearest to `own_cell` on one side."""
    above = first_shared(in_box, mask, max(own_cell, first), last)
    if above == own_cell:
        return own_cell
    below = last_shared(in_box, mask, first, min(own_cell - 1, last))
    if below == NO_CELL and _shares_missing(in_box, mask):
        below = MISSING_CELL
    if below == NO_CELL:
        return above
    if above == NO_CELL:
        return below
    return below if costs[below] <= costs[above] else above


@inner
def _cheapest_fill(in_box: Words, mask: Words, costs: Floats, first: int, last: int) -> int:
    """The cheapest cell of a run for a missing value. Costs fall as far as the median."""
    cell = first_shared(in_box, mask, first, last)
    while cell != NO_CELL:
        following = first_shared(in_box, mask, cell + 1, last)
        if following == NO_CELL or costs[following] >= costs[cell]:
            break
        cell = following
    return cell
