"""Word tables, whose columns are as wide as their texts need."""

from collections.abc import Collection, Sequence

from docx.document import Document as WordFile
from docx.oxml import OxmlElement
from docx.shared import Emu
from docx.table import Table as WordTable
from docx.text.paragraph import Paragraph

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
    for number, cells in enumerate(rows):
        row = table.add_row()  # type: ignore[no-untyped-call]
        is_header = has_header and number == 0
        properties = row._tr.get_or_add_trPr()
        properties.append(OxmlElement("w:cantSplit"))
        if is_header:
            properties.append(OxmlElement("w:tblHeader"))
        keeps_next = is_header or number + 1 < len(rows) <= _MOST_ROWS_TOGETHER
        for place, cell, style in zip(row.cells, cells, styles, strict=True):
            paragraph = place.paragraphs[0]
            _write_cell(paragraph, cell, style)
            if keeps_next:
                paragraph.paragraph_format.keep_with_next = True
    return table


def _write_cell(paragraph: Paragraph, cell: Cell, style_id: str) -> None:
    # By their ids, since finding a style by its name for each cell takes most of the time.
    paragraph._p.style = style_id
    paragraph.add_run(cell.text)
    if cell.detail:
        paragraph.add_run(f"\n{cell.detail}")._r.style = "Detail"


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
