"""One sheet of an Excel workbook as named columns of text cells."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import zip_longest
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.utils import get_column_letter

from evenhand.data.cells import Cells
from evenhand.data.header import PREVIEW_ROWS, find_header
from evenhand.data.limits import MAX_EXPANSION, SizeLimit
from evenhand.data.sheets import Sheet, read_sheet
from evenhand.data.table import Expectations
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, cause, listing, with_remedy
from evenhand.settings.read_options import ReadOptions
from evenhand.storage.files import opened_zip
from evenhand.text.normalising import normalise_text

# XML is slow to parse, so a small workbook may hold less of it than other files may of data.
_XML_ALWAYS_ALLOWED = 20_000_000


def sheet_names(content: bytes, name: str) -> list[str]:
    return [sheet.title for sheet in _open(content, name).worksheets]


def read_workbook(
    content: bytes, limit: SizeLimit, options: ReadOptions, expected: Expectations
) -> Cells:
    """The cells of the sheet that holds the data, under their names."""
    name = limit.name
    book = _open(content, name)
    try:
        worksheet = _choose_sheet(book.worksheets, limit, options.sheet, expected.used)
        sheet = read_sheet(worksheet, limit, in_points=options.percent == "points")
    except InputError:
        raise
    except Exception as error:
        # openpyxl parses as it goes, and passes on whatever its XML parser raises.
        raise InputError(f"{name} is a damaged workbook ({cause(error)}).") from None
    limit.require_cells(len(sheet.rows), sheet.width)
    filled = sheet.fill_merged()
    header = find_header(_preview(sheet), name, options.header, expected.used)
    names = header.names

    notes = _notes_on_sheet(worksheet, sheet.errors, filled)
    unsaved = _unsaved_formulas(sheet, content, name)
    notes += _name_unsaved_formulas(unsaved, names, header.first_row, name, expected)
    notes += header.notes

    row_numbers = sorted(number for number in sheet.rows if number > header.first_row)
    last_row = max(row_numbers, default=header.first_row)
    data_rows = range(header.first_row + 1, last_row + 1)
    empty_rows = tuple(at for at, number in enumerate(data_rows) if number not in sheet.rows)
    if empty_rows:
        notes.append(f"Empty rows skipped: {len(empty_rows):,}.")
    cells = _cells([sheet.rows[number] for number in row_numbers], names, notes, limit)
    return replace(cells, empty_rows=empty_rows)


def _notes_on_sheet(worksheet: Any, errors: int, merged_cells: int) -> list[str]:
    notes = []
    if len(worksheet.parent.worksheets) > 1:
        hidden = "" if worksheet.sheet_state == "visible" else "hidden "
        notes.append(f"The {hidden}sheet '{worksheet.title}' was read.")
    if errors:
        notes.append(f"Excel's errors, such as #REF!, were read as missing values: {errors:,}.")
    if merged_cells:
        notes.append(f"Cells that took the value of their merged area: {merged_cells:,}.")
    return notes


def _cells(rows: list[list[Any]], names: list[str], notes: list[str], limit: SizeLimit) -> Cells:
    """Rows of stored values as columns of text, recording which held numbers or dates."""
    stored = zip_longest(*rows)
    texts = []
    with_points = set()
    with_dates = set()
    size = 0
    for name in names:
        column = next(stored, (None,) * len(rows))
        cells = list(map(_text, column))
        # Merging can repeat one long text over many rows.
        size += sum(map(len, cells))
        limit.require(size, "its cells")
        texts.append(pa.array(cells, pa.string()))
        types = set(map(type, column))
        if float in types:
            with_points.add(normalise_text(name))
        if types & {date, datetime}:
            with_dates.add(normalise_text(name))
    table = pa.table(texts, names=names)
    return Cells(table, notes, with_points=frozenset(with_points), with_dates=frozenset(with_dates))


def _unsaved_formulas(sheet: Sheet, content: bytes, name: str) -> dict[int, list[int]]:
    """The rows of formulas that no spreadsheet program has computed, by column."""
    if sheet.has_computed_formula or not sheet.zeros:
        return sheet.unsaved
    # XlsxWriter saves 0 for every formula, and asks Excel to compute them all on opening.
    with opened_zip(content, name) as archive:
        awaits_excel = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    return sheet.zeros | sheet.unsaved if awaits_excel else sheet.unsaved


def _name_unsaved_formulas(
    unsaved: dict[int, list[int]],
    names: Sequence[str],
    header_row: int,
    file_name: str,
    expected: Expectations,
) -> list[str]:
    """Refuse unsaved formulas in a column that may be used, and give a note for any other."""
    notes = []
    for column, name in enumerate(names):
        rows = [row for row in unsaved.get(column, ()) if row > header_row]
        if not rows:
            continue
        fact = (
            f"Column '{name}' of {file_name} has formulas with no saved value, first in "
            f"{get_column_letter(column + 1)}{rows[0]} ({len(rows):,} in all)."
        )
        if not expected.used or expected.may_use(name):
            raise InputError(f"{fact} Open it in Excel and save it again.")
        notes.append(fact)
    return notes


def _open(content: bytes, name: str) -> Any:
    """The workbook, unless it is damaged or unpacks to too much."""
    with opened_zip(content, name) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{name} is an archive, not a table. Unpack it, or save it as .xlsx or CSV."
            )
        size = sum(member.file_size for member in archive.infolist())
    if size > max(MAX_EXPANSION * len(content), _XML_ALWAYS_ALLOWED):
        raise InputError(
            f"{name} is too large once unpacked: {size / 10**6:,.0f} MB, over {MAX_EXPANSION} "
            "times its size. Save the table as CSV."
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except Exception as error:
        raise InputError(f"{name} is a damaged workbook ({cause(error)}).") from None


def _choose_sheet(
    sheets: Sequence[Any], limit: SizeLimit, chosen: str | None, used: frozenset[str]
) -> Any:
    """The sheet that has most of the wanted columns. Of several, the one that is visible."""
    if chosen is not None:
        titles = Vocabulary([sheet.title for sheet in sheets])
        return sheets[titles.require(chosen, ("read", "sheet"), f"the sheets of {limit.name}")]
    wanted = set(map(normalise_text, used))
    ranks = {}
    for sheet in sheets:
        preview = _preview(read_sheet(sheet, limit, last_row=PREVIEW_ROWS))
        if any(map(any, preview)):
            hits = max(len(wanted & set(map(normalise_text, row))) for row in preview)
            ranks[sheet] = (hits, sheet.sheet_state == "visible")
    best = [sheet for sheet, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise with_remedy(
            f"{limit.name} has several sheets that could be the data: "
            f"{listing(sheet.title for sheet in best)}.",
            f"Choose one, as in 'read: {{sheet: {best[0].title}}}'.",
            in_form="Choose one under 'Sheet'.",
            setting=("read", "sheet"),
        )
    return (best or sheets)[0]


def _preview(sheet: Sheet) -> list[list[str]]:
    """The sheet's first rows as text, all as wide as the furthest filled cell."""
    stored = [sheet.rows.get(number, []) for number in range(1, PREVIEW_ROWS + 1)]
    rows = [list(map(_text, row)) for row in stored]
    filled_columns = [column for row in rows for column, cell in enumerate(row) if cell]
    width = max(filled_columns, default=-1) + 1
    return [row[:width] + [""] * (width - len(row)) for row in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
