"""Exact tests of each group's approvals, adjusted for their number across the audit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evenhand.stats.estimator import p_value
from evenhand.stats.significance import comparisons, holm
from evenhand.subject.population import GroupedEvidence
from evenhand.subject.probable_groupings import ProbableGrouping


class Pair(NamedTuple):
    grouping: str
    group: int
    yardstick: int


class ExactTest(NamedTuple):
    p_value: float
    adjusted_p_value: float


@dataclass
class Family:
    """Tests that are adjusted together. `size` also counts those that could have been chosen."""

    p_values: dict[Pair, float] = field(default_factory=dict)
    size: int = 0

    def adjusted(self) -> dict[Pair, ExactTest]:
        raw = list(self.p_values.values())
        tests = map(ExactTest, raw, holm(raw, self.size))
        return dict(zip(self.p_values, tests, strict=True))


def approval_families(groupings: Sequence[GroupedEvidence]) -> tuple[Family, Family]:
    """Gather the tests between sufficient groups, and those that involve an insufficient one."""
    large = Family()
    small = Family()
    for grouped in groupings:
        yardstick = grouped.yardstick
        if yardstick is None:
            continue
        # A reference picked for being highest could have been any of the sufficient groups.
        choices = max(sum(grouped.is_sufficient), 1) if grouped.grouping.reference is None else 1
        # A few whole rows seldom reach significance by chance, but a blurred group's estimate does.
        of_insufficient = large if isinstance(grouped.grouping, ProbableGrouping) else small
        compared = 0
        for index, approvals in enumerate(grouped.evidence):
            if index == yardstick:
                continue
            pair = Pair(grouped.grouping.name, index, yardstick)
            unadjusted = p_value(approvals, grouped.evidence[yardstick])
            if grouped.is_sufficient[index] and grouped.is_sufficient[yardstick]:
                large.p_values[pair] = unadjusted
                compared += 1
            else:
                of_insufficient.p_values[pair] = unadjusted
                of_insufficient.size += choices
        large.size += comparisons(compared, grouped.grouping.reference is not None)
    return large, small


def best_of(families: Sequence[Family]) -> dict[Pair, ExactTest]:
    """Take each pair's test from the family that adjusts it least."""
    tests: dict[Pair, ExactTest] = {}
    for family in families:
        for pair, test in family.adjusted().items():
            tests[pair] = min(test, tests.get(pair, test))
    return tests
