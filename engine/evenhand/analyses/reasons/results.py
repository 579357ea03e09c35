"""What the analysis of reasons reports."""

from evenhand.analyses.drivers.results import AttributionMethod
from evenhand.records import Estimate, Record, Scalar


class Reason(Record):
    # A feature, or a text of `reason_texts`. A text for several features has no value.
    feature: str
    value: Scalar | None
    attribution: float


class RowReasons(Record):
    row: int
    band: str | None
    reasons: tuple[Reason, ...]
    id: str | None = None
    # Whether more sampling would surely give the same reasons, with the same one first. None in an
    # audit from before this field.
    is_settled: bool | None = None


class GroupReasons(Record):
    grouping: str
    group: str
    declined: int
    explained: int
    # By feature, the share of declined rows that have it as a reason. Empty for too few rows.
    shares: dict[str, Estimate]
    # By band, the share of all the group's rows in it.
    bands: dict[str, float]
    rows: int | None = None


class ReasonSummary(Record):
    declined: int
    explained: int
    # Declined rows in which no feature is worse than a typical row's.
    without_reason: int
    shares: dict[str, Estimate]
    groups: tuple[GroupReasons, ...]
    # The explained rows whose reasons are not settled.
    unsettled: int = 0
    # The explained rows that the audit lists, if they are too many to list them all.
    listed: int | None = None
    method: AttributionMethod | None = None
