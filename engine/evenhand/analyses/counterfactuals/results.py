"""What the counterfactual analysis reports."""

from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.records import Estimate, Record, Scalar

# `approval` is for a single case whose next better grade is still declined.
Direction: TypeAlias = Literal["better", "worse", "other", "approval"]
Status: TypeAlias = Literal["optimal", "found", "impossible", "not_found"]


class Step(Record):
    """One feature's change, in which a one-hot set counts as one feature."""

    feature: str
    before: Scalar | None
    after: Scalar | None


class Counterfactual(Record):
    row: int
    direction: Direction
    status: Status
    # 1 for the nearest; only that one counts towards the scores.
    option: int = 1
    distance: float | None = None
    lower_bound: float | None = None
    changes: dict[str, Scalar | None] = Field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    # The model's class or number for the changed row, where that says more than the direction.
    outcome: Scalar | None = None
    id: str | None = None


class Scores(Record):
    robustness: Estimate | None = None
    explainability: Estimate | None = None
    fairness: dict[str, Estimate | None] = Field(default_factory=dict)


class Burden(Record):
    grouping: str
    group: str
    n: int
    # Rows that bear a burden, those of them that were searched, and those with no way out.
    declined: int
    searched: int
    without_counterfactual: int
    burden: Estimate | None = None
    # The least that the burden can be, given what the search proved.
    lower_bound: float | None = None
    is_sufficient: bool
    is_rough: bool = False
    # The 5th, 25th, 50th, 75th and 95th percentile of the declined rows' distances.
    spread: tuple[float, ...] = ()
    # The burden is the share declined times this, the mean among the declined.
    distance: Estimate | None = None
    # The same mean without the rows that have no way out.
    distance_where_found: float | None = None
    # Set where the rows have weights: their effective number, and the share of it declined.
    effective_n: float | None = None
    weighted_share: float | None = None

    @property
    def declined_share(self) -> float:
        return self.declined / self.n if self.weighted_share is None else self.weighted_share


class FairnessBaseline(Record):
    """What the fairness score would be if group membership had nothing to do with burden."""

    grouping: str
    expected: float
    p_value: float


class FeatureUse(Record):
    feature: str
    constraint: str
    # The share of counterfactuals that change it, and the share of those towards a better outcome.
    share: float | None
    share_of_better: float | None


class Unproved(Record):
    """The counterfactuals that an exact search found, but could not prove nearest in its budget."""

    mean_distance: float
    mean_lower_bound: float


class SpecialCodes(Record):
    """The numbers that the model takes as codes in one feature, and the changes that touch them."""

    feature: str
    codes: tuple[float, ...]
    # How many nearest counterfactuals move the feature to a code, and how many away from one.
    entering: int
    leaving: int


class SearchSummary(Record):
    method: Literal["search", "exact"]
    # Why the exact search was not used, where it could have been.
    reason: str | None = None
    scope: Literal["all", "declined", "sample"]
    rows: int
    statuses: dict[Status, int]
    rows_without_counterfactual: int
    shift: float | None = None
    mean_distance: Estimate | None = None
    typical_distance: float | None = None
    mean_changes: Estimate | None = None
    # The share of rows whose counterfactual changes 1, 2, 3, 4, 5, and 6 or more features.
    change_counts: tuple[float, ...] = ()
    features: tuple[FeatureUse, ...] = ()
    burdens: tuple[Burden, ...] = ()
    baselines: tuple[FairnessBaseline, ...] = ()
    # Whether the model's size left room for fewer rows than usual.
    is_cut_to_budget: bool = False
    unproved: Unproved | None = None
    # The features in which only the data's categories were tried, though the model may know more.
    unlisted_categories: tuple[str, ...] = ()
    special_codes: tuple[SpecialCodes, ...] = ()
