"""What a saved audit says of its subject."""

from typing import Literal, TypeAlias

from evenhand.records import LeftOut, Record
from evenhand.storage.files import SourceFile


class Requirement(Record):
    """A library with its version, or a module with its file's hash if it has a file."""

    name: str
    version: str | None = None
    sha256: str | None = None


class Scope(Record):
    """What was audited."""

    date: str
    rows: int
    labelled: int | None
    good_labels: tuple[str, ...]
    approved: int | None
    task: Literal["classification", "regression"]
    # What a rule may name as its outcome.
    outcomes: tuple[str, ...]
    model: str | None
    features: tuple[str, ...]
    # How a decision is reached, as a sentence.
    decision: str
    files: tuple[SourceFile, ...]
    versions: dict[str, str]
    # What was skipped, merged or assumed while reading the inputs.
    remarks: tuple[str, ...] = ()
    # What the model needs in order to run. None without a model, or where that is not known.
    requirements: tuple[Requirement, ...] | None = None
    # Set where the rows have weights that differ.
    effective_rows: float | None = None
    weighted_approval_rate: float | None = None
    # Where the file's other rows went, in the order in which they were dropped.
    left_out: tuple[LeftOut, ...] = ()

    @property
    def rows_in_file(self) -> int:
        return self.rows + sum(loss.rows for loss in self.left_out)

    @property
    def approval_rate(self) -> float:
        """The share that is approved, by weight where the rows have weights."""
        if self.weighted_approval_rate is not None:
            return self.weighted_approval_rate
        return (self.approved or 0) / self.rows


# How recorded scores stand to the model's output. `unchecked` is for a model that gives no score.
Relation: TypeAlias = Literal["equal", "monotone", "unrelated", "unchecked"]


class ScoreCheck(Record):
    relation: Relation
    # The fewest rows without which the scores are a monotone function of the model's output.
    differing: int = 0
    # Spearman's, with both turned so that higher is better. None where either is constant.
    rank_correlation: float | None = None
    # Whether the scores were held against a scorecard's points, in place of its output.
    is_against_points: bool = False
