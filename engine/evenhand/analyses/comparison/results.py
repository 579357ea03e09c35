"""What a comparison of two models reports."""

from typing import Self

from evenhand.records import Estimate, Record
from evenhand.stats.significance import is_shown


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

    @property
    def is_shown(self) -> bool:
        """Whether a sentence may assert the change."""
        return is_shown(self.difference, self.adjusted_p_value)

    def about(self, grouping: str, group: str | None = None) -> Self:
        """Name the grouping, and the group, whose change this is."""
        return self.model_copy(update={"grouping": grouping, "group": group})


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
    # What was assumed in reading the data for the other model and in asking it.
    remarks: tuple[str, ...] = ()
    # The protected and excluded columns that the other model reads, itself or through a stand-in.
    protected_inputs: tuple[str, ...] = ()
    # In how many folds both models were refitted, if they were.
    folds: int | None = None
