"""Branch and bound over boxes of cells: the cheapest point at which trees add up to enough.

A box keeps only the leaves that a point in it could reach within the budget. If their best values
cannot add up, the box is dropped; if its cheapest point already does, that point is the answer for
the box; otherwise it is split on the feature that the best leaves most want moved.
"""

import math

import numpy as np

from evenhand.exact.boxes import (
    MAX_DEPTH,
    TIE,
    Answer,
    Layout,
    Problem,
    Scratch,
    cheapest_in,
    gather,
    narrow,
    open_root,
)
from evenhand.exact.form import Trees, Words, passes
from evenhand.records import Ints
from evenhand.runtime.kernels import inner, mix

# Each round that finds nothing allows this many times the cost.
_GROWTH = 1.6
# The work of a box apart from its leaves, counted in leaves.
_BOX_WORK = 100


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
    """The cheapest point under `ceiling`, written to `cells`. None is cheaper than `floor`."""
    stamp, work, signature = open_root(trees, layout, problem, scratch), 0, np.uint64(0)
    best = ceiling
    while floor < best * (1 - TIE):
        budget = min(max(floor * _GROWTH, 1e-300), best * (1 - TIE))
        least = gather(trees, layout, problem, scratch, stamp, budget)
        level = 0
        while level >= 0:
            live = scratch.stop[level] - scratch.start[level]
            work += live + _BOX_WORK
            if (
                work > max_work
                or level + 1 == MAX_DEPTH
                or scratch.stop[level] + live > len(scratch.leaf)
            ):
                return Answer(best, floor, signature, work)

            condition = _bound(trees, problem, scratch, level)
            if condition == len(problem.limits):
                cost, leaves = _at_point(scratch, level)
                if not is_listed(problem.rejected, leaves):
                    best, signature, budget, condition = cost, leaves, cost * (1 - TIE), -1
                    for feature in range(len(cells)):
                        cells[feature] = scratch.point[level, feature]
                    if best * (1 - TIE) <= floor:
                        return Answer(best, best, signature, work)
            if condition >= 0 and _choose_split(trees, layout, problem, scratch, level):
                source, level, part = level, level + 1, scratch.part
            else:
                level -= 1
                if level < 0:
                    break
                source, part = level, scratch.other[level]
            least = min(least, narrow(trees, layout, problem, scratch, source, level, part, budget))
        floor = max(min(least, best), budget)
    return Answer(best, best, signature, work)


@inner
def is_listed(signatures: Words, signature: np.uint64) -> bool:
    place = 0
    while place < len(signatures) and signatures[place] != signature:
        place += 1
    return place < len(signatures)


@inner
def _bound(trees: Trees, problem: Problem, scratch: Scratch, level: int) -> int:
    """Drop the leaves that cannot take part, and return a condition that the box's point fails.

    Return -1 if no point of the box can succeed, and the number of conditions if its own does.
    """
    leaves, misses, best, current = scratch.leaf, scratch.misses, scratch.best, scratch.current
    failed, worst = len(problem.limits), 0.0
    for condition in range(len(problem.limits)):
        values = problem.values[condition]
        for tree in range(len(best)):
            best[tree] = current[tree] = -math.inf
        for entry in range(scratch.start[level], scratch.stop[level]):
            value, tree = values[leaves[entry]], trees.leaf_tree[leaves[entry]]
            best[tree] = max(best[tree], value)
            if misses[entry] == 0:
                current[tree] = value
        most, now = 0.0, 0.0
        for tree in range(len(best)):
            most += best[tree]
            now += current[tree]
        if most == -math.inf or most < problem.limits[condition]:
            return -1
        slack, count = most - problem.limits[condition], scratch.start[level]
        if now > -math.inf and now >= problem.limits[condition]:
            continue

        is_worst = failed == len(problem.limits) or slack < worst
        if is_worst:
            failed, worst = condition, slack
            for tree in range(len(best)):
                scratch.gap[tree] = min(best[tree] - current[tree], slack + 1e-9, 1e100)
        for entry in range(scratch.start[level], scratch.stop[level]):
            leaf = leaves[entry]
            tree = trees.leaf_tree[leaf]
            if is_worst and values[leaf] == best[tree]:
                scratch.best_leaf[tree] = leaf
            leaves[count], misses[count] = leaf, misses[entry]
            scratch.cost[count], scratch.moves[count] = scratch.cost[entry], scratch.moves[entry]
            count += best[tree] - values[leaf] <= slack
        scratch.stop[level] = count

    if failed == len(problem.limits):
        # Should the point's leaves be rejected, any other leaf gives somewhere to split.
        for tree in range(len(best)):
            scratch.gap[tree] = 0
        for entry in range(scratch.start[level], scratch.stop[level]):
            if misses[entry]:
                tree = trees.leaf_tree[leaves[entry]]
                scratch.gap[tree], scratch.best_leaf[tree] = 1, leaves[entry]
    return failed


@inner
def _at_point(scratch: Scratch, level: int) -> tuple[float, np.uint64]:
    """The cost of the box's cheapest point, and the signature of its leaves."""
    cost, signature = 0.0, np.uint64(1)
    for entry in range(scratch.start[level], scratch.stop[level]):
        if scratch.misses[entry] == 0:
            cost, signature = scratch.cost[entry], mix(signature, np.uint64(scratch.leaf[entry]))
    return cost, signature


@inner
def _choose_split(
    trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, level: int
) -> bool:
    """Set the level's split feature and its two parts. The part that the trees want goes first."""
    box, gap, chosen, most = scratch.box[level], scratch.gap, -1, 0.0
    for feature in range(len(problem.own)):
        total, point, tests = 0.0, scratch.point[level, feature], trees.leaf_tests[feature]
        for tree in range(len(gap)):
            test = tests[scratch.best_leaf[tree]]
            if test != feature and not passes(trees, test, point):
                total += gap[tree]
        if total > most:
            chosen, most = feature, total
    if chosen < 0:
        return False

    point, votes = scratch.point[level, chosen], scratch.votes
    size = layout.cell_start[chosen + 1] - layout.cell_start[chosen]
    above, favourite, best_test = 0.0, -1, 0
    for tree in range(len(gap)):
        test = trees.leaf_tests[chosen, scratch.best_leaf[tree]]
        if gap[tree] > 0 and not passes(trees, test, point):
            cell = cheapest_in(trees, layout, problem, box, test)
            votes[cell] += gap[tree]
            above += gap[tree] if cell > point else 0.0
            if favourite < 0 or votes[cell] > votes[favourite]:
                favourite, best_test = cell, test

    # Along a number, cut at the weighted median of the cells wanted on the more wanted side.
    step = 1 if above > most / 2 else -1
    remaining, edge = (above if step > 0 else most - above) / 2, point
    while remaining > 0 and 0 <= edge + step < size:
        edge += step
        remaining -= votes[edge]
    for cell in range(size):
        votes[cell] = 0

    start = layout.word_start[chosen]
    for word in range(layout.word_start[chosen + 1] - start):
        if layout.is_category[chosen]:
            wanted = trees.test_words[trees.test_start[best_test] + word]
        else:
            below = min(max(edge + (step < 0) - 64 * word, 0), 64)
            wanted = np.uint64(0) if below == 64 else ~np.uint64(0) << np.uint64(below)
            wanted = wanted if step > 0 else ~wanted
        scratch.part[start + word] = box[start + word] & wanted
        scratch.other[level, start + word] = box[start + word] & ~wanted
    scratch.split_feature[level] = chosen
    return True
