"""Dates as numbers in the matrix, and back in the form that the data has them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from evenhand.data.dates import (
    ISO,
    TextFormat,
    as_datetimes,
    holds_bare_dates,
    holds_dates,
    text_formats,
)
from evenhand.records import Floats
from evenhand.text.wording import spell

_MICROSECONDS = {"day": 86_400_000_000, "second": 1_000_000}


@dataclass(frozen=True)
class Timeline:
    """A date is its days since 1970. If any has a time of day, it is its seconds since then."""

    dtype: Any
    unit: Literal["day", "second"]
    # Days are counted on the zone's own calendar, and seconds in UTC.
    zone: Any = None
    # Whether the data holds Python's `date` objects.
    is_bare: bool = False
    text_format: TextFormat | None = None
    # The data's own text, where the format would write it otherwise: `1/2/2024`.
    spellings: Mapping[float, str] = field(default_factory=dict)

    def encode(self, column: "pd.Series[Any]") -> Floats:
        if holds_dates(column):
            return self._numbers(as_datetimes(column))
        text_format = self.text_format or ISO
        return self._numbers(text_format.parse(column))

    def decode(self, numbers: Floats) -> "pd.Series[Any]":
        if self.text_format is not None:
            distinct, codes = np.unique(numbers, return_inverse=True)
            texts = self._stamps(distinct).dt.strftime(self.text_format.pattern)
            pairs = zip(distinct, texts, strict=True)
            spelt = [self.spellings.get(number, text) for number, text in pairs]
            return pd.Series(spelt, dtype=self.dtype).take(codes).reset_index(drop=True)
        stamps = self._stamps(numbers)
        return (stamps.dt.date if self.is_bare else stamps).astype(self.dtype)

    def spell(self, number: float) -> str:
        """One date as the user knows it."""
        numbers = np.array([number])
        if self.text_format is not None:
            return str(self.decode(numbers)[0])
        stamp = self._stamps(numbers)[0]
        return spell(stamp.date() if self.unit == "day" else stamp)

    def number_of(self, text: str) -> float:
        """The number of a date that was typed as the data writes it, or as ISO does; else NaN."""
        typed = pd.Series([text.strip()])
        for text_format in (self.text_format, ISO):
            if text_format is not None and text_format.parse(typed).notna().all():
                return float(self._numbers(text_format.parse(typed))[0])
        return np.nan

    def _numbers(self, stamps: "pd.Series[Any]") -> Floats:
        if stamps.dt.tz is None and self.unit == "second":
            stamps = _localised(stamps, self.zone)
        if stamps.dt.tz is not None:
            clock = self.zone if self.unit == "day" else "UTC"
            stamps = stamps.dt.tz_convert(clock).dt.tz_localize(None)
        microseconds = stamps.to_numpy("datetime64[us]").astype(np.int64)
        return np.where(stamps.isna(), np.nan, microseconds / _MICROSECONDS[self.unit])

    def _stamps(self, numbers: Floats) -> "pd.Series[Any]":
        whole, fraction = np.divmod(np.nan_to_num(numbers), 1)
        microseconds = whole.astype(np.int64) * _MICROSECONDS[self.unit]
        if self.unit == "second":
            microseconds += np.rint(fraction * _MICROSECONDS["second"]).astype(np.int64)
        stamps = pd.Series(microseconds.astype("datetime64[us]")).mask(np.isnan(numbers))
        if self.unit == "day":
            return _localised(stamps, self.zone)
        return pd.Series(stamps.dt.tz_localize("UTC").dt.tz_convert(self.zone))


def _localised(stamps: "pd.Series[Any]", zone: Any) -> "pd.Series[Any]":
    """The clock times in a zone. Of an hour that comes twice in autumn, the first is taken."""
    is_summer = np.ones(len(stamps), dtype=bool)
    return pd.Series(stamps.dt.tz_localize(zone, ambiguous=is_summer, nonexistent="shift_forward"))


def timeline_of(column: "pd.Series[Any]") -> Timeline | None:
    """The column's timeline, if its dates can be read in one way and written back."""
    text_format = None
    if not holds_dates(column):
        formats = text_formats(column)
        if len(formats) != 1:
            return None
        text_format = formats[0]
    distinct = column.dropna().drop_duplicates()
    stamps = as_datetimes(distinct) if text_format is None else text_format.parse(distinct)
    clock = stamps.dt.tz_localize(None)
    is_midnight = clock.equals(clock.dt.normalize())
    unit: Literal["day", "second"] = "day" if is_midnight else "second"
    timeline = Timeline(column.dtype, unit, stamps.dt.tz, holds_bare_dates(column), text_format)
    if text_format is None:
        return timeline
    if stamps.duplicated().any():
        # One date in two spellings, which a model that reads the text may tell apart.
        return None
    numbers = timeline.encode(distinct)
    differs = timeline.decode(numbers).to_numpy() != distinct.to_numpy()
    spellings = dict(zip(numbers[differs].tolist(), distinct[differs], strict=True))
    return replace(timeline, spellings=spellings)
