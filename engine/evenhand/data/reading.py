"""From a file or a data frame to the table that the audit uses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.cells import Cells, type_cells
from evenhand.data.compression import ZIP, unpacked
from evenhand.data.conforming import conform
from evenhand.data.dates import ISO, as_iso_text, holds_dates
from evenhand.data.delimited import read_delimited
from evenhand.data.frames import blank_marks, read_dates, read_numbers, retyped
from evenhand.data.limits import SizeLimit
from evenhand.data.numbers import DecimalMark
from evenhand.data.origins import Origins
from evenhand.data.parquet import read_parquet
from evenhand.data.selection import select_rows
from evenhand.data.skipping import only_people, without_blank_columns
from evenhand.data.table import Expectations, Table, require_columns
from evenhand.errors import InputError, refusal_at
from evenhand.records import Bools
from evenhand.settings.read_options import ReadOptions, Source, keys_for
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MAX_NOTES_ON_NAMES = 10


def read_table(content: bytes, name: str, options: ReadOptions, expected: Expectations) -> Table:
    """Read a text table, a workbook or a Parquet file, any of which may be compressed."""
    limit = SizeLimit(name, len(content))
    inner = unpacked(content, limit)
    text_limit = None
    if inner is not None:
        content = inner
        text_limit = limit
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or name.endswith(".parquet")):
        _require_usable_keys(options, "Parquet file", name, expected)
        return _from_typed(read_parquet(content, limit, expected), name, options, expected)
    if content.startswith(_OLD_EXCEL):
        raise InputError(
            f"{name} is an old or password-protected workbook. Save it as .xlsx or CSV."
        )
    if content.startswith(ZIP):
        # Imported here, so that no other kind of file waits for openpyxl.
        from evenhand.data.workbooks import read_workbook

        _require_usable_keys(options, "workbook", name, expected)
        cells = read_workbook(content, limit, options, expected)
    else:
        _require_usable_keys(options, "text table", name, expected)
        cells = read_delimited(content, name, options, expected.named, text_limit)
    return _from_cells(cells, name, options, expected)


def table_from_frame(
    frame: pd.DataFrame, options: ReadOptions, expected: Expectations, name: str = "The data"
) -> Table:
    """Read a data frame. Levels of its index that the audit uses become columns."""
    _require_usable_keys(options, "data frame", name, expected)
    named = expected.named
    levels = [level for level in frame.index.names if level in named and level not in frame]
    if levels:
        frame = frame.reset_index(levels)
    return _from_typed(frame, name, options, expected)


def _require_usable_keys(
    options: ReadOptions, source: Source, name: str, expected: Expectations
) -> None:
    for key in options.model_dump(exclude_defaults=True):
        if key not in keys_for(source) and not expected.is_further_file:
            raise refusal_at(
                ("read", key),
                f"{name} is a {source}, to which this key does not apply. Remove it.",
                in_form=f"This does not apply to {name}, which is a {source}. Set it to 'Detect'.",
            )


def _from_typed(
    frame: pd.DataFrame, name: str, options: ReadOptions, expected: Expectations
) -> Table:
    """The table for a frame or a Parquet file, whose columns already have types."""

    def are_equal(first: int, second: int) -> bool:
        return frame.iloc[:, first].equals(frame.iloc[:, second])

    names, notes = _column_names(list(map(str, frame.columns)), name, expected, are_equal)
    frame = frame.set_axis(names, axis="columns").reset_index(drop=True)
    origins = Origins.of_all(len(frame))
    recoded = expected.recoded.intersection(names)
    file_values = {column: list(frame[column].dropna().unique()) for column in recoded}
    if expected.where and not frame.empty:
        is_kept, origins = select_rows(frame, expected.where, origins, options, ".")
        frame = retyped(frame[is_kept].reset_index(drop=True), frame, expected)
    ids = _typed_ids(frame[expected.id]) if expected.id in frame else None
    notes += blank_marks(frame, options.missing)
    notes += read_numbers(frame, options, expected)
    if options.dates == "text":
        for column in names:
            if holds_dates(frame[column]):
                frame[column] = as_iso_text(frame[column])
    table = Table(
        frame, tuple(notes), has_own_types=True, origins=origins, ids=ids, file_values=file_values
    )
    return _finished(table, name, options, expected)


def _typed_ids(column: "pd.Series[Any]") -> "pd.Series[str]":
    return column.astype(object).map(spell, na_action="ignore").fillna("").astype(str)


def _from_cells(source: Cells, name: str, options: ReadOptions, expected: Expectations) -> Table:
    """The table for a text file or a workbook, whose cells are all text."""
    cells, origins, row_notes = only_people(without_blank_columns(source.table), _origins(source))

    def are_equal(first: int, second: int) -> bool:
        return bool(cells.column(first).equals(cells.column(second)))

    names, name_notes = _column_names(cells.column_names, name, expected, are_equal)
    named = cells.rename_columns(names)
    recoded = expected.recoded.intersection(names)
    file_values = {column: named.column(column).unique().to_pylist() for column in recoded}
    if expected.where and named.num_rows:
        named, origins = _selected(replace(source, table=named), origins, options, expected)
    table = type_cells(replace(source, table=named), options, expected)
    is_void = _void_rows(table.frame)
    if is_void.any():
        row_notes.append(f"Rows of nothing but missing values skipped: {is_void.sum():,}.")
        # Without those gaps, a column may hold whole numbers after all.
        named = named.filter(~is_void)
        origins = origins.without(is_void, "empty")
        table = type_cells(replace(source, table=named), options, expected)
    notes = [*source.notes, *row_notes, *name_notes, *table.notes]

    # Marks were matched as text, where -999 is not -999.0. But `1.000` may be a thousand.
    marks = [mark for mark in options.missing if not re.search(r"\.\d{3}$", mark)]
    notes += blank_marks(table.frame, marks)
    blank_marks(table.written, marks)
    if options.dates != "text":
        for column, original in zip(names, cells.column_names, strict=True):
            if normalise_text(original) in source.with_dates and not expected.wants_text(column):
                table.frame[column] = _stored_dates(table.frame[column])
    ids = _written_ids(named, expected)
    table = replace(table, notes=tuple(notes), origins=origins, ids=ids, file_values=file_values)
    return _finished(table, name, options, expected)


def _origins(source: Cells) -> Origins:
    is_empty = np.zeros(source.table.num_rows + len(source.empty_rows), dtype=bool)
    is_empty[list(source.empty_rows)] = True
    return Origins.of_all(len(is_empty)).without(is_empty, "empty")


def _selected(
    source: Cells, origins: Origins, options: ReadOptions, expected: Expectations
) -> tuple[pa.Table, Origins]:
    """The cells of the rows that meet the conditions, and their origins."""
    cells = source.table
    tested = [name for name in cells.column_names if name in expected.where]
    if len(tested) < len(expected.where):
        require_columns(pd.DataFrame(columns=cells.column_names), expected.where, ("where",))
    # Semicolons stand between columns where commas stand in numbers.
    mark: DecimalMark | None = None if source.separator == ";" else "."
    frame = cells.select(tested).to_pandas()
    is_kept, origins = select_rows(frame, expected.where, origins, options, mark)
    return cells.filter(is_kept), origins


def _written_ids(cells: pa.Table, expected: Expectations) -> "pd.Series[str] | None":
    """The ids as text, so that `007` keeps its zeros."""
    if expected.id not in cells.column_names:
        return None
    return pd.Series(pc.utf8_trim_whitespace(cells.column(expected.id)).to_pandas())


def _void_rows(frame: pd.DataFrame) -> Bools:
    """A mask of the rows that have several cells, all of them missing."""
    if frame.shape[1] < 2 or not frame.iloc[:, 0].hasnans:
        return np.zeros(len(frame), dtype=bool)
    return np.asarray(frame.isna().all(axis=1))


def _stored_dates(column: "pd.Series[str]") -> "pd.Series[str] | pd.Series[pd.Timestamp]":
    """A workbook's date cells as dates, unless the column holds something else as well."""
    is_date = column.astype(str).str.match(r"\d{4}-\d\d-\d\d( [\d:.]+)?$")
    if not is_date.equals(column.notna()):
        return column
    dates = ISO.parse(column)
    return dates if dates.notna().equals(is_date) else column


