"""One sheet of an Excel workbook as named columns of text cells."""

import io
import warnings
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.cell.cell import ERROR_CODES

from evenhand.data.cells import Cells
from evenhand.data.header import PREVIEW_ROWS, find_header
from evenhand.data.values import Vocabulary, fold
from evenhand.errors import InputError, cause, listing
from evenhand.files import opened_zip
from evenhand.read_options import ReadOptions


def sheet_names(content: bytes, name: str) -> list[str]:
    return [sheet.title for sheet in _open(content, name).worksheets]


def read_workbook(content: bytes, name: str, options: ReadOptions, used: frozenset[str]) -> Cells:
    book = _open(content, name)
    try:
        sheet = _choose_sheet(book.worksheets, name, options.sheet, used)
        header = find_header(_preview(sheet), name, options.header, used)
        width = len(header.names)
        rows = list(sheet.iter_rows(min_row=header.first_row + 1, max_col=width, values_only=True))
    except InputError:
        raise
    except Exception as error:
        # openpyxl parses as it goes, and passes on whatever its XML parser raises.
        raise InputError(f"{name} is a damaged workbook ({cause(error)}).") from None
    columns = list(zip(*rows, strict=True)) or [()] * width
    table = pa.table(
        [pa.array(list(map(_text, column)), pa.string()) for column in columns], names=header.names
    )
    numbers = {
        title
        for title, column in zip(header.names, columns, strict=True)
        if any(isinstance(cell, float) for cell in column)
    }
    notes = [f"The sheet '{sheet.title}' was read."] * (len(book.worksheets) > 1)
    if errors := sum(cell in ERROR_CODES for row in rows for cell in row):
        notes.append(f"Excel's errors, such as #REF!, were read as missing values: {errors:,}.")
    for place, column in enumerate(columns):
        if header.names[place] and set(column) == {None}:
            _require_no_formulas(content, name, sheet.title, header.first_row + 1, place + 1)
    return Cells(table, [*notes, *header.notes], with_points=frozenset(map(fold, numbers)))


def _require_no_formulas(content: bytes, name: str, sheet: str, row: int, column: int) -> None:
    cell = _open(content, name, data_only=False)[sheet].cell(row, column)
    if cell.data_type == "f":
        raise InputError(
            f"{name} has formulas with no saved value, first in {cell.coordinate}. Open it in "
            "Excel and save it again."
        )


def _open(content: bytes, name: str, data_only: bool = True) -> Any:
    with opened_zip(content, name) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{name} is an archive, not a table. Unpack it, or save it as .xlsx or CSV."
            )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
    except Exception as error:
        raise InputError(f"{name} is a damaged workbook ({cause(error)}).") from None


def _choose_sheet(
    sheets: Sequence[Any], name: str, chosen: str | None, used: frozenset[str]
) -> Any:
    titles = [sheet.title for sheet in sheets]
    if chosen is not None:
        return sheets[Vocabulary(titles).require(chosen, "read > sheet", f"the sheets of {name}")]
    wanted, previews = set(map(fold, used)), {sheet: _preview(sheet) for sheet in sheets}
    filled = [sheet for sheet in sheets if any(map(any, previews[sheet]))]
    hits = {
        sheet: max(len(wanted & set(map(fold, row))) for row in previews[sheet]) for sheet in filled
    }
    best = [sheet for sheet in filled if hits[sheet] == max(hits.values())]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be the data: "
            f"{listing(sheet.title for sheet in best)}. Choose one, as in 'read: "
            f"{{sheet: {best[0].title}}}'."
        )
    return (best or sheets)[0]


def _preview(sheet: Any) -> list[list[str]]:
    # The size that a sheet states for itself can be wrong in either direction.
    sheet.reset_dimensions()
    rows = [
        list(map(_text, row)) for row in sheet.iter_rows(max_row=PREVIEW_ROWS, values_only=True)
    ]
    width = max((place + 1 for row in rows for place, cell in enumerate(row) if cell), default=0)
    return [[*row, *[""] * width][:width] for row in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None or cell in ERROR_CODES else str(cell)
