"""What the analysis of cut-offs reports."""

from typing import Literal

from evenhand.records import Estimate, Record


class ClosingCutOff(Record):
    """A cut-off at which a group's ratio reaches the screen, beside today's decisions."""

    cut_off: float
    ratio: Estimate
    # The group that the ratio is taken against there.
    reference: str
    # Over all rows.
    approval_rate: float
    approval_rate_now: float
    # The share of the approved with an unfavourable outcome. None where it is unknown.
    bad_rate: float | None
    bad_rate_now: float | None
    # The mean cost for each row with an outcome. None where it is unknown.
    cost: float | None
    cost_now: float | None


class RatioCurve(Record):
    grouping: str
    group: str
    reference: str
    ratios: tuple[Estimate | None, ...]
    # The reference at each threshold. Empty where that is always `reference`.
    references: tuple[str, ...] = ()
    rows: int | None = None
    # Whether the group is now below the screen, so that a cut-off to close the gap was looked for.
    was_searched: bool = False
    closing: ClosingCutOff | None = None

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
