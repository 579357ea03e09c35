"""What the tables of Local Law 144 hold."""

from typing import Literal, TypeAlias

from evenhand.records import Record

TableName: TypeAlias = Literal["sex", "race", "sex by race"]
SUMMARY_FILE = "local_law_144.pdf"


class Category(Record):
    category: str
    n: int
    selected: int
    rate: float
    # Over the table's highest rate. None if it is excluded, or if that rate is 0.
    impact_ratio: float | None
    excluded: bool


class LocalLawTable(Record):
    table: TableName
    # The rows that are left out because their category is not known.
    unknown: int
    rows: tuple[Category, ...]
    # Set where being selected means a score better than this, the median of all rows.
    median: float | None = None
