"""Splitting a group's gap in mean score among the features."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evenhand import intervals
from evenhand.attribution import Scorer
from evenhand.data.values import fold
from evenhand.groups.grouping import MISSING
from evenhand.groups.results import Group, GroupAnalysis
from evenhand.intervals import RESAMPLES
from evenhand.models.decisions import Truth
from evenhand.models.refitting import fold_rows, own_targets, refit
from evenhand.proxy.analysis import own_aurocs
from evenhand.randomness import stream
from evenhand.records import Estimate, Floats, Ints
from evenhand.remedies.attributed import AttributedRows
from evenhand.remedies.paired import auroc_of
from evenhand.remedies.results import Driver, ScoreGap
from evenhand.setting_types import exact
from evenhand.subject import Subject

_SHUFFLED_ROWS, _SHUFFLES = 3000, 3


def gaps_to_explain(subject: Subject, analysis: GroupAnalysis) -> list[tuple[Group, str]]:
    """Groups below the screen, each with its reference; with no approvals, clearly worse ones."""
    found = [(group, str(group.compared_with)) for group in analysis.groups if group.below_screen]
    for reference in (group for group in analysis.groups if group.verdict == "reference"):
        ratios = {
            one.group: ratio.value
            for one in analysis.groups
            if one.grouping == reference.grouping
            and one.group != MISSING
            and (ratio := one.metrics.impact_ratio)
        }
        if max(ratios.values()) * exact(subject.definition.screen) > 1 + 1e-12:
            found.append((reference, max(ratios, key=lambda name: ratios[name])))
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
    has_shares = intervals.excludes_zero(gap)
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
                is_adverse=gap.value * (subject.rule.sense or 1) < 0,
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
    subject, truth = attributed.subject, attributed.subject.truth
    rng = stream(subject.definition.seed, "shuffles")
    parts = list(_unseen_rows(attributed, truth, rng)) if truth else []
    rows = np.concatenate([np.zeros(0, int), *(own for _, own in parts)])
    if (
        truth is None
        or len(rows) < 2
        or (truth.value is None and truth.good is not None and np.ptp(truth.good[rows] * 1) == 0)
    ):
        return None, {}

    def quality(shuffled: int | None) -> float:
        runs = []
        for scorer, own in parts:
            copies = np.tile(subject.matrix[own], (1 if shuffled is None else _SHUFFLES, 1, 1))
            if shuffled is not None:
                copies[:, :, shuffled] = rng.permuted(copies[:, :, shuffled], axis=1)
            runs.append(scorer(np.vstack(list(copies))).reshape(len(copies), -1))
        if truth.value is not None:
            return -float(np.abs(np.hstack(runs) - truth.value[rows]).mean())
        assert truth.good is not None
        return float(np.mean([auroc_of(truth.good[rows], scores) for scores in np.hstack(runs)]))

    whole = quality(None)
    losses = {name: whole - quality(place) for place, name in enumerate(subject.schema.names)}
    return "AUROC" if truth.value is None else "mean absolute error", losses


def _unseen_rows(
    attributed: AttributedRows, truth: Truth, rng: np.random.Generator
) -> Iterator[tuple[Scorer, Ints]]:
    """Labelled rows with a model that has not seen them, since on its own even noise helps."""
    subject, scorer, left = attributed.subject, attributed.attributor.scorer, _SHUFFLED_ROWS
    folds, model = subject.definition.out_of_fold, scorer.model
    splits = (
        fold_rows(subject.rule, truth, folds, subject.definition.seed)
        if folds
        else [(None, np.arange(len(truth.known)))]
    )
    for train, test in splits:
        rows = rng.permutation(test[truth.known[test]])[:left]
        left -= len(rows)
        if len(rows) and train is not None:
            copy = refit(
                model, subject.frame.iloc[train], own_targets(model, subject.rule, truth)[train]
            )
            scorer = replace(scorer, model=copy)
        yield from [(scorer, rows)] * bool(len(rows))
