"""The group analysis: measure each group, choose references, and judge the gaps together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evenhand.analyses.groups import contrasts
from evenhand.analyses.groups.approval_tests import GroupingCounts, approval_families, best_of
from evenhand.analyses.groups.judging import ApprovalJudge, why_no_ratios
from evenhand.analyses.groups.metrics import Measured, Measurer
from evenhand.analyses.groups.results import Contrast, Group, GroupAnalysis, GroupingSummary
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import DecisionRule
from evenhand.subject.grouping import MISSING, Grouping


def analyse_groups(
    groupings: Sequence[Grouping],
    rule: DecisionRule,
    decisions: Decisions,
    truth: Truth | None,
    definition: Definition,
) -> GroupAnalysis:
    measurer = Measurer(rule, decisions, truth, definition)
    measured = {
        grouping.name: [
            measurer.measure(grouping.name, label, np.flatnonzero(grouping.codes == index))
            for index, label in enumerate(grouping.labels)
        ]
        for grouping in groupings
    }
    groups = {name: [one.group for one in members] for name, members in measured.items()}
    if decisions.approved is None:
        summaries = [_without_approvals(one, groups[one.name], rule) for one in groupings]
        judged = [group for members in groups.values() for group in members]
    else:
        summaries, judged = _judge_approvals(groupings, groups, definition)
    found = [one for summary in summaries for one in _contrasts(summary, measured[summary.name])]
    return GroupAnalysis(
        groupings=tuple(summaries),
        groups=tuple(judged),
        contrasts=contrasts.adjust(found, summaries),
    )


def _judge_approvals(
    groupings: Sequence[Grouping], groups: Mapping[str, Sequence[Group]], definition: Definition
) -> tuple[list[GroupingSummary], list[Group]]:
    counted = [
        GroupingCounts(
            grouping,
            [group.approvals for group in groups[grouping.name]],
            [group.is_sufficient for group in groups[grouping.name]],
        )
        for grouping in groupings
    ]
    # Approvals do not depend on outcomes, so adding outcomes must not take a flag away. The groups
    # are therefore also tested as they would be with none.
    by_size_alone = [
        replace(one, is_sufficient=[rows >= definition.small_n.rows for _, rows in one.approvals])
        for one in counted
    ]
    large, small = approval_families(counted)
    tests = best_of([large, small, *approval_families(by_size_alone)])
    judge = ApprovalJudge(tests, large.size, definition)

    summaries = []
    judged = []
    for counts in counted:
        grouping = counts.grouping
        summaries.append(
            GroupingSummary(
                name=grouping.name,
                reference=None if counts.reference is None else grouping.labels[counts.reference],
                reference_named=grouping.reference is not None,
                not_evaluable=why_no_ratios(counts),
            )
        )
        judged += judge.judge(counts, groups[grouping.name])
    return summaries, judged


def _without_approvals(
    grouping: Grouping, groups: Sequence[Group], rule: DecisionRule
) -> GroupingSummary:
    """The summary of a grouping whose reference is named, or best treated, or else the largest."""

    def advantage(group: Group) -> tuple[float, int]:
        mean = group.metrics.mean_prediction
        return (0.0 if mean is None else rule.better_direction * mean.value), group.n

    if grouping.reference is not None:
        reference: Group | None = groups[grouping.reference]
    else:
        eligible = [group for group in groups if group.is_sufficient and group.group != MISSING]
        reference = max(eligible, key=advantage, default=None)
    return GroupingSummary(
        name=grouping.name,
        reference=None if reference is None else reference.group,
        reference_named=grouping.reference is not None,
        not_evaluable="no outcome counts as approval",
    )


def _contrasts(summary: GroupingSummary, members: Sequence[Measured]) -> list[Contrast]:
    by_metric: dict[str, dict[str, contrasts.Evidence]] = {}
    for member in members:
        for metric, evidence in member.evidence.items():
            by_metric.setdefault(metric, {})[member.group.group] = evidence
    return [
        one
        for metric, evidence in by_metric.items()
        for one in contrasts.contrast(summary, metric, evidence)
    ]
