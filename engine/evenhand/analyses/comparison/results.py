"""What the remedies report."""

from typing import Literal

from pydantic import Field

from evenhand.records import Estimate, Record, Scalar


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


class Reason(Record):
    feature: str
    value: Scalar | None
    attribution: float


class RowReasons(Record):
    row: int
    band: str | None
    reasons: tuple[Reason, ...]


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


class Change(Record):
    """One measure under two models. The difference's interval is paired: the rows are the same."""

    measure: str
    grouping: str | None = None
    group: str | None = None
    before: float | None
    after: float | None
    difference: Estimate | None
    rows: int | None = None
    # Only a change of impact ratio is tested.
    p_value: float | None = None
    adjusted_p_value: float | None = None


class Variant(Record):
    """A recipe for a model. `dropped` always holds the protected inputs, but for the original."""

    family: Literal["same", "logistic", "tree", "boosted"] = "same"
    dropped: tuple[str, ...] = ()
    coarsened: tuple[str, ...] = ()
    settings: dict[str, int | float] = Field(default_factory=dict)


class Trial(Record):
    variant: Variant
    # On the choosing part, out of fold, at the audit's approval rate.
    auroc: float | None = None
    ratio: float | None = None
    problem: str | None = None


class Alternatives(Record):
    grouping: str
    group: str
    reference: str
    approval_rate: float
    max_loss: float
    choosing_rows: int
    confirming_rows: int
    original: Trial
    trials: tuple[Trial, ...]
    # The position of the trial that went on to be confirmed, if any qualified.
    chosen: int | None = None
    # On the confirming part: AUROC, the group's ratio, and then every other group's.
    changes: tuple[Change, ...] = ()
    is_confirmed: bool = False


class Movement(Record):
    grouping: str
    group: str
    n: int
    gain: int
    lose: int


class Comparison(Record):
    model: str
    description: str
    changes: tuple[Change, ...]
    movements: tuple[Movement, ...]
    # Sentences on the figures that the outcomes cannot give.
    withheld: tuple[str, ...] = ()
