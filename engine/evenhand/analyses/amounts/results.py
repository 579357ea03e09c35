"""What the analysis of amounts reports, beside its disparities."""

from typing import Literal

from evenhand.records import Estimate, Record


class GroupAmount(Record):
    """One group's amounts. A group with too few has no estimates."""

    grouping: str
    group: str
    # Its rows that have an amount.
    rows: int
    mean: Estimate | None = None
    # For a prediction with a true amount as the label: the true total over the predicted one.
    actual_over_expected: Estimate | None = None


class Amount(Record):
    """One amount, as it was read."""

    column: str
    is_prediction: bool = False
    better: Literal["lower", "higher"]
    # In its own units: the given one, or else a share of the deviation.
    tolerance: float
    deviation: float
    # The rows with a number, and how many of those were declined.
    rows: int
    declined_rows: int = 0
    # The rows with none, and the words among them, such as `Exempt`.
    missing_rows: int = 0
    words: tuple[str, ...] = ()
    groups: tuple[GroupAmount, ...] = ()
