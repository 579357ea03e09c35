"""What the group analysis reports."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.records import Estimate, Record
from evenhand.settings.people import MISSING
from evenhand.stats.evidence import KnownRate, Share
from evenhand.stats.significance import comparisons

Verdict: TypeAlias = Literal[
    "flagged", "inconclusive", "clear", "reference", "insufficient_n", "not_evaluable"
]


class GroupMetrics(Record):
    """An estimate is None where it is undefined or withheld."""

    approval_rate: Estimate | None = None
    impact_ratio: Estimate | None = None
    false_positive_rate: Estimate | None = None
    false_negative_rate: Estimate | None = None
    calibration_gap: Estimate | None = None
    expected_cost: Estimate | None = None
    burden: Estimate | None = None
    # For models that predict a number.
    mean_prediction: Estimate | None = None
    mean_error: Estimate | None = None
    mean_absolute_error: Estimate | None = None
    # For classes that are not simply approved or declined.
    error_rate: Estimate | None = None
    denial_ratio: Estimate | None = None
    # In place of the error rates, where only approved rows have outcomes.
    bad_rate_among_approved: Estimate | None = None


class ShownGap(Record):
    """A gap in approvals that is past the screen, and significant by the exact test."""

    against: str
    adjusted_p_value: float


class Bounds(Record):
    """An impact ratio, were the rows of unknown group to fall worst or best for its group."""

    worst: float
    best: float


class ProbabilityWeighted(Record):
    """A probable group's figures by the mean of the rows, each counted by its probability."""

    approval_rate: Estimate
    impact_ratio: Estimate | None


class Group(Record):
    grouping: str
    group: str
    n: int
    approved: int | None
    verdict: Verdict
    below_screen: bool | None = None
    metrics: GroupMetrics = GroupMetrics()
    class_shares: dict[str, Estimate] = Field(default_factory=dict)
    # Counts of labelled rows: really good, really bad, good but declined, bad but approved.
    good: int | None = None
    bad: int | None = None
    false_positives: int | None = None
    false_negatives: int | None = None
    # Fisher's two-sided test against `compared_with`, before and after Holm's adjustment.
    compared_with: str | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    shortfall: int | None = None
    rows_to_settle: int | None = None
    labelled: int | None = None
    # Set where almost no row on the other side of the decision has a label.
    outcomes_known_for: Literal["approved", "declined"] | None = None
    # Also set for a group with no ratio, such as a small one or the reference itself.
    flag: ShownGap | None = None
    # Set where the denial ratio is past the screen and the impact ratio is not.
    denial_gap: ShownGap | None = None
    # By metric, the number of rows that count towards it.
    rows_behind: dict[str, int] = Field(default_factory=dict)
    # These three are set where rows count unequally. The counts above are then still of rows, and
    # do not give the approval rate.
    effective_n: float | None = None
    weight_share: float | None = None
    rate: float | None = None
    # Whether rows belong to it only with some probability. Its counts are then expected ones.
    is_probable: bool = False
    probability_weighted: ProbabilityWeighted | None = None
    # Set where they lie on either side of the screen.
    bounds: Bounds | None = None

    @property
    def approvals(self) -> Share | KnownRate:
        """The approval rate that the group is judged on."""
        if self.rate is None:
            return Share(self.approved or 0, self.n)
        return KnownRate(self.rate, self.n)

    @property
    def is_sufficient(self) -> bool:
        return self.verdict != "insufficient_n"


def flags(groups: Iterable[Group]) -> list[Group]:
    """The groups that are significantly below the screen, whatever their size or role."""
    return [group for group in groups if group.flag or group.verdict == "flagged"]


def has_ratio(group: Group) -> bool:
    """Whether it is a known group with an impact ratio against another."""
    is_compared = group.verdict != "reference" and group.group != MISSING
    return is_compared and group.metrics.impact_ratio is not None


class GroupingSummary(Record):
    name: str
    reference: str | None
    reference_named: bool
    # Why the impact ratios are undefined, where they are.
    not_evaluable: str | None = None
    is_probable: bool = False


class Contrast(Record):
    """A group against its reference, in something other than approvals."""

    grouping: str
    group: str
    reference: str
    metric: str
    # The group less the reference, and the rows that each figure rests on.
    difference: float
    rows: int
    reference_rows: int
    p_value: float
    # After Holm's adjustment over every contrast of the audit.
    adjusted_p_value: float = 1.0


class GroupAnalysis(Record):
    groupings: tuple[GroupingSummary, ...] = ()
    groups: tuple[Group, ...] = ()
    contrasts: tuple[Contrast, ...] = ()


def possible_comparisons(analysis: GroupAnalysis) -> int:
    """Count the pairs of groups that could have been the ones that are reported."""
    total = 0
    for summary in analysis.groupings:
        groups = [group for group in analysis.groups if group.grouping == summary.name]
        others = max(sum(group.is_sufficient for group in groups) - 1, 0)
        total += comparisons(others, summary.reference_named)
    return total
