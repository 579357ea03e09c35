"""What the analysis of drivers reports."""

from typing import Literal

from evenhand.records import Estimate, Record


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
