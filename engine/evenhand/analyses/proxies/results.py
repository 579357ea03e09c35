"""What the proxy audit and the invariance check report."""

from typing import Literal

from evenhand.records import Estimate, Record

# An AUROC whose whole interval is above this is worth a reviewer's attention.
NOTABLE_AUROC = 0.6


class FeatureAuroc(Record):
    """How well one feature alone tells an attribute's groups apart."""

    feature: str
    auroc: float


class Exposure(Record):
    """How well one probe tells one group from the rest."""

    group: str
    probe: Literal["logistic", "boosted"]
    auroc: float
    # A lower bound that holds for all of the attribute's groups and both probes at once.
    low: float


class Proxy(Record):
    """How well the permitted features predict one attribute."""

    attribute: str
    # Of the logistic probe and of the boosted one. Above two classes, each is a mean over them.
    auroc: Estimate | None = None
    boosted_auroc: Estimate | None = None
    # Above two classes: the one that the logistic probe tells best from the rest.
    most_exposed: str | None = None
    most_exposed_auroc: Estimate | None = None
    features: tuple[FeatureAuroc, ...] = ()
    rows: int = 0
    is_sampled: bool = False
    classes: int = 0
    # Groups with too few rows to stand in every fold.
    left_out: tuple[str, ...] = ()
    not_evaluable: str | None = None
    # The same as `most_exposed`, for the boosted probe.
    boosted_most_exposed: str | None = None
    boosted_most_exposed_auroc: Estimate | None = None
    # Each group against the rest, by each probe, the highest first. Where there are two
    # groups, only a small one is listed.
    exposures: tuple[Exposure, ...] = ()
    # Groups that count in the means, but have too few rows to be judged one by one.
    not_singled_out: tuple[str, ...] = ()
    # Rows with no value of the attribute. They take no part.
    missing_rows: int = 0


class DirectEffect(Record):
    """What the model does when a group's rows are given the reference's value."""

    grouping: str
    group: str
    reference: str
    # The value that was given: the reference's own, or the median of its band.
    value: str
    rows: int
    score: Literal["prediction", "probability of approval"]
    # The mean score as the rows are, and its mean change. None for too few rows, or no score.
    mean_score: float | None
    score_change: Estimate | None
    # None where no outcome counts as approval.
    gained: int | None
    lost: int | None


class Invariance(Record):
    """What changes when rows are given the other values of one attribute."""

    attribute: str
    # Whether the model reads any input that stands for the attribute.
    is_input: bool
    rows: int
    values_tried: int = 0
    # Counts of rows. None where the model gives no score, or no decision.
    scores_changed: int | None = 0
    decisions_changed: int | None = 0
    # None without score bands, or without reasons. Reasons are tried on fewer rows.
    bands_changed: int | None = None
    reasons_changed: int | None = None
    reasons_rows: int | None = None
    # The inputs that were changed together: its own column, and those that it determines.
    varied: tuple[str, ...] = ()
    # How many of the data's values were not among those tried.
    values_untried: int = 0
    # Why finding no change says nothing, if that is so.
    not_evaluable: str | None = None
    # Inputs that bear its name and were left alone, since it does not determine them.
    not_varied: tuple[str, ...] = ()
    # Inputs that were left alone though they determine it, as an age does its band.
    given_away_by: tuple[str, ...] = ()
    # Set where only trials, and not the model's structure, say that it is no input.
    is_unread_by_trial: bool = False
    # Where anything changed: by how much and which way, for each group.
    effects: tuple[DirectEffect, ...] = ()
    # Inputs that were left alone though they all but give it away, or are computed from it.
    near_copies: tuple[str, ...] = ()

    @property
    def has_effect(self) -> bool:
        return bool(self.scores_changed or self.decisions_changed)

    @property
    def is_unread(self) -> bool:
        """Whether the model was shown not to read the attribute, by construction or by trial."""
        return not self.is_input and not self.not_evaluable
