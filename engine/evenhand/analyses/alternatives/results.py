"""What the search for alternatives reports."""

from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.analyses.comparison.results import Change, Movement
from evenhand.records import Estimate, Record

# `challenger` is boosted trees of a usual size, and `boosted` shallow ones.
Family: TypeAlias = Literal["same", "logistic", "tree", "boosted", "challenger"]


class Variant(Record):
    """A recipe for a model. `dropped` always holds the protected inputs, but for the original."""

    family: Family = "same"
    dropped: tuple[str, ...] = ()
    coarsened: tuple[str, ...] = ()
    settings: dict[str, int | float] = Field(default_factory=dict)
    capped: tuple[str, ...] = ()
    banded: tuple[str, ...] = ()
    # The power of the weights that make group and outcome independent.
    reweighting: float = 0
    # The strength of the objective's penalty on the gap in approval rates.
    penalty: float = 0

    @property
    def trains_with_groups(self) -> bool:
        return self.reweighting > 0 or self.penalty > 0


class Trial(Record):
    variant: Variant
    # On the choosing part, out of fold, at the audit's approval rate.
    auroc: float | None = None
    ratio: float | None = None
    problem: str | None = None
    # The same less the original's.
    auroc_change: Estimate | None = None
    ratio_change: Estimate | None = None


class FrontierPoint(Record):
    """A trial that led the search on both counts, measured again on the confirming part."""

    # Its position among the trials.
    trial: int
    # AUROC, the group's ratio, and then every other group's.
    changes: tuple[Change, ...]
    movements: tuple[Movement, ...]
    # AUROC is about every cut-off, and this is the cost at the one in use.
    wrongly_approved: Change
    # The group's ratio against the audited model's, where `changes` are against its refit.
    over_audited: Change | None = None


class Aim(Record):
    """Whose approval rate a search brings nearer to whose, and the share that is approved."""

    grouping: str
    group: str
    reference: str
    approval_rate: float


class Alternatives(Aim):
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
    train_with_groups: bool = False
    # Why the model could not be refitted, in which case the trials are challengers.
    refit_problem: str | None = None
    # From the least fair in the search. None in an audit from before frontiers were measured.
    frontier: tuple[FrontierPoint, ...] | None = None
    # Whether a plain refit was clearly fairer in the search, at little loss. It is then a trial,
    # and the original is the audited model as it stands.
    is_refit_a_trial: bool = False
    # On the confirming part: the group's ratio, from the audited model's to its plain refit's.
    refit_change: Change | None = None
    # The rows left out as copies, and the identical rows that were kept though they may be copies.
    copies: int = 0
    repeats_in_doubt: int = 0

    @property
    def is_original_refitted(self) -> bool:
        return self.refit_problem is None and not self.is_refit_a_trial

    @property
    def over_audited(self) -> Change | None:
        """That of the chosen point."""
        points = self.frontier or ()
        return next((point.over_audited for point in points if point.trial == self.chosen), None)

    @property
    def aim(self) -> Aim:
        return Aim(**self.model_dump(include=set(Aim.model_fields)))


class SavedCandidate(Record):
    """The file of a candidate that was fitted, and the cut-off that approves the audit's share."""

    name: str
    # `approve_from` or `decline_above` with its value. Empty for a model without probabilities.
    cut_off: dict[str, float]


CANDIDATE_FILE = "alternative.joblib"


def parity(ratio: float | None) -> float:
    """Say how near a ratio is to 1, from either side, since overshooting is no improvement."""
    return min(ratio, 1 / ratio) if ratio else 0.0
