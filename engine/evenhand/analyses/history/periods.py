"""One file's rows, cut into months or quarters by a column of dates."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.history.results import MOST_PERIODS, History, Period, PeriodRate
from evenhand.data import dates
from evenhand.data.table import require_columns
from evenhand.errors import blaming, listing, refusal_at
from evenhand.records import Bools
from evenhand.settings.people import MISSING
from evenhand.stats.evidence import Metric, observe

_KEY = "date_column"


@once_per_audit
def row_periods(context: AuditContext) -> "pd.Series[Any]":
    """Each row's month or quarter. Raises InputError unless the column holds dates."""
    definition = context.definition
    frame = context.subject.frame
    name = str(definition.date_column)
    require_columns(frame, [name], (_KEY,))
    with blaming(_KEY):
        stamps = _as_dates(frame[name], definition.read.dates)
    frequency = "M" if definition.period == "month" else "Q"
    return pd.Series(stamps.dt.tz_localize(None).dt.to_period(frequency))


def _as_dates(column: "pd.Series[Any]", order: str | None) -> "pd.Series[Any]":
    if column.isna().all():
        raise refusal_at((_KEY,), f"column '{column.name}' is empty.")
    if dates.holds_dates(column):
        return dates.as_datetimes(column)
    if isinstance(column.dtype, pd.CategoricalDtype | pd.PeriodDtype):
        column = column.astype(str).where(column.notna())
    if formats := dates.text_formats(column):
        return dates.choose_format(column, formats, order).parse(column)
    if dates.starts_like_dates(column):
        raise dates.unreadable_dates(column, order)
    months = dates.TextFormat("%Y-%m").parse(column.astype(str))
    if months.notna().equals(column.notna()):
        return months
    raise refusal_at(
        (_KEY,),
        f"column '{column.name}' holds values such as {listing([dates.first_value(column)])}, "
        "which are not dates. Write them as 2026-03-31.",
    )


def by_date(context: AuditContext) -> History:
    """The rates of the known groups in each period, as yet without ratios."""
    of_rows = row_periods(context)
    occupied = sorted(of_rows.dropna().unique())
    is_monthly = context.definition.period == "month"
    periods = [
        Period(
            label=period.strftime("%Y-%m" if is_monthly else "%Y Q%q"),
            date=period.asfreq("M", "start").strftime("%Y-%m-01"),
            rates=tuple(_rates(context, (of_rows == period).to_numpy())),
        )
        for period in occupied[-MOST_PERIODS:]
    ]
    return History(
        basis=context.definition.period,
        periods=tuple(periods),
        references={},
        dropped_periods=max(len(occupied) - MOST_PERIODS, 0),
        undated_rows=int(of_rows.isna().sum()),
    )


def _rates(context: AuditContext, is_in_period: Bools) -> Iterator[PeriodRate]:
    population = context.population
    assert context.decisions.approved is not None
    approved = Metric(context.decisions.approved)
    for grouping in population.groupings:
        for label in grouping.labels:
            members = population.members(grouping.name, label).where(is_in_period)
            if label != MISSING and population.is_sufficient(members):
                rate = observe(approved, members)
                yield PeriodRate(
                    grouping=grouping.name,
                    group=label,
                    n=len(members),
                    rate=rate.value,
                    effective_n=rate.effective_counts[1],
                )
