"""The branch and bound's problem, its answer and its working memory. See docs/search.md.

A box is a set of cells for each feature. Its point is its cheapest cell of each feature. A leaf is
live in a box if some row of the box lands in it within the budget.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.exact.cell_sets import Words, word_count
from evenhand.exact.form import Indices, Trees
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner

# Two costs nearer than this share of each other count as equal.
TIE = 1e-11
MAX_DEPTH = 400
# The room for live leaves holds this many copies of every leaf, even where that passes the cap.
_MIN_COPIES = 40
_ROOM_CAP = 30_000_000
_SPARE_ROOM = 1000


class Layout(NamedTuple):
    """Where each feature's cells and words start in arrays that hold every feature's."""

    cell_start: Ints
    word_start: Ints
    is_category: Bools


class Problem(NamedTuple):
    """Find the cheapest choice of one cell a feature whose leaves meet every condition."""

    # Infinite for a cell that is ruled out. Along a number, costs rise on both sides of `own`; or,
    # where that is the missing cell, on both sides of the cheapest other one.
    cell_cost: Floats
    # By feature, the cell that the row starts in. Choosing any other is a move.
    own: Ints
    max_moves: int
    # By condition and leaf; for each condition a point's leaves must add up to its limit.
    values: Floats
    limits: Floats
    # Signatures of sets of leaves that are known not to count, with 0 for none.
    rejected: Words


class Answer(NamedTuple):
    """The cheapest point found. It is proved cheapest where `lower_bound` equals `cost`."""

    cost: float
    lower_bound: float
    # A hash of the leaves that the point lands in.
    signature: np.uint64
    # The number of leaves looked at.
    work: int


class Effort(NamedTuple):
    """What it takes to pass a test, or all the tests of a leaf, inside a box."""

    # Those of the cheapest way to pass, counted from the row's own cells.
    cost: float
    moves: int
    # How many of the tests the box's point fails. With none, the point lands in the leaf.
    misses: int


class Efforts(NamedTuple):
    """A table with an `Effort` in each row."""

    cost: Floats
    moves: NDArray[np.int16]
    misses: NDArray[np.int16]


class Memo(NamedTuple):
    """An effort for each test, which holds while the test's stamp equals `clock[0]`.

    Advancing the clock forgets them all at once.
    """

    efforts: Efforts
    stamp: Ints
    clock: Ints


class LiveLeaves(NamedTuple):
    """The live leaves of every box on the stack. Level i has the entries start[i] to stop[i]."""

    leaf: Indices
    efforts: Efforts
    start: Ints
    stop: Ints


class Stack(NamedTuple):
    """The boxes by level, from the widest down to the one in hand."""

    box: Words
    point: Ints
    split_feature: Ints
    # The halves of a split box, in which only the split feature's words are set. The first is
    # searched at once, so all levels share it. The second waits its turn.
    first_half: Words
    second_half: Words


class Root(NamedTuple):
    """The box of every permitted cell, from which each round starts."""

    box: Words
    memo: Memo
    # By depth, the effort of coming that far down the tree that is being walked.
    path: Efforts


class Prospects(NamedTuple):
    """What each tree gives in the box in hand, and what it could give."""

    value_at_point: Floats
    best_value: Floats
    # The leaf that the tree would have the point move to, and the weight of that wish.
    wanted_leaf: Ints
    gain: Floats
    # By feature, the gain of the trees whose wanted leaf it keeps the point from.
    gain_by_feature: Floats


class Scratch(NamedTuple):
    """All the memory of a search, since its compiled steps allocate none."""

    root: Root
    stack: Stack
    live: LiveLeaves
    # What narrowing a box adds to the effort of each test.
    added: Memo
    prospects: Prospects
    # By cell of the feature that is being split, the gain of the trees that want it.
    votes: Floats


def layout_of(sizes: Ints, is_category: Bools) -> Layout:
    """The layout of features that have these numbers of cells."""
    word_counts = [word_count(size) for size in sizes]
    return Layout(np.cumsum([0, *sizes]), np.cumsum([0, *word_counts]), is_category)


def new_scratch(trees: Trees, layout: Layout, depth: int = _MIN_COPIES) -> Scratch:
    """Make room for `depth` boxes that each keep every leaf. Only what is used takes memory."""
    test_count = len(trees.test_feature)
    tree_count = trees.leaf_tree[-1] + 1
    box_words = layout.word_start[-1]
    return Scratch(
        root=Root(
            box=np.zeros(box_words, np.uint64),
            memo=_new_memo(test_count),
            path=_new_efforts(trees.node_depth.max() + 2),
        ),
        stack=Stack(
            box=np.zeros((MAX_DEPTH, box_words), np.uint64),
            point=np.zeros((MAX_DEPTH, len(layout.is_category)), np.int64),
            split_feature=np.zeros(MAX_DEPTH, np.int64),
            first_half=np.zeros(box_words, np.uint64),
            second_half=np.zeros((MAX_DEPTH, box_words), np.uint64),
        ),
        live=_new_live_leaves(len(trees.leaf_tree), depth),
        added=_new_memo(test_count),
        prospects=Prospects(
            value_at_point=np.zeros(tree_count),
            best_value=np.zeros(tree_count),
            wanted_leaf=np.zeros(tree_count, np.int64),
            gain=np.zeros(tree_count),
            gain_by_feature=np.zeros(len(layout.is_category)),
        ),
        votes=np.zeros(np.diff(layout.cell_start).max()),
    )


def _new_live_leaves(leaf_count: int, depth: int) -> LiveLeaves:
    wanted_room = min(depth * leaf_count, _ROOM_CAP)
    room = max(wanted_room, _MIN_COPIES * leaf_count) + _SPARE_ROOM
    return LiveLeaves(
        leaf=np.empty(room, np.int32),
        efforts=_new_efforts(room),
        start=np.zeros(MAX_DEPTH, np.int64),
        stop=np.zeros(MAX_DEPTH, np.int64),
    )


def _new_memo(test_count: int) -> Memo:
    return Memo(_new_efforts(test_count), np.zeros(test_count, np.int64), np.zeros(1, np.int64))


def _new_efforts(count: int) -> Efforts:
    return Efforts(np.empty(count), np.empty(count, np.int16), np.empty(count, np.int16))


@inner
def read_effort(efforts: Efforts, row: int) -> Effort:
    # An unsigned index spares each array the check for a negative one, in the hottest loops.
    index = np.uint64(row)
    return Effort(efforts.cost[index], efforts.moves[index], efforts.misses[index])


@inner
def write_effort(efforts: Efforts, row: int, effort: Effort) -> None:
    index = np.uint64(row)
    efforts.cost[index] = effort.cost
    efforts.moves[index] = effort.moves
    efforts.misses[index] = effort.misses


@inner
def plus(first: Effort, second: Effort) -> Effort:
    return Effort(
        first.cost + second.cost, first.moves + second.moves, first.misses + second.misses
    )


@inner
def minus(first: Effort, second: Effort) -> Effort:
    return Effort(
        first.cost - second.cost, first.moves - second.moves, first.misses - second.misses
    )
