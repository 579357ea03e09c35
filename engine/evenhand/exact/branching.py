"""Cutting a box in two, on the feature that the trees most want moved."""

import numpy as np

from evenhand.exact.boxes import Layout, Problem, Prospects, Scratch
from evenhand.exact.cell_sets import NO_CELL, cells_from
from evenhand.exact.form import Trees, passes, passing_word
from evenhand.exact.narrowing import cheapest_cell
from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import inlined, inner, unsigned

_NO_FEATURE = -1
# Whether a category changes at all decides much of a point's cost, so that is settled early. These
# are the shares of the trees' gain that count for a number, and for a feature that has moved.
_SHARE_OF_NUMBER = 0.3
_SHARE_ONCE_MOVED = 0.3


@inlined
def split_box(trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, level: int) -> bool:
    """Set the level's split feature and its halves, of which the trees want the first.

    Return False if no tree wants the point moved.
    """
    stack = scratch.stack
    point = stack.point[level]
    feature, total_gain = _most_wanted_feature(trees, layout, problem, scratch.prospects, point)
    if feature == _NO_FEATURE:
        return False
    stack.split_feature[level] = feature

    favourite_test, gain_above = _cast_votes(trees, layout, problem, scratch, level)
    votes = scratch.votes[: layout.cell_start[feature + 1] - layout.cell_start[feature]]
    is_upward = gain_above > total_gain / 2
    side_gain = gain_above if is_upward else total_gain - gain_above
    median = _median_vote(votes, point[feature], is_upward, side_gain)
    votes[:] = 0.0

    own_cell = problem.own[feature]
    first_word = layout.word_start[feature]
    for word in range(layout.word_start[feature + 1] - first_word):
        if layout.is_category[feature] and point[feature] == own_cell:
            wanted = ~(cells_from(own_cell, word) ^ cells_from(own_cell + 1, word))
        elif layout.is_category[feature]:
            wanted = passing_word(trees, favourite_test, word)
        elif is_upward:
            wanted = cells_from(median, word)
        else:
            wanted = ~cells_from(median + 1, word)
        in_box = stack.box[level, first_word + word]
        stack.first_half[first_word + word] = in_box & wanted
        stack.second_half[level, first_word + word] = in_box & ~wanted
    return True


@inner
def _most_wanted_feature(
    trees: Trees, layout: Layout, problem: Problem, prospects: Prospects, point: Ints
) -> tuple[int, float]:
    """The feature that keeps the point from the most gain that counts, and all its gain."""
    gains = prospects.gain_by_feature
    gains[:] = 0.0
    for tree in range(len(prospects.gain)):
        if prospects.gain[tree] == 0:
            continue
        leaf = prospects.wanted_leaf[tree]
        for step in range(unsigned(trees.path_start[leaf]), unsigned(trees.path_start[leaf + 1])):
            test = trees.path_tests[step]
            tested = unsigned(trees.test_feature[unsigned(test)])
            # Adding 0 is quicker than a branch that cannot be predicted.
            gains[tested] += prospects.gain[tree] * (not passes(trees, test, point[tested]))

    best_feature = _NO_FEATURE
    best_gain = 0.0
    best_counted = 0.0
    for feature in range(len(point)):
        gain = gains[feature]
        counted = gain if layout.is_category[feature] else gain * _SHARE_OF_NUMBER
        if point[feature] != problem.own[feature]:
            counted *= _SHARE_ONCE_MOVED
        if counted > best_counted:
            best_counted = counted
            best_feature = feature
            best_gain = gain
    return best_feature, best_gain


@inner
def _cast_votes(
    trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, level: int
) -> tuple[int, float]:
    """Give each tree's gain to the split feature's cheapest cell in the leaf that the tree wants.

    Return a test that leads to the cell with most votes, and the votes above the point's cell.
    """
    votes = scratch.votes
    feature = scratch.stack.split_feature[level]
    point_cell = scratch.stack.point[level, feature]
    favourite_cell = NO_CELL
    favourite_test = feature
    gain_above = 0.0
    for tree in range(len(scratch.prospects.gain)):
        gain = scratch.prospects.gain[tree]
        test = int(np.int64(trees.leaf_tests[feature, scratch.prospects.wanted_leaf[tree]]))
        if gain > 0 and not passes(trees, test, point_cell):
            cell = cheapest_cell(trees, layout, problem, scratch.stack.box[level], test)
            votes[cell] += gain
            if cell > point_cell:
                gain_above += gain
            if favourite_cell == NO_CELL or votes[cell] > votes[favourite_cell]:
                favourite_cell = cell
                favourite_test = test
    return favourite_test, gain_above


@inner
def _median_vote(votes: Floats, point_cell: int, is_upward: bool, side_gain: float) -> int:
    """The weighted median of the cells on one side of the point, whose votes total `side_gain`."""
    step = 1 if is_upward else -1
    remaining = side_gain / 2
    cell = point_cell
    while remaining > 0 and 0 <= cell + step < len(votes):
        cell += step
        remaining -= votes[cell]
    return cell
