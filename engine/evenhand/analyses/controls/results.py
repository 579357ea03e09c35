"""What the comparisons of like with like report: gaps, the fits behind them, and pairs."""

from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.analyses.groups.results import Verdict
from evenhand.records import Estimate, Record, Scalar

# The outcome of a gap that is not in an amount.
APPROVAL = "approval"
Basis: TypeAlias = Literal["raw", "controls", "within"]
Cause: TypeAlias = Literal[
    "few_rows",
    "few_reference_rows",
    "is_protected",
    "is_amount",
    "model_inputs",
    "no_variation",
    "fixed",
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
    """A group's approvals and its reference's, among rows with one value of `within`."""

    stratum: str
    rows: int
    approved: int
    reference_rows: int
    reference_approved: int
    # None where either side has too few rows.
    ratio: Estimate | None = None
    # False where it lacks one of the groups or one of the decisions.
    is_pooled: bool = True


class Disparity(Record):
    """A group against its reference, in approvals or in an amount."""

    grouping: str
    group: str
    reference: str
    # `approval`, or an amount's column.
    outcome: str
    basis: Basis
    # The group's rows that it rests on.
    rows: int
    # The group less the reference, and the group over the reference.
    difference: Estimate | None = None
    ratio: Estimate | None = None
    odds_ratio: Estimate | None = None
    p_value: float | None = None
    verdict: Verdict = "not_evaluable"
    adjusted_p_value: float | None = None
    reference_rows: int = 0
    # The group's rows that could not be used, and the raw difference among those that could.
    left_out: int = 0
    unadjusted_difference: float | None = None
    obstacle: Obstacle | None = None
    proxies: tuple[ControlProxy, ...] = ()
    # Set where the reference was chosen for being ahead, and proves to be behind.
    is_reversed: bool = False
    # Of an amount: the difference over the standard deviation of all rows.
    standardised: Estimate | None = None
    # Of approvals: the group's share of the declined less its share of the approved.
    demographic_disparity: float | None = None
    # Of approvals within strata: each one, and Breslow and Day's test that their gaps are alike.
    strata: tuple[Stratum, ...] = ()
    breslow_day_p_value: float | None = None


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


class LeftOut(Record):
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
    left_out: tuple[LeftOut, ...] = ()
    coefficients: tuple[Coefficient, ...] = ()
    # Controls that add nothing: they are constant, or follow from the others.
    redundant: tuple[str, ...] = ()
    obstacle: Obstacle | None = None
    is_weighted: bool = False


class MatchedPair(Record):
    """A declined member of a group, and an approved one of the reference who is no better."""

    grouping: str
    group: str
    # Positions in the file.
    row: int
    match: int
    reference: str = ""
    id: Scalar | None = None
    match_id: Scalar | None = None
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
