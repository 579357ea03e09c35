"""Exact tests of each group's approvals, adjusted for their number across the audit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from evenhand.analyses.groups.verdicts import Approvals, exact_test, holm
from evenhand.subject.grouping import MISSING, Grouping


@dataclass(frozen=True)
class GroupingCounts:
    """A grouping with the approvals of each of its groups."""

    grouping: Grouping
    approvals: Sequence[Approvals]
    is_sufficient: Sequence[bool]

    @property
    def known_groups(self) -> list[int]:
        """The positions of every group but that of rows with no group."""
        return [index for index, label in enumerate(self.grouping.labels) if label != MISSING]

    @property
    def reference(self) -> int | None:
        """The named group, or else the sufficient one that is approved most often."""
        if self.grouping.reference is not None:
            return self.grouping.reference
        return max(
            (index for index in self.known_groups if self.is_sufficient[index]),
            key=lambda index: (Fraction(*self.approvals[index]), self.approvals[index][1]),
            default=None,
        )

    @property
    def yardstick(self) -> int | None:
        """The group that the others are tested against: the reference, or else the largest."""
        if self.reference is not None:
            return self.reference
        return max(self.known_groups, key=lambda index: self.approvals[index][1], default=None)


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


def approval_families(groupings: Sequence[GroupingCounts]) -> tuple[Family, Family]:
    """The tests between sufficient groups, and those that involve an insufficient one."""
    large = Family()
    small = Family()
    for counts in groupings:
        yardstick = counts.yardstick
        if yardstick is None:
            continue
        # A reference picked for being highest could have been any of the sufficient groups.
        choices = max(sum(counts.is_sufficient), 1) if counts.grouping.reference is None else 1
        compared = 0
        for index, approvals in enumerate(counts.approvals):
            if index == yardstick:
                continue
            pair = Pair(counts.grouping.name, index, yardstick)
            p_value = exact_test(approvals, counts.approvals[yardstick])
            if counts.is_sufficient[index] and counts.is_sufficient[yardstick]:
                large.p_values[pair] = p_value
                compared += 1
            else:
                small.p_values[pair] = p_value
                small.size += choices
        large.size += comparisons(compared, counts.grouping.reference is not None)
    return large, small


def comparisons(others: int, is_reference_named: bool) -> int:
    """How many tests some groups and their reference count for: one each, or one a pair."""
    return others if is_reference_named else others * (others + 1) // 2


def best_of(families: Sequence[Family]) -> dict[Pair, ExactTest]:
    """Each pair's test, from the family that adjusts it least."""
    tests: dict[Pair, ExactTest] = {}
    for family in families:
        for pair, test in family.adjusted().items():
            tests[pair] = min(test, tests.get(pair, test))
    return tests
