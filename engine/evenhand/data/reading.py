"""From a file or a data frame to the table that the audit uses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.cells import type_cells
from evenhand.data.delimited import read_delimited
from evenhand.data.numbers import MISSING_MARKS, decimal_marks
from evenhand.data.parquet import read_parquet
from evenhand.data.table import Expectations, Table
from evenhand.data.values import Vocabulary, fold, natural_order
from evenhand.data.workbooks import read_workbook
from evenhand.errors import InputError
from evenhand.read_options import ReadOptions

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_TOTALS = ("total", "totals", "grand total", "sum")


def read_table(content: bytes, name: str, options: ReadOptions, expected: Expectations) -> Table:
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or name.endswith(".parquet")):
        return table_from_frame(read_parquet(content, name), options, expected, name)
    if content.startswith(_OLD_EXCEL):
        raise InputError(
            f"{name} is an old or password-protected workbook. Save it as .xlsx or CSV."
        )
    reader = read_workbook if content.startswith(b"PK\x03\x04") else read_delimited
    read = reader(content, name, options, expected.used)
    cells, blank_notes = _without_blanks(read.table)
    cells, summary_notes = _without_summaries(cells)
    cells = cells.rename_columns(_column_names(cells.column_names, name, expected.used))
    typed = type_cells(replace(read, table=cells), options, expected)
    frame = typed.frame
    if (
        frame.shape[1] > 1
        and frame.iloc[:, 0].isna().any()
        and (void := frame.isna().all(axis=1)).any()
    ):
        frame = frame[~void].reset_index(drop=True)
        blank_notes.append(f"Rows of nothing but missing values skipped: {void.sum():,}.")
    frame = _conformed(frame, name, expected)
    return Table(frame, (*read.notes, *blank_notes, *summary_notes, *typed.notes))


def table_from_frame(
    frame: pd.DataFrame, options: ReadOptions, expected: Expectations, name: str = "The data"
) -> Table:
    names = _column_names([str(column) for column in frame.columns], name, expected.used)
    frame = frame.set_axis(names, axis="columns").reset_index(drop=True)
    return Table(_conformed(frame, name, expected))


def _without_blanks(cells: pa.Table) -> tuple[pa.Table, list[str]]:
    def blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.equal(pc.utf8_trim_whitespace(column), "")

    named = zip(cells.column_names, cells.columns, strict=True)
    kept = [at for at, (name, data) in enumerate(named) if name or not pc.all(blank(data)).as_py()]
    cells = cells.select(kept)
    if not kept or not pc.any(blank(cells.column(0))).as_py():
        return cells, []
    empty = reduce(pc.and_, map(blank, cells.columns))
    count = pc.sum(empty).as_py()
    return cells.filter(pc.invert(empty)), [f"Empty rows skipped: {count:,}."] if count else []


def _without_summaries(cells: pa.Table) -> tuple[pa.Table, list[str]]:
    """Leave out rows that are no people: the header over again, and a last row of totals."""
    notes = []
    if cells.num_columns > 1 and pc.any(pc.equal(cells.column(0), cells.column_names[0])).as_py():
        repeated = reduce(pc.and_, map(pc.equal, cells.columns, cells.column_names))
        if count := pc.sum(repeated).as_py():
            cells = cells.filter(pc.invert(repeated))
            notes.append(f"Repeats of the header skipped: {count:,}.")
    first = cells.column(0) if cells.num_columns and cells.num_rows > 1 else None
    is_total = first is not None and fold(first[-1].as_py()).rstrip(":") in _TOTALS
    if first is not None and is_total and pc.sum(pc.equal(first, first[-1])).as_py() == 1:
        notes.append(f"The last row, '{first[-1].as_py()}', was skipped.")
        cells = cells.slice(0, cells.num_rows - 1)
    return cells, notes


def _column_names(names: Sequence[str], file_name: str, used: frozenset[str]) -> list[str]:
    """A name that differs from a wanted one only in case or spacing takes the wanted spelling."""
    wanted = {fold(name): name for name in sorted(used) if name not in names}
    folded = Counter(map(fold, names))
    result = [
        wanted.get(fold(name), name) if folded[fold(name)] == 1 and name not in used else name
        for name in names
    ]
    result = [name or f"Unnamed: {place}" for place, name in enumerate(result)]
    for name, count in Counter(result).items():
        if count > 1:
            raise InputError(
                f"{file_name} has {count} columns called '{name}'. Rename all but one."
            )
    return result


def _conformed(frame: pd.DataFrame, name: str, expected: Expectations) -> pd.DataFrame:
    """Give each column the type that the model was trained on, or say why it cannot have it."""
    if frame.empty:
        raise InputError(f"{name} has no rows of data.")
    for column in frame.columns:
        if column in expected.categories:
            frame[column] = _as_known(frame[column], expected.categories[column])
        if column in expected.categorical_dtype:
            frame[column] = _as_categorical(frame[column], expected.categories.get(column, ()))
        elif column in expected.numeric:
            _require_numbers(frame[column], column)
        if column in expected.used and frame[column].dtype.kind == "f":
            infinite = np.flatnonzero(np.isinf(frame[column].to_numpy(float, na_value=np.nan)))
            if len(infinite):
                raise InputError(
                    f"Column '{column}' is infinite in data row {infinite[0] + 1:,}. "
                    "Replace it with a number or leave the cell empty."
                )
    return frame


def _as_known(column: "pd.Series[Any]", known: Sequence[Any]) -> "pd.Series[Any]":
    if known and all(isinstance(category, float) for category in known) and column.dtype == int:
        return column.astype(float)
    vocabulary, exact = Vocabulary(known), set(known)
    strangers = [value for value in column.dropna().unique() if value not in exact]
    places = {value: vocabulary.find(value) for value in strangers}
    renamed = {value: known[place] for value, place in places.items() if place is not None}
    if not renamed:
        return column
    return column.astype(object).map(lambda value: renamed.get(value, value)).infer_objects()


def _as_categorical(column: "pd.Series[Any]", known: Sequence[Any]) -> "pd.Series[Any]":
    if isinstance(column.dtype, pd.CategoricalDtype) and (
        not known or set(column.cat.categories) == set(known)
    ):
        return column.cat.reorder_categories(list(known)) if known else column
    unseen = sorted(set(column.dropna().unique()) - set(known), key=natural_order)
    return column.astype(pd.CategoricalDtype([*known, *unseen]))


def _require_numbers(column: "pd.Series[Any]", name: str) -> None:
    if pd.api.types.is_numeric_dtype(column):
        return
    words = [
        value
        for value in column.dropna().unique()
        if isinstance(value, str) and not decimal_marks([value])
    ]
    word = min(words, key=lambda word: word.casefold() in MISSING_MARKS, default=None)
    if word is not None:
        row = np.flatnonzero(column == word)[0]
        raise InputError(
            f"Column '{name}' should hold numbers, but data row {row + 1:,} holds '{word}'. "
            "Write a plain number there, or leave the cell empty."
        )
