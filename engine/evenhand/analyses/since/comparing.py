"""Each group's change in its ratio, against the same reference in both audits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.groups.analysis import known_and_probable_groups
from evenhand.analyses.groups.results import Group, GroupingSummary
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.doubts import doubts_of, has_unknown_fallen
from evenhand.analyses.since.earlier import previous_audit
from evenhand.analyses.since.overlap import overlap_with
from evenhand.analyses.since.pairing import Pairing, with_suspicions
from evenhand.analyses.since.rates import earlier_twins, rates_of
from evenhand.analyses.since.results import Doubt, GroupChange, Obstacle, Overlap, Ratio, Uncompared
from evenhand.records import Estimate
from evenhand.settings.people import MISSING
from evenhand.stats.ratio_change import RatePair, RatioChange
from evenhand.stats.significance import SIGNIFICANCE, comparisons, holm

# A group in the earlier audit, and in today's.
Twins = tuple[Group, Group]


@dataclass(frozen=True)
class ChangeTest:
    """One group against its reference."""

    group: Twins
    reference: Twins
    # These differ only on shared rows, where it is not known which were decided otherwise.
    widest: RatioChange
    narrowest: RatioChange
    has_interval: bool = True
    is_of_added: bool = False


@dataclass
class Compared:
    overlap: Overlap
    groups: list[GroupChange] = field(default_factory=list)
    uncompared: list[Uncompared] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


@once_per_audit
def compared_groups(context: AuditContext) -> Compared:
    """Compare the groups with those of the last audit, and list what cannot be."""
    earlier = previous_audit(context)
    differences = Differences(earlier, context)
    compared = Compared(overlap_with(earlier, context))
    if obstacle := differences.obstacle:
        compared.uncompared.append(Uncompared(cause=obstacle))
        return compared

    today = known_and_probable_groups(context)
    compared.doubts = list(doubts_of(differences, today.groups))
    compared.overlap = with_suspicions(compared.overlap, differences, today.groups)
    shares_rows = compared.overlap.kind in ("same", "some") or compared.overlap.is_suspected
    pairing = Pairing(differences, compared.overlap, today.groups) if shares_rows else None
    if pairing is not None and pairing.has_unconfirmed_rows:
        compared.doubts.append(Doubt(cause="earlier_rows"))
    earlier_summaries = {summary.name: summary for summary in earlier.groupings}
    tests = []
    family = 0
    for summary in today.groupings:
        earlier_summary = earlier_summaries.pop(summary.name, None)
        if earlier_summary is None:
            compared.uncompared.append(Uncompared(cause="new_grouping", grouping=summary.name))
            continue
        twins = list(_matched(summary.name, today.groups, differences, compared))
        is_of_added = False
        if pairing is not None and pairing.added and not summary.is_probable:
            twins = list(_with_added(twins, pairing.added, compared))
            is_of_added = True
        reference = shared_reference(twins, [summary.reference, earlier_summary.reference])
        if reference is None or len(twins) < 2:
            compared.uncompared.append(Uncompared(cause="no_reference", grouping=summary.name))
            continue
        if has_unknown_fallen(differences.earlier.groups, today.groups, reference):
            compared.doubts.append(Doubt(cause="unknown_fell", grouping=summary.name))
        own_tests, own_family = grouping_tests(
            summary, twins, reference, None if is_of_added else pairing
        )
        tests += [replace(test, is_of_added=is_of_added) for test in own_tests]
        family += own_family
    for name in earlier_summaries:
        compared.uncompared.append(Uncompared(cause="dropped_grouping", grouping=name))
    compared.groups = [*judged(tests, family), *compared.groups]
    return compared


def _matched(
    grouping: str, groups: Sequence[Group], differences: Differences, compared: Compared
) -> Iterator[Twins]:
    """Yield the groups that both audits could measure, and record the others in `compared`."""
    earlier = _known(differences.earlier.groups, grouping)
    today = _known(groups, grouping)
    twins = earlier_twins(earlier, today)
    for now in today:
        before = twins.get((grouping, now.group))
        if before is None:
            compared.groups.append(GroupChange(grouping=grouping, group=now.group, status="new"))
        elif cause := _obstacle(before, now, differences):
            compared.uncompared.append(Uncompared(cause=cause, grouping=grouping, group=now.group))
        else:
            yield before, now
    matched = {before.group for before in twins.values()}
    for label in (before.group for before in earlier if before.group not in matched):
        compared.groups.append(GroupChange(grouping=grouping, group=label, status="gone"))


def _known(groups: Sequence[Group], grouping: str) -> list[Group]:
    return [group for group in groups if group.grouping == grouping and group.group != MISSING]


def _with_added(
    twins: Sequence[Twins], added: dict[tuple[str, str], Group], compared: Compared
) -> Iterator[Twins]:
    """Set each earlier group beside its added rows alone, of which it is independent."""
    for before, now in twins:
        new_rows = added[now.grouping, now.group]
        if new_rows.is_sufficient:
            yield before, new_rows
        else:
            entry = Uncompared(cause="few_added", grouping=now.grouping, group=now.group)
            compared.uncompared.append(entry)


def _obstacle(before: Group, now: Group, differences: Differences) -> Obstacle | None:
    if not differences.is_same_group(now.grouping, now.group):
        return "redefined"
    if not now.is_sufficient:
        return "small_now" if before.is_sufficient else "small_in_both"
    return None if before.is_sufficient else "small_before"


def shared_reference(twins: Sequence[Twins], labels: Sequence[str | None]) -> Twins | None:
    """The first of these references that has approvals in both audits."""
    for label in labels:
        for pair in twins:
            has_label = any(group.group == label for group in pair)
            if has_label and all(group.approvals.value > 0 for group in pair):
                return pair
    return None


def grouping_tests(
    summary: GroupingSummary,
    twins: Sequence[Twins],
    reference: Twins,
    pairing: Pairing | None = None,
) -> tuple[list[ChangeTest], int]:
    """Return one grouping's tests, and the number of comparisons that they stand for."""
    tests = [_test(pair, reference, pairing) for pair in twins if pair is not reference]
    return tests, comparisons(len(tests), _is_chosen_blindly(reference, twins, summary))


