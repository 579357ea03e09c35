"""Keeping the rows that meet the conditions under `where`.

This comes before a column is given its type, so a row that is left out may hold anything.
"""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.numbers import (
    MISSING_MARKS,
    MISSING_TEXT,
    DecimalMark,
    choose_decimal_mark,
    decimal_marks,
    parse_numbers,
)
from evenhand.data.origins import Origins
from evenhand.data.table import require_columns
from evenhand.data.values import Spellings, natural_order
from evenhand.errors import InputError, listing, refusal_at
from evenhand.records import Bools, Floats, LeftOut, Scalar
from evenhand.settings.conditions import Condition, Range
from evenhand.settings.people import MISSING
from evenhand.settings.read_options import ReadOptions
from evenhand.text.wording import spell

_MOST_WORDS = 3


def select_rows(
    frame: pd.DataFrame,
    where: Mapping[str, Condition],
    origins: Origins,
    options: ReadOptions,
    file_mark: DecimalMark | None,
) -> tuple[Bools, Origins]:
    """Return a mask of the rows to keep, and their origins.

    `file_mark` is None where the kind of file casts doubt on the decimal point.
    """
    require_columns(frame, where, ("where",))
    columns = {name: _Column(frame[name], options) for name in where}
    is_listed = {
        name: columns[name].holds_any(condition)
        for name, condition in where.items()
        if not isinstance(condition, Range)
    }
    is_candidate = np.logical_and.reduce([np.ones(len(frame), dtype=bool), *is_listed.values()])

    is_kept = np.ones(len(frame), dtype=bool)
    losses = []
    for name, condition in where.items():
        column = columns[name]
        if isinstance(condition, Range):
            numbers = column.numbers(is_candidate, file_mark)
            lacks_value = np.isnan(numbers)
            meets = _is_within(numbers, condition)
        else:
            lacks_value = column.is_missing
            meets = is_listed[name]
        is_dropped = is_kept & ~meets
        failing = int((is_dropped & ~lacks_value).sum())
        losses.append(LeftOut(cause="condition", rows=failing, column=name))
        if lacking := int((is_dropped & lacks_value).sum()):
            words = column.commonest_words(is_dropped & lacks_value)
            losses.append(LeftOut(cause="no_value", rows=lacking, column=name, words=words))
        if not (is_kept & meets).any():
            raise _keeps_no_rows(name, int(is_kept.sum()), len(frame))
        is_kept &= meets
    return is_kept, Origins(origins.file_rows[is_kept], (*origins.left_out, *losses))


def _is_within(numbers: Floats, limits: Range) -> Bools:
    lowest = -math.inf if limits.min is None else limits.min
    highest = math.inf if limits.max is None else limits.max
    return (numbers >= lowest) & (numbers <= highest)


def _keeps_no_rows(name: str, rows_before: int, all_rows: int) -> InputError:
    rows = f"the {rows_before:,} rows"
    if rows_before < all_rows:
        rows += " that the conditions before it keep"
    problem = f"the condition on '{name}' keeps none of {rows}. Widen it, or remove it."
    return refusal_at(("where",), problem, inside=[name])


class _Column:
    """A column as its distinct values, which may be a file's text or have types."""

    def __init__(self, column: "pd.Series[Any]", options: ReadOptions) -> None:
        self._name = str(column.name)
        self._options = options
        if str(column.dtype).lower() == "float32":
            # So that a limit of 0.1 keeps float32's 0.1.
            column = column.astype(str)
        self._codes, values = pd.factorize(column, use_na_sentinel=False)
        self._values = [self._value_or_none(value) for value in values]
        marked = Spellings(self._values if options.missing else ())
        for mark in options.missing:
            for index in marked.exactly(mark):
                self._values[index] = None

    @staticmethod
    def _value_or_none(value: Any) -> Any:
        if isinstance(value, str):
            return None if value.strip().casefold() in MISSING_TEXT else value.strip()
        return None if pd.isna(value) else value

    @property
    def is_missing(self) -> Bools:
        return np.array([value is None for value in self._values], dtype=bool)[self._codes]

    def holds_any(self, wanted: Sequence[Scalar]) -> Bools:
        """Mark the rows that hold one of the values. Refuses a value that no row holds."""
        spellings = Spellings([MISSING if value is None else value for value in self._values])
        is_wanted = np.zeros(len(self._values), dtype=bool)
        for value in wanted:
            found = spellings.of(value)
            if not found:
                known = sorted(set(map(spell, spellings.values)), key=natural_order)
                raise self._refusal(
                    f"no row has '{spell(value)}' in '{self._name}'. "
                    f"Choose from {listing(known, limit=15)}."
                )
            is_wanted[found] = True
        return is_wanted[self._codes]

    def numbers(self, is_read: Bools, file_mark: DecimalMark | None) -> Floats:
        """The number in each of these rows, or NaN for a gap or a word such as `Exempt`."""
        numbers = np.full(len(self._values), np.nan)
        is_used = np.bincount(self._codes[is_read], minlength=len(numbers)) > 0
        written: dict[int, str] = {}
        others: dict[int, str] = {}
        for index, value in enumerate(self._values):
            if isinstance(value, Real):
                numbers[index] = value
            elif value is not None and decimal_marks([str(value)]):
                written[index] = str(value)
            elif value is not None and is_used[index]:
                others[index] = spell(value)
        # A row that another condition drops is counted too, but has no say in the decimal mark.
        mark = self._decimal_mark([written[at] for at in written if is_used[at]], file_mark)
        readable = {
            index: cell
            for index, cell in written.items()
            if is_used[index] or (mark in decimal_marks([cell]) and "%" not in cell)
        }
        cells = list(readable.values())
        numbers[list(readable)] = parse_numbers(cells, self._name, mark, self._options.percent)

        # Text with digits, such as `35-44` or a date, may well lie within the range.
        with_digits = [text for text in others.values() if any(map(str.isdigit, text))]
        if with_digits or (others and np.isnan(numbers).all()):
            raise self._not_numbers(with_digits or list(others.values()))
        return numbers[self._codes]

    def _decimal_mark(self, cells: list[str], file_mark: DecimalMark | None) -> DecimalMark:
        possible = decimal_marks(cells)
        if not possible:
            raise self._not_numbers([cell for cell in cells if "," in cell])
        chosen = self._options.decimal if len(possible) == 1 else None
        if any("," in cell for cell in cells):
            file_mark = None
        return choose_decimal_mark(
            self._name, cells, possible, chosen, self._options.decimal or file_mark
        )

    def commonest_words(self, rows: Bools) -> tuple[str, ...]:
        """What these rows hold in place of a number, other than gaps."""
        counts = np.bincount(self._codes[rows], minlength=len(self._values))
        held = [self._values[at] for at in np.argsort(-counts, kind="stable") if counts[at]]
        words = [spell(value) for value in held if value is not None]
        return tuple(word for word in words if word.casefold() not in MISSING_MARKS)[:_MOST_WORDS]

    def _not_numbers(self, texts: Sequence[str]) -> InputError:
        return self._refusal(
            f"'{self._name}' holds text, such as {listing(texts[:_MOST_WORDS])}, so it cannot have "
            "a range. List the values to keep instead."
        )

    def _refusal(self, problem: str) -> InputError:
        return refusal_at(("where",), problem, inside=[self._name])
