"""Recognising dates, whether a column holds them as text, as objects or as a dtype."""

import re
import warnings
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from evenhand.errors import InputError, listing, with_remedy

# With the year in full, since `01/02/03` has six readings.
_DATE_LIKE = re.compile(r"(?=.*\d{4})\w{1,9}[-/. ]+\w{1,9}[-/., ]+\d{1,4}([T ].{4,30})?")
_SHORT_YEAR = re.compile(r"\d\d?([-/.])(\d\d?|[A-Z][a-z]{2})\1\d\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
_OFFSET = r":\d\d(?:\.\d+)? ?(Z|[-+]\d\d(?::?\d\d)?)$"
_LONGEST_DATE = 60


@dataclass(frozen=True)
class TextFormat:
    """One way to read a column of text as dates."""

    # As for `strftime`.
    pattern: str
    # ISO dates may differ from row to row in how much of the time they give.
    is_iso: bool = False

    @property
    def order(self) -> str | None:
        """The value of the key `dates` that names this format, if it needs naming."""
        if "%m" not in self.pattern or self.pattern.startswith("%Y"):
            return None
        return "day_first" if self.pattern.startswith("%d") else "month_first"

    def parse(self, column: "pd.Series[Any]") -> "pd.Series[Any]":
        """The dates, with a gap for text that is none. Differing offsets become UTC."""
        codes, texts = pd.factorize(column)
        stamps = pd.to_datetime(
            texts.astype(object),
            format="ISO8601" if self.is_iso else self.pattern,
            errors="coerce",
            utc="%z" in self.pattern and len(offsets_in(column)) > 1,
        )
        return pd.Series(stamps.array.take(codes, allow_fill=True), index=column.index)


ISO = TextFormat("%Y-%m-%d", is_iso=True)


def offsets_in(column: "pd.Series[Any]") -> list[str]:
    """The offsets from UTC that the column's text gives."""
    texts = pd.Series(column.dropna().unique(), dtype=str)
    return sorted(texts.str.extract(_OFFSET)[0].dropna().unique())


def first_value(column: "pd.Series[Any]") -> Any:
    """The first value that is not missing, or None."""
    for part in (column.iloc[:100], column):
        present = part.dropna()
        if len(present):
            return present.iloc[0]
    return None


def holds_dates(column: "pd.Series[Any]") -> bool:
    """Whether the column holds real dates, and not text."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in ("date", "datetime")
    return column.dtype.kind == "M"


def holds_bare_dates(column: "pd.Series[Any]") -> bool:
    """Whether the column holds Python's `date` objects, which have no time of day."""
    first = first_value(column)
    return isinstance(first, date) and not isinstance(first, datetime)


def as_datetimes(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of real dates in pandas's own dtype."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object)
    try:
        return pd.Series(pd.to_datetime(column))
    except ValueError:
        # Objects from several time zones.
        return pd.Series(pd.to_datetime(column, utc=True))


def as_iso_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Real dates as pandas writes them to a CSV."""
    return as_datetimes(column).astype(str)


def text_formats(column: "pd.Series[Any]") -> list[TextFormat]:
    """The formats under which every value is a date. There are two for `01/02/2024`."""
    first = first_value(column)
    if not isinstance(first, str) or len(first) > _LONGEST_DATE or not _DATE_LIKE.fullmatch(first):
        return []
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if is_categorical or pd.api.types.infer_dtype(column) != "string":
        return []
    texts = pd.Series(column.dropna().unique())
    example = texts.iloc[int(texts.str.len().argmax())]
    if len(example) > _LONGEST_DATE:
        return []
    readings: dict[TextFormat, pd.Series[Any]] = {}
    for pattern in _patterns(example):
        candidate = TextFormat(pattern, is_iso=bool(_ISO.fullmatch(example)))
        try:
            dates = candidate.parse(texts)
        except ValueError:
            # Some rows give an offset from UTC, and some do not.
            continue
        is_new_reading = not any(map(dates.equals, readings.values()))
        if dates.notna().all() and is_new_reading:
            readings[candidate] = dates
    return list(readings)


def starts_like_dates(column: "pd.Series[Any]") -> bool:
    """Whether the column's first value is text that would be taken for a date."""
    first = first_value(column)
    if not isinstance(first, str) or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return bool(_SHORT_YEAR.fullmatch(first) or text_formats(pd.Series([first])))


def unreadable_dates(column: "pd.Series[Any]", order: str | None) -> InputError:
    """The refusal of a column that starts like dates, naming a value that is none."""
    first = first_value(column)
    formats = text_formats(pd.Series([first]))
    if not formats:
        return InputError(
            f"Column '{column.name}' holds dates such as '{first}', which do not show their "
            "century. Write the year in full."
        )
    in_order = [text_format for text_format in formats if text_format.order == order]
    pattern = (in_order or formats)[0].pattern
    texts = column.dropna().astype(str).unique()
    dates = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    odd = texts[dates.isna()]
    return with_remedy(
        f"Column '{column.name}' holds {listing(odd, limit=3) or 'values'}, which cannot be read "
        f"as dates like '{first}'.",
        "Mend them, or list them under 'read: {missing: [...]}'.",
        in_form="Mend them, or list them under 'Further marks of a missing value'.",
        setting=("read", "missing"),
    )


def _patterns(example: str) -> list[str]:
    """The `strftime` patterns that may have written this date."""
    with warnings.catch_warnings():
        # pandas warns when it finds the other order than the one asked for.
        warnings.simplefilter("ignore")
        guesses = [guess_datetime_format(example, dayfirst=first) for first in (False, True)]
    patterns = [guess for guess in guesses if guess and _is_usual_date(guess)]
    # `May` is a month's full name and its short one.
    with_short_months = [pattern.replace("%B", "%b") for pattern in patterns]
    return list(dict.fromkeys([*patterns, *with_short_months]))


def _is_usual_date(pattern: str) -> bool:
    """Whether the pattern has a year and a day, and is not year, day, month."""
    return "%Y" in pattern and "%d" in pattern and not re.match(r"%Y.%d", pattern)


def choose_format(
    column: "pd.Series[Any]", formats: list[TextFormat], order: str | None
) -> TextFormat:
    """The one of a column's formats that the key `dates` allows."""
    if order in ("day_first", "month_first"):
        formats = [text_format for text_format in formats if text_format.order in (None, order)]
    if not formats:
        raise with_remedy(
            f"Column '{column.name}' holds dates that cannot all be read",
            f"as {order}. Change 'dates' under 'read', or mend the values.",
            in_form="in that order. Choose another under 'Dates', or mend the values.",
            setting=("read", "dates"),
        )
    if len(formats) > 1:
        raise ambiguous_order(column)
    return formats[0]


def ambiguous_order(column: "pd.Series[Any]") -> InputError:
    """The question whether the day or the month comes first."""
    return with_remedy(
        f"Column '{column.name}' holds dates such as '{first_value(column)}', and none shows "
        "whether the day or the month comes first.",
        "Say which with 'read: {dates: day_first}' or 'read: {dates: month_first}' (in the "
        "dashboard, the field 'Dates').",
        in_form="Say which under 'Dates'.",
        setting=("read", "dates"),
    )
