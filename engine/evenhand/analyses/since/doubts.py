"""What else, beside the model and the people, could have moved a ratio or held it still."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import fisher_exact

from evenhand.analyses.groups.results import Group, flags
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.rates import earlier_twins, rates_of
from evenhand.analyses.since.results import Doubt
from evenhand.settings.people import MISSING
from evenhand.stats.ratio_change import RatePair, RatioChange
from evenhand.text.group_phrases import is_unknown

_DOUBT_SIGNIFICANCE = 0.01
# The rows that a rise in unknown group must reach, as a share of the smallest measured group.
_LEAST_RISE = 0.02


def doubts_of(differences: Differences, today: Sequence[Group]) -> Iterator[Doubt]:
    yield from changed_settings(differences)
    for grouping in dict.fromkeys(group.grouping for group in today):
        before = [group for group in differences.earlier.groups if group.grouping == grouping]
        now = [group for group in today if group.grouping == grouping]
        if not before:
            continue
        if _has_more_unknown(before, now):
            yield Doubt(cause="more_unknown", grouping=grouping)
        for group in _new_and_flagged(before, now):
            yield Doubt(cause="new_flagged", subject=group.group, grouping=grouping)


def changed_settings(differences: Differences) -> Iterator[Doubt]:
    """Yield the settings that could move a ratio with the same people and the same model."""
    for key in differences.changed_basis:
        yield Doubt(cause="setting", subject=key)
    for grouping in differences.now.groups:
        for key in differences.changed_members(grouping.title):
            yield Doubt(cause="setting", subject=key, grouping=grouping.title)


def has_unknown_fallen(
    earlier: Sequence[Group], today: Sequence[Group], reference: tuple[Group, Group]
) -> bool:
    """Whether the ratio of those with no label fell, since they may belong to any group."""
    grouping = reference[1].grouping
    pairs = []
    for groups, twin in zip((earlier, today), reference, strict=True):
        by_label = {one.group: one for one in groups if one.grouping == grouping}
        unknown = by_label.get(MISSING)
        if unknown is None or not unknown.is_sufficient or unknown.is_probable:
            return False
        pairs.append(rates_of(unknown, by_label[twin.group]))
    (own_before, their_before), (own_after, their_after) = pairs
    change = RatioChange(RatePair(own_before, own_after), RatePair(their_before, their_after))
    return change.after.value < change.before.value and change.p_value < _DOUBT_SIGNIFICANCE


def _has_more_unknown(before: Sequence[Group], now: Sequence[Group]) -> bool:
    """Whether more rows have no label, or more have none or one such as `not available`."""
    unknown = {group.group for group in (*before, *now) if is_unknown(group.group)}
    return _has_risen({MISSING}, before, now) or _has_risen({MISSING, *unknown}, before, now)


def _has_risen(labels: set[str], before: Sequence[Group], now: Sequence[Group]) -> bool:
    """Whether these labels' share rose beyond chance, and by enough to move a ratio."""
    table = [_with_and_without(labels, before), _with_and_without(labels, now)]
    earlier_share = table[0][0] / sum(table[0])
    excess = table[1][0] - earlier_share * sum(table[1])
    sizes = [group.n for group in now if group.is_sufficient and group.group not in labels]
    if excess <= _LEAST_RISE * min(sizes, default=0):
        return False
    return bool(fisher_exact(np.array(table)).pvalue < _DOUBT_SIGNIFICANCE)


def _with_and_without(labels: set[str], groups: Sequence[Group]) -> tuple[int, int]:
    rows = sum(group.n for group in groups if group.group in labels)
    return rows, sum(group.n for group in groups) - rows


def _new_and_flagged(before: Sequence[Group], now: Sequence[Group]) -> Iterator[Group]:
    """Yield the flagged groups that the last audit did not have, or had too few of to judge."""
    twins = earlier_twins(before, now)
    for group in flags(now):
        twin = twins.get((group.grouping, group.group))
        was_judged = twin is not None and (twin.is_sufficient or twin.flag)
        if not was_judged and group.group != MISSING:
            yield group
