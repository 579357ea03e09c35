"""Blocks as the paragraphs, tables and pictures of a Word document."""

import io
from dataclasses import dataclass
from itertools import groupby
from typing import assert_never

from docx.document import Document as WordFile
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.image.image import Image
from docx.shared import Emu, Inches, Mm
from docx.table import _Cell as WordCell
from docx.text.paragraph import Paragraph as WordParagraph
from docx.text.run import Run

from evenhand.report.word.pictures import PIXELS_PER_INCH, Drawing, Ruler, Track, pictures_of
from evenhand.report.word.styles import LEVEL_MARKS
from evenhand.report.word.tables import add_table
from evenhand.text import blocks
from evenhand.text.blocks import Cell, Chart, GroupChart, GroupRow, Plot, Point

# A picture cannot run over two pages, so a longer chart is drawn in parts.
_MOST_POINTS = 24
_TALLEST_PICTURE = Mm(230)
# In millimetres. The fourth column holds the tracks.
_GROUP_CHART_WIDTHS = (26, 19, 18, 50.5, 29.5, 27)
_TRACK_COLUMN = 3
_EMPTY = Cell(text="")


@dataclass(frozen=True)
class _PicturePlace:
    paragraph: WordParagraph
    drawing: Drawing
    alternative_text: str


class Body:
    """Adds blocks to a Word file. The pictures come last, since Typst draws them all at once."""

    def __init__(self, file: WordFile) -> None:
        self._file = file
        self._style_ids = {style.name: style.style_id for style in file.styles}
        self._places: list[_PicturePlace] = []

    def add(self, block: blocks.Block) -> None:
        """Add a block, with an empty place for each of its pictures."""
        match block:
            case blocks.Heading():
                self._add_paragraph(block.text, "Heading 2")
            case blocks.Paragraph():
                self._add_paragraph(block.text)
            case blocks.Tiles():
                self._add_tiles(block)
            case blocks.Table():
                self._add_table(block)
            case Chart():
                self._add_figure(block, _chart_parts(block))
            case Plot():
                self._add_figure(block, [(block, _plot_in_words(block))])
            case GroupChart():
                self._add_group_chart(block)
            case blocks.Facts():
                self._add_facts(block)
            case blocks.Bullets():
                for item in block.items:
                    self._add_paragraph(item, "List Bullet")
            case blocks.Remark():
                self._add_remark(block, "Normal")
            case blocks.Entry():
                self._add_entry(block)
            case blocks.SignOff():
                self._add_sign_off(block)
            case _:
                assert_never(block)

    def draw_pictures(self) -> None:
        """Fill the places of all the pictures."""
        pictures = pictures_of([place.drawing for place in self._places])
        for place, picture in zip(self._places, pictures, strict=True):
            natural_height = Inches(Image.from_blob(picture).px_height / PIXELS_PER_INCH)
            height = Emu(min(natural_height, _TALLEST_PICTURE))
            shape = place.paragraph.add_run().add_picture(io.BytesIO(picture), height=height)
            shape._inline.docPr.set("descr", place.alternative_text)
            # Unless told otherwise, LibreOffice puts a gap on each side.
            shape._inline.attrib.update({"distL": "0", "distR": "0"})

    def _add_paragraph(self, text: str = "", style: str = "Normal") -> WordParagraph:
        paragraph = self._file.add_paragraph(text)
        if style != "Normal":
            # By its id, since python-docx reads every style again whenever it is given a name.
            paragraph._p.style = self._style_ids[style]
        return paragraph

    def _add_run(self, paragraph: WordParagraph, text: str, style: str) -> Run:
        run = paragraph.add_run(text)
        run._r.style = self._style_ids[style]
        return run

    def _add_tiles(self, block: blocks.Tiles) -> None:
        rows = [
            [Cell(text=f"{tile.label}: {tile.value}") for tile in block.tiles],
            [Cell(text=tile.detail, detail=tile.meaning) for tile in block.tiles],
        ]
        add_table(self._file, rows, shares=[1] * len(block.tiles))
        self._end_table("")

    def _add_table(self, block: blocks.Table) -> None:
        self._add_paragraph(block.title, "Caption")
        header = [Cell(text=heading) for heading in block.columns]
        figure_columns = set(range(1, len(header))) - set(block.wide)
        add_table(self._file, [header, *block.rows], figure_columns)
        self._end_table(block.note)

    def _add_facts(self, block: blocks.Facts) -> None:
        rows = [[Cell(text=label), Cell(text=text)] for label, text in block.facts]
        if rows:
            add_table(self._file, rows, has_header=False)
            self._end_table("")

    def _end_table(self, note: str) -> None:
        # Word joins two tables that no paragraph parts.
        self._add_paragraph(note, "Note" if note else "Picture")

    def _add_figure(self, block: Chart | Plot, parts: list[tuple[Chart | Plot, str]]) -> None:
        self._add_paragraph(block.title, "Caption")
        for part, words in parts:
            paragraph = self._add_paragraph(style="Picture")
            paragraph.paragraph_format.keep_with_next = True
            drawing = part.model_copy(update={"title": "", "caption": ""})
            self._places.append(_PicturePlace(paragraph, drawing, f"{block.title}. {words}"))
        self._add_paragraph(block.caption, "Note")

    def _add_group_chart(self, chart: GroupChart) -> None:
        """A real table, in which each row has a small picture of its mark and interval."""
        header = [Cell(text=heading) for heading in chart.columns]
        header.insert(_TRACK_COLUMN, _EMPTY)
        rows = [header]
        drawings: dict[int, tuple[Drawing, str]] = {}
        drawings[0] = (Ruler(axis=chart.axis, entries=(chart.line,)), chart.line[1])
        grouping_rows = []
        for grouping, members in groupby(chart.rows, key=lambda row: row.grouping):
            grouping_rows.append(len(rows))
            rows.append([Cell(text=grouping), *[_EMPTY] * (len(header) - 1)])
            for member in members:
                track = Track(point=member.point, axis=chart.axis, line=chart.line)
                drawings[len(rows)] = (track, _point_in_words(member.point))
                rows.append(_group_cells(member))
        ticks = ", ".join(label for _, label in chart.axis.ticks)
        drawings[len(rows)] = (Ruler(axis=chart.axis, entries=chart.axis.ticks), f"Scale: {ticks}")
        rows.append([_EMPTY] * len(header))

        self._add_paragraph(chart.title, "Caption")
        table = add_table(self._file, rows, figure_columns=(1, 2), shares=_GROUP_CHART_WIDTHS)
        for number, (drawing, words) in drawings.items():
            self._draw_in(table.cell(number, _TRACK_COLUMN), drawing, words)
        for number in grouping_rows:
            first, *_, last = table.rows[number].cells
            first.paragraphs[0].runs[0].italic = True
            for cell in table.rows[number].cells[1:]:
                cell.paragraphs[0].clear()
            first.merge(last)
        self._end_table(chart.caption)

    def _draw_in(self, cell: WordCell, drawing: Drawing, words: str) -> None:
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.CENTER
        cell.paragraphs[0]._p.style = self._style_ids["Picture"]
        self._places.append(_PicturePlace(cell.paragraphs[0], drawing, words))

    def _add_remark(self, remark: blocks.Remark, style: str) -> None:
        paragraph = self._add_paragraph(style=style)
        if remark.label:
            self._add_run(paragraph, f"{remark.label}: ", "Strong")
        paragraph.add_run(remark.words)
        if remark.warning:
            self._add_run(self._add_paragraph(style=style), remark.warning, "Emphasis")

    def _add_entry(self, entry: blocks.Entry) -> None:
        headline = self._add_paragraph(style="Entry Headline")
        headline.paragraph_format.keep_with_next = bool(entry.text)
        self._add_run(headline, f"{entry.number}\t", "Strong")
        if entry.level == "note":
            headline.add_run(f"{entry.headline} ")
        else:
            self._add_run(headline, f"{entry.headline} ", "Strong")
        shape, colour = LEVEL_MARKS[entry.level]
        self._add_run(headline, f"{shape}\N{NO-BREAK SPACE}", "Detail").font.color.rgb = colour
        self._add_run(headline, entry.level_label, "Detail")
        if entry.text:
            self._add_paragraph(entry.text, "Entry Text")
        if entry.references:
            self._add_run(self._add_paragraph(style="Entry Text"), entry.references, "Detail")
        for response in entry.responses:
            self._add_remark(response, "Entry Text")

    def _add_sign_off(self, form: blocks.SignOff) -> None:
        lines = [(f"\N{BALLOT BOX} {decision}", "Normal") for decision in form.decisions]
        lines.append((form.conditions, "Note"))
        lines += [("\t", "Empty Line")] * 4
        lines += [(f"{signer} \t Signature \t Date \t", "Signer") for signer in form.signers]
        paragraphs = [self._add_paragraph(text, style) for text, style in lines]
        for paragraph in paragraphs[:-1]:
            paragraph.paragraph_format.keep_with_next = True


