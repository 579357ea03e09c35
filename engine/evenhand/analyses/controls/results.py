"""What the comparisons of like with like report: gaps, their fits, pairs and amounts."""

from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.analyses.groups.results import Verdict
from evenhand.records import Estimate, Record, Scalar

# The outcome of a gap that is not in an amount.
APPROVAL = "approval"
# A gap is never clear where more than this share of either group was left out.
MOST_LEFT_OUT = 0.2
# `both` allows for the controls and the strata in one fit.
Basis: TypeAlias = Literal["raw", "controls", "within", "both"]
Cause: TypeAlias = Literal[
    "few_rows",
    "few_reference_rows",
    "is_protected",
    "model_inputs",
    "no_variation",
    "fixed",
    "nearly_fixed",
    "separated_group",
    "separated_reference",
    "collinear",
    "no_strata",
    "too_large",
]


class Obstacle(Record):
    """Why there is no number, with the columns at fault."""

    cause: Cause
    columns: tuple[str, ...] = ()


class ControlProxy(Record):
    """A control that alone tells a group from its reference."""

    control: str
    auroc: float


class Stratum(Record):
    """A group's approvals or amounts and its reference's, among rows with one value of `within`."""

    stratum: str
    rows: int
    # None for an amount.
    approved: int | None = None
    reference_rows: int
    reference_approved: int | None = None
    # None where either side has too few rows.
    ratio: Estimate | None = None
    # False where it lacks one of the groups or one of the decisions.
    is_pooled: bool = True
    # Whether it is below the screen or past the tolerance here, and significantly so.
    is_behind: bool = False
    # Of an amount. None where either side has too few rows.
    mean: float | None = None
    reference_mean: float | None = None
    difference: Estimate | None = None


class FarValues(Record):
    """The values of a control or an amount that lie far from all its others, such as codes."""

    column: str
    rows: int
    # The commonest few, and the ends of the other values.
    values: tuple[float, ...]
    lowest_other: float
    highest_other: float


class Recheck(Record):
    """A gap as it is without the rows that have far values."""

    difference: Estimate | None
    verdict: Verdict
    is_reversed: bool = False


class Disparity(Record):
    """A group against its reference, in approvals or in an amount."""

    grouping: str
    group: str
    reference: str
    # `approval`, or an amount's column.
    outcome: str
    basis: Basis
    # All the rows that it rests on: those of the fit, or else of the two groups.
    rows: int
    # The group less the reference, and the group over the reference.
    difference: Estimate | None = None
    ratio: Estimate | None = None
    odds_ratio: Estimate | None = None
    p_value: float | None = None
    verdict: Verdict = "not_evaluable"
    adjusted_p_value: float | None = None
    group_rows: int = 0
    reference_rows: int = 0
    # The two groups' rows that could not be used, and the raw difference among those that could.
    left_out: int = 0
    reference_left_out: int = 0
    unadjusted: Estimate | None = None
    obstacle: Obstacle | None = None
    proxies: tuple[ControlProxy, ...] = ()
    # Set where the reference was chosen for being ahead, and proves to be behind.
    is_reversed: bool = False
    # Of an amount: the difference over the standard deviation of all rows.
    standardised: Estimate | None = None
    # Of approvals: the group's share of the declined less its share of the approved.
    demographic_disparity: float | None = None
    # Within strata: each one, and for approvals Breslow and Day's test that their gaps are alike.
    strata: tuple[Stratum, ...] = ()
    breslow_day_p_value: float | None = None
    # Set where some of the rows that it rests on have far values.
    without_far: Recheck | None = None
    # Set where it has no flag, and the fit on both the controls and the strata speaks against it.
    is_contradicted: bool = False

    @property
    def key(self) -> tuple[str, str, str, Basis]:
        return self.grouping, self.group, self.outcome, self.basis

    @property
    def strata_behind(self) -> list[str]:
        return [stratum.stratum for stratum in self.strata if stratum.is_behind]

    @property
    def is_unclear_without_far(self) -> bool:
        recheck = self.without_far
        if recheck is None:
            return False
        return recheck.verdict != "clear" or (recheck.is_reversed and not self.is_reversed)

    @property
    def is_hidden_by_far(self) -> bool:
        """Whether it is flagged only without the rows that have far values."""
        recheck = self.without_far
        return recheck is not None and recheck.verdict == "flagged" and self.verdict != "flagged"

    @property
    def leaves_out_many(self) -> bool:
        """Whether so much of either group is left out that the rest cannot speak for it."""
        sides = ((self.left_out, self.group_rows), (self.reference_left_out, self.reference_rows))
        return any(unused > MOST_LEFT_OUT * (unused + used) for unused, used in sides)


