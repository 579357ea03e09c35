"""An outcome as linear conditions on the raw scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.exact.form import UNKNOWN_LINK, Lowered, TreeSum, UnsupportedError
from evenhand.exact.ladder import between
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats

_FAR = 1e300
_EPSILON = np.finfo(float).eps
# Each step halves the floats that are left, of which there are at most 2**64.
_BISECTION_STEPS = 64


@dataclass(frozen=True)
class LinearConditions:
    """One way to an outcome: for every condition, weights @ (scores less the base) >= its limit.

    Limits are by case and condition. Whatever the rounding in the model's head, the outcome is
    not reached this way below `possible`, and is reached from `certain` on.
    """

    weights: Floats
    possible: Floats
    certain: Floats


def ways_to_classes(lowered: Lowered, wanted: Bools) -> list[LinearConditions]:
    """The ways to have one of the wanted classes predicted."""
    if len(lowered.base) > 1:
        return [_way_to_win(lowered, winner, wanted) for winner in np.flatnonzero(wanted).tolist()]
    lead = lowered.head.lead
    if lead is None:
        raise UnsupportedError("it knows only one class")
    if wanted[1]:
        just_above_zero = np.array([np.nextafter(0, 1)])
        return [_crossing(lowered, lead, just_above_zero)]
    return [_crossing(lowered, lambda raw: -lead(raw), np.zeros(1))]


def _way_to_win(lowered: Lowered, winner: int, wanted: Bools) -> LinearConditions:
    """The conditions for one class to outscore every class that is not wanted."""
    one_hot = np.eye(len(wanted))
    rivals = np.flatnonzero(~wanted)
    weights = one_hot[winner] - one_hot[rivals]
    limits = -weights @ lowered.base
    # An earlier class wins a tie.
    limits = np.where(rivals < winner, np.nextafter(limits, np.inf), limits)[None, :]
    noise = 8 * lowered.head.noise
    return LinearConditions(weights, limits - noise, limits + noise)


def ways_to_bounds(
    lowered: Lowered, rule: DecisionRule, sign: float, bounds: Floats
) -> list[LinearConditions]:
    """The ways to `sign * value >= bound`, for the prediction or the probability that is cut off.

    Each bound is one case.
    """
    head = lowered.head
    score_count = len(lowered.base)

    def signed_output(raw: Floats) -> Floats:
        return sign * head.output(raw)[:, 0]

    def signed_probability(raw: Floats) -> Floats:
        return sign * rule.cut_off_probability(head.output(raw))

    if head.kind == "value":
        return [_crossing(lowered, signed_output, bounds)]
    if head.kind == "margins":
        raise UnsupportedError(UNKNOWN_LINK)
    if score_count == 1:
        return [_crossing(lowered, signed_probability, bounds)]

    # 1 for each class whose probability counts towards the cut-off, and 0 for the others.
    weights = rule.cut_off_probability(np.eye(score_count))
    if head.is_ratio and isinstance(lowered.body, TreeSum):
        (bound,) = bounds
        return [_way_to_share(lowered.body, sign * weights, bound)]
    if not head.is_average:
        raise UnsupportedError("a cut-off on one of several classes' softmax shares is not linear")
    additions = weights.sum() - 1
    return [_crossing(lowered, signed_output, bounds, weights, noise=4 * _EPSILON * additions)]


def _way_to_share(body: TreeSum, weights: Floats, bound: float) -> LinearConditions:
    """The condition that the weighted counts make up at least `bound` of all the counts."""
    largest_leaf = body.values.sum(axis=1).max()
    noise = np.full((1, 1), 16 * _EPSILON * largest_leaf * body.tree_count)
    return LinearConditions((weights - bound)[None, :], -noise, noise)


def _crossing(
    lowered: Lowered,
    height: Callable[[Floats], Floats],
    bounds: Floats,
    weights: Floats | None = None,
    noise: float = 0.0,
) -> LinearConditions:
    """Where a monotone `height` of one score reaches each bound, to the last float.

    The score is the model's only one, or else its scores' sum with `weights`.
    """
    if weights is None:
        weights = np.ones(1)
    margin = (noise + lowered.head.noise) * (1 + np.abs(bounds))
    targets = np.r_[bounds - margin, bounds + margin]
    with np.errstate(over="ignore"):
        far_left, far_right = height(np.array([[-_FAR], [_FAR]]))
        direction = 1.0 if far_right >= far_left else -1.0
        crossings = direction * _first_to_reach(lambda raw: height(direction * raw), targets)

    lenient, strict = crossings.reshape(2, -1)
    lenient = lowered.head.blurred(lenient, -direction)
    strict = lowered.head.blurred(strict, direction)
    limits = direction * (np.r_[lenient, strict] - weights @ lowered.base)
    is_always_reached = min(far_left, far_right) >= targets
    is_never_reached = max(far_left, far_right) < targets
    limits[is_always_reached] = -np.inf
    limits[is_never_reached] = np.inf
    possible, certain = limits.reshape(2, -1, 1)
    return LinearConditions(direction * weights[None, :], possible, certain)


def _first_to_reach(rising: Callable[[Floats], Floats], targets: Floats) -> Floats:
    """The least score at which a rising function reaches each target, by bisection."""
    low = np.full(len(targets), -_FAR)
    high = np.full(len(targets), _FAR)
    for _ in range(_BISECTION_STEPS):
        middle = between(low, high)
        is_reached = rising(middle[:, None]) >= targets
        low = np.where(is_reached, low, middle)
        high = np.where(is_reached, middle, high)
    return high
