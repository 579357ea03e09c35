"""What the history of the groups' ratios reports."""

from typing import Literal

from pydantic import Field

from evenhand.analyses.since.results import Doubt
from evenhand.records import Estimate, Record

MOST_PERIODS = 36


class PeriodRate(Record):
    """A sufficient group in one period."""

    grouping: str
    group: str
    n: int
    rate: float = Field(ge=0, le=1)
    # The plain rows that the rate is worth, from which a later audit takes ratios of its own.
    effective_n: float = Field(gt=0)
    # Against today's reference. None for that group, and in a period that lacks it.
    ratio: Estimate | None = None


class Period(Record):
    label: str
    # The day on which its audit ran, or on which the month or quarter starts.
    date: str
    rates: tuple[PeriodRate, ...]
    # The settings that have changed since its audit, and so may move a ratio by themselves.
    doubts: tuple[Doubt, ...] = ()


class Slide(Record):
    """A ratio that is clearly lower today than in an audit before the last."""

    grouping: str
    group: str
    # The label of the audit that it has fallen from most clearly.
    period: str
    before: float
    after: float
    change: Estimate


class History(Record):
    basis: Literal["audits", "month", "quarter"]
    # The earliest first.
    periods: tuple[Period, ...]
    # By grouping.
    references: dict[str, str]
    # The audits, by their labels, whose ratios cannot be set beside today's.
    incomparable: tuple[str, ...] = ()
    # The periods before the latest `MOST_PERIODS`, and the rows with no date.
    dropped_periods: int = 0
    undated_rows: int = 0
    slides: tuple[Slide, ...] = ()
