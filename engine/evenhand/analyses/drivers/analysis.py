"""Splitting a group's gap in mean score among the features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import MODEL, Analysis
from evenhand.analyses.drivers.findings import driver_findings
from evenhand.analyses.drivers.performance import Performance, feature_performance
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.results import Group, GroupAnalysis, possible_comparisons
from evenhand.analyses.proxies.analysis import features_alone
from evenhand.analyses.proxies.results import Proxy
from evenhand.analyses.stored import AnalysisResults
from evenhand.attribution.rows import AttributedRows
from evenhand.attribution.scorer import scorer_of
from evenhand.records import Estimate, Floats
from evenhand.settings.field_types import exact
from evenhand.settings.people import MISSING
from evenhand.stats import intervals
from evenhand.stats.estimator import choose_reference, is_below_screen, p_value
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.joint import joint_means
from evenhand.stats.randomness import stream
from evenhand.stats.significance import SIGNIFICANCE, holm
from evenhand.subject.subject import Subject


@dataclass(frozen=True)
class _Gap:
    """A group and the one that it is behind, with their members among the attributed rows."""

    group: Group
    reference: str
    members: Members
    reference_members: Members

    def p_value(self, values: Floats) -> float:
        metric = Metric(values)
        return p_value(observe(metric, self.members), observe(metric, self.reference_members))


@dataclass(frozen=True)
class _Split:
    """A gap in mean score, and by feature its parts and their shares of it."""

    whole: Estimate
    parts: list[Estimate]
    shares: list[Estimate | None]


def analyse_drivers(
    attributed: AttributedRows, analysis: GroupAnalysis
) -> tuple[tuple[ScoreGap, ...], tuple[Driver, ...]]:
    """Measure each gap that needs explaining, and each feature's part of it."""
    subject = attributed.subject
    gaps = _sampled_gaps(attributed, gaps_to_explain(subject, analysis))
    if not gaps:
        return (), ()
    performance = feature_performance(subject, scorer_of(subject))
    every_row = np.arange(len(subject.frame))
    proxies = {
        name: features_alone(subject, attributed.population.grouping(name), every_row)
        for name in dict.fromkeys(gap.group.grouping for gap in gaps)
    }
    gap_tests, part_tests = _adjusted_p_values(attributed, gaps, possible_comparisons(analysis))

    score_gaps = []
    drivers = []
    for gap, gap_test, part_test in zip(gaps, gap_tests, part_tests, strict=True):
        split = _split(attributed, gap)
        proxy = proxies[gap.group.grouping]
        score_gaps.append(_score_gap(attributed, gap, split.whole, proxy, performance, gap_test))
        drivers += _drivers(subject.schema.names, gap.group, split, proxy, performance, part_test)
    return tuple(score_gaps), tuple(drivers)


def gaps_to_explain(subject: Subject, analysis: GroupAnalysis) -> list[tuple[Group, str]]:
    """List the groups that are behind, each with the group that it is behind."""
    if not subject.rule.has_approval:
        return _behind_in_predictions(analysis, subject.rule.better_direction)
    gaps = [(group, str(group.compared_with)) for group in analysis.groups if group.below_screen]
    gaps += _references_behind(analysis, exact(subject.definition.screen))
    listed = [group for group, _ in gaps]
    for group in analysis.groups:
        if group.denial_gap and group.is_sufficient and group not in listed:
            gaps.append((group, group.denial_gap.against))
    return gaps


def _references_behind(analysis: GroupAnalysis, screen: Fraction) -> list[tuple[Group, str]]:
    """List the named references that are below the screen against the best treated group."""
    gaps = []
    for reference in analysis.groups:
        if reference.verdict != "reference":
            continue
        approvals = {
            group.group: group.approvals
            for group in analysis.groups
            if group.grouping == reference.grouping
            if group.group != MISSING and group.metrics.impact_ratio
        }
        best = choose_reference(approvals)
        if best is not None and is_below_screen(reference.approvals, approvals[best], screen):
            gaps.append((reference, best))
    return gaps


def _behind_in_predictions(
    analysis: GroupAnalysis, better_direction: int
) -> list[tuple[Group, str]]:
    """List the groups whose mean is significantly worse than another's."""
    significant = [
        contrast
        for contrast in analysis.contrasts
        if contrast.metric == "mean_prediction" and contrast.adjusted_p_value < SIGNIFICANCE
    ]
    ahead = {}
    # A reference that is behind several groups ends up against the best of them.
    for contrast in sorted(significant, key=lambda one: better_direction * one.difference):
        advantage = better_direction * contrast.difference
        if advantage < 0:
            ahead[contrast.grouping, contrast.group] = contrast.reference
        elif advantage > 0:
            ahead[contrast.grouping, contrast.reference] = contrast.group
    return [
        (group, ahead[group.grouping, group.group])
        for group in analysis.groups
        if (group.grouping, group.group) in ahead
    ]


