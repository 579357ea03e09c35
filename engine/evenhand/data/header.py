"""Finding the row of column names among titles, blank rows and second headers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.data.limits import require_few_columns
from evenhand.data.numbers import MISSING_MARKS
from evenhand.errors import InputError

PREVIEW_ROWS = 100
_NUMBER_LIKE = re.compile(r"[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)? ?%?|-?inf")


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_row: int
    notes: list[str]


def find_header(
    preview: Sequence[Sequence[str]], name: str, chosen: int | None, used: frozenset[str]
) -> Header:
    """`chosen` is the user's own answer: a row counted from 1, or 0 for no header."""
    rows = [[cell.strip() for cell in row] for row in preview]
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name} is empty. It needs a row of column names and rows of data.")
    widths = Counter(len(rows[place]) for place in filled)
    width = max(widths, key=lambda size: (widths[size], size))
    require_few_columns(width, name)
    if chosen and chosen - 1 not in filled:
        raise InputError(f"{name}: row {chosen} is empty or too far down to be the header.")

    typical = sorted(sum(map(bool, rows[place])) for place in filled)[len(filled) // 2]
    full = [place for place in filled if sum(map(bool, rows[place])) > typical / 2]
    if chosen is None:
        place = _header_row(rows, full, width, used)
    else:
        place = chosen - 1 if chosen else None
    if place is None:
        first = filled[0] if chosen == 0 else full[0]
        names = [f"column_{number + 1}" for number in range(width)]
        note = f"The file has no header, so its columns are called {names[0]} to {names[-1]}."
        return Header(names, first, [note, *_skipped(filled, first)])

    notes = _skipped(filled, place)
    body = [row for row in rows[place + 1 :] if len(row) == width]
    if len(rows[place]) == width - 1 and any(row[-1] for row in body):
        # R leaves the column of row names without a name of its own.
        if len({row[0] for row in body}) < len(body):
            raise InputError(f"{name} has {width - 1} names for {width} columns. Give each a name.")
        rows[place] = ["", *rows[place]]
        notes.append("The header is one name short, so the first column was taken for row names.")
    names = [*rows[place], *[""] * (width - len(rows[place]))]
    while len(names) > width and not names[-1]:
        names.pop()
    require_few_columns(len(names), name)
    return Header(names, place + 1, notes)


def _skipped(filled: Sequence[int], start: int) -> list[str]:
    count = sum(place < start for place in filled)
    return [f"Rows skipped above the table: {count}."] if count else []


def _header_row(
    rows: Sequence[Sequence[str]], full: Sequence[int], width: int, used: frozenset[str]
) -> int | None:
    wanted = {column.strip().casefold() for column in used}
    hits = {place: len(wanted & {cell.casefold() for cell in rows[place]}) for place in full[:20]}
    if max(hits.values()) > len(wanted) / 2:
        return max(hits, key=lambda place: hits[place])

    candidates = [place for place in full if len(rows[place]) == width] or list(full)
    body = [rows[place] for place in candidates[len(candidates) // 2 :]]
    numeric = [column for column in range(width) if _holds_numbers(body, column)]
    if not numeric or rows[candidates[0]] == [str(number) for number in range(width)]:
        return full[0]

    def names_numbers(row: Sequence[str]) -> bool:
        words = [cell for place, cell in enumerate(row) if place in numeric and is_word(cell)]
        return len(words) > len(numeric) / 2

    # Of several rows of words above the numbers, the lowest names the columns.
    header = None
    for place in full:
        if names_numbers(rows[place]):
            header = place
        elif len(rows[place]) == width:
            break
    if header is None and any(is_word(rows[candidates[0]][column]) for column in numeric):
        return candidates[0]
    return header


def is_number_like(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    return cell.casefold() not in MISSING_MARKS and not _NUMBER_LIKE.fullmatch(cell)


def _holds_numbers(body: Sequence[Sequence[str]], column: int) -> bool:
    cells = [row[column] for row in body if column < len(row)]
    return not any(map(is_word, cells)) and any(map(_NUMBER_LIKE.fullmatch, cells))