def _is_chosen_blindly(reference: Twins, twins: Sequence[Twins], summary: GroupingSummary) -> bool:
    """Whether the choice of the reference says nothing of its change.

    That holds for a named one, and for the best treated group of both audits together. One that
    is best only today was partly picked for having risen.
    """
    if summary.reference_named and reference[1].group == summary.reference:
        return True

    def pooled_rate(pair: Twins) -> float:
        return sum(one.approvals.value * one.n for one in pair) / sum(one.n for one in pair)

    return pooled_rate(reference) == max(map(pooled_rate, twins))


def _test(group: Twins, reference: Twins, pairing: Pairing | None) -> ChangeTest:
    own_before, their_before = rates_of(group[0], reference[0])
    own_after, their_after = rates_of(group[1], reference[1])
    apart = RatioChange(RatePair(own_before, own_after), RatePair(their_before, their_after))
    if pairing is None:
        return ChangeTest(group, reference, apart, apart)
    own = pairing.bounds(apart.group, group[1])
    theirs = pairing.bounds(apart.reference, reference[1])
    widest = RatioChange(own.lowest, theirs.lowest)
    narrowest = RatioChange(own.highest, theirs.highest)
    return ChangeTest(group, reference, widest, narrowest, own.has_interval and theirs.has_interval)


def judged(tests: Sequence[ChangeTest], family: int) -> Iterator[GroupChange]:
    """Give each group its status, after Holm's adjustment in a family of this size."""
    p_values = [test.widest.p_value for test in tests]
    adjusted = holm(p_values, family)
    if_nested = holm([test.narrowest.p_value for test in tests], family)
    for index, test in enumerate(tests):
        change = test.widest.estimate()
        is_shown = adjusted[index] < SIGNIFICANCE
        if not test.has_interval:
            change = _unpaired(change)
        before, now = test.group
        found = GroupChange(
            grouping=now.grouping,
            group=now.group,
            status="no_clear_change",
            reference=test.reference[1].group,
            before=Ratio(
                n=before.n,
                rate=before.approvals.value,
                reference_rate=test.reference[0].approvals.value,
                ratio=test.widest.before,
            ),
            after=Ratio(
                n=now.n,
                rate=now.approvals.value,
                reference_rate=test.reference[1].approvals.value,
                ratio=test.widest.after,
            ),
            change=change,
            p_value=p_values[index],
            adjusted_p_value=adjusted[index],
            detectable_fall=test.widest.detectable_fall(SIGNIFICANCE / family),
            needs_pairing=not is_shown and if_nested[index] < SIGNIFICANCE,
            is_of_added=test.is_of_added,
        )
        if is_shown:
            found = found.model_copy(update={"status": "worse" if change.value < 0 else "better"})
        yield found


def _unpaired(change: Estimate) -> Estimate:
    """The change on shared rows that cannot be paired, which has no interval of its own."""
    return Estimate(value=change.value, low=None, high=None, method="shared rows, not paired")
