"""Searching for a pair of rows that differ in one feature and whose score moves the wrong way.

Whichever way that is, some weighted sum of the raw scores falls. The searches look for that dip.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from evenhand.analyses.rules.axes import LARGEST
from evenhand.analyses.rules.bound_rules import BoundPairRule
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.in_sums import is_idle
from evenhand.analyses.rules.in_trees import TreeSearch
from evenhand.analyses.rules.logic import Relation, atoms, holds
from evenhand.analyses.rules.pair_trees import pair_cells, pair_trees
from evenhand.analyses.rules.regions import Pieces, Region, cut_up, whole_domain
from evenhand.analyses.rules.searches import first_counterexample
from evenhand.exact.form import UNKNOWN_LINK, FeatureSum, Head, Lowered, TreeSum, UnsupportedError
from evenhand.records import Bools, Floats, Ints

_NOT_REPLAYED = (
    "the sum inside the model moves the wrong way for some pairs, though no pair was "
    "found whose score does"
)
# A dip in a sum is replayed on this many rows of the data.
_REPLAYED_ROWS = 200


def find_score_change(
    bound: BoundPairRule, lowered: Lowered, budget: SearchBudget
) -> Floats | None:
    """A pair whose change, of a kind that the rule speaks of, moves the score as it rules out."""
    if lowered.head.kind == "margins" and bound.context.model.has_probabilities:
        # The rule speaks of a probability, and only the margins behind it are restated.
        assert isinstance(lowered.body, FeatureSum)
        if is_idle(lowered.body, bound.index):
            return None
        raise UnsupportedError(UNKNOWN_LINK)
    pieces = cut_up(bound.axes, pair_cells(lowered.cells, bound.index), bound.logic)
    if isinstance(lowered.body, FeatureSum):
        return _dip_in_sum(bound, lowered, pieces, budget)
    searches = _searches_of_trees(bound, lowered, pieces, budget)
    if bound.rule.is_increase:
        # If no step to the next piece is a dip, no run of steps is.
        return first_counterexample(searches, True, pieces, _single_steps(pieces, bound.index))
    return first_counterexample(searches, bound.logic, pieces, [whole_domain(pieces)])


def _falling_sums(bound: BoundPairRule, lowered: Lowered) -> Floats:
    """The weights of sums of the raw scores, one of which falls whenever the rule is broken."""
    rising = _sums_behind_score(lowered.head, bound.scored_classes, len(lowered.base))
    if bound.rule.never == "lowers_score":
        return rising
    if bound.rule.never == "raises_score":
        return -rising
    return np.vstack([rising, -rising])


def _sums_behind_score(head: Head, scored_classes: Bools, score_count: int) -> Floats:
    """The weights of sums of the raw scores, one of which falls whenever the score does."""
    if score_count == 1:
        return np.array([[1.0 if _rises_with_raw_score(head, scored_classes) else -1.0]])
    for_scored = np.where(scored_classes, 1.0, 0.0)
    if head.is_average:
        return np.array([for_scored])
    if head.is_ratio:
        against_others = np.where(scored_classes, 0.0, -1.0)
        return np.array([for_scored, against_others])
    # A softmax share falls only if one of its classes loses ground to a rival.
    classes = np.eye(score_count)
    rivals = classes[~scored_classes]
    return np.array([scored - rival for scored in classes[scored_classes] for rival in rivals])


def _rises_with_raw_score(head: Head, scored_classes: Bools) -> bool:
    """Whether the score that is meant rises with the model's only raw score."""
    if head.kind == "margins":
        return bool(scored_classes[1])
    with np.errstate(over="ignore"):
        extremes = head.output(np.array([[-1e300], [1e300]]))
    if head.kind == "probabilities":
        at_lowest, at_highest = extremes[:, scored_classes].sum(axis=1)
    else:
        at_lowest, at_highest = extremes[:, 0]
    return bool(at_highest >= at_lowest)


def _single_steps(pieces: Sequence[Pieces], index: int) -> list[Region]:
    """The regions of pairs that go from one piece of the feature to the next."""
    lows = pieces[index].lows
    after_index = len(pieces) - 1
    everything = whole_domain(pieces)
    return [
        everything.within(index, lows == before).within(after_index, lows == after)
        for before, after in pairwise(lows[~np.isnan(lows)])
    ]


