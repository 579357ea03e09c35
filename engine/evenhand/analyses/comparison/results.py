"""What a comparison of two models reports."""

from evenhand.records import Estimate, Record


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
