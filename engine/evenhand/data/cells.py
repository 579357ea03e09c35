"""Giving each column of text cells its type."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.conforming import respelling_note
from evenhand.data.numbers import (
    MISSING_MARKS,
    MISSING_TEXT,
    DecimalMark,
    choose_decimal_mark,
    decimal_marks,
    parse_numbers,
    unclear_mark,
)
from evenhand.data.table import Expectations, Table
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, listing
from evenhand.settings.read_options import ReadOptions
from evenhand.text.normalising import normalise_text

# A whole number that is written the same way again after it has been read.
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,14}")
_BELOW_A_THOUSAND = re.compile(r"[1-9]\d{0,2}")
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Cells:
    """A table of text, as it stood in the file."""

    table: pa.Table
    notes: list[str]
    separator: str = ","
    # Normalised names of columns whose numbers were stored as numbers, and so have a decimal point.
    with_points: frozenset[str] = frozenset()
    # Likewise, of columns with cells that were stored as dates.
    with_dates: frozenset[str] = frozenset()
    # The positions of empty rows that the table does not hold.
    empty_rows: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Column:
    """A column of text. Unless it is plain numbers, each distinct cell is read once, in Python."""

    name: str
    cells: pa.ChunkedArray
    has_stored_numbers: bool
    # What Arrow made of it, if it holds only numbers as programs write them, and blanks.
    plain_numbers: "pd.Series[Any] | None"
    # Its distinct cells, if the first look already needed them.
    unique: pa.Array | None = None

    @cached_property
    def distinct(self) -> list[str]:
        unique = self.cells.unique() if self.unique is None else self.unique
        return list(unique.to_pylist())

    @cached_property
    def marks(self) -> set[DecimalMark]:
        """The decimal marks under which every cell is a number or missing."""
        return decimal_marks(cell for cell in self.distinct if not _is_missing(cell))

    @property
    def has_typed_decimals(self) -> bool:
        """Whether its plain numbers are floats that were text in the file."""
        is_float = self.plain_numbers is not None and self.plain_numbers.dtype.kind == "f"
        return is_float and not self.has_stored_numbers

    def sample_allows_decimal_comma(self) -> bool:
        return "," in decimal_marks(_present(self.cells[:_SAMPLE_ROWS].to_pylist()))

    def spread(self, values: Sequence[Any]) -> "pd.Series[Any]":
        """The whole column, from one value for each distinct cell."""
        if values == self.distinct:
            return pd.Series(self.cells.to_pandas())
        typed = pd.Series([np.nan if value is None else value for value in values])
        codes = pc.index_in(self.cells, pa.array(self.distinct, self.cells.type))
        return typed.take(codes.to_numpy()).reset_index(drop=True)


def type_cells(source: Cells, options: ReadOptions, expected: Expectations) -> Table:
    """The cells as numbers, booleans and text, with notes on what was assumed."""
    first_look = partial(_first_look, source, options, expected)
    # Arrow works without the interpreter lock.
    with ThreadPoolExecutor() as threads:
        columns = list(threads.map(first_look, source.table.column_names))
    file_mark = options.decimal or _mark_shown_by(columns, source.separator, expected)
    # Semicolons stand between columns where commas stand in numbers.
    doubts_points = file_mark is None and source.separator == ";"

    slow_columns = [column for column in columns if column.plain_numbers is None]
    if doubts_points or (file_mark == "," and options.decimal is None):
        # Here `1.200` may be twelve hundred, which Arrow read as 1.2.
        slow_columns += [column for column in columns if column.has_typed_decimals]

    typed = {column.name: column.plain_numbers for column in columns}
    notes = ["Numbers were read with a decimal comma."] if file_mark == "," else []
    missing_marks: set[str] = set()
    for column in slow_columns:
        is_open = doubts_points or _has_comma(column)
        mark = file_mark or (None if is_open else ".")
        values = _values_or_text(column, mark, options, expected)
        typed[column.name] = column.spread(values)
        value_of = dict(zip(column.distinct, values, strict=True))
        if column.name in expected.categories:
            notes += respelling_note(column.name, _respelt_words(value_of))
        missing_marks |= {cell.strip() for cell, value in value_of.items() if value is None}
    missing_marks.discard("")
    if missing_marks:
        notes.append(f"Read as missing values: {listing(sorted(missing_marks))}.")

    frame = pd.DataFrame(typed, copy=False)
    if options.decimal is None and file_mark != ",":
        for column in columns:
            if frame[column.name].dtype.kind == "f" and expected.may_use(column.name):
                notes += _check_points(column, file_mark)
    hidden = {column.name: column.cells for column in columns if expected.hides_values(column.name)}
    return Table(frame, tuple(notes), written=pa.table(hidden).to_pandas())


def _first_look(source: Cells, options: ReadOptions, expected: Expectations, name: str) -> _Column:
    """The column with the user's missing marks blanked, and as numbers if Arrow can read it."""
    cells = source.table.column(name)
    if options.missing:
        is_listed = pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(options.missing))
        cells = pc.if_else(is_listed, "", cells)
    has_stored_numbers = normalise_text(name) in source.with_points
    numbers = None
    if name not in expected.categories and name not in expected.texts:
        numbers = _plain_numbers(cells, "." if has_stored_numbers else options.decimal)
    unique = cells.unique() if numbers is None else None
    return _Column(name, cells, has_stored_numbers, numbers, unique)


