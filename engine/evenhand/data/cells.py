"""Giving each column of text cells its type."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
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
    decimal_marks,
    parse_numbers,
)
from evenhand.data.table import Expectations, Table
from evenhand.data.values import Vocabulary, normalise_text
from evenhand.errors import InputError, listing
from evenhand.settings.read_options import ReadOptions


@dataclass(frozen=True)
class Cells:
    """A table of text, as it stood in the file."""

    table: pa.Table
    notes: list[str]
    separator: str = ","
    # Folded names of columns whose numbers were stored as numbers, and so have a decimal point.
    with_points: frozenset[str] = frozenset()
    # Likewise, of columns with cells that were stored as dates.
    with_dates: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Spellings:
    """A column as its distinct cells, so that the slow work is done once for each."""

    cells: list[str]
    column: pa.ChunkedArray
    marks: set[DecimalMark]

    def spread(self, values: Sequence[Any]) -> "pd.Series[Any]":
        if values == self.cells:
            return pd.Series(self.column.to_pandas())
        typed = pd.Series([np.nan if value is None else value for value in values])
        codes = pc.index_in(self.column, pa.array(self.cells, self.column.type))
        return typed.take(codes.to_numpy()).reset_index(drop=True)


def type_cells(read: Cells, options: ReadOptions, expected: Expectations) -> Table:
    cells, separator = read.table, read.separator
    columns: dict[str, pd.Series[Any]] = {}
    awkward: dict[str, _Spellings] = {}
    texts: dict[str, pa.ChunkedArray] = {}
    evidence: set[DecimalMark] = set()

    def first_look(name: str) -> "pd.Series[Any] | _Spellings":
        column = cells.column(name)
        if options.missing:
            is_listed = pc.is_in(pc.utf8_trim_whitespace(column), pa.array(options.missing))
            column = pc.if_else(is_listed, "", column)
        texts[name], mark = (
            column,
            "." if normalise_text(name) in read.with_points else options.decimal,
        )
        numbers = (
            None
            if name in expected.categories or name in expected.texts
            else _plain_numbers(column, mark)
        )
        return _spellings(column) if numbers is None else numbers

    # Arrow works without the interpreter lock.
    with ThreadPoolExecutor() as threads:
        looks = list(threads.map(first_look, cells.column_names))
    for name, look in zip(cells.column_names, looks, strict=True):
        is_stored = normalise_text(name) in read.with_points
        if isinstance(look, _Spellings):
            awkward[name] = look
            # Between commas, a quoted `1,4` in a column that nothing uses may well be a list.
            is_witness = name not in expected.categories and (
                separator != "," or name in expected.used
            )
            if len(awkward[name].marks) == 1 and is_witness and not is_stored:
                evidence |= awkward[name].marks
        else:
            columns[name] = look
            if (
                look.dtype.kind == "f"
                and not is_stored
                and "," not in decimal_marks(_present(texts[name][:1000]))
            ):
                evidence.add(".")

    file_mark = options.decimal or (next(iter(evidence)) if len(evidence) == 1 else None)
    # Semicolons stand between columns where commas stand in numbers.
    doubts_points = file_mark is None and separator == ";"
    if (file_mark == "," and options.decimal is None) or doubts_points:
        # Here `1.200` may be twelve hundred, which the quick path read as 1.2.
        for name in [name for name, numbers in columns.items() if numbers.dtype.kind == "f"]:
            if normalise_text(name) not in read.with_points:
                awkward[name] = _spellings(texts[name])

    notes = ["Numbers were read with a decimal comma."] if file_mark == "," else []
    missing_marks: set[str] = set()
    for name, spellings in awkward.items():
        try:
            mark = file_mark or (None if doubts_points or _has_comma(spellings) else ".")
            own = (
                options.model_copy(update={"decimal": "."})
                if normalise_text(name) in read.with_points
                else options
            )
            values = _values(name, spellings, own, "." if own is not options else mark, expected)
        except InputError:
            if name in expected.used:
                raise
            values = _texts(spellings.cells)
        columns[name] = spellings.spread(values)
        if name in expected.categories:
            pairs = zip(spellings.cells, values, strict=True)
            words = {
                cell.strip(): value
                for cell, value in pairs
                if isinstance(value, str) and value != cell
            }
            notes += respelling_note(name, words)
        pairs = zip(spellings.cells, values, strict=True)
        missing_marks |= {cell.strip() for cell, value in pairs if value is None} - {""}
    if missing_marks:
        notes.append(f"Read as missing values: {listing(sorted(missing_marks))}.")
    if options.decimal is None and file_mark != ",":
        for name, column in columns.items():
            is_stored = normalise_text(name) in read.with_points
            if column.dtype.kind == "f" and not is_stored and expected.may_use(name):
                notes += _check_points(name, texts[name], file_mark)
    frame = pd.DataFrame({name: columns[name] for name in cells.column_names}, copy=False)
    hidden = filter(expected.hides_values, cells.column_names)
    written = pa.table({name: texts[name] for name in hidden}).to_pandas()
    return Table(frame, tuple(notes), written=written)


def _plain_numbers(column: pa.ChunkedArray, decimal: str | None) -> "pd.Series[Any] | None":
    """The quick path: a column that holds only numbers as programs write them, and blanks."""
    blank = pc.equal(column, "")
    if pc.any(blank).as_py():
        column = pc.if_else(blank, None, column)
    for kind in [pa.int64()] if decimal == "," else [pa.int64(), pa.float64()]:
        try:
            column[:100].cast(kind)
            return pd.Series(column.cast(kind).to_pandas(), copy=False)
        except pa.ArrowInvalid:
            continue
    return None


def _check_points(name: str, column: pa.ChunkedArray, file_mark: DecimalMark | None) -> list[str]:
    """Refuse a column such as `378`, `6.248`, or give a note if others show a decimal point.

    Whatever writes 6.248 as a decimal also writes 378.000, or else drops zeros and writes 6.25.
    """
    if "," not in decimal_marks(_present(column[:1000])):
        return []
    cells = [cell.strip() for cell in _present(column.unique())]
    with_point = next((cell for cell in cells if "." in cell), None)
    has_bare_number = any(re.fullmatch(r"[1-9]\d{0,2}", cell) for cell in cells)
    if with_point is None or not has_bare_number or decimal_marks(cells) != {".", ","}:
        return []
    if file_mark is None:
        raise _unclear_mark(name, with_point)
    return [
        f"In '{name}', the point in '{with_point}' was read as a decimal point, as in other "
        "columns. If it separates thousands, remove it from the file."
    ]


def _has_comma(spellings: _Spellings) -> bool:
    return bool(spellings.marks) and any("," in cell for cell in spellings.cells)


def _present(column: pa.ChunkedArray) -> list[str]:
    return [cell for cell in column.to_pylist() if not _is_missing(cell)]


def _is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING_MARKS


def _spellings(column: pa.ChunkedArray) -> _Spellings:
    cells = column.unique().to_pylist()
    marks = decimal_marks(cell for cell in cells if not _is_missing(cell))
    return _Spellings(cells, column, marks)


def _values(
    name: str,
    spellings: _Spellings,
    options: ReadOptions,
    file_mark: DecimalMark | None,
    expected: Expectations,
) -> list[Any]:
    """One value for each distinct cell; None stands for missing."""
    known = expected.categories.get(name, ())
    if any(isinstance(category, str | bool) for category in known):
        vocabulary = Vocabulary(known)
        places = map(vocabulary.find, spellings.cells)
        # pandas reads `None` as missing, so a model that does not know it was trained that way.
        texts = [None if text == "None" else text for text in _texts(spellings.cells)]
        return [text if at is None else known[at] for at, text in zip(places, texts, strict=True)]

    if name in expected.texts and not all(
        re.fullmatch(r"0|-?[1-9]\d{0,14}", cell) for cell in spellings.cells
    ):
        pairs = zip(spellings.cells, _texts(spellings.cells), strict=True)
        return [
            cell.strip() if cell.strip() and normalise_text(cell) in expected.texts[name] else text
            for cell, text in pairs
        ]

    present = [cell for cell in spellings.cells if not _is_missing(cell)]
    if present and {cell.strip().casefold() for cell in present} <= {"true", "false"}:
        truths = [cell.strip().casefold() == "true" for cell in spellings.cells]
        if len(present) == len(truths):
            return truths
        pairs = zip(spellings.cells, truths, strict=True)
        return [None if _is_missing(cell) else truth for cell, truth in pairs]
    if not spellings.marks or not (present or name in expected.numeric):
        return _texts(spellings.cells)

    mark = decimal_mark(name, present, spellings.marks, options.decimal, file_mark)
    numbers = iter(parse_numbers(present, name, mark, options.percent))
    return [None if _is_missing(cell) else next(numbers) for cell in spellings.cells]


def _texts(cells: Sequence[str]) -> list[Any]:
    return [None if cell.strip().casefold() in MISSING_TEXT else cell.strip() for cell in cells]


def decimal_mark(
    name: str,
    cells: Sequence[str],
    possible: set[DecimalMark],
    chosen: DecimalMark | None,
    file_mark: DecimalMark | None,
) -> DecimalMark:
    """The mark that the cells are read with. Refuses cells that leave it open."""
    if chosen and chosen not in possible:
        odd = next(cell for cell in cells if chosen not in decimal_marks([cell]))
        raise InputError(
            f"Column '{name}' holds '{odd}', which is not a number with the decimal mark "
            f"'{chosen}'. Change 'decimal' under 'read', or mend the value."
        )
    if len(possible) == 1:
        return next(iter(possible))
    unclear = next((cell for cell in cells if "," in cell or "." in cell), None)
    if file_mark is None and unclear is not None:
        raise _unclear_mark(name, unclear)
    return file_mark or "."


def _unclear_mark(name: str, cell: str) -> InputError:
    return InputError(
        f"Column '{name}' holds '{cell}', whose mark may separate thousands or decimals. "
        "Name the file's decimal mark with 'read: {decimal: \".\"}' or "
        "'read: {decimal: \",\"}'."
    )
