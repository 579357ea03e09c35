"""A lower bound for additive models: the cheapest way there if moves could be made in part.

Taking the best gain for the cost first solves this relaxed problem exactly, and leaves at most one
move made in part.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from evenhand.analyses.counterfactuals.moves import MAY_STAY, Moves, count_forced
from evenhand.records import Floats
from evenhand.runtime.kernels import inlined, inner

# Stands for no feature, move or condition. Typed, since numba tells a literal from an integer.
NONE: Any = np.int64(-1)
_MAX_REWEIGHTINGS = 40


class Relaxed(NamedTuple):
    """The relaxed problem's answer, beside the moves in `Moves.taken`."""

    cost: float
    # The feature that goes only `share` of the way from its taken move to `next_move`, or NONE.
    partial_feature: int
    next_move: int
    share: float


_IMPOSSIBLE = Relaxed(math.inf, NONE, NONE, 0.0)


@inlined
def relax(moves: Moves, weights: Floats, limits: Floats, enough: float) -> Relaxed:
    """Bound the cost of meeting all conditions, stopping early if the bound reaches `enough`.

    Any weighted sum of the conditions gives a bound. With several conditions, weight is shifted
    to the one that is furthest from met, again and again. The result has the highest cost of all
    rounds and the moves of the last. `weights` is scratch space.
    """
    conditions = len(limits)
    for condition in range(conditions):
        weights[condition] = 1 / conditions
    bound = 0.0
    step = 0.5
    previous = NONE
    for _ in range(_MAX_REWEIGHTINGS):
        relaxed = _relax_weighted(moves, weights, limits)
        bound = max(bound, relaxed.cost)
        if bound >= enough or conditions == 1:
            break
        worst = _furthest_from_met(moves, limits, relaxed)
        if worst == NONE:
            break
        if worst != previous:
            step *= 0.6
        previous = worst
        for condition in range(conditions):
            target = 1.0 if condition == worst else 0.0
            weights[condition] += step * (target - weights[condition])
    return Relaxed(bound, relaxed.partial_feature, relaxed.next_move, relaxed.share)


@inner
def _relax_weighted(moves: Moves, weights: Floats, limits: Floats) -> Relaxed:
    """The cheapest way to meet the weighted sum of the conditions."""
    if not _take_cheapest(moves, weights):
        return _IMPOSSIBLE
    shortfall = 0.0
    for condition in range(len(limits)):
        shortfall += weights[condition] * limits[condition]
    cost = 0.0
    for taken in moves.taken:
        shortfall -= moves.weighted_gain[taken]
        cost += moves.cost[taken]

    while shortfall > 0:
        feature, move, price = _best_bargain(moves)
        if feature == NONE:
            return _IMPOSSIBLE
        taken = moves.taken[feature]
        gained = moves.weighted_gain[move] - moves.weighted_gain[taken]
        if gained > shortfall:
            return Relaxed(cost + price * shortfall, feature, move, shortfall / gained)
        shortfall -= gained
        cost += moves.cost[move] - moves.cost[taken]
        moves.taken[feature] = move
    return Relaxed(cost, NONE, NONE, 0.0)


@inner
def _take_cheapest(moves: Moves, weights: Floats) -> bool:
    """Weigh all moves' gains, and take for each feature the best of its cheapest moves.

    Return False if a feature has no move at all.
    """
    for feature in range(len(moves.taken)):
        cheapest = moves.first[feature]
        if cheapest == moves.first[feature + 1]:
            return False
        for move in range(moves.first[feature], moves.first[feature + 1]):
            gain = 0.0
            for condition in range(len(weights)):
                gain += weights[condition] * moves.gain[move, condition]
            moves.weighted_gain[move] = gain
            saved = moves.cost[cheapest] - moves.cost[move]
            if saved > 0 or (saved == 0 and gain > moves.weighted_gain[cheapest]):
                cheapest = move
        moves.taken[feature] = cheapest
    return True


@inner
def _best_bargain(moves: Moves) -> tuple[int, int, float]:
    """The feature and move that add gain at the least cost for each unit, and that price."""
    best_feature = NONE
    best_move = NONE
    best_price = math.inf
    for feature in range(len(moves.taken)):
        taken = moves.taken[feature]
        for move in range(moves.first[feature], moves.first[feature + 1]):
            gained = moves.weighted_gain[move] - moves.weighted_gain[taken]
            if gained > 0:
                price = (moves.cost[move] - moves.cost[taken]) / gained
                if price < best_price:
                    best_feature = feature
                    best_move = move
                    best_price = price
    return best_feature, best_move, best_price


@inner
def _furthest_from_met(moves: Moves, limits: Floats, relaxed: Relaxed) -> int:
    """The condition that the relaxed answer misses by most, or NONE if it meets them all."""
    worst: int = NONE
    worst_shortfall = 1e-12
    for condition in range(len(limits)):
        shortfall = limits[condition]
        for feature in range(len(moves.taken)):
            shortfall -= moves.gain[moves.taken[feature], condition]
        if relaxed.partial_feature != NONE:
            taken = moves.taken[relaxed.partial_feature]
            gained = moves.gain[relaxed.next_move, condition] - moves.gain[taken, condition]
            shortfall -= relaxed.share * gained
        if shortfall > worst_shortfall:
            worst = condition
            worst_shortfall = shortfall
    return worst


@inner
def falls_short_under_cap(
    moves: Moves, box: Floats, max_changes: int, limits: Floats, extra_gain: Floats
) -> bool:
    """Whether even the best few features, as many as may change, fall short of a condition.

    `extra_gain` is scratch space, for what each feature would add by moving instead of staying.
    """
    free_changes = max_changes - count_forced(box)
    if free_changes < 0:
        return True
    for condition in range(len(limits)):
        total = 0.0
        for feature in range(len(extra_gain)):
            first = moves.first[feature]
            most = -math.inf
            for move in range(first, moves.first[feature + 1]):
                most = max(most, moves.gain[move, condition])
            assured = moves.gain[first, condition] if box[MAY_STAY, feature] else most
            total += assured
            extra_gain[feature] = most - assured
        for _ in range(free_changes):
            best = 0
            for feature in range(len(extra_gain)):
                if extra_gain[feature] > extra_gain[best]:
                    best = feature
            total += extra_gain[best]
            extra_gain[best] = 0.0
        if total < limits[condition]:
            return True
    return False
