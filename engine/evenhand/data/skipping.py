"""Leaving out rows that are no people."""

from collections.abc import Callable
from functools import reduce
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.header import is_word
from evenhand.data.origins import Origins
from evenhand.errors import listing
from evenhand.records import Bools, Cause
from evenhand.text.normalising import normalise_text

_TOTALS = {"total", "totals", "grand total", "sum"}
_STATISTICS = {
    *("subtotal", "average", "averages", "avg", "mean", "median", "count"),
    *("minimum", "maximum", "std", "stdev", "std dev", "standard deviation"),
}
# These are also people's names, so they count only beside one of the others.
_SHORT_EXTREMES = {"min", "max"}
_FOOT_ROWS = 12
# A mask of the rows to skip and a note on them, or None where there are none.
_Found: TypeAlias = tuple[Bools, str] | None


def without_blank_columns(cells: pa.Table) -> pa.Table:
    """Leave out empty columns that have no name."""
    kept = [
        index
        for index, name in enumerate(cells.column_names)
        if name or not pc.all(_is_blank(cells.column(index))).as_py()
    ]
    return cells.select(kept)


def only_people(cells: pa.Table, origins: Origins) -> tuple[pa.Table, Origins, list[str]]:
    """Leave out empty rows, repeats of the header and totals. Return the rest, and notes."""
    finders: dict[Cause, Callable[[pa.Table], _Found]] = {
        "empty": _empty_rows,
        "header": _repeated_headers,
        "summary": _summaries,
    }
    notes = []
    for cause, find in finders.items():
        found = find(cells)
        if found is not None:
            is_skipped, note = found
            cells = cells.filter(~is_skipped)
            origins = origins.without(is_skipped, cause)
            notes.append(note)
    return cells, origins, notes


def _empty_rows(cells: pa.Table) -> _Found:
    if not cells.num_columns or not pc.any(_is_blank(cells.column(0))).as_py():
        return None
    is_empty = reduce(pc.and_, map(_is_blank, cells.columns))
    return _counted(is_empty, "Empty rows")


def _repeated_headers(cells: pa.Table) -> _Found:
    if cells.num_columns < 2:
        return None
    if not pc.any(pc.equal(cells.column(0), cells.column_names[0])).as_py():
        return None
    is_header = reduce(pc.and_, map(pc.equal, cells.columns, cells.column_names))
    return _counted(is_header, "Repeats of the header")


def _summaries(cells: pa.Table) -> _Found:
    """Find rows of totals, averages and the like at the foot of the table."""
    foot = range(max(cells.num_rows - _FOOT_ROWS, 1), cells.num_rows)
    labels = {}
    for row in foot:
        label = _summary_label(cells, row)
        if label is not None:
            labels[row] = label
    if all(_bare(label) in _SHORT_EXTREMES for label in labels.values()):
        return None
    is_summary = np.zeros(cells.num_rows, dtype=bool)
    is_summary[list(labels)] = True
    if list(labels) == [foot[-1]]:
        return is_summary, f"The last row, '{labels[foot[-1]]}', was skipped."
    return is_summary, f"Rows that sum up the others were skipped: {listing(labels.values())}."


def _summary_label(cells: pa.Table, row: int) -> str | None:
    """The row's first filled cell, if it is a word such as `Average` that only labels figures."""
    texts: list[str] = [column[row].as_py() for column in cells.columns]
    column = next((index for index, text in enumerate(texts) if text.strip()), None)
    if column is None:
        return None
    label = texts[column]
    if _bare(label) not in _TOTALS | _STATISTICS | _SHORT_EXTREMES:
        return None
    if pc.sum(pc.equal(cells.column(column), label)).as_py() > 1:
        # Other rows have it too, so it is a category.
        return None
    is_closing_total = row == cells.num_rows - 1 and column == 0 and _bare(label) in _TOTALS
    has_other_words = any(is_word(text.strip()) for text in texts[column + 1 :])
    return label if is_closing_total or not has_other_words else None


def _bare(label: str) -> str:
    return normalise_text(label).rstrip(":")


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_trim_whitespace(column), "")


def _counted(is_skipped: pa.ChunkedArray, what: str) -> _Found:
    count = pc.sum(is_skipped).as_py()
    if not count:
        return None
    return is_skipped.to_numpy(), f"{what} skipped: {count:,}."
