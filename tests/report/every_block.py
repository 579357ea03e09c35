"""A document with every kind of block, in which no two texts are the same."""

from itertools import count

from evenhand.text import blocks
from evenhand.text.blocks import Axis, Cell, Point, Remark, Series

HOSTILE = (
    "</script><img src=x onerror=alert(1)>",
    "'\"><a href='x'>link</a><b>&amp;<!--",
    '{ INCLUDETEXT "x" }{{ 7*7 }} %{x} $x$',
    '</w:t><w:fldSimple w:instr="DATE"/>',
)


def document_with(suffix=""):
    """The document, with `suffix` at the end of every text that could come from a user."""
    numbers = count(100)

    def text():
        return f"t{next(numbers)}{suffix}"

    def axis():
        return Axis(low=0, high=2, ticks=((0, "0"), (1, "1"), (2, "2")))

    def point():
        return Point(label=text(), text=text(), value=0.5, low=0.2, high=1.4, interval=text())

    def remark():
        return Remark(label=text(), words=f"{text()}\n{text()}", warning=text())

    def row():
        return blocks.GroupRow(
            grouping=text(), point=point(), people=text(), rate=text(), verdict=text()
        )

    line = Series(label=text(), points=((0, 1), (1, 1), None, (2, 0)))
    marks = Series(label=text(), points=((1, 2),), mark="flag", details=(text(),))
    content = (
        blocks.Heading(text=text()),
        blocks.Paragraph(text=text()),
        blocks.Tiles(
            tiles=(blocks.Tile(label=text(), value=text(), detail=text(), meaning=text()),)
        ),
        blocks.table(
            text(), [text(), text()], [[text(), Cell(text=text(), detail=text())]], note=text()
        ),
        blocks.Chart(
            title=text(),
            caption=text(),
            points=(point(), Point(label=text(), text=text(), mark="muted")),
            axis=axis(),
            line=(0.8, text()),
        ),
        blocks.Plot(
            title=text(),
            caption=text(),
            x_title=text(),
            x_axis=axis(),
            y_title=text(),
            y_axis=axis(),
            series=(line, marks),
            upright=(1, text()),
            level=(1, text()),
        ),
        blocks.GroupChart(
            title=text(),
            caption=text(),
            columns=(text(), text(), text(), text(), text()),
            rows=(row(), row()),
            axis=axis(),
            line=(0.8, text()),
        ),
        blocks.Facts(facts=((text(), text()),)),
        blocks.Bullets(items=(text(), text())),
        remark(),
        blocks.Entry(
            number=text(),
            level="flag",
            level_label=text(),
            headline=text(),
            text=text(),
            references=text(),
            responses=(remark(),),
        ),
        blocks.SignOff(decisions=(text(),), conditions=text(), signers=(text(),)),
    )
    return blocks.Document(
        title=text(),
        date="2026-01-02",
        number="EH-0123-4567-89AB",
        front=(blocks.Heading(text=text()), blocks.Paragraph(text=text())),
        sections=(blocks.Section(key="all", title=text(), blocks=content),),
    )
