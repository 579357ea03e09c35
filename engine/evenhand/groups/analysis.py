"""The group analysis: measure each group, choose references, and judge the gaps together."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from evenhand.definition import Definition
from evenhand.groups import metrics, verdicts
from evenhand.groups.grouping import MISSING, Grouping
from evenhand.groups.metrics import Tally
from evenhand.groups.results import Group, GroupAnalysis, GroupingSummary, GroupMetrics
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import Rule
from evenhand.randomness import stream
from evenhand.records import Estimate
from evenhand.setting_types import exact


@dataclass
class _Member:
    """A group while its comparison is worked out."""

    group: Group
    counts: Tally | None

    @property
    def is_sufficient(self) -> bool:
        return self.group.verdict != "insufficient_n"

    @property
    def tally(self) -> Tally:
        assert self.counts is not None
        return self.counts

    def update(self, **fields: Any) -> None:
        self.group = self.group.model_copy(update=fields)

    def set_ratio(self, ratio: Estimate) -> None:
        self.update(metrics=self.group.metrics.model_copy(update={"impact_ratio": ratio}))


def analyse_groups(
    groupings: Sequence[Grouping],
    rule: Rule,
    decisions: Decisions,
    truth: Truth | None,
    definition: Definition,
) -> GroupAnalysis:
    everyone: list[_Member] = []
    summaries, compared, small, family = [], [], [], 0
    for grouping in groupings:
        members = [
            _measure(grouping, place, rule, decisions, truth, definition)
            for place in range(len(grouping.labels))
        ]
        everyone += members
        reference, obstacle = _choose_reference(grouping, members, decisions)
        summaries.append(
            GroupingSummary(
                name=grouping.name,
                reference=reference.group.group if reference else None,
                reference_named=grouping.reference is not None,
                not_evaluable=obstacle,
            )
        )
        if reference is not None and obstacle is None:
            reference.update(verdict="reference", below_screen=False)
            reference.set_ratio(Estimate(value=1, low=1, high=1, method="reference"))
            others = [other for other in members if other.is_sufficient and other is not reference]
            compared += [(other, reference) for other in others]
            # Picking the highest group as reference is a choice among all pairs.
            pairs = len(others) * (len(others) + 1) // 2
            family += pairs if grouping.reference is None else len(others)
        if decisions.approved is not None:
            largest = max(members, key=lambda member: member.group.n)
            yardstick = reference if reference and reference.is_sufficient else largest
            small += [(m, yardstick) for m in members if not m.is_sufficient and m is not yardstick]

    _test(compared, family)
    _test(small, len(small))
    for member, reference in compared:
        _judge(member, reference, exact(definition.screen), family)
    return GroupAnalysis(
        groupings=tuple(summaries), groups=tuple(member.group for member in everyone)
    )


def _measure(
    grouping: Grouping,
    place: int,
    rule: Rule,
    decisions: Decisions,
    truth: Truth | None,
    definition: Definition,
) -> _Member:
    label, rows = grouping.labels[place], np.flatnonzero(grouping.codes == place)
    rng = stream(definition.seed, "group", grouping.name, label)
    counts = None if decisions.approved is None else metrics.tally(rows, decisions, truth, rng)
    sufficient = metrics.is_sufficient(rows, truth, definition.small_n)
    group = Group(
        grouping=grouping.name,
        group=label,
        n=len(rows),
        approved=counts.approved if counts else None,
        verdict="not_evaluable" if sufficient else "insufficient_n",
        metrics=metrics.measure(rows, counts, rule, decisions, truth, definition.costs, rng)
        if sufficient
        else GroupMetrics(),
        class_shares=metrics.class_shares(rows, rule, decisions, rng) if sufficient else {},
    )
    member = _Member(group, counts)
    if counts is not None and truth is not None:
        (declined, good), (approved, bad) = counts.false_positives, counts.false_negatives
        member.update(good=good, bad=bad, false_positives=declined, false_negatives=approved)
    return member


def _choose_reference(
    grouping: Grouping, members: Sequence[_Member], decisions: Decisions
) -> tuple[_Member | None, str | None]:
    """The reference group, and the reason why no ratio can be taken against it, if any."""
    if decisions.approved is None:
        return None, "no outcome counts as approval"
    sufficient = [member for member in members if member.is_sufficient]
    if grouping.reference is None:
        reference = max(
            (member for member in sufficient if member.group.group != MISSING),
            key=lambda member: (Fraction(*member.tally.approvals), member.group.n),
            default=None,
        )
    else:
        reference = members[grouping.reference]

    if decisions.approved.all():
        return reference, "everyone is approved"
    if not decisions.approved.any():
        return reference, "no one is approved"
    if reference is not None and not reference.is_sufficient:
        return reference, "the chosen reference group is too small"
    if reference is None or len(sufficient) < 2:
        return reference, "fewer than two groups are large enough to compare"
    if reference.tally.approved == 0:
        return reference, "no one in the reference group is approved"
    return reference, None


def _test(pairs: Sequence[tuple[_Member, _Member]], family: int) -> None:
    raw = [verdicts.exact_test(one.tally.approvals, other.tally.approvals) for one, other in pairs]
    for (one, other), p_value, adjusted in zip(pairs, raw, verdicts.holm(raw, family), strict=True):
        one.update(compared_with=other.group.group, p_value=p_value, adjusted_p_value=adjusted)


def _judge(member: _Member, reference: _Member, screen: Fraction, family: int) -> None:
    approvals = (member.tally.approvals, reference.tally.approvals)
    ratio = metrics.impact_ratio(member.tally, reference.tally)
    below = verdicts.is_below_screen(*approvals, screen)
    assert member.group.adjusted_p_value is not None
    verdict = verdicts.verdict(ratio, below, member.group.adjusted_p_value, screen)
    member.set_ratio(ratio)
    member.update(verdict=verdict, below_screen=below, shortfall=verdicts.shortfall(*approvals))
    if verdict == "inconclusive":
        member.update(rows_to_settle=verdicts.rows_to_settle(*approvals, screen, family))