def _sampled_gaps(attributed: AttributedRows, behind: Sequence[tuple[Group, str]]) -> list[_Gap]:
    """Keep the gaps that have attributed rows on both sides."""
    gaps = []
    for group, reference in behind:
        members = attributed.members(group.grouping, group.group)
        reference_members = attributed.members(group.grouping, reference)
        if len(members) and len(reference_members):
            gaps.append(_Gap(group, reference, members, reference_members))
    return gaps


def _adjusted_p_values(
    attributed: AttributedRows, gaps: Sequence[_Gap], family: int
) -> tuple[list[float], Floats]:
    """Test each gap, and each feature's part of each."""
    scores = attributed.values.sum(axis=1)
    of_gaps = [gap.p_value(scores) for gap in gaps]
    of_parts = [gap.p_value(values) for gap in gaps for values in attributed.values.T]
    parts_by_gap = np.reshape(holm(of_parts, len(of_parts)), (len(gaps), -1))
    return holm(of_gaps, max(family, len(gaps))), parts_by_gap


def _split(attributed: AttributedRows, gap: _Gap) -> _Split:
    seed = attributed.subject.definition.seed
    rng = stream(seed, "drivers", gap.group.grouping, gap.group.group)
    means, draws = joint_means(attributed.values, gap.members, rng)
    reference_means, reference_draws = joint_means(attributed.values, gap.reference_members, rng)
    differences = means - reference_means
    part_draws = draws - reference_draws
    whole_draws = part_draws.sum(axis=1)
    whole = intervals.percentile(differences.sum(), whole_draws)

    parts = []
    shares: list[Estimate | None] = []
    for part, feature_draws in zip(differences, part_draws.T, strict=True):
        parts.append(intervals.percentile(part, feature_draws))
        if intervals.excludes_zero(whole):
            # A resample with no gap at all has no share, and is left out.
            with np.errstate(divide="ignore", invalid="ignore"):
                share_draws = feature_draws / whole_draws
            shares.append(intervals.percentile(part / whole.value, share_draws))
        else:
            shares.append(None)
    return _Split(whole, parts, shares)


def _score_gap(
    attributed: AttributedRows,
    gap: _Gap,
    size: Estimate,
    proxy: Proxy,
    performance: Performance,
    adjusted_p_value: float,
) -> ScoreGap:
    subject = attributed.subject
    return ScoreGap(
        grouping=gap.group.grouping,
        group=gap.group.group,
        reference=gap.reference,
        gap=size,
        is_adverse=size.value * (subject.rule.better_direction or 1) < 0,
        unit=attributed.attributor.method.unit,
        performance_measure=performance.measure,
        rows=len(attributed.rows),
        is_sampled=len(attributed.rows) < len(subject.frame),
        group_rows=len(gap.members),
        reference_rows=len(gap.reference_members),
        proxy_rows=proxy.rows,
        performance_rows=performance.rows,
        outcomes_known_for=gap.group.outcomes_known_for,
        adjusted_p_value=adjusted_p_value,
        method=attributed.attributor.method,
    )


def _drivers(
    features: Sequence[str],
    group: Group,
    split: _Split,
    proxy: Proxy,
    performance: Performance,
    adjusted_p_values: Floats,
) -> list[Driver]:
    """List a gap's drivers, with those that widen it most first."""
    aurocs = {entry.feature: entry.auroc for entry in proxy.features}
    drivers = [
        Driver(
            grouping=group.grouping,
            group=group.group,
            feature=name,
            part=split.parts[index],
            share=split.shares[index],
            proxy_auroc=aurocs.get(name),
            performance=performance.losses.get(name),
            adjusted_p_value=adjusted_p_values[index],
        )
        for index, name in enumerate(features)
    ]
    direction = math.copysign(1, split.whole.value)
    return sorted(drivers, key=lambda driver: -direction * driver.part.value)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    gaps, drivers = analyse_drivers(context.attributed, measured_groups(context))
    return AnalysisResults(score_gaps=gaps, drivers=drivers)


DRIVERS = Analysis(
    name="drivers", title="What carries a gap", run=_run, findings=driver_findings, needs=(MODEL,)
)