def _searches_of_trees(
    bound: BoundPairRule, lowered: Lowered, pieces: Sequence[Pieces], budget: SearchBudget
) -> Iterator[TreeSearch]:
    """One search for each sum that might fall, for a pair at which it does."""
    body = lowered.body
    assert isinstance(body, TreeSum)
    pairs = pair_trees(body.trees, lowered.cells, bound.index, budget, needs_scores=False)
    cells = pair_cells(lowered.cells, bound.index)
    falling_sums = _falling_sums(bound, lowered)
    noise = 4 * body.doubt(np.zeros(1))
    confirm = budget.confirm

    def confirm_or_doubt(pair: Floats) -> bool:
        """Confirm a pair, and raise a doubt if a sum dips beyond noise.

        The head may hide the dip for this pair, and show it for another with these leaves.
        """
        before, after = bound.before_and_after(pair[None, :])
        dips = (lowered.raw(before) - lowered.raw(after)) @ falling_sums.T
        if (dips > noise).any():
            budget.doubt = _NOT_REPLAYED
        return confirm(pair)

    budget.confirm = confirm_or_doubt
    tree_count = body.trees.leaf_tree[-1] + 1
    rounding = body.rounding[pairs.first_leaves] + body.rounding[pairs.second_leaves]
    differences = body.values[pairs.first_leaves] - body.values[pairs.second_leaves]
    above_zero = np.array([1e-300])
    for weights in falling_sums:
        falls = differences @ weights
        # Only a leaf that falls gets the benefit of rounding, or every pair would seem to dip.
        values = falls + np.where(falls > 0, rounding * tree_count, 0.0)
        margin = 1e3 * noise + 1e-3 * falls.max()
        yield TreeSearch(pairs.trees, cells, pieces, budget, values[None, :], above_zero, margin)


def _dip_in_sum(
    bound: BoundPairRule, lowered: Lowered, pieces: Sequence[Pieces], budget: SearchBudget
) -> Floats | None:
    """A pair that breaks the rule in an additive model.

    The other features' terms cancel, so only the ends of this one's pieces need comparing.
    """
    body = lowered.body
    assert isinstance(body, FeatureSum)
    has_arithmetic = any(isinstance(atom, Relation) for atom in atoms(bound.logic))
    if has_arithmetic and not bound.rule.is_increase:
        raise UnsupportedError("the condition that it enters takes arithmetic")
    index = bound.index
    table = body.tables[index]
    slopes = body.slopes[index]
    values = _ends_to_compare(pieces[index], pieces[-1], table, slopes)
    starts, ends = _starts_and_ends(bound, values, len(pieces))
    if not len(starts) or not len(ends):
        return None
    terms = table[lowered.cells[index].locate(values)] + values[:, None] * slopes
    # The table has a row for the missing cell, and one for each other cell.
    has_steps = len(table) > 2
    for weights in _falling_sums(bound, lowered):
        heights = terms @ weights
        if bound.rule.is_increase:
            start, end = _deepest_dip(heights)
        else:
            start = starts[heights[starts].argmax()]
            end = ends[heights[ends].argmin()]
        # Far enough out, a slope outweighs any step.
        may_dip_further_out = pieces[index].axis.is_unbounded and has_steps and slopes @ weights
        if heights[start] > heights[end] or may_dip_further_out:
            pair = _replay_on_data(bound, values[start], values[end])
            if pair is not None:
                return pair
            budget.doubt = _NOT_REPLAYED
    return None


def _ends_to_compare(before: Pieces, after: Pieces, table: Floats, slopes: Floats) -> Floats:
    """The ends of the changed feature's pieces and its typical value, in order."""
    axis = before.axis
    ends = np.r_[before.lows, before.highs, after.lows, after.highs, axis.typical]
    values: Floats = np.unique(ends[~np.isnan(ends)])
    if not axis.is_unbounded:
        return values
    # Go far enough out for the slope to show beside the offset, and no further.
    outermost_cut = np.abs(values[np.abs(values) < LARGEST]).max()
    steepness = np.abs(slopes)
    gentlest_slope = steepness[steepness > 0].min(initial=np.inf)
    reach = 1 + 2 * outermost_cut + 4 * (1 + np.abs(table).max()) / gentlest_slope
    return np.asarray(values.clip(-reach, reach))


def _starts_and_ends(bound: BoundPairRule, values: Floats, pair_width: int) -> tuple[Ints, Ints]:
    """The positions in `values` at which a change may start, and those at which it may end."""
    positions = np.arange(len(values))
    if bound.rule.entering is None:
        return positions, positions
    probes = np.zeros((len(values), pair_width))
    probes[:, -1] = values
    is_inside = holds(bound.logic.parts[-1], probes)
    return positions[~is_inside], positions[is_inside]


def _deepest_dip(heights: Floats) -> tuple[int, int]:
    """The positions of the largest fall from one height to a later one."""
    depths = np.maximum.accumulate(heights) - heights
    end = int(depths.argmax())
    start = int(heights[: end + 1].argmax())
    return start, end


def _replay_on_data(bound: BoundPairRule, before: float, after: float) -> Floats | None:
    """Make this change to some rows of the data, and return the first pair to break the rule."""
    rows = bound.context.matrix[:_REPLAYED_ROWS]
    pairs = np.c_[rows, np.full(len(rows), after)]
    pairs[:, bound.index] = before
    is_broken = bound.breaks(pairs)
    return np.asarray(pairs[is_broken.argmax()]) if is_broken.any() else None
