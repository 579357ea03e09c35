"""What reconciliation reports."""

from evenhand.records import Record
from evenhand.subject.results import ScoreCheck


class Overrides(Record):
    """The rows whose recorded decision is not the model's, in each direction."""

    rows: int
    approved_by_model: int
    # Approved by the model and declined in the record, and the reverse.
    declined_in_record: int
    approved_in_record: int

    @property
    def declined_by_model(self) -> int:
        return self.rows - self.approved_by_model

    @property
    def total(self) -> int:
        return self.declined_in_record + self.approved_in_record


class GroupOverrides(Overrides):
    grouping: str
    group: str


class Reconciliation(Record):
    column: str
    rows: int
    # Rows whose score the model cannot have given, or else whose decision is not the model's.
    differing: int
    # Whether the record shows that this model, as it was read, did not make it.
    is_refuted: bool
    scores: ScoreCheck | None = None
    overrides: Overrides
    groups: tuple[GroupOverrides, ...] = ()

    @property
    def has_own_points(self) -> bool:
        """Whether the scores are a scorecard's own points, so that no difference is an override."""
        scores = self.scores
        return scores is not None and scores.is_against_points and not scores.differing