class Coefficient(Record):
    """What one control adds to the log-odds of approval, or to the amount."""

    control: str
    # For a control of categories: this one against that one. Else it is for each unit.
    level: str | None = None
    against: str | None = None
    # None where other columns hold the same information.
    estimate: Estimate | None = None
    # For a number: its standard deviation among the rows used.
    deviation: float | None = None


class Unused(Record):
    """Rows that a fit could not use. Each counts under the first cause that it meets."""

    cause: Literal["no_group", "no_amount", "no_value", "separated_level", "separated_group"]
    rows: int
    # The control, and the category or group, where the cause has them.
    column: str | None = None
    level: str | None = None
    # Words that stood among the column's numbers, such as `Exempt`.
    words: tuple[str, ...] = ()


class Adjustment(Record):
    """The one fit behind a grouping's adjusted gaps in one outcome."""

    grouping: str
    outcome: str
    basis: Basis
    rows: int
    left_out: tuple[Unused, ...] = ()
    coefficients: tuple[Coefficient, ...] = ()
    # Controls that add nothing: they are constant, or follow from the others.
    redundant: tuple[str, ...] = ()
    obstacle: Obstacle | None = None
    # Controls that mix ranges with numbers, each value of which counts as a category.
    banded: tuple[str, ...] = ()
    far_values: tuple[FarValues, ...] = ()


class MatchedPair(Record):
    """A declined member of a group, and an approved one of the reference who is no better."""

    grouping: str
    group: str
    # Positions in the file.
    row: int
    match: int
    reference: str = ""
    id: str | None = None
    match_id: str | None = None
    stratum: str | None = None
    # How much weaker the approved one is, in log-odds, and how far off, in standard deviations.
    weaker_by: float = 0
    distance: float = 0
    # By control.
    values: dict[str, Scalar] = Field(default_factory=dict)
    match_values: dict[str, Scalar] = Field(default_factory=dict)


class PairCount(Record):
    """How many of a group's declined rows have a match."""

    grouping: str
    group: str
    reference: str
    # The declined rows for which one was sought, those with one, and the pairs that were saved.
    declined: int
    matched: int
    listed: int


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
    # In its own units: the given one, or else a share of the amount's spread.
    tolerance: float
    deviation: float
    # The rows with a number, and how many of those were declined.
    rows: int
    declined_rows: int = 0
    # The rows with none, and the words among them, such as `Exempt`.
    missing_rows: int = 0
    words: tuple[str, ...] = ()
    groups: tuple[GroupAmount, ...] = ()
    # A default tolerance for gaps within strata, from the spread within them.
    within_tolerance: float | None = None
    far_values: FarValues | None = None
    # The one value of nearly all the declined. Then they are all left out, and counted here.
    placeholder: float | None = None
    placeholder_rows: int = 0

    def tolerance_for(self, basis: Basis) -> float:
        if basis in ("within", "both") and self.within_tolerance is not None:
            return self.within_tolerance
        return self.tolerance

    def is_exceeded_by(self, gap: Disparity) -> bool:
        """Whether a gap's figure is against the group, and past the tolerance."""
        if gap.difference is None:
            return False
        return self.harm_of(gap.difference.value) > self.tolerance_for(gap.basis)

    def harm_of(self, difference: float) -> float:
        """How far a difference goes against the group. Below 0 it is in the group's favour."""
        return difference if self.better == "lower" else -difference

    def worst_of(self, difference: Estimate) -> float:
        """The greatest harm that a difference's interval allows."""
        ends = [end for end in (difference.low, difference.high) if end is not None]
        return max(map(self.harm_of, [difference.value, *ends]))
