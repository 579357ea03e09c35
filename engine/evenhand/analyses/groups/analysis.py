"""The group analysis: measure each group, choose references, and judge the gaps together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.groups import contrasts
from evenhand.analyses.groups.approval_tests import approval_families, best_of
from evenhand.analyses.groups.findings import group_findings, group_gaps
from evenhand.analyses.groups.judging import ApprovalVerdicts, why_no_ratios
from evenhand.analyses.groups.measuring import Measured, Measurer
from evenhand.analyses.groups.probable import counted_groups, probable_approvals
from evenhand.analyses.groups.results import Contrast, Group, GroupAnalysis, GroupingSummary
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions
from evenhand.models.rule import DecisionRule
from evenhand.settings.field_types import exact
from evenhand.stats.evidence import Evidence, Metric, observe
from evenhand.subject.grouping import Grouping
from evenhand.subject.population import GroupedEvidence, Population
from evenhand.subject.probable_groupings import ProbableGrouping

_NO_APPROVAL = "no outcome counts as approval"


def analyse_groups(
    population: Population,
    rule: DecisionRule,
    decisions: Decisions,
    definition: Definition,
    probable_groupings: Sequence[ProbableGrouping] = (),
) -> GroupAnalysis:
    """Measure every group, and test it against its reference."""
    measurer = Measurer(population, rule, decisions, definition.costs, definition.seed)
    measured = {
        grouping.name: [measurer.measure(grouping.name, label) for label in grouping.labels]
        for grouping in population.groupings
    }
    if decisions.approved is None:
        summaries = [
            _without_approvals(grouping, measured[grouping.name], rule, decisions)
            for grouping in population.groupings
        ]
        groups = [one.group for members in measured.values() for one in members]
        for grouping in probable_groupings:
            summaries.append(_unmeasured(grouping))
            groups += counted_groups(grouping)
    else:
        approved = Metric(decisions.approved)
        approvals = [_grouped(one, measured[one.name], approved) for one in population.groupings]
        probable = [
            probable_approvals(grouping, decisions.approved, population, definition.seed)
            for grouping in probable_groupings
        ]
        approvals += [one.fitted for one in probable]
        summaries = [_summary(grouped, why_no_ratios(grouped)) for grouped in approvals]
        unjudged = [[one.group for one in members] for members in measured.values()]
        unjudged += [list(one.groups) for one in probable]
        judged = _judge_approvals(approvals, unjudged, definition)
        for one in probable:
            name = one.fitted.grouping.name
            judged[name] = one.with_means(judged[name], exact(definition.screen))
        groups = [group for members in judged.values() for group in members]
    unadjusted = []
    for summary in summaries:
        unadjusted += _contrasts(summary, measured.get(summary.name, ()))
    return GroupAnalysis(
        groupings=tuple(summaries),
        groups=tuple(groups),
        contrasts=contrasts.adjust(unadjusted, summaries),
    )


def _grouped(grouping: Grouping, measured: Sequence[Measured], metric: Metric) -> GroupedEvidence:
    evidence = [observe(metric, one.members) for one in measured]
    return GroupedEvidence(grouping, evidence, [one.group.is_sufficient for one in measured])


def _summary(grouped: GroupedEvidence, not_evaluable: str | None) -> GroupingSummary:
    grouping = grouped.grouping
    reference = grouped.reference
    return GroupingSummary(
        name=grouping.name,
        reference=None if reference is None else grouping.labels[reference],
        reference_named=grouping.reference is not None,
        not_evaluable=not_evaluable,
        is_probable=isinstance(grouping, ProbableGrouping),
    )


def _unmeasured(grouping: ProbableGrouping) -> GroupingSummary:
    return GroupingSummary(
        name=grouping.name,
        reference=None,
        reference_named=False,
        not_evaluable=_NO_APPROVAL,
        is_probable=True,
    )


def _judge_approvals(
    approvals: Sequence[GroupedEvidence],
    groups: Sequence[Sequence[Group]],
    definition: Definition,
) -> dict[str, list[Group]]:
    """Judge each grouping's groups, by tests that are adjusted over all the groupings."""
    small_n = definition.small_n
    # Approvals do not depend on outcomes, so adding outcomes must not take a flag away. The groups
    # are therefore also tested as they would be with none.
    by_size_alone = [
        replace(
            grouped,
            is_sufficient=[rate.effective_rows >= small_n.rows for rate in grouped.evidence],
        )
        for grouped in approvals
    ]
    large, small = approval_families(approvals)
    tests = best_of([large, small, *approval_families(by_size_alone)])
    screen = exact(definition.screen)
    verdicts = ApprovalVerdicts(tests, large.size, screen, small_n, definition.seed)
    return {
        grouped.grouping.name: verdicts.judge(grouped, members)
        for grouped, members in zip(approvals, groups, strict=True)
    }


def _without_approvals(
    grouping: Grouping, measured: Sequence[Measured], rule: DecisionRule, decisions: Decisions
) -> GroupingSummary:
    """Sum up a grouping by its mean predictions, or by size where none is better."""
    predictions = np.zeros(len(grouping.codes)) if decisions.value is None else decisions.value
    grouped = _grouped(grouping, measured, Metric(predictions))
    grouped = replace(grouped, better_direction=rule.better_direction)
    return _summary(grouped, _NO_APPROVAL)


def _contrasts(summary: GroupingSummary, measured: Sequence[Measured]) -> list[Contrast]:
    by_metric: dict[str, dict[str, Evidence]] = {}
    for one in measured:
        for metric, evidence in one.evidence.items():
            by_metric.setdefault(metric, {})[one.group.group] = evidence
    found = []
    for metric, by_group in by_metric.items():
        found += contrasts.contrast(summary, metric, by_group)
    return found


@once_per_audit
def known_and_probable_groups(context: AuditContext) -> GroupAnalysis:
    """Measure all the audit's groups, whether or not their section was asked for."""
    context.executor.progress("Measuring groups", 0, 1)
    rule = context.subject.rule
    return analyse_groups(
        context.population, rule, context.decisions, context.definition, context.probable_groupings
    )


@once_per_audit
def measured_groups(context: AuditContext) -> GroupAnalysis:
    """The same for the groupings of `context.population` alone, whose groups are known."""
    analysis = known_and_probable_groups(context)
    return GroupAnalysis(
        groupings=tuple(summary for summary in analysis.groupings if not summary.is_probable),
        groups=tuple(group for group in analysis.groups if not group.is_probable),
        contrasts=analysis.contrasts,
    )


def pooled_contrasts(
    context: AuditContext, earlier: AnalysisResults, more: Sequence[Contrast]
) -> tuple[Contrast, ...]:
    """Add contrasts to those of the audit so far, and adjust them all as one family."""
    return contrasts.adjust([*earlier.contrasts, *more], measured_groups(context).groupings)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    analysis = known_and_probable_groups(context)
    return AnalysisResults(
        groupings=analysis.groupings,
        groups=analysis.groups,
        contrasts=pooled_contrasts(context, earlier, analysis.contrasts),
    )


GROUPS = Analysis(
    name="groups",
    title="The gaps between groups",
    run=_run,
    findings=group_findings,
    not_assessed=group_gaps,
    pace=Pace.QUICK,
)
