"""What the search for alternatives reports."""

from typing import Literal

from pydantic import Field

from evenhand.analyses.comparison.results import Change
from evenhand.records import Record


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


CANDIDATE_FILE = "alternative.joblib"
