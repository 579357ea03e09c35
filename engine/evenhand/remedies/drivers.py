"""Splitting a group's gap in mean score among the features."""

import math

import numpy as np

from evenhand import intervals
from evenhand.data.values import fold
from evenhand.groups.grouping import MISSING
from evenhand.groups.results import Group, GroupAnalysis
from evenhand.intervals import RESAMPLES
from evenhand.proxy.analysis import own_aurocs
from evenhand.randomness import stream
from evenhand.records import Estimate, Floats
from evenhand.remedies.attributed import AttributedRows
from evenhand.remedies.paired import auroc_of
from evenhand.remedies.results import Driver, ScoreGap
from evenhand.subject import Subject

_SHUFFLED_ROWS, _SHUFFLES = 3000, 3


def gaps_to_explain(subject: Subject, analysis: GroupAnalysis) -> list[tuple[Group, str]]:
    """Groups below the screen, each with its reference; with no approvals, clearly worse ones."""
    found = [(group, str(group.compared_with)) for group in analysis.groups if group.below_screen]
    for settings in (
        subject.definition.groups if subject.rule.sense and not subject.rule.has_approval else ()
    ):
        means = [
            (group, mean)
            for group in analysis.groups
            if group.grouping == settings.title and (mean := group.metrics.mean_prediction)
        ]
        eligible = [pair for pair in means if pair[0].group != MISSING]
        named = [pair for pair in eligible if fold(pair[0].group) == fold(settings.reference)]
        best = max(
            named or eligible, key=lambda pair: subject.rule.sense * pair[1].value, default=None
        )
        for group, mean in means if best else ():
            assert best is not None
            low, high = (mean, best[1])[:: subject.rule.sense]
            found += [(group, best[0].group)] * ((low.high or 0) < (high.low or 0))
    return found


def split_gap(
    attributed: AttributedRows, group: Group, reference: str
) -> tuple[Estimate, list[Estimate], list[Estimate | None]]:
    """The gap, and by feature its parts and their shares."""
    (rows, weights), grouping = (
        attributed.sample,
        next(one for one in attributed.groupings if one.name == group.grouping),
    )
    rng = stream(attributed.subject.definition.seed, "drivers", group.grouping, group.group)
    sides = [grouping.members(label)[rows] for label in (group.group, reference)]
    (mean, draws), (other, other_draws) = (
        _resampled(attributed.values[side], weights[side], rng) for side in sides
    )
    parts, part_draws = mean - other, draws - other_draws
    gap = intervals.percentile(parts.sum(), part_draws.sum(axis=1))
    has_shares = (gap.low or 0) * (gap.high or 0) > 0
    return (
        gap,
        [
            intervals.percentile(part, column)
            for part, column in zip(parts, part_draws.T, strict=True)
        ],
        [
            intervals.percentile(part / gap.value, column / part_draws.sum(axis=1))
            if has_shares
            else None
            for part, column in zip(parts, part_draws.T, strict=True)
        ],
    )


def analyse_drivers(
    attributed: AttributedRows, analysis: GroupAnalysis
) -> tuple[tuple[ScoreGap, ...], tuple[Driver, ...]]:
    subject, gaps, drivers = attributed.subject, [], []
    rows = attributed.sample[0]
    sampled = {
        (one.name, one.labels[code])
        for one in attributed.groupings
        for code in np.unique(one.codes[rows])
    }
    wanted = [
        (group, other)
        for group, other in gaps_to_explain(subject, analysis)
        if {(group.grouping, group.group), (group.grouping, other)} <= sampled
    ]
    measure, losses = _performance(attributed) if wanted else (None, {})
    aurocs = {
        one.name: own_aurocs(subject, one, np.arange(len(subject.frame)))
        for one in attributed.groupings
        if any(group.grouping == one.name for group, _ in wanted)
    }
    for group, reference in wanted:
        gap, parts, shares = split_gap(attributed, group, reference)
        names = {"grouping": group.grouping, "group": group.group}
        gaps.append(
            ScoreGap(
                **names,
                reference=reference,
                gap=gap,
                unit=attributed.attributor.scorer.unit,
                performance_measure=measure,
                rows=len(rows),
                is_sampled=len(rows) < len(subject.frame),
            )
        )
        own = [
            Driver(
                **names,
                feature=name,
                part=part,
                share=share,
                proxy_auroc=aurocs[group.grouping].get(name),
                performance=losses.get(name),
            )
            for name, part, share in zip(subject.schema.names, parts, shares, strict=True)
        ]
        drivers += sorted(own, key=lambda driver: -driver.part.value * math.copysign(1, gap.value))
    return tuple(gaps), tuple(drivers)


def _resampled(values: Floats, weights: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The features' means, and draws of them all from the same resamples."""
    mean, count = np.average(values, axis=0, weights=weights), len(values)
    if count > intervals.LARGE:
        influence = (values - mean) * (weights / weights.sum())[:, None]
        return mean, rng.multivariate_normal(
            mean, influence.T @ influence, RESAMPLES, method="eigh", check_valid="ignore"
        )
    resampled = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES) * weights
    return mean, resampled @ values / resampled.sum(axis=1, keepdims=True)


def _performance(attributed: AttributedRows) -> tuple[str | None, dict[str, float]]:
    """What the model loses when each feature's values are dealt to other rows."""
    subject, truth, rng = (
        attributed.subject,
        attributed.subject.truth,
        stream(attributed.subject.definition.seed, "shuffles"),
    )
    rows = (
        rng.permutation(np.flatnonzero(truth.known))[:_SHUFFLED_ROWS] if truth else np.zeros(0, int)
    )
    if (
        truth is None
        or len(rows) < 2
        or (truth.value is None and truth.good is not None and np.ptp(truth.good[rows] * 1) == 0)
    ):
        return None, {}

    def quality(scores: Floats) -> float:
        if truth.value is not None:
            return -float(np.abs(scores - truth.value[rows]).mean())
        assert truth.good is not None
        return auroc_of(truth.good[rows], scores)

    scorer, matrix, losses = attributed.attributor.scorer, subject.matrix[rows], {}
    own = quality(scorer(matrix))
    for place, name in enumerate(subject.schema.names):
        copies = np.tile(matrix, (_SHUFFLES, 1))
        copies[:, place] = np.concatenate(
            [rng.permutation(matrix[:, place]) for _ in range(_SHUFFLES)]
        )
        losses[name] = own - float(
            np.mean([quality(part) for part in np.split(scorer(copies), _SHUFFLES)])
        )
    return "AUROC" if truth.value is None else "mean absolute error", losses
