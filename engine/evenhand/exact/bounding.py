"""Judging a box by the most that its live leaves could add up to."""

import math

from evenhand.exact.boxes import LiveLeaves, Problem, Prospects, read_effort, write_effort
from evenhand.exact.form import Indices
from evenhand.records import Floats
from evenhand.runtime.kernels import inlined, inner, unsigned

# No point of the box can meet the conditions.
HOPELESS = 0
# The box's own point meets them.
SOLVED = 1
# Its own point fails, and another may succeed.
UNDECIDED = 2

# These keep a tree's gain above 0 where there is no slack, and keep sums of gains finite.
_MIN_GAIN = 1e-9
_MAX_GAIN = 1e100


@inlined
def bound(
    leaf_tree: Indices, problem: Problem, live: LiveLeaves, prospects: Prospects, level: int
) -> int:
    """Return the verdict on a level's box, and drop the leaves that no solution can land in.

    Where it is UNDECIDED, each tree wants its best leaf for the failed condition of least slack.
    """
    verdict = SOLVED
    least_slack = math.inf
    for condition in range(len(problem.limits)):
        values = problem.values[condition]
        limit = problem.limits[condition]
        best_total, point_total = _add_up(leaf_tree, values, live, prospects, level)
        if best_total == -math.inf or best_total < limit:
            return HOPELESS
        if point_total > -math.inf and point_total >= limit:
            continue

        slack = best_total - limit
        _drop_weak_leaves(leaf_tree, values, live, prospects, level, slack)
        if verdict == SOLVED or slack < least_slack:
            least_slack = slack
            _want_best_leaves(leaf_tree, values, live, prospects, level, slack)
        verdict = UNDECIDED
    return verdict


@inner
def _add_up(
    leaf_tree: Indices, values: Floats, live: LiveLeaves, prospects: Prospects, level: int
) -> tuple[float, float]:
    """Find each tree's best value and its value at the point, and return the two totals.

    A tree with no such live leaf has minus infinity.
    """
    prospects.best_value[:] = -math.inf
    prospects.value_at_point[:] = -math.inf
    # A tree's leaves stand together, so its best so far need not be read back from memory.
    last_tree = unsigned(0)
    best = -math.inf
    for entry in range(unsigned(live.start[level]), unsigned(live.stop[level])):
        leaf = unsigned(live.leaf[entry])
        tree = unsigned(leaf_tree[leaf])
        value = values[leaf]
        best = best if tree == last_tree else -math.inf
        best = value if value > best else best
        prospects.best_value[tree] = best
        last_tree = tree
        if live.efforts.misses[entry] == 0:
            prospects.value_at_point[tree] = value

    best_total = 0.0
    point_total = 0.0
    for tree in range(len(prospects.best_value)):
        best_total += prospects.best_value[tree]
        point_total += prospects.value_at_point[tree]
    return best_total, point_total


@inner
def _drop_weak_leaves(
    leaf_tree: Indices,
    values: Floats,
    live: LiveLeaves,
    prospects: Prospects,
    level: int,
    slack: float,
) -> None:
    """Drop each leaf that falls short of its tree's best by more than the slack."""
    stop = live.start[level]
    for entry in range(unsigned(live.start[level]), unsigned(live.stop[level])):
        leaf = unsigned(live.leaf[entry])
        shortfall = prospects.best_value[unsigned(leaf_tree[leaf])] - values[leaf]
        # Copying every entry, kept or not, is quicker than a branch that cannot be predicted.
        live.leaf[unsigned(stop)] = leaf
        write_effort(live.efforts, stop, read_effort(live.efforts, entry))
        if shortfall <= slack:
            stop += 1
    live.stop[level] = stop


@inner
def _want_best_leaves(
    leaf_tree: Indices,
    values: Floats,
    live: LiveLeaves,
    prospects: Prospects,
    level: int,
    slack: float,
) -> None:
    """Have each tree want its best leaf, as strongly as it would gain, up to the slack."""
    for tree in range(len(prospects.gain)):
        gain = prospects.best_value[tree] - prospects.value_at_point[tree]
        prospects.gain[tree] = min(gain, slack + _MIN_GAIN, _MAX_GAIN)
    wanted = unsigned(0)
    for entry in range(unsigned(live.start[level]), unsigned(live.stop[level])):
        leaf = unsigned(live.leaf[entry])
        tree = unsigned(leaf_tree[leaf])
        wanted = leaf if values[leaf] == prospects.best_value[tree] else wanted
        prospects.wanted_leaf[tree] = wanted


@inner
def want_other_leaves(
    leaf_tree: Indices, live: LiveLeaves, prospects: Prospects, level: int
) -> None:
    """Have each tree want any live leaf but the point's, so that a split leads away from it."""
    prospects.gain[:] = 0.0
    for entry in range(live.start[level], live.stop[level]):
        if live.efforts.misses[entry] > 0:
            leaf = live.leaf[entry]
            prospects.wanted_leaf[leaf_tree[leaf]] = leaf
            prospects.gain[leaf_tree[leaf]] = 1.0