def _group_cells(row: GroupRow) -> list[Cell]:
    texts = (row.point.label, row.people, row.rate, "", _figures(row.point), row.verdict)
    return [Cell(text=text) for text in texts]


def _chart_parts(chart: Chart) -> list[tuple[Chart | Plot, str]]:
    """The chart in parts that each fit on a page, with what each shows in words."""
    parts: list[tuple[Chart | Plot, str]] = []
    for start in range(0, len(chart.points), _MOST_POINTS):
        points = chart.points[start : start + _MOST_POINTS]
        words = "; ".join(map(_point_in_words, points)) + _guides_in_words(chart.line)
        parts.append((chart.model_copy(update={"points": points}), words))
    return parts


def _point_in_words(point: Point) -> str:
    return f"{point.label}: {_figures(point)}"


def _figures(point: Point) -> str:
    return f"{point.text} ({point.interval})" if point.interval else point.text


def _plot_in_words(plot: Plot) -> str:
    labels = "; ".join(series.label for series in plot.series)
    guides = _guides_in_words(plot.upright, plot.level)
    return f"{plot.y_title} against {plot.x_title}, for: {labels}{guides}"


def _guides_in_words(*guides: tuple[float, str] | None) -> str:
    return "".join(f". Dashed line: {guide[1]}" for guide in guides if guide)
