"""The group analysis: measure each group, choose references, and judge the gaps together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.groups import contrasts
from evenhand.analyses.groups.approval_tests import approval_families, best_of
from evenhand.analyses.groups.findings import group_findings, group_gaps
from evenhand.analyses.groups.judging import ApprovalVerdicts, why_no_ratios
from evenhand.analyses.groups.measuring import Measured, Measurer
from evenhand.analyses.groups.results import Contrast, Group, GroupAnalysis, GroupingSummary
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions
from evenhand.models.rule import DecisionRule
from evenhand.settings.field_types import exact
from evenhand.stats.evidence import Evidence, Metric, observe
from evenhand.subject.grouping import Grouping
from evenhand.subject.population import GroupedEvidence, Population


def analyse_groups(
    population: Population, rule: DecisionRule, decisions: Decisions, definition: Definition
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
    else:
        approved = Metric(decisions.approved)
        approvals = [_grouped(one, measured[one.name], approved) for one in population.groupings]
        summaries = [_summary(grouped, why_no_ratios(grouped)) for grouped in approvals]
        groups = _judge_approvals(approvals, measured, definition)
    unadjusted = []
    for summary in summaries:
        unadjusted += _contrasts(summary, measured[summary.name])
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
    )


def _judge_approvals(
    approvals: Sequence[GroupedEvidence],
    measured: Mapping[str, Sequence[Measured]],
    definition: Definition,
) -> list[Group]:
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
    judged = []
    for grouped in approvals:
        judged += verdicts.judge(grouped, [one.group for one in measured[grouped.grouping.name]])
    return judged


def _without_approvals(
    grouping: Grouping, measured: Sequence[Measured], rule: DecisionRule, decisions: Decisions
) -> GroupingSummary:
    """Sum up a grouping by its mean predictions, or by size where none is better."""
    predictions = np.zeros(len(grouping.codes)) if decisions.value is None else decisions.value
    grouped = _grouped(grouping, measured, Metric(predictions))
    grouped = replace(grouped, better_direction=rule.better_direction)
    return _summary(grouped, "no outcome counts as approval")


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
def measured_groups(context: AuditContext) -> GroupAnalysis:
    """Measure the audit's groups, whether or not their section was asked for."""
    context.executor.progress("Measuring groups", 0, 1)
    rule = context.subject.rule
    return analyse_groups(context.population, rule, context.decisions, context.definition)


def pooled_contrasts(
    context: AuditContext, earlier: AnalysisResults, more: Sequence[Contrast]
) -> tuple[Contrast, ...]:
    """Add contrasts to those of the audit so far, and adjust them all as one family."""
    return contrasts.adjust([*earlier.contrasts, *more], measured_groups(context).groupings)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    analysis = measured_groups(context)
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
