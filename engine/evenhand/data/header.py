"""Finding the row of column names among titles, blank rows and second headers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from evenhand.data.limits import require_few_columns
from evenhand.data.numbers import MISSING_MARKS
from evenhand.errors import InputError

PREVIEW_ROWS = 100
# The wanted names are looked for in this many rows.
_ROWS_SEARCHED = 20
_NUMBER_LIKE = re.compile(r"[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)? ?%?|-?inf")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    # The index of the first row of data.
    first_row: int
    notes: list[str]


def find_header(preview: Rows, name: str, chosen: int | None, used: frozenset[str]) -> Header:
    """The columns' names, and where the data starts.

    `chosen` is the user's own answer: a row counted from 1, or 0 for no header.
    """
    rows = [[cell.strip() for cell in row] for row in preview]
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name} is empty. It needs a row of column names and rows of data.")
    widths = Counter(len(rows[index]) for index in filled)
    width = max(widths, key=lambda size: (widths[size], size))
    require_few_columns(width, name)

    if chosen == 0:
        return _numbered_columns(filled, width, first_row=filled[0])
    if chosen is not None:
        if chosen - 1 not in filled:
            raise InputError(
                f"{name}: row {chosen} is empty or too far down to be the header.",
                setting=("read", "header"),
            )
        return _named_columns(rows, filled, width, chosen - 1, name)
    full = _full_rows(rows, filled)
    header_row = _row_with_wanted_names(rows, full, used)
    if header_row is None:
        header_row = _row_above_numbers(rows, full, width)
    if header_row is None:
        return _numbered_columns(filled, width, first_row=full[0])
    return _named_columns(rows, filled, width, header_row, name)


def is_number_like(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    """Whether a trimmed cell is neither a number nor a mark of a missing value."""
    return cell.casefold() not in MISSING_MARKS and not _NUMBER_LIKE.fullmatch(cell)


def _numbered_columns(filled: Sequence[int], width: int, first_row: int) -> Header:
    names = [f"column_{number + 1}" for number in range(width)]
    note = f"The file has no header, so its columns are called {names[0]} to {names[-1]}."
    return Header(names, first_row, [note, *_note_on_skipped(filled, first_row)])


def _named_columns(
    rows: Rows, filled: Sequence[int], width: int, header_row: int, file_name: str
) -> Header:
    notes = _note_on_skipped(filled, header_row)
    names = list(rows[header_row])
    body = [row for row in rows[header_row + 1 :] if len(row) == width]
    if len(names) == width - 1 and any(row[-1] for row in body):
        # R leaves the column of row names without a name of its own.
        if len({row[0] for row in body}) < len(body):
            raise InputError(
                f"{file_name} has {width - 1} names for {width} columns. Give each a name."
            )
        names.insert(0, "")
        notes.append("The header is one name short, so the first column was taken for row names.")
    names += [""] * (width - len(names))
    while len(names) > width and not names[-1]:
        names.pop()
    require_few_columns(len(names), file_name)
    return Header(names, header_row + 1, notes)


def _note_on_skipped(filled: Sequence[int], start: int) -> list[str]:
    count = sum(index < start for index in filled)
    return [f"Rows skipped above the table: {count}."] if count else []


def _full_rows(rows: Rows, filled: Sequence[int]) -> list[int]:
    """The rows with over half the usual number of filled cells, which leaves out titles."""
    cell_counts = {index: sum(map(bool, rows[index])) for index in filled}
    usual = median_high(cell_counts.values())
    return [index for index in filled if cell_counts[index] > usual / 2]


def _row_with_wanted_names(rows: Rows, full: Sequence[int], used: frozenset[str]) -> int | None:
    """The row that holds most of the names that the audit uses, if it has over half of them."""
    wanted = {column.strip().casefold() for column in used}

    def hits(index: int) -> int:
        return len(wanted & {cell.casefold() for cell in rows[index]})

    best = max(full[:_ROWS_SEARCHED], key=hits)
    return best if hits(best) > len(wanted) / 2 else None


def _row_above_numbers(rows: Rows, full: Sequence[int], width: int) -> int | None:
    """The row with words above the columns of numbers. With no such columns, the first row."""
    candidates = [index for index in full if len(rows[index]) == width] or list(full)
    top = rows[candidates[0]]
    body = [rows[index] for index in candidates[len(candidates) // 2 :]]
    numeric = [column for column in range(width) if _holds_numbers(body, column)]
    # pandas writes 0, 1, 2 for columns that have no names.
    is_numbered = top == [str(number) for number in range(width)]
    if not numeric or is_numbered:
        return full[0]

    # Of several rows of words above the numbers, the lowest names the columns.
    header_row = None
    for index in full:
        row = rows[index]
        words = [column for column in numeric if column < len(row) and is_word(row[column])]
        if len(words) > len(numeric) / 2:
            header_row = index
        elif len(row) == width:
            break
    if header_row is None and any(is_word(top[column]) for column in numeric):
        return candidates[0]
    return header_row


def _holds_numbers(body: Rows, column: int) -> bool:
    cells = [row[column] for row in body if column < len(row)]
    return not any(map(is_word, cells)) and any(map(_NUMBER_LIKE.fullmatch, cells))
