"""Splitting a text file into named columns of text cells."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evenhand.data.cells import Cells
from evenhand.data.header import PREVIEW_ROWS, find_header
from evenhand.errors import InputError, cause
from evenhand.read_options import ReadOptions

# Short files give a detector too little to tell other single-byte code pages from these.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_PREVIEW_BYTES = 2_000_000


def read_delimited(content: bytes, name: str, options: ReadOptions, used: frozenset[str]) -> Cells:
    utf8, notes = _as_utf8(content, name, options.encoding)
    has_quotes = b'"' in utf8
    head = utf8[:_PREVIEW_BYTES].decode("utf-8-sig", errors="ignore")
    lines = list(islice(io.StringIO(head, newline=None), PREVIEW_ROWS))
    separator = options.separator or _separator(lines)
    if separator == " " and not has_quotes and not options.separator:
        # Columns that are lined up with runs of spaces.
        rows = [
            " ".join(line.split()) + "\n"
            for line in io.StringIO(utf8.decode("utf-8-sig"), newline=None)
        ]
        lines, utf8 = rows[:PREVIEW_ROWS], "".join(rows).encode()
    try:
        reader = csv.reader(lines, delimiter=separator)
        numbered = [(row, reader.line_num) for row in reader]
    except (csv.Error, ValueError) as error:
        raise InputError(f"{name} is not a table ({cause(error)}). Save it as CSV.") from None
    header = find_header([row for row, _ in numbered], name, options.header, used)
    skipped_lines = numbered[header.first_row - 1][1] if header.first_row else 0
    cells = _split(utf8, name, separator, skipped_lines, len(header.names), has_quotes)
    if has_quotes:
        _require_closed_quotes(cells, name, separator)
    return Cells(cells.rename_columns(header.names), [*notes, *header.notes], separator)


def _as_utf8(content: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    if encoding is None and content.isascii() and b"\0" not in content:
        return content, []
    candidates = [encoding] if encoding else _USUAL_ENCODINGS
    match = charset_normalizer.from_bytes(content, cp_isolation=candidates, threshold=100).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{name} is not a text table in {encoding or 'a usual encoding'}. Save it as "
            "'CSV UTF-8', or name its encoding, as in 'read: {encoding: cp1251}'."
        )
    notes = []
    if match.encoding == "cp1252" and not encoding:
        notes.append("The file was read as Windows-1252. If letters look wrong, set its encoding.")
    return content if match.encoding == "utf_8" else str(match).encode(), notes


def _separator(lines: Sequence[str]) -> str:
    if lines and lines[0].startswith("sep=") and len(lines[0]) == len("sep=;\n"):
        return lines[0][4]
    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in lines[:50])
    # Spaces separate columns only where nothing else does: they also pad and stand in names.
    for candidates in (",;\t|", " "):
        if any(sum(mark in line for line in lines) > len(lines) / 4 for mark in candidates):
            dialect = clevercsv.Detector().detect(sample, delimiters=list(candidates))
            if dialect and dialect.delimiter:
                return str(dialect.delimiter)
    return ","


def _split(
    content: bytes, name: str, separator: str, skipped_lines: int, width: int, has_quotes: bool
) -> pa.Table:
    ragged = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(place) for place in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(content if content.endswith(b"\n") else content + b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped_lines),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{name} has no rows that can be read ({cause(error)}).") from None
        row = ragged[0]
        raise InputError(
            f"{name}: the line that starts '{row.text[:60]}' has {row.actual_columns} cells, but "
            f"the table has {width} columns. Mend or remove that line; a value that holds "
            f"{separator!r} needs quotes around it."
        ) from None


def _require_closed_quotes(cells: pa.Table, name: str, separator: str) -> None:
    """A quote that is never closed takes the following rows into its cell."""
    mark = re.escape(separator) if separator != "\t" else separator
    whole_row = f"[\\r\\n]([^\\r\\n{mark}]*{mark}){{{min(cells.num_columns - 1, 900)}}}"
    for column in cells.columns:
        row = pc.index(pc.match_substring_regex(column, whole_row), True).as_py()
        if row >= 0:
            raise InputError(
                f"{name}: in data row {row + 1:,}, the cell that starts "
                f"'{column[row].as_py().splitlines()[0][:40]}' opens a quote that takes in the "
                "rows after it. Close or remove the quote."
            )
