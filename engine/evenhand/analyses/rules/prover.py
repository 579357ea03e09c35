"""Deciding a claim on the lowered form: a confirmed counterexample, or none anywhere."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
from scipy.linalg import block_diag

from evenhand.analyses.rules.axes import LARGEST
from evenhand.analyses.rules.bound_rules import Claim, OutcomeClaim, PairClaim
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.in_sums import SumSearch
from evenhand.analyses.rules.in_trees import TreeSearch, search_of_outcome
from evenhand.analyses.rules.logic import Logic, Relation, atoms, holds
from evenhand.analyses.rules.pair_trees import pair_trees
from evenhand.analyses.rules.proof_context import goal_of_classes
from evenhand.analyses.rules.regions import Pieces, Region, cut_up, regions_where, whole
from evenhand.exact.conditions import LinearConditions
from evenhand.exact.form import UNKNOWN_LINK, Cells, FeatureSum, Lowered, TreeSum, UnsupportedError
from evenhand.records import Floats
from evenhand.search.goals import Goals, cross_cut_off

_NOT_REPLAYED = (
    "the sum inside the model moves the wrong way for some pairs, though no pair was "
    "found whose score does"
)


def counterexample(claim: Claim, lowered: Lowered, hunt: SearchBudget) -> Floats | None:
    """None is a proof, unless the hunt has a doubt."""
    if isinstance(claim, OutcomeClaim):
        pieces = cut_up(claim.axes, lowered.cells, claim.logic)
        searches = (
            _search(lowered.body, lowered.cells, way, pieces, hunt)
            for way in claim.setting.ways_to(claim.goal)
        )
        return _first(searches, claim.logic, pieces, [whole(pieces)])
    cells = [*lowered.cells, lowered.cells[claim.place]]
    pieces = cut_up(claim.axes, cells, claim.logic)
    if claim.spec.never == "changes_decision":
        return _first(
            _decision_searches(claim, lowered, pieces, hunt), claim.logic, pieces, [whole(pieces)]
        )
    if lowered.head.kind == "margins" and claim.setting.oracle.model.has_probabilities:
        # The rule speaks of a probability, and only the margins behind it are restated.
        assert isinstance(lowered.body, FeatureSum)
        if _is_idle(lowered.body, claim.place):
            return None
        raise UnsupportedError(UNKNOWN_LINK)
    if isinstance(lowered.body, FeatureSum):
        return _dip_in_sum(claim, lowered, pieces, hunt)
    dips = _score_searches(claim, lowered, pieces, hunt)
    if not claim.spec.is_increase:
        return _first(dips, claim.logic, pieces, [whole(pieces)])
    # If no step to the next piece lowers the score, no run of steps does.
    own, everything = pieces[claim.place], whole(pieces)
    steps = [
        everything.within(claim.place, own.lows == low).within(len(pieces) - 1, own.lows == high)
        for low, high in pairwise(own.lows[~np.isnan(own.lows)])
    ]
    return _first(dips, True, pieces, steps)


def _is_idle(body: FeatureSum, place: int) -> bool:
    """Whether the feature adds the same to each score at all of its values."""
    return not body.slopes[place].any() and not np.ptp(body.tables[place][1:], axis=0).any()


def _search(
    body: TreeSum | FeatureSum,
    cells: Sequence[Cells],
    way: LinearConditions,
    pieces: Sequence[Pieces],
    hunt: SearchBudget,
) -> TreeSearch | SumSearch:
    if isinstance(body, TreeSum):
        return search_of_outcome(body, cells, way, pieces, hunt)
    return SumSearch(body, way, pieces, hunt)


def _first(
    searches: Iterable[TreeSearch | SumSearch],
    logic: Logic,
    pieces: Sequence[Pieces],
    starts: Sequence[Region],
) -> Floats | None:
    rows = (
        search.counterexample(region)
        for search in searches
        for start in starts
        for region in regions_where(logic, pieces, start, search.is_open)
    )
    return next((row for row in rows if row is not None), None)


def _decision_searches(
    claim: PairClaim, lowered: Lowered, pieces: Sequence[Pieces], hunt: SearchBudget
) -> Iterator[TreeSearch | SumSearch]:
    """One row has a decision and the other has not. The pair's scores stand side by side."""
    body, place, cells = lowered.body, claim.place, [*lowered.cells, lowered.cells[claim.place]]
    if isinstance(body, TreeSum):
        pairs = pair_trees(body.trees, lowered.cells, place, hunt, needs_levels=True)
        if (body.values[pairs.first] == body.values[pairs.second]).all():
            return
        rounding = np.maximum(body.rounding[pairs.first], body.rounding[pairs.second])
        body = TreeSum(
            pairs.trees, np.c_[body.values[pairs.first], body.values[pairs.second]], rounding
        )
    else:
        if _is_idle(body, place):
            return
        parts = [np.c_[table, table * (at != place)] for at, table in enumerate(body.tables)]
        slopes = np.c_[body.slopes, body.slopes * (np.arange(len(parts)) != place)[:, None]]
        own, slope = body.tables[place], body.slopes[place]
        body = replace(
            body,
            tables=[*parts, np.c_[0 * own, own]],
            slopes=np.vstack([slopes, np.r_[0 * slope, slope]]),
        )
    for before, after in _opposed_goals(claim):
        for one, other in product(claim.setting.ways_to(before), claim.setting.ways_to(after)):
            way = LinearConditions(
                block_diag(one.weights, other.weights),
                np.c_[one.possible, other.possible],
                np.c_[one.certain, other.certain],
            )
            yield _search(body, cells, way, pieces, hunt)


