"""Splitting a group's gap in mean score among the features."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.analyses.comparison.evidence import possible_comparisons
from evenhand.analyses.comparison.paired import auroc_of
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.groups.contrasts import Mean, p_value
from evenhand.analyses.groups.results import Group, GroupAnalysis
from evenhand.analyses.groups.verdicts import SIGNIFICANCE, holm
from evenhand.analyses.proxies.analysis import features_alone
from evenhand.attribution.rows import AttributedRows
from evenhand.attribution.shapley import Scorer
from evenhand.models.decisions import Truth
from evenhand.models.refitting import fold_rows, own_targets, refit
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.settings.field_types import exact
from evenhand.stats import intervals
from evenhand.stats.intervals import RESAMPLES
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import MISSING
from evenhand.subject.subject import Subject

_SHUFFLED_ROWS = 3000
_SHUFFLES = 3


class _Performance(NamedTuple):
    measure: str | None
    rows: int | None
    # By feature, how much worse the model does when it is shuffled.
    losses: dict[str, float]


def gaps_to_explain(subject: Subject, analysis: GroupAnalysis) -> list[tuple[Group, str]]:
    """The groups that are behind, each with the group that it is behind."""
    if not subject.rule.has_approval:
        return _behind_in_predictions(subject, analysis)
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
    for group in analysis.groups:
        if group.denial_gap and group.is_sufficient and all(group != one for one, _ in found):
            found.append((group, group.denial_gap.against))
    return found


def _behind_in_predictions(subject: Subject, analysis: GroupAnalysis) -> list[tuple[Group, str]]:
    """Groups whose mean is significantly worse than the reference's, or a reference that is."""
    better_direction = subject.rule.better_direction
    shown = [
        one
        for one in analysis.contrasts
        if one.metric == "mean_prediction" and one.adjusted_p_value < SIGNIFICANCE
    ]
    groups = {(group.grouping, group.group): group for group in analysis.groups}
    found = {}
    # A reference that is behind several groups ends up against the best of them.
    for one in sorted(shown, key=lambda one: better_direction * one.difference):
        if better_direction * one.difference < 0:
            found[one.grouping, one.group] = one.reference
        elif better_direction * one.difference > 0 and one.group != MISSING:
            found[one.grouping, one.reference] = one.group
    return [(group, found[names]) for names, group in groups.items() if names in found]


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
    if not wanted:
        return (), ()

    performance = _performance(attributed)
    groupings = {one.name: one for one in attributed.groupings}
    proxies = {
        name: features_alone(subject, groupings[name], np.arange(len(subject.frame)))
        for name in dict.fromkeys(group.grouping for group, _ in wanted)
    }
    sides = [
        [groupings[group.grouping].members(label)[rows] for label in (group.group, reference)]
        for group, reference in wanted
    ]
    gap_tests, part_tests = _adjusted_p_values(attributed, sides, possible_comparisons(analysis))
    for index, (group, reference) in enumerate(wanted):
        gap, parts, shares = split_gap(attributed, group, reference)
        proxy = proxies[group.grouping]
        gaps.append(
            ScoreGap(
                grouping=group.grouping,
                group=group.group,
                reference=reference,
                gap=gap,
                is_adverse=gap.value * (subject.rule.better_direction or 1) < 0,
                unit=attributed.attributor.scorer.unit,
                performance_measure=performance.measure,
                rows=len(rows),
                is_sampled=len(rows) < len(subject.frame),
                group_rows=int(sides[index][0].sum()),
                reference_rows=int(sides[index][1].sum()),
                proxy_rows=proxy.rows,
                performance_rows=performance.rows,
                outcomes_known_for=group.outcomes_known_for,
                adjusted_p_value=gap_tests[index],
            )
        )
        aurocs = {one.feature: one.auroc for one in proxy.features}
        own = [
            Driver(
                grouping=group.grouping,
                group=group.group,
                feature=name,
                part=parts[place],
                share=shares[place],
                proxy_auroc=aurocs.get(name),
                performance=performance.losses.get(name),
                adjusted_p_value=part_tests[index, place],
            )
            for place, name in enumerate(subject.schema.names)
        ]
        drivers += sorted(own, key=lambda driver: -driver.part.value * math.copysign(1, gap.value))
    return tuple(gaps), tuple(drivers)


def _adjusted_p_values(
    attributed: AttributedRows, sides: Sequence[Sequence[Bools]], family: int
) -> tuple[list[float], Floats]:
    """Test each gap, and each feature's part of each. `sides` masks the rows of a gap's groups."""
    weights = attributed.sample[1]

    def test(values: Floats, pair: Sequence[Bools]) -> float:
        return p_value(*(Mean.of(values[side], weights[side]) for side in pair))

    scores = attributed.values.sum(axis=1)
    gaps = [test(scores, pair) for pair in sides]
    parts = [test(values, pair) for pair in sides for values in attributed.values.T]
    by_gap = np.reshape(holm(parts, len(parts)), (len(sides), -1))
    return holm(gaps, max(family, len(gaps))), by_gap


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


def _performance(attributed: AttributedRows) -> _Performance:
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
        return _Performance(None, None, {})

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
    measure = "AUROC" if truth.value is None else "mean absolute error"
    return _Performance(measure, len(rows), losses)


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
