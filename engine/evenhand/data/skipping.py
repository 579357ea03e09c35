"""Leaving out rows that are no people. Each function returns the rest, and notes."""

from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.header import is_word
from evenhand.data.values import normalise_text
from evenhand.errors import listing

_TOTALS = {"total", "totals", "grand total", "sum"}
_STATISTICS = {
    *("subtotal", "average", "averages", "avg", "mean", "median", "count"),
    *("minimum", "maximum", "std", "stdev", "std dev", "standard deviation"),
}
# These are also people's names, so they count only beside one of the others.
_SHORT_EXTREMES = {"min", "max"}
_FOOT_ROWS = 12


def without_blanks(cells: pa.Table) -> tuple[pa.Table, list[str]]:
    """Leave out empty rows, and empty columns that have no name."""
    kept = [
        index
        for index, name in enumerate(cells.column_names)
        if name or not pc.all(_is_blank(cells.column(index))).as_py()
    ]
    cells = cells.select(kept)
    if not kept or not pc.any(_is_blank(cells.column(0))).as_py():
        return cells, []
    is_empty = reduce(pc.and_, map(_is_blank, cells.columns))
    return _without(cells, is_empty, "Empty rows")


def without_repeated_headers(cells: pa.Table) -> tuple[pa.Table, list[str]]:
    if cells.num_columns < 2:
        return cells, []
    if not pc.any(pc.equal(cells.column(0), cells.column_names[0])).as_py():
        return cells, []
    is_header = reduce(pc.and_, map(pc.equal, cells.columns, cells.column_names))
    return _without(cells, is_header, "Repeats of the header")


def without_summaries(cells: pa.Table) -> tuple[pa.Table, list[str]]:
    """Leave out rows of totals, averages and the like at the foot of the table."""
    foot = range(max(cells.num_rows - _FOOT_ROWS, 1), cells.num_rows)
    labels = {}
    for row in foot:
        label = _summary_label(cells, row)
        if label is not None:
            labels[row] = label
    if all(_bare(label) in _SHORT_EXTREMES for label in labels.values()):
        return cells, []
    if list(labels) == [foot[-1]]:
        return cells.slice(0, foot[-1]), [f"The last row, '{labels[foot[-1]]}', was skipped."]
    is_kept = np.ones(cells.num_rows, dtype=bool)
    is_kept[list(labels)] = False
    note = f"Rows that sum up the others were skipped: {listing(labels.values())}."
    return cells.filter(is_kept), [note]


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


def _without(cells: pa.Table, is_skipped: pa.ChunkedArray, what: str) -> tuple[pa.Table, list[str]]:
    count = pc.sum(is_skipped).as_py()
    if not count:
        return cells, []
    return cells.filter(pc.invert(is_skipped)), [f"{what} skipped: {count:,}."]
