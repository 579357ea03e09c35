"""A saved group's approval rate, with the number of plain rows that it is worth."""

import math
from collections import Counter
from collections.abc import Sequence

from evenhand.analyses.groups.results import Group
from evenhand.stats.intervals import Z
from evenhand.stats.ratio_change import Rate
from evenhand.text.normalising import normalise_text


def label_key(grouping: str, group: str) -> tuple[str, str]:
    """What a group is known by in any audit, however that file spelt it."""
    return grouping, normalise_text(group)


def earlier_twins(earlier: Sequence[Group], today: Sequence[Group]) -> dict[tuple[str, str], Group]:
    """Match the earlier groups to today's, by grouping and today's label.

    Where one audit has several spellings of a label, only the very same spelling matches.
    """
    exact = {(one.grouping, one.group): one for one in earlier}
    loose = {label_key(one.grouping, one.group): one for one in earlier}
    spellings = [
        Counter(label_key(one.grouping, one.group) for one in side) for side in (earlier, today)
    ]
    twins = {}
    for group in today:
        name = (group.grouping, group.group)
        key = label_key(*name)
        if name in exact:
            twins[name] = exact[name]
        elif all(counts[key] == 1 for counts in spellings):
            twins[name] = loose[key]
    return twins


def rate_of(group: Group) -> Rate:
    """The rate of a sufficient group. Weighted or probable, its interval tells its precision."""
    value = group.approvals.value
    interval = group.metrics.approval_rate
    if group.rate is None or interval is None or interval.low is None or interval.high is None:
        return Rate(value, group.effective_n or group.n)
    if group.is_probable:
        error = (interval.high - interval.low) / (2 * Z)
        rows = value * (1 - value) / error**2 if error and 0 < value < 1 else math.inf
        return Rate(value, min(rows, group.effective_n or group.n))
    # Wilson's interval, solved for its rows at the further end.
    end = max(interval.low, interval.high, key=lambda end: abs(end - value))
    return Rate(value, Z**2 * end * (1 - end) / (end - value) ** 2)


def rates_of(group: Group, reference: Group) -> tuple[Rate, Rate]:
    """The rates of a group and its reference, as if they were independent."""
    own = rate_of(group)
    theirs = rate_of(reference)
    if not group.is_probable:
        return own, theirs
    # Probable groups share rows, so that one's error is partly the other's, reversed. That can
    # double the variance of their ratio, and the ratio's saved interval says how far it does.
    inflation = 2.0
    ratio = group.metrics.impact_ratio
    if group.compared_with == reference.group and ratio and ratio.low and ratio.high:
        variance = (math.log(ratio.high / ratio.low) / (2 * Z)) ** 2
        inflation = max(variance / (own.log_variance + theirs.log_variance), 1)
    return Rate(own.value, own.rows / inflation), Rate(theirs.value, theirs.rows / inflation)
