"""Telling a quoted cell of several lines from a stray quote that takes in whole rows."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.header import is_number_like
from evenhand.errors import InputError

# RE2 refuses a larger count of repeats.
_MAX_REPEATS = 900
_CELLS_EXAMINED = 1000


def check_quotes(cells: pa.Table, content: bytes, name: str, separator: str) -> list[str]:
    """Refuse a stray quote. Give a note on a cell that might be one."""
    mark = re.escape(separator) if separator != "\t" else separator
    suspects = _cells_with_rows_inside(cells, mark)
    if not suspects:
        return []

    is_well_formed = _is_well_formed(content, mark)
    notes = []
    for row, column in sorted(suspects):
        row_cells = [texts[row].as_py() for texts in cells.columns]
        unquoted = separator.join(row_cells)
        lines = [line.split(separator) for line in unquoted.splitlines() if line]
        splits_into_rows = len(lines) > 1 and all(len(line) == len(row_cells) for line in lines)
        start = row_cells[column].strip().partition("\n")[0][:40]
        where = f"in data row {row + 1:,}, the cell that starts '{start}'"
        if not is_well_formed or (splits_into_rows and _share_numbers(lines)):
            raise InputError(
                f"{name}: {where} opens a quote that takes in the rows after it. Close or remove "
                "the quote."
            )
        if splits_into_rows:
            notes.append(f"Read as one cell, though its lines could be rows: {where}.")
    return notes[:1]


def _cells_with_rows_inside(cells: pa.Table, mark: str) -> list[tuple[int, int]]:
    """The row and column of cells that hold a line with as many separators as a row has."""
    repeats = min(cells.num_columns - 1, _MAX_REPEATS)
    line_as_long_as_a_row = f"[\\r\\n]([^\\r\\n{mark}]*{mark}){{{repeats}}}"
    suspects = []
    for column, texts in enumerate(cells.columns):
        matches = pc.match_substring_regex(texts, line_as_long_as_a_row)
        if pc.any(matches).as_py():
            rows = pc.indices_nonzero(matches)[:_CELLS_EXAMINED].to_pylist()
            suspects += [(row, column) for row in rows]
    return suspects


def _is_well_formed(content: bytes, mark: str) -> bool:
    """Whether every quote that opens a cell is closed at the end of that cell."""
    quoted = '"(?:[^"]|"")*" *'
    unquoted = f'[^"{mark}\\r\\n][^{mark}\\r\\n]*'
    cell = f"(?:{quoted}|{unquoted})?"
    whole = f"\\A{cell}(?:[{mark}\\r\\n]{cell})*\\z"
    data = pa.array([content], pa.large_binary())
    return bool(pc.match_substring_regex(data, whole)[0].as_py())


def _share_numbers(lines: list[list[str]]) -> bool:
    """Whether some column has a number in every line, as rows of a table would."""
    return any(all(map(is_number_like, column)) for column in zip(*lines, strict=True))