def _plain_numbers(cells: pa.ChunkedArray, mark: DecimalMark | None) -> "pd.Series[Any] | None":
    is_blank = pc.equal(cells, "")
    if pc.any(is_blank).as_py():
        cells = pc.if_else(is_blank, None, cells)
    number_types = [pa.int64()] if mark == "," else [pa.int64(), pa.float64()]
    for number_type in number_types:
        try:
            # Failing on a few cells is much quicker than failing on all.
            cells[:100].cast(number_type)
            return pd.Series(cells.cast(number_type).to_pandas(), copy=False)
        except pa.ArrowInvalid:
            continue
    return None


def _mark_shown_by(
    columns: Sequence[_Column], separator: str, expected: Expectations
) -> DecimalMark | None:
    """The file's decimal mark, if some columns allow only it and none allows only the other."""
    evidence: set[DecimalMark] = set()
    for column in columns:
        if column.has_stored_numbers or column.name in expected.categories:
            continue
        if column.plain_numbers is None:
            # Between commas, a quoted `1,4` in a column that nothing uses may well be a list.
            may_be_list = separator == "," and column.name not in expected.used
            if len(column.marks) == 1 and not may_be_list:
                evidence |= column.marks
        elif column.has_typed_decimals and not column.sample_allows_decimal_comma():
            evidence.add(".")
    return evidence.pop() if len(evidence) == 1 else None


def _check_points(column: _Column, file_mark: DecimalMark | None) -> list[str]:
    """Refuse a column such as `378`, `6.248`, or give a note if others show a decimal point.

    Whatever writes 6.248 as a decimal also writes 378.000, or else drops zeros and writes 6.25.
    """
    if column.has_stored_numbers or not column.sample_allows_decimal_comma():
        return []
    cells = [cell.strip() for cell in _present(column.distinct)]
    with_point = next((cell for cell in cells if "." in cell), None)
    has_bare_number = any(map(_BELOW_A_THOUSAND.fullmatch, cells))
    if with_point is None or not has_bare_number or column.marks != {".", ","}:
        return []
    if file_mark is None:
        raise unclear_mark(column.name, with_point)
    return [
        f"In '{column.name}', the point in '{with_point}' was read as a decimal point, as in other "
        "columns. If it separates thousands, remove it from the file."
    ]


def _has_comma(column: _Column) -> bool:
    """Whether the column holds numbers, and one of them has a comma."""
    return bool(column.marks) and any("," in cell for cell in column.distinct)


def _present(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if not _is_missing(cell)]


def _is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING_MARKS


def _respelt_words(value_of: Mapping[str, Any]) -> dict[str, str]:
    return {
        cell.strip(): value
        for cell, value in value_of.items()
        if isinstance(value, str) and value != cell
    }


def _values_or_text(
    column: _Column, file_mark: DecimalMark | None, options: ReadOptions, expected: Expectations
) -> list[Any]:
    """The column's values. If they cannot be read and the audit does not use them, its text."""
    try:
        return _values(column, file_mark, options, expected)
    except InputError:
        if column.name in expected.used:
            raise
        return [_as_text(cell) for cell in column.distinct]


def _values(
    column: _Column, file_mark: DecimalMark | None, options: ReadOptions, expected: Expectations
) -> list[Any]:
    """One value for each distinct cell; None stands for missing."""
    name = column.name
    cells = column.distinct
    known = expected.categories.get(name, ())
    if any(isinstance(category, str | bool) for category in known):
        vocabulary = Vocabulary(known)
        return [_as_category(cell, vocabulary) for cell in cells]
    if name in expected.texts and not all(map(_PLAIN_INTEGER.fullmatch, cells)):
        return [_as_word(cell, expected.texts[name]) for cell in cells]

    present = _present(cells)
    if present and all(cell.strip().casefold() in ("true", "false") for cell in present):
        return [None if _is_missing(cell) else cell.strip().casefold() == "true" for cell in cells]
    if not column.marks or not (present or name in expected.numeric):
        return [_as_text(cell) for cell in cells]

    if column.has_stored_numbers:
        mark = choose_decimal_mark(name, present, column.marks, chosen=".", file_mark=".")
    else:
        mark = choose_decimal_mark(name, present, column.marks, options.decimal, file_mark)
    numbers = iter(parse_numbers(present, name, mark, options.percent))
    return [None if _is_missing(cell) else next(numbers) for cell in cells]


def _as_category(cell: str, vocabulary: Vocabulary) -> Any:
    """The model's own category for the cell, or else its text."""
    index = vocabulary.find(cell)
    if index is not None:
        return vocabulary.known[index]
    text = _as_text(cell)
    # pandas reads `None` as missing, so a model that does not know it was trained that way.
    return None if text == "None" else text


def _as_word(cell: str, known_words: frozenset[str]) -> str | None:
    """The cell's text. A mark such as `NA` stays text if it is among the model's words."""
    if cell.strip() and normalise_text(cell) in known_words:
        return cell.strip()
    return _as_text(cell)


def _as_text(cell: str) -> str | None:
    text = cell.strip()
    return None if text.casefold() in MISSING_TEXT else text
