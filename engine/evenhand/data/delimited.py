"""Splitting a text file into named columns of text cells."""

import csv
import io
from collections.abc import Sequence
from itertools import islice

import clevercsv
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from evenhand.data.cells import Cells
from evenhand.data.header import PREVIEW_ROWS, find_header
from evenhand.data.limits import SizeLimit
from evenhand.data.quotes import check_quotes
from evenhand.errors import InputError, cause, with_remedy
from evenhand.settings.read_options import ReadOptions

# Python's and Arrow's parsers each have a limit, of which neither is lower than this.
_LONGEST_CELL = 100_000
_PREVIEW_BYTES = 2_000_000


def read_delimited(
    content: bytes, name: str, options: ReadOptions, used: frozenset[str], limit: SizeLimit | None
) -> Cells:
    """The file's cells under their names. `limit` is for content that was compressed."""
    utf8, notes = _as_utf8(content, name, options.encoding)
    has_quotes = b'"' in utf8
    lines = _first_lines(utf8)
    separator = options.separator or _detect_separator(lines)
    if limit is not None:
        line_count = max(utf8.count(b"\n"), utf8.count(b"\r"), 1)
        separators_per_line = round(utf8.count(separator.encode()) / line_count)
        limit.require_cells(line_count, separators_per_line + 1)
    if separator == " " and not has_quotes and not options.separator:
        all_lines = _with_single_spaces(utf8)
        lines = all_lines[:PREVIEW_ROWS]
        utf8 = "".join(all_lines).encode()
    preview, lines_above = _preview(lines, separator, utf8, name)
    header = find_header(preview, name, options.header, used)
    skipped_lines = lines_above[header.first_row]
    cells = _split(utf8, name, separator, skipped_lines, len(header.names), has_quotes)
    if has_quotes:
        notes += check_quotes(cells, utf8, name, separator)
    return Cells(cells.rename_columns(header.names), [*notes, *header.notes], separator)


def _first_lines(utf8: bytes) -> list[str]:
    head = utf8[:_PREVIEW_BYTES].decode("utf-8-sig", errors="ignore")
    return list(islice(io.StringIO(head, newline=None), PREVIEW_ROWS))


def _with_single_spaces(utf8: bytes) -> list[str]:
    """The lines of a file whose columns are lined up with runs of spaces, each run made one."""
    lines = io.StringIO(utf8.decode("utf-8-sig"), newline=None)
    return [" ".join(line.split()) + "\n" for line in lines]


def _preview(
    lines: Sequence[str], separator: str, utf8: bytes, name: str
) -> tuple[list[list[str]], list[int]]:
    """The lines as rows, and how many lines lie above each: a quoted cell may span several."""
    rows = []
    lines_above = [0]
    try:
        reader = csv.reader(lines, delimiter=separator)
        for row in reader:
            rows.append(row)
            lines_above.append(reader.line_num)
    except (csv.Error, ValueError) as error:
        if "field limit" in str(error):
            raise _too_long(utf8, name) from None
        raise InputError(f"{name} is not a table ({cause(error)}). Save it as CSV.") from None
    return rows, lines_above


def _as_utf8(content: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The content in UTF-8, and a note of any other encoding that it was taken to have."""
    if not content:
        return content, []
    named = [encoding] if encoding else []
    decoded = UnicodeDammit(content, named, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    used = decoded.original_encoding or "utf-8"
    is_as_named = not encoding or used == decoded.find_codec(encoding)
    if not is_as_named or decoded.contains_replacement_characters or "\0" in text:
        tried = f"the encoding {encoding}" if encoding else "a usual encoding"
        raise with_remedy(
            f"{name} is not a text table in {tried}. Save it as 'CSV UTF-8', or",
            "name its encoding, as in 'read: {encoding: cp1251}' (in the dashboard, the field "
            "'Encoding').",
            in_form="choose its 'Encoding'.",
            setting=("read", "encoding"),
        )
    if used == "utf-8":
        return content, []
    if encoding:
        return text.encode(), []
    note = (
        f"The file is not UTF-8, and was read as {used}. If letters look wrong, set its encoding."
    )
    return text.encode(), [note]


def _too_long(content: bytes, name: str) -> InputError:
    """The refusal of a file with a cell that is too long for a parser."""
    lines = enumerate(io.BytesIO(content), 1)
    number, line = max(lines, key=lambda numbered: len(numbered[1]))
    if len(line) < _LONGEST_CELL:
        return InputError(
            f"{name} has a cell too long to read, which runs over many lines. Look for a quote "
            "that is never closed, or shorten the cell."
        )
    return InputError(
        f"{name}: line {number:,} is {len(line):,} bytes long, and has a cell too long to read. "
        f"Shorten each cell to {_LONGEST_CELL:,} characters, or leave out its column."
    )


def _detect_separator(lines: Sequence[str]) -> str:
    # Excel reads the separator from a first line such as `sep=;`.
    if lines and lines[0].startswith("sep=") and len(lines[0]) == len("sep=;\n"):
        return lines[0][len("sep=")]
    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in lines[:50])
    # Spaces separate columns only where nothing else does: they also pad and stand in names.
    for candidates in (",;\t|", " "):
        line_counts = [sum(mark in line for line in lines) for mark in candidates]
        if max(line_counts) > len(lines) / 4:
            dialect = clevercsv.Detector().detect(sample, delimiters=list(candidates))
            if dialect and dialect.delimiter:
                return str(dialect.delimiter)
    return ","


def _split(
    content: bytes, name: str, separator: str, skipped_lines: int, width: int, has_quotes: bool
) -> pa.Table:
    """All rows below the skipped lines, as `width` columns of text."""
    ragged = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(column) for column in range(width)]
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
        if "straddl" in str(error):
            raise _too_long(content, name) from None
        if not ragged:
            raise InputError(f"{name} has no rows that can be read ({cause(error)}).") from None
        row = ragged[0]
        raise InputError(
            f"{name}: the line that starts '{row.text[:60]}' has {row.actual_columns} cells, but "
            f"the table has {width} columns. Mend or remove that line; a value that holds "
            f"{separator!r} needs quotes around it."
        ) from None
