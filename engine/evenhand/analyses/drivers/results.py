"""What the analysis of drivers reports."""

from typing import Literal

from evenhand.records import Estimate, Record


class AttributionMethod(Record):
    """How each input's contribution to a score was worked out."""

    unit: str
    # The rows that every row was compared with.
    background_rows: int
    # Why the values are sampled, as it follows 'because'. None if they are exact.
    why_sampled: str | None = None
    # If they are sampled, the most rows that one was compared with to settle its reasons.
    most_background_rows: int | None = None

    @property
    def is_exact(self) -> bool:
        return self.why_sampled is None


class Driver(Record):
    grouping: str
    group: str
    feature: str
    # Its part of the gap, in the gap's unit, and that over the whole gap.
    part: Estimate
    share: Estimate | None
    proxy_auroc: float | None
    # How much worse the model does when the feature is shuffled.
    performance: float | None
    # Of its part against 0, after Holm's adjustment over every part of the audit.
    adjusted_p_value: float | None = None


class ScoreGap(Record):
    """A group's mean score less the reference's, which its drivers' parts add up to."""

    grouping: str
    group: str
    reference: str
    gap: Estimate
    # Whether the group's mean score is the worse one.
    is_adverse: bool
    unit: str
    performance_measure: str | None
    rows: int
    is_sampled: bool
    # The attributed rows of each side, and the rows behind the drivers' other two figures.
    group_rows: int | None = None
    reference_rows: int | None = None
    proxy_rows: int | None = None
    performance_rows: int | None = None
    # Set where performance rests on one side of the decision, since the other has no outcomes.
    outcomes_known_for: Literal["approved", "declined"] | None = None
    # Of the gap against 0, after Holm's adjustment for every gap that could have been chosen.
    adjusted_p_value: float | None = None
    # None in an audit from before this field, whose values were sampled against 24 rows.
    method: AttributionMethod | None = None
