"""Spending the budget where the frontier is, and choosing a model from what was tried."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product, zip_longest

import numpy as np
from scipy.stats import norm

from evenhand.analyses.alternatives.proposals import identity
from evenhand.analyses.alternatives.results import Trial, Variant, parity
from evenhand.analyses.alternatives.variants import BLUNTINGS
from evenhand.records import Estimate
from evenhand.stats.intervals import Z
from evenhand.stats.significance import SIGNIFICANCE

ONE_SIDED_Z = float(norm.isf(SIGNIFICANCE))
_ROUND = 8
_STRENGTHS = ("penalty", "reweighting")
# Each rung of a ladder of strengths is this many times the one below.
_RUNG = 2 ** (1 / 3)
_MOST_STRENGTH = 16
_MOST_POINTS = 8


def explore(
    openings: Sequence[Variant],
    try_all: Callable[[list[Variant]], list[Trial]],
    original: Trial,
    budget: int,
    max_loss: float,
) -> list[Trial]:
    """Spend half the budget on the openings, and the rest in rounds that build on the frontier."""
    trials = try_all(list(openings[: min(budget, max(budget // 2, _ROUND))]))
    while len(trials) < budget:
        points = [trials[index] for index in leaders(original, trials)]
        points.sort(key=lambda point: abs(_loss(point) - max_loss))
        tried = {identity(trial.variant) for trial in trials}
        strengths = [*_stronger_still(original, trials, max_loss), *_other_strengths(points)]
        sources = [strengths, _mixes(original, trials, points, max_loss), openings]
        untried = [[one for one in source if identity(one) not in tried] for source in sources]
        in_turn = {identity(one): one for turn in zip_longest(*untried) for one in turn if one}
        if not in_turn:
            break
        trials += try_all(list(in_turn.values())[: min(_ROUND, budget - len(trials))])
    return trials


def frontier(original: Trial, trials: Sequence[Trial]) -> list[int]:
    """The trials that are fairer than the original and all that lose less, from the least loss."""
    measured = [index for index, trial in enumerate(trials) if trial.auroc_change is not None]
    measured.sort(key=lambda index: (_loss(trials[index]), -parity(trials[index].ratio)))
    points = []
    fairest = parity(original.ratio)
    for index in measured:
        if parity(trials[index].ratio) > fairest:
            points.append(index)
            fairest = parity(trials[index].ratio)
    return points


def leaders(original: Trial, trials: Sequence[Trial]) -> list[int]:
    """The frontier, with that of the variants which train with the groups, from the least fair.

    Among many trials on few rows, a lucky one can hide all of these, whose gains are the surest.
    """
    with_groups = [index for index, trial in enumerate(trials) if trial.variant.trains_with_groups]
    theirs = frontier(original, [trials[index] for index in with_groups])
    points = {*frontier(original, trials), *(with_groups[place] for place in theirs)}
    return sorted(points, key=lambda index: (parity(trials[index].ratio), index))


def choose(original: Trial, trials: Sequence[Trial], max_loss: float) -> int | None:
    """Choose a point within the allowed loss, by its gain and its chance to be confirmed.

    The fairest of all would sit on the limit, and so miss it on new rows half the time. The chance
    counts twice, since a smaller gain that is confirmed tells more than a larger one that is not.
    """

    def worth(index: int) -> float:
        gain = parity(trials[index].ratio) - parity(original.ratio)
        return gain * _chance_to_confirm(trials[index], max_loss) ** 2

    points = [index for index in leaders(original, trials) if _loss(trials[index]) <= max_loss]
    return max(points, key=worth, default=None)


def points_to_show(
    original: Trial, trials: Sequence[Trial], chosen: int | None, max_loss: float
) -> list[int]:
    """Thin the frontier to a few points that are spread along it, the chosen one among them."""
    points = leaders(original, trials)
    beyond_reach = [index for index in points if _loss(trials[index]) > _reach(max_loss)]
    beyond_reach.sort(key=lambda index: _loss(trials[index]))
    points = [index for index in points if index not in beyond_reach[1:]]
    while len(points) > _MOST_POINTS:
        parities = np.array([parity(trials[index].ratio) for index in points])
        # Between the ends, the point whose neighbours are nearest to each other is missed least.
        gaps = dict(zip(points[1:-1], parities[2:] - parities[:-2], strict=True))
        points.remove(min((index for index in gaps if index != chosen), key=gaps.__getitem__))
    return points


def standard_error(estimate: Estimate) -> float:
    """The standard error behind a normal 95% interval."""
    assert estimate.low is not None
    assert estimate.high is not None
    return (estimate.high - estimate.low) / (2 * Z)


def _loss(trial: Trial) -> float:
    return -trial.auroc_change.value if trial.auroc_change else 0.0


def _reach(max_loss: float) -> float:
    """The loss up to which the frontier is worth knowing, so that the limit can be judged too."""
    return max(2 * max_loss, 0.02)


def _chance_to_confirm(trial: Trial, max_loss: float) -> float:
    """The chance that as many new rows show both the gain and a loss within the limit."""
    assert trial.auroc_change is not None
    assert trial.ratio_change is not None
    tests = (
        (abs(trial.ratio_change.value), standard_error(trial.ratio_change), Z),
        (max_loss - _loss(trial), standard_error(trial.auroc_change), ONE_SIDED_Z),
    )
    # Both the figure in hand and the one to come have this error.
    return math.prod(
        norm.cdf((margin / error - critical) / math.sqrt(2)) if error else 1.0
        for margin, error, critical in tests
    )


def _stronger_still(original: Trial, trials: Sequence[Trial], max_loss: float) -> Iterator[Variant]:
    """The strongest weights and penalty doubled, while they cost little and leave a gap."""
    for name in _STRENGTHS:
        measured = [
            trial for trial in trials if trial.auroc_change and getattr(trial.variant, name)
        ]
        if not measured:
            continue
        strongest = max(measured, key=lambda trial: getattr(trial.variant, name))
        strength = 2 * getattr(strongest.variant, name)
        leaves_gap = ((strongest.ratio or 0) < 1) == ((original.ratio or 0) < 1)
        if leaves_gap and _loss(strongest) <= _reach(max_loss) and strength <= _MOST_STRENGTH:
            yield strongest.variant.model_copy(update={name: strength})


def _other_strengths(points: Sequence[Trial]) -> Iterator[Variant]:
    """Each point with its weights or its penalty a rung weaker and stronger, and then two rungs."""
    for rungs, point, name in product((1, 2), points, _STRENGTHS):
        if strength := getattr(point.variant, name):
            for factor in (_RUNG**-rungs, _RUNG**rungs):
                # Rounding makes two paths to one rung meet.
                yield point.variant.model_copy(update={name: float(f"{strength * factor:.2g}")})


def _mixes(
    original: Trial, trials: Sequence[Trial], points: Sequence[Trial], max_loss: float
) -> list[Variant]:
    """Each point joined with another trial's changes, by how far beyond the frontier that may lie.

    The guess is that the two effects add up.
    """
    measured = [trial for trial in trials if trial.auroc_change is not None]
    promises = []
    for point, other in product(points, measured):
        mix = _joined(point.variant, other.variant)
        if mix is None:
            continue
        shared = _shared_part(point, other, measured) or original
        loss = _loss(point) + _loss(other) - _loss(shared)
        ratio = (point.ratio or 0) + (other.ratio or 0) - (shared.ratio or 0)
        if loss <= _reach(max_loss):
            known = max(
                parity(one.ratio) for one in (original, *points) if _loss(one) <= max(loss, 0)
            )
            promises.append((parity(max(ratio, 0)) - known, mix))
    promises.sort(key=lambda promise: -promise[0])
    return [mix for promise, mix in promises if promise > 0]


def _shared_part(first: Trial, second: Trial, trials: Sequence[Trial]) -> Trial | None:
    """The trial of the second's family that only drops what both drop, which would count twice."""
    dropped = tuple(name for name in first.variant.dropped if name in second.variant.dropped)
    wanted = identity(Variant(family=second.variant.family, dropped=dropped))
    return next((trial for trial in trials if identity(trial.variant) == wanted), None)


def _joined(first: Variant, second: Variant) -> Variant | None:
    """The first with the second's changes too, or None if they clash."""
    blunted = [name for one in (first, second) for way in BLUNTINGS for name in getattr(one, way)]
    dropped = tuple(dict.fromkeys(first.dropped + second.dropped))
    clashes = (
        first.family != second.family and (second.settings or second.penalty),
        second.family not in (first.family, "same", "challenger"),
        first.settings.keys() & second.settings.keys(),
        len({*blunted, *dropped}) < len(blunted) + len(dropped),
        any(getattr(first, name) and getattr(second, name) for name in _STRENGTHS),
    )
    if any(clashes):
        return None
    joined = {
        name: getattr(first, name) + getattr(second, name) for name in (*BLUNTINGS, *_STRENGTHS)
    }
    settings = first.settings | second.settings
    return Variant(family=first.family, dropped=dropped, settings=settings, **joined)
