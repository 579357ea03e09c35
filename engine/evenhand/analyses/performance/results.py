"""What the analysis of the model's own performance reports."""

from typing import Literal, TypeAlias

from evenhand.records import Estimate, Record
from evenhand.stats.outcome_table import Side

# An outcome is favourable or not, one of several classes, or a number.
OutcomeKind: TypeAlias = Literal["two_sided", "classes", "amount"]
# A probability and an amount should equal the outcome. A score only puts rows in order.
Scale: TypeAlias = Literal["probability", "amount", "score"]


class Figures(Record):
    """An estimate is None where it cannot be measured, or does not apply."""

    auroc: Estimate | None = None
    ks: Estimate | None = None
    accuracy: Estimate | None = None
    # The accuracy of giving everyone the commonest outcome.
    baseline_accuracy: Estimate | None = None
    approved_among_good: Estimate | None = None
    declined_among_bad: Estimate | None = None
    bad_among_approved: Estimate | None = None
    bad_among_declined: Estimate | None = None
    # For a model that predicts a number. An error is the prediction less the outcome.
    mean_error: Estimate | None = None
    mean_absolute_error: Estimate | None = None
    root_mean_squared_error: Estimate | None = None
    r_squared: Estimate | None = None


class Band(Record):
    """Rows with neighbouring scores: their mean score, and their mean outcome."""

    rows: int
    predicted: float
    # The mean amount, or else the share with an unfavourable outcome.
    observed: Estimate


class Calibration(Record):
    scale: Scale
    bands: tuple[Band, ...]


class GroupPerformance(Record):
    grouping: str
    group: str
    labelled: int
    auroc: Estimate | None


class Performance(Record):
    # The rows that the figures rest on.
    labelled: int
    outcome: OutcomeKind
    has_approval: bool
    has_score: bool
    is_out_of_fold: bool
    # Set where almost no row on the other side of the decision has an outcome.
    outcomes_known_for: Side | None
    # Whether all the declined have one outcome, as if it had been filled in.
    looks_filled_in: bool
    figures: Figures
    calibration: Calibration | None
    groups: tuple[GroupPerformance, ...]