def _opposed_goals(claim: PairClaim) -> list[tuple[Goals, Goals]]:
    rule = claim.setting.subject.rule
    if rule.cut_off is not None:
        sides = [cross_cut_off(rule, np.array([approved])) for approved in (True, False)]
        goals = [(sides[0], sides[1]), (sides[1], sides[0])]
    else:
        sets = (
            [rule.favourable_mask, ~rule.favourable_mask]
            if rule.favourable
            else np.eye(len(rule.classes), dtype=bool)
        )
        goals = [(goal_of_classes(wanted), goal_of_classes(~wanted)) for wanted in sets]
    # Any change can be made in both directions, which covers the last case.
    return goals if claim.spec.entering else goals[:-1]


def _falls(claim: PairClaim, lowered: Lowered) -> Floats:
    """Weighted sums of the raw scores, one of which falls whenever the rule is broken."""
    head, scored, scores = lowered.head, claim.scored, len(lowered.base)
    if scores == 1:
        with np.errstate(over="ignore"):
            ends = head.output(np.array([[-1e300], [1e300]]))
        low, high = ends[:, scored].sum(axis=1) if head.kind == "probabilities" else ends[:, 0]
        is_rising = scored[1] if head.kind == "margins" else high >= low
        rises = np.array([[1.0 if is_rising else -1.0]])
    elif head.is_average:
        rises = scored[None, :].astype(float)
    elif head.is_ratio:
        rises = np.array([scored * 1.0, ~scored * -1.0])
    else:
        classes = np.eye(scores)
        rises = np.array([ours - rival for ours in classes[scored] for rival in classes[~scored]])
    directions = {"lowers_score": [rises], "raises_score": [-rises]}
    return np.vstack(directions.get(claim.spec.never, [rises, -rises]))


def _score_searches(
    claim: PairClaim, lowered: Lowered, pieces: Sequence[Pieces], hunt: SearchBudget
) -> Iterator[TreeSearch]:
    body, confirm = lowered.body, hunt.confirm
    assert isinstance(body, TreeSum)
    pairs = pair_trees(body.trees, lowered.cells, claim.place, hunt, needs_levels=False)
    cells, rounding = (
        [*lowered.cells, lowered.cells[claim.place]],
        body.rounding[pairs.first] + body.rounding[pairs.second],
    )
    doubt, falls = 4 * body.doubt(np.zeros(1)), _falls(claim, lowered)

    def confirm_or_doubt(pair: Floats) -> bool:
        """Other pairs with these leaves start from other levels, where the dip may show."""
        before, after = map(lowered.raw, claim.both(pair[None, :]))
        if (((before - after) @ falls.T) > doubt).any():
            hunt.doubt = _NOT_REPLAYED
        return confirm(pair)

    hunt.confirm = confirm_or_doubt
    for weights in falls:
        fall = (body.values[pairs.first] - body.values[pairs.second]) @ weights
        values = (fall + (fall > 0) * rounding * (body.trees.leaf_tree[-1] + 1))[None, :]
        yield TreeSearch(
            pairs.trees,
            cells,
            pieces,
            hunt,
            values,
            np.array([1e-300]),
            1e3 * doubt + 1e-3 * fall.max(),
        )


def _dip_in_sum(
    claim: PairClaim, lowered: Lowered, pieces: Sequence[Pieces], hunt: SearchBudget
) -> Floats | None:
    """The other features' terms cancel, so only the ends of this one's pieces need comparing."""
    body, place, own = lowered.body, claim.place, pieces[claim.place]
    assert isinstance(body, FeatureSum)
    if not claim.spec.is_increase and any(
        isinstance(atom, Relation) for atom in atoms(claim.logic)
    ):
        raise UnsupportedError("the condition that it enters takes arithmetic")
    twin = pieces[-1]
    values = np.unique(np.r_[own.lows, own.highs, twin.lows, twin.highs, own.axis.typical])
    values = values[~np.isnan(values)]
    if own.axis.is_unbounded:
        # Far enough out for the slope to show beside the offset, and no further.
        slopes, inner = np.abs(body.slopes[place]), np.abs(values[np.abs(values) < LARGEST]).max()
        reach = 4 * (1 + np.abs(body.tables[place]).max()) / slopes[slopes > 0].min(initial=np.inf)
        values = values.clip(*np.array([-1, 1]) * (1 + 2 * inner + reach))
    terms = (
        body.tables[place][lowered.cells[place].locate(values)]
        + values[:, None] * body.slopes[place]
    )
    contexts = np.c_[claim.setting.matrix[:200], np.zeros(len(claim.setting.matrix[:200]))]
    starts = ends = np.arange(len(values))
    if claim.spec.entering is not None:
        probe = np.zeros((len(values), len(pieces)))
        probe[:, -1] = values
        is_inside = holds(claim.logic.parts[-1], probe)
        starts, ends = starts[~is_inside], ends[is_inside]
    for weights in _falls(claim, lowered) if len(starts) and len(ends) else ():
        heights = terms @ weights
        if claim.spec.is_increase:
            end = int((np.maximum.accumulate(heights) - heights).argmax())
            start = int(heights[: end + 1].argmax())
        else:
            start, end = starts[heights[starts].argmax()], ends[heights[ends].argmin()]
        slope = body.slopes[place] @ weights
        # Far enough out, a slope outweighs any step.
        if heights[start] > heights[end] or (
            own.axis.is_unbounded and slope and len(body.tables[place]) > 2
        ):
            contexts[:, place], contexts[:, -1] = values[start], values[end]
            if (broken := claim.breaks(contexts)).any():
                return np.asarray(contexts[broken.argmax()])
            hunt.doubt = _NOT_REPLAYED
    return None
