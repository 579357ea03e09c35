"""Columns that already have a type, and the `read` keys applied to them."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.dates import (
    as_datetimes,
    choose_format,
    holds_dates,
    starts_like_dates,
    text_formats,
    unreadable_dates,
)
from evenhand.data.numbers import MISSING_MARKS, choose_decimal_mark, decimal_marks, parse_numbers
from evenhand.data.table import Expectations
from evenhand.errors import InputError, cause, listing
from evenhand.settings.read_options import ReadOptions
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

_PLAIN_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?|inf)")


def as_pandas(data: Any) -> pd.DataFrame:
    """A pandas frame as it is, and a polars frame or an Arrow table as one."""
    frame = data.to_pandas() if hasattr(data, "to_pandas") else data
    if isinstance(frame, pd.DataFrame):
        return frame
    kind = f"{type(data).__module__.partition('.')[0]}.{type(data).__name__}"
    remedy = "Pass a pandas or polars DataFrame, an Arrow table or a path."
    if kind == "polars.LazyFrame":
        remedy = "Call collect() on it first."
    raise InputError(f"The data is a {kind.removeprefix('builtins.')}. {remedy}")


def match_dates_to(frame: pd.DataFrame, data: pd.DataFrame) -> None:
    """Give a further file's dates and durations the form that the data's have, in place."""
    for name in frame.columns.intersection(data.columns):
        column = frame[name]
        if holds_dates(data[name]):
            formats = text_formats(column)
            if formats:
                frame[name] = choose_format(column, formats, None).parse(column)
        elif holds_dates(column) and text_formats(data[name]):
            pattern = text_formats(data[name])[0].pattern
            frame[name] = as_datetimes(column).dt.strftime(pattern)
        elif data[name].dtype.kind == "m" and column.dtype.kind == "O":
            try:
                frame[name] = pd.to_timedelta(column)
            except ValueError as error:
                raise InputError(
                    f"Column '{name}' should hold durations ({cause(error)})."
                ) from None


def retyped(kept: pd.DataFrame, whole: pd.DataFrame, expected: Expectations) -> pd.DataFrame:
    """The kept rows, with numbers in each column that only other rows' words had made text."""
    for name in expected.used.intersection(kept.columns):
        if kept[name].dtype.kind != "O" or isinstance(kept[name].dtype, pd.CategoricalDtype):
            continue
        if expected.wants_text(name) or not _are_numbers(kept[name]):
            continue
        if not _are_numbers(whole[name]):
            kept[name] = pd.to_numeric(kept[name].astype(object))
    return kept


def _are_numbers(column: "pd.Series[Any]") -> bool:
    return all(_PLAIN_NUMBER.fullmatch(str(value)) for value in column.dropna().unique())


def blank_marks(frame: pd.DataFrame, marks: Sequence[str]) -> list[str]:
    """Make each marked value a missing one, in place. A number matches however it is spelt."""
    if not marks:
        return []
    numbers = [float(text) for text in map(normalise_text, marks) if _PLAIN_NUMBER.fullmatch(text)]
    changed = []
    for name in frame.columns:
        column = frame[name]
        is_marked = _is_marked(column, marks, numbers)
        if not is_marked.any():
            continue
        changed.append(name)
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = column.cat.remove_categories(list(column[is_marked].unique()))
        else:
            frame[name] = column.mask(is_marked)
    if not changed:
        return []
    return [f"In {listing(changed)}, the marks under 'missing' were read as missing values."]


def _is_marked(
    column: "pd.Series[Any]", marks: Sequence[str], numbers: Sequence[float]
) -> "pd.Series[bool]":
    if column.dtype.kind in "iuf":
        # So that a mark of 0.1 finds float32's 0.1.
        precision = np.float32 if str(column.dtype) in ("float32", "Float32") else float
        with np.errstate(over="ignore"):
            return column.isin(np.array(numbers, precision).tolist())

    def is_mark(value: Any) -> bool:
        text = normalise_text(value)
        is_number = _PLAIN_NUMBER.fullmatch(text) is not None
        return spell(value).strip() in marks or (is_number and float(text) in numbers)

    try:
        codes, values = pd.factorize(column)
    except TypeError:
        # Lists and the like are never marks.
        return pd.Series(False, index=column.index)
    # A missing value has the code -1, which picks the last entry.
    is_marked = np.array([*map(is_mark, values), False])
    return pd.Series(is_marked[codes], index=column.index)


def read_numbers(frame: pd.DataFrame, options: ReadOptions, expected: Expectations) -> list[str]:
    """Turn text such as `0,5` or `12%` into numbers, in place, if a key says how to read it."""
    if options.decimal is None and options.percent is None:
        return []
    changed = []
    for name in frame.columns:
        is_text = pd.api.types.infer_dtype(frame[name]) == "string"
        if not is_text or name in expected.categories or name in expected.texts:
            continue
        with _refusing_only_if_used(name, expected):
            numbers = _numbers_in_text(frame[name], options, name in expected.numeric)
            if numbers is not None:
                frame[name] = numbers
                changed.append(name)
    return [f"The text in {listing(changed)} was read as numbers."] if changed else []


def _numbers_in_text(
    column: "pd.Series[str]", options: ReadOptions, must_be_numeric: bool
) -> "pd.Series[Any] | None":
    """The column as numbers, or None if it holds words or codes."""
    name = str(column.name)
    cells = [cell for cell in column.dropna().unique() if cell.strip().lower() not in MISSING_MARKS]
    possible = decimal_marks(cells)
    # Bare digits that were kept as text are codes.
    has_marks = any(re.search("[.,%]", cell) for cell in cells)
    if not possible or not (has_marks or must_be_numeric):
        return None
    file_mark = options.decimal
    if file_mark is None and not any("," in cell for cell in cells):
        file_mark = "."
    mark = choose_decimal_mark(name, cells, possible, options.decimal, file_mark)
    numbers = parse_numbers(cells, name, mark, options.percent)
    return column.astype(object).map(dict(zip(cells, numbers, strict=True)))


def read_dates(frame: pd.DataFrame, options: ReadOptions, expected: Expectations) -> list[str]:
    """Turn dates in text into real dates, in place, if the key `dates` gives their order."""
    if options.dates in (None, "text"):
        return []
    changed = []
    for name in frame.columns:
        if not starts_like_dates(frame[name]) or expected.wants_text(name):
            continue
        with _refusing_only_if_used(name, expected):
            formats = text_formats(frame[name])
            if not formats:
                raise unreadable_dates(frame[name], options.dates)
            frame[name] = choose_format(frame[name], formats, options.dates).parse(frame[name])
            changed.append(name)
    return [f"The text in {listing(changed)} was read as dates."] if changed else []


def _refusing_only_if_used(name: str, expected: Expectations) -> AbstractContextManager[None]:
    """A context that swallows a refusal if the audit does not use the column."""
    return nullcontext() if expected.may_use(name) else suppress(InputError)
