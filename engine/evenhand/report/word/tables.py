"""Word tables, whose columns are as wide as their texts need."""

from collections.abc import Collection, Sequence
from copy import deepcopy

from docx.document import Document as WordFile
from docx.oxml import OxmlElement
from docx.oxml.table import CT_Row
from docx.oxml.text.paragraph import CT_P
from docx.shared import Emu
from docx.table import Table as WordTable

from evenhand.report.word.styles import TEXT_WIDTH
from evenhand.text.blocks import Cell

# In letters of a table's text.
_PAGE_LETTERS = 112
_PADDING_LETTERS = 2
# A word must fit even in bold, or in the wider font of a machine that lacks ours.
_WIDE_LETTER = 1.4
_LONGEST_WORD = 18
_LONGEST_LINE = 70
# A table with no more rows than this stays on one page.
_MOST_ROWS_TOGETHER = 8


def add_table(
    file: WordFile,
    rows: Sequence[Sequence[Cell]],
    figure_columns: Collection[int] = (),
    has_header: bool = True,
    shares: Sequence[float] = (),
) -> WordTable:
    """Add a table across the page. `shares` are its columns' widths, in any unit."""
    shares = shares or _needed_widths(rows)
    table_style = "Report Table" if has_header else "Report Facts"
    table: WordTable = file.add_table(0, len(shares), table_style)
    table.autofit = False
    for column, share in zip(table.columns, shares, strict=True):
        column.width = Emu(round(TEXT_WIDTH * share / sum(shares)))
    styles = [
        file.styles["Table Figure" if place in figure_columns else "Table Text"].style_id
        for place in range(len(shares))
    ]
    # Copying a row is many times quicker than having python-docx build each.
    kept_with_next = _empty_row(table, styles, keeps_next=True)
    free = _empty_row(table, styles, keeps_next=False)
    for number, cells in enumerate(rows):
        is_header = has_header and number == 0
        keeps_next = is_header or number + 1 < len(rows) <= _MOST_ROWS_TOGETHER
        row = deepcopy(kept_with_next if keeps_next else free)
        if is_header:
            row.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        for place, cell in zip(row.tc_lst, cells, strict=True):
            _write_cell(place.p_lst[0], cell)
        table._tbl.append(row)
    return table


def _empty_row(table: WordTable, style_ids: Sequence[str], keeps_next: bool) -> CT_Row:
    """A row with the table's widths and these styles, which is not yet in the table."""
    row = table.add_row()  # type: ignore[no-untyped-call]
    element: CT_Row = row._tr
    element.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
    for cell, style_id in zip(row.cells, style_ids, strict=True):
        paragraph = cell.paragraphs[0]
        # By its id, since python-docx reads every style again whenever it is given a name.
        paragraph._p.style = style_id
        if keeps_next:
            paragraph.paragraph_format.keep_with_next = True
    table._tbl.remove(element)
    return element


def _write_cell(paragraph: CT_P, cell: Cell) -> None:
    paragraph.add_r().text = cell.text
    if cell.detail:
        detail = paragraph.add_r()
        detail.text = f"\n{cell.detail}"
        detail.style = "Detail"


def _needed_widths(rows: Sequence[Sequence[Cell]]) -> list[float]:
    """Give each column room for its longest word, and share the rest by what its lines need."""
    least = []
    most = []
    for column in zip(*rows, strict=True):
        lines = [text for cell in column for text in (cell.text, cell.detail)]
        longest_word = max((len(word) for line in lines for word in line.split()), default=0)
        word_width = _WIDE_LETTER * min(longest_word, _LONGEST_WORD)
        line_width = min(max(map(len, lines)), _LONGEST_LINE)
        least.append(word_width + _PADDING_LETTERS)
        most.append(max(word_width, line_width) + _PADDING_LETTERS)
    spare = max(_PAGE_LETTERS - sum(least), 0)
    wanted = sum(most) - sum(least)
    granted = spare / wanted if wanted > spare else 1
    return [low + granted * (high - low) for low, high in zip(least, most, strict=True)]
