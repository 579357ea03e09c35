"""An outcome as linear conditions on the raw scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.exact.form import UNKNOWN_LINK, Lowered, TreeSum, UnsupportedError
from evenhand.exact.ladder import between
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats

_FAR = 1e300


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
    head = lowered.head
    if len(lowered.base) == 1:
        lead = head.lead
        if lead is None:
            raise UnsupportedError("it knows only one class")
        sign, bound = (1.0, np.nextafter(0, 1)) if wanted[1] else (-1.0, 0.0)
        return [_crossing(lowered, np.ones(1), lambda raw: sign * lead(raw), np.array([bound]))]
    ways, classes = [], np.eye(len(wanted))
    for winner in np.flatnonzero(wanted):
        rivals = np.flatnonzero(~wanted)
        weights = classes[winner] - classes[rivals]
        limits = -weights @ lowered.base
        # An earlier class wins a tie.
        limits = np.where(rivals < winner, np.nextafter(limits, np.inf), limits)[None, :]
        ways.append(LinearConditions(weights, limits - 8 * head.noise, limits + 8 * head.noise))
    return ways


def ways_to_bounds(
    lowered: Lowered, rule: DecisionRule, sign: float, bounds: Floats
) -> list[LinearConditions]:
    """To `sign * value >= bound`, for the prediction or for the probability that is cut off."""
    head, scores = lowered.head, len(lowered.base)
    if head.kind == "value":
        return [_crossing(lowered, np.ones(1), lambda raw: sign * head.output(raw)[:, 0], bounds)]
    if head.kind == "margins":
        raise UnsupportedError(UNKNOWN_LINK)
    if scores == 1:
        return [
            _crossing(
                lowered, np.ones(1), lambda raw: sign * rule.compared(head.output(raw)), bounds
            )
        ]
    if head.is_ratio and isinstance(body := lowered.body, TreeSum):
        # A share reaches a bound where its count reaches that much of all the counts.
        (bound,) = bounds
        noise = (
            16
            * np.finfo(float).eps
            * body.values.sum(axis=1).max()
            * (body.trees.leaf_tree[-1] + 1)
        )
        limit = np.full((1, 1), noise)
        return [
            LinearConditions((sign * rule.compared(np.eye(scores)) - bound)[None, :], -limit, limit)
        ]
    if not head.is_average:
        raise UnsupportedError("a cut-off on one of several classes' softmax shares is not linear")
    weights = rule.compared(np.eye(scores))
    noise = 4 * np.finfo(float).eps * (weights.sum() - 1)
    return [_crossing(lowered, weights, lambda raw: sign * head.output(raw)[:, 0], bounds, noise)]


def _crossing(
    lowered: Lowered,
    weights: Floats,
    height: Callable[[Floats], Floats],
    bounds: Floats,
    noise: float = 0.0,
) -> LinearConditions:
    """Where a monotone `height` of one weighted score reaches each bound, to the last float."""
    margin = (noise + lowered.head.noise) * (1 + np.abs(bounds))
    targets = np.r_[bounds - margin, bounds + margin]
    with np.errstate(over="ignore"):
        lowest, highest = height(np.array([[-_FAR], [_FAR]]))
        direction = 1.0 if highest >= lowest else -1.0
        low, high = np.full(len(targets), -_FAR), np.full(len(targets), _FAR)
        for _ in range(64):
            middle = between(low, high)
            reached = height(direction * middle[:, None]) >= targets
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    crossings = direction * high.reshape(2, -1)
    lenient = lowered.head.blurred(crossings[0], -direction)
    strict = lowered.head.blurred(crossings[1], direction)
    limits = direction * (np.r_[lenient, strict] - weights @ lowered.base)
    limits[min(lowest, highest) >= targets] = -np.inf
    limits[max(lowest, highest) < targets] = np.inf
    possible, certain = limits.reshape(2, -1, 1)
    return LinearConditions(direction * weights[None, :], possible, certain)
