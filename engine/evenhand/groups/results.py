"""What the group analysis reports."""

from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.records import Estimate, Record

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


def has_ratio(group: Group) -> bool:
    """Whether it has an impact ratio against another group."""
    return group.metrics.impact_ratio is not None and group.verdict != "reference"


class GroupingSummary(Record):
    name: str
    reference: str | None
    reference_named: bool
    # Why the impact ratios are undefined, where they are.
    not_evaluable: str | None = None


class GroupAnalysis(Record):
    groupings: tuple[GroupingSummary, ...] = ()
    groups: tuple[Group, ...] = ()
