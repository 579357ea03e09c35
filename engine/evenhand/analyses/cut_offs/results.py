"""What the analysis of cut-offs reports."""

from typing import Literal

from evenhand.records import Estimate, Record


class RatioCurve(Record):
    grouping: str
    group: str
    reference: str
    ratios: tuple[Estimate | None, ...]
    # The reference at each threshold. Empty where that is always `reference`.
    references: tuple[str, ...] = ()
    rows: int | None = None

    def reference_at(self, index: int) -> str:
        return self.references[index] if self.references else self.reference


class CutOffCurves(Record):
    """Each tuple has an entry for each threshold, which applies to everyone."""

    key: Literal["decline_above", "approve_from"]
    quantity: str
    own: float | None
    thresholds: tuple[float, ...]
    approval_rates: tuple[float, ...]
    costs: tuple[float, ...] | None
    groups: tuple[RatioCurve, ...]
    # Why there are no costs, though there are outcomes.
    costs_withheld: str | None = None
    # The share of the approved with an unfavourable outcome; None where too few have an outcome.
    # Empty where there are no costs.
    bad_rates: tuple[float | None, ...] = ()