def _finished(table: Table, name: str, options: ReadOptions, expected: Expectations) -> Table:
    """The steps that all sources share: dates in text, and the types that the model needs."""
    if table.frame.empty:
        raise InputError(f"{name} has no rows of data.")
    if expected.weight in table.frame:
        table = _without_weightless_rows(table, table.frame[expected.weight])
    date_notes = read_dates(table.frame, options, expected)
    type_notes = conform(table.frame, expected, table.file_rows)
    return replace(table, notes=(*table.notes, *date_notes, *type_notes))


def _without_weightless_rows(table: Table, weights: "pd.Series[Any]") -> Table:
    """Leave out the rows that weigh 0. If all do, they stay for the check of the weights."""
    is_kept = pd.to_numeric(weights.astype(object), errors="coerce").to_numpy(float) != 0
    if is_kept.all() or not is_kept.any():
        return table
    assert table.origins is not None
    written = table.written
    return replace(
        table,
        frame=table.frame[is_kept].reset_index(drop=True),
        written=written if written.empty else written[is_kept].reset_index(drop=True),
        origins=table.origins.without(~is_kept, "no_weight"),
        ids=None if table.ids is None else table.ids[is_kept].reset_index(drop=True),
    )


def _column_names(
    names: Sequence[str],
    file_name: str,
    expected: Expectations,
    are_equal: Callable[[int, int], bool],
) -> tuple[list[str], list[str]]:
    """Distinct names, and notes. A repeat of `x` is called `x.1`, as pandas calls it."""
    names = _in_wanted_spelling(names, expected.named)
    names = [name or f"Unnamed: {index}" for index, name in enumerate(names)]
    distinct: dict[str, int] = {}
    notes = []
    for index, name in enumerate(names):
        if name not in distinct:
            distinct[name] = index
            continue
        numbered = (f"{name}.{number}" for number in range(1, len(names) + 1))
        taken = {*distinct, *names}
        new_name = next(candidate for candidate in numbered if candidate not in taken)
        # Whoever names `x.1` knows which of the two `x` is.
        is_unclear = name in expected.named and new_name not in expected.named
        if is_unclear and not are_equal(distinct[name], index):
            raise InputError(
                f"{file_name} has {names.count(name)} columns called '{name}', and they differ. "
                "Rename all but one."
            )
        distinct[new_name] = index
        notes.append(f"A further column called '{name}' was read as '{new_name}'.")
    return list(distinct), notes[:_MAX_NOTES_ON_NAMES]


def _in_wanted_spelling(names: Sequence[str], used: frozenset[str]) -> list[str]:
    """The names, each spelt as the audit spells it if the two differ only in case or spacing."""
    wanted = {normalise_text(name): name for name in sorted(used) if name not in names}
    counts = Counter(map(normalise_text, names))

    def respelt(name: str) -> str:
        normalised = normalise_text(name)
        if name in used or counts[normalised] > 1:
            return name
        return wanted.get(normalised, name)

    return [respelt(name) for name in names]
