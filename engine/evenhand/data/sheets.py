"""The cells of one sheet of a workbook, as Excel shows them."""

import warnings
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from evenhand.data.limits import BYTES_PER_CELL, SizeLimit
from evenhand.data.numbers import EXCEL_ERRORS


@dataclass
class Sheet:
    """Rows are numbered from 1 and columns from 0. Only rows that hold something are kept."""

    rows: dict[int, list[Any]] = field(default_factory=dict)
    merged: list[Any] = field(default_factory=list)
    errors: int = 0
    # By column, the rows of formulas with no saved value, and of those whose value is 0.
    unsaved: dict[int, list[int]] = field(default_factory=dict)
    zeros: dict[int, list[int]] = field(default_factory=dict)
    has_computed_formula: bool = False

    @property
    def width(self) -> int:
        return max(map(len, self.rows.values()), default=0)

    def fill_merged(self) -> int:
        """Copy each merged value to the cells that it covers, and count those cells."""
        row_numbers = sorted(self.rows)
        width = self.width
        filled = 0
        for area in self.merged:
            first = area.min_col - 1
            last = min(area.max_col, width)
            top = self.rows.get(area.min_row, [])
            if first >= len(top) or top[first] is None:
                continue
            is_title = last - first > 1 and top.count(None) == len(top) - 1
            if is_title:
                continue
            start = bisect_left(row_numbers, area.min_row)
            stop = bisect_right(row_numbers, area.max_row)
            for number in row_numbers[start:stop]:
                row = self.rows[number]
                row.extend([None] * (last - len(row)))
                filled += row[first:last].count(None)
                row[first:last] = [top[first]] * (last - first)
        return filled


class _Parser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's own parser, which here also marks formulas.

    Its public readers make an object of every empty cell, or leave out merged cells.
    """

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # A formula whose saved value is the empty text has the type `str`.
        is_empty_text = cell["data_type"] == "str"
        cell["is_formula"] = element.find(FORMULA_TAG) is not None and not is_empty_text
        return cell


def read_sheet(
    worksheet: Any, limit: SizeLimit, last_row: int | None = None, in_points: bool = False
) -> Sheet:
    """The sheet's values, down to `last_row`.

    With `in_points`, a cell that is shown as 12% is 12, not the 0.12 that is stored.
    """
    book = worksheet.parent
    sheet = Sheet()
    size = 0
    with worksheet._get_source() as source, warnings.catch_warnings():
        # openpyxl warns of formatting that it would not be able to save again.
        warnings.simplefilter("ignore")
        parser = _Parser(
            source,
            worksheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for number, cells in parser.parse():
            if last_row is not None and number > last_row:
                break
            parser.row_dimensions.clear()
            if in_points:
                _scale_percentages(cells, worksheet)
            row = _row(cells, number, sheet)
            if row:
                sheet.rows[number] = row
                size += BYTES_PER_CELL * len(row)
                size += sum(len(value) for value in row if isinstance(value, str))
                limit.require(size, "its cells")
    if parser.merged_cells is not None:
        sheet.merged = list(parser.merged_cells.mergeCell)
    return sheet


def _row(cells: list[dict[str, Any]], number: int, sheet: Sheet) -> list[Any]:
    """A row's values up to its last. Its errors and formulas are recorded in `sheet`."""
    row: list[Any] = []
    for cell in cells:
        value = cell["value"]
        column = cell["column"] - 1
        if cell["is_formula"]:
            if value is None:
                sheet.unsaved.setdefault(column, []).append(number)
            elif value == 0:
                sheet.zeros.setdefault(column, []).append(number)
            else:
                sheet.has_computed_formula = True
        if value is None:
            continue
        if cell["data_type"] == "e" or (isinstance(value, str) and value.lower() in EXCEL_ERRORS):
            sheet.errors += 1
            continue
        row.extend([None] * (column + 1 - len(row)))
        row[column] = value
    return row


def _scale_percentages(cells: list[dict[str, Any]], worksheet: Any) -> None:
    """Multiply by 100, in place, the numbers that Excel shows as percentages."""
    for cell in cells:
        if cell["data_type"] == "n" and cell["value"] is not None and cell["style_id"]:
            styled = ReadOnlyCell(worksheet, 0, 0, None, style_id=cell["style_id"])
            if _is_percentage(styled.number_format):
                cell["value"] = float(Decimal(str(cell["value"])) * 100)


def _is_percentage(number_format: str) -> bool:
    # A sign in quotes or after a backslash is only text, and Excel scales nothing for it.
    unescaped = number_format.replace("\\%", "")
    outside_quotes = unescaped.split('"')[::2]
    return any("%" in part for part in outside_quotes)
