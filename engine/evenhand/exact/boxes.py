"""Boxes of cells, and the leaves that stay within reach as a box narrows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.exact.form import Indices, Trees, Words
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner, lowest_bit, top_bit

# Two costs nearer than this share of each other count as equal.
TIE = 1e-11
MAX_DEPTH = 400


class Layout(NamedTuple):
    """Where each feature's cells and words start in arrays that hold every feature's."""

    cell_start: Ints
    word_start: Ints
    is_category: Bools


class Problem(NamedTuple):
    # Infinite for a cell that is ruled out. Along a number, costs rise on both sides of `own`; or,
    # where that is the missing cell, on both sides of the cheapest other one.
    cell_cost: Floats
    own: Ints
    max_moves: int
    # By condition and leaf; for each condition a point's leaves must add up to its limit.
    values: Floats
    limits: Floats
    # Signatures of sets of leaves that are known not to count, with 0 for none.
    rejected: Words


class Answer(NamedTuple):
    cost: float
    lower_bound: float
    signature: np.uint64
    work: int


class Scratch(NamedTuple):
    # The live leaves of every box on the stack: each with the cost of the box's cheapest point in
    # it, that point's number of moves, and how many of the leaf's tests the box's own point fails.
    leaf: Indices
    cost: Floats
    moves: NDArray[np.int16]
    misses: NDArray[np.int16]
    # By level of the stack. `other` is the half of the box that is still to be searched.
    start: Ints
    stop: Ints
    box: Words
    point: Ints
    other: Words
    part: Words
    split_feature: Ints
    # By test: what it adds to a leaf's three figures, valid while `stamp` equals `clock[0]`.
    stamp: Ints
    clock: Ints
    added: Floats
    # The same figures in the whole box, by test and along the path through a tree.
    root_stamp: Ints
    at_root: Floats
    on_path: Floats
    root_box: Words
    # By tree.
    best: Floats
    best_leaf: Ints
    current: Floats
    # How much the tree gains if the point moves to its best leaf.
    gap: Floats
    # By cell of the feature that is being split.
    votes: Floats


def layout_of(sizes: Ints, is_category: Bools) -> Layout:
    return Layout(np.r_[0, np.cumsum(sizes)], np.r_[0, np.cumsum((sizes + 63) // 64)], is_category)


def new_scratch(trees: Trees, layout: Layout, depth: int = 40) -> Scratch:
    """With room for `depth` boxes that each keep every leaf. Only what is used takes memory."""
    room, tests = (
        max(min(depth * len(trees.leaf_tree), 3 * 10**7), 40 * len(trees.leaf_tree)) + 1000,
        len(trees.test_feature),
    )
    features, words, count = len(layout.is_category), layout.word_start[-1], trees.leaf_tree[-1] + 1
    return Scratch(
        leaf=np.empty(room, np.int32),
        cost=np.empty(room),
        moves=np.empty(room, np.int16),
        misses=np.empty(room, np.int16),
        start=np.zeros(MAX_DEPTH, np.int64),
        stop=np.zeros(MAX_DEPTH, np.int64),
        box=np.zeros((MAX_DEPTH, words), np.uint64),
        point=np.zeros((MAX_DEPTH, features), np.int64),
        other=np.zeros((MAX_DEPTH, words), np.uint64),
        part=np.zeros(words, np.uint64),
        split_feature=np.zeros(MAX_DEPTH, np.int64),
        stamp=np.zeros(tests, np.int64),
        clock=np.zeros(1, np.int64),
        added=np.zeros((tests, 3)),
        root_stamp=np.zeros(tests, np.int64),
        at_root=np.zeros((tests, 3)),
        on_path=np.zeros((trees.node_depth.max() + 2, 3)),
        root_box=np.zeros(words, np.uint64),
        best=np.zeros(count),
        best_leaf=np.zeros(count, np.int64),
        current=np.zeros(count),
        votes=np.zeros(np.diff(layout.cell_start).max()),
        gap=np.zeros(count),
    )


@inner
def cheapest(
    box: Words, start: int, stop: int, words: Words, at: int, own: int, costs: Floats, first: int
) -> int:
    """The cheapest cell in both box[start:stop] and words[at:], or -1. Costs start at `first`."""
    one, home = np.uint64(1), own >> 6
    shared = box[start + home] & words[at + home]
    bit = one << np.uint64(own & 63)
    if shared & bit:
        return own
    above, word, place = -1, shared & ~(bit - one), home
    while not word and start + place + 1 < stop:
        place += 1
        word = box[start + place] & words[at + place]
    if word:
        above = 64 * place + lowest_bit(word)
    if word and own == 0:
        # From the missing cell, costs first fall towards the median.
        for cell in range(above + 1, 64 * (stop - start)):
            in_both = box[start + (cell >> 6)] & words[at + (cell >> 6)]
            if (in_both >> np.uint64(cell & 63)) & one:
                if costs[first + cell] >= costs[first + above]:
                    break
                above = cell
    word, place = shared & (bit - one), home
    while not word and place > 0:
        place -= 1
        word = box[start + place] & words[at + place]
    if not word:
        return above
    below = 64 * place + top_bit(word)
    return below if above < 0 or costs[first + below] <= costs[first + above] else above


@inner
def cheapest_in(trees: Trees, layout: Layout, problem: Problem, box: Words, test: int) -> int:
    feature = trees.test_feature[test]
    start, stop = layout.word_start[feature], layout.word_start[feature + 1]
    own, first = problem.own[feature], layout.cell_start[feature]
    at = trees.test_start[test]
    return cheapest(box, start, stop, trees.test_words, at, own, problem.cell_cost, first)


@inner
def _figures(
    trees: Trees, layout: Layout, problem: Problem, box: Words, point: int, test: int
) -> tuple[float, float, float]:
    """What passing `test` inside the box takes: its cost, its moves and its misses."""
    feature = trees.test_feature[test]
    word = trees.test_words[trees.test_start[test] + (point >> 6)]
    is_passed = bool((word >> np.uint64(point & 63)) & np.uint64(1))
    cell = point if is_passed else cheapest_in(trees, layout, problem, box, test)
    if cell < 0:
        return math.inf, 0.0, 0.0
    cost = problem.cell_cost[layout.cell_start[feature] + cell]
    return cost, 1.0 if cell != problem.own[feature] else 0.0, 0.0 if is_passed else 1.0


@inner
def open_root(trees: Trees, layout: Layout, problem: Problem, scratch: Scratch) -> int:
    """Make the box of every permitted cell, and return its stamp."""
    for word in range(len(scratch.root_box)):
        scratch.root_box[word] = 0
    for feature in range(len(problem.own)):
        first = layout.cell_start[feature]
        for cell in range(layout.cell_start[feature + 1] - first):
            if problem.cell_cost[first + cell] < math.inf:
                bit = np.uint64(1) << np.uint64(cell & 63)
                scratch.root_box[layout.word_start[feature] + (cell >> 6)] |= bit
    scratch.clock[0] += 1
    return int(scratch.clock[0])


@inner
def gather(
    trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, stamp: int, budget: float
) -> float:
    """Put the whole box and its affordable leaves on level 0. Return the least cost left out."""
    box, path, known = scratch.box[0], scratch.on_path, scratch.at_root
    for word in range(len(box)):
        box[word] = scratch.root_box[word]
    scratch.start[0] = scratch.stop[0] = 0
    path[0, 0] = path[0, 1] = path[0, 2] = 0
    for feature in range(len(problem.own)):
        cell = cheapest_in(trees, layout, problem, box, feature)
        if cell < 0:
            return math.inf
        scratch.point[0, feature] = cell
        cost, moves, _ = _figures(trees, layout, problem, box, cell, feature)
        known[feature, 0], known[feature, 1], known[feature, 2] = cost, moves, 0
        scratch.root_stamp[feature] = stamp
        path[0, 0] += cost
        path[0, 1] += moves

    node, count, least = 0, 0, math.inf
    while node < len(trees.node_test):
        test, earlier, depth = (
            trees.node_test[node],
            trees.node_earlier[node],
            trees.node_depth[node],
        )
        if scratch.root_stamp[test] != stamp:
            scratch.root_stamp[test] = stamp
            point = scratch.point[0, trees.test_feature[test]]
            figures = _figures(trees, layout, problem, box, point, test)
            known[test, 0], known[test, 1], known[test, 2] = figures
        cost = path[depth, 0] + (known[test, 0] - known[earlier, 0])
        moves = path[depth, 1] + known[test, 1] - known[earlier, 1]
        if cost >= budget or moves > problem.max_moves:
            least = min(least, cost) if moves <= problem.max_moves else least
            node = trees.node_skip[node]
            continue
        misses = path[depth, 2] + known[test, 2] - known[earlier, 2]
        path[depth + 1, 0], path[depth + 1, 1], path[depth + 1, 2] = cost, moves, misses
        if trees.node_leaf[node] >= 0:
            scratch.leaf[count], scratch.cost[count] = trees.node_leaf[node], cost
            scratch.moves[count], scratch.misses[count] = moves, misses
            count += 1
        node += 1
    scratch.stop[0] = count
    return least


@inner
def narrow(
    trees: Trees,
    layout: Layout,
    problem: Problem,
    scratch: Scratch,
    source: int,
    target: int,
    part: Words,
    budget: float,
) -> float:
    """Make level `target` the box of level `source`, with its split feature cut down to `part`.

    The two levels may be the same. Return the least cost that was left out.
    """
    feature, box = scratch.split_feature[source], scratch.box[source]
    old_point, point = (
        scratch.point[source, feature],
        cheapest_in(trees, layout, problem, part, feature),
    )
    scratch.clock[0] += 1
    now, added, tests = scratch.clock[0], scratch.added, trees.leaf_tests[feature]
    leaves, costs, all_moves, misses = scratch.leaf, scratch.cost, scratch.moves, scratch.misses
    count = scratch.start[source] if target == source else scratch.stop[source]
    first, least = count, math.inf
    for entry in range(scratch.start[source], scratch.stop[source]):
        test = tests[leaves[entry]]
        if scratch.stamp[test] != now:
            scratch.stamp[test] = now
            old = _figures(trees, layout, problem, box, old_point, test)
            new = _figures(trees, layout, problem, part, point, test)
            added[test, 0], added[test, 1] = new[0] - old[0], new[1] - old[1]
            added[test, 2] = new[2] - old[2]
        cost, moves = costs[entry] + added[test, 0], all_moves[entry] + int(added[test, 1])
        if moves > problem.max_moves:
            continue
        if cost >= budget:
            least = min(least, cost)
            continue
        leaves[count], costs[count], all_moves[count] = leaves[entry], cost, moves
        misses[count] = misses[entry] + int(added[test, 2])
        count += 1

    scratch.start[target], scratch.stop[target] = first, count
    for word in range(len(box)):
        is_cut = layout.word_start[feature] <= word < layout.word_start[feature + 1]
        scratch.box[target, word] = part[word] if is_cut else box[word]
    for other in range(len(problem.own)):
        scratch.point[target, other] = point if other == feature else scratch.point[source, other]
    return least
