"""The pieces that a page or the PDF is made of. Every string in them is plain text."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from evenhand.records import Estimate, Level, Record
from evenhand.text import wording
from evenhand.text.wording import Format

# Each mark has its own shape as well as its own colour.
Mark: TypeAlias = Literal["flag", "caution", "plain", "muted"]
UNDEFINED = "undefined"


class Heading(Record):
    kind: Literal["heading"] = "heading"
    text: str


class Paragraph(Record):
    kind: Literal["paragraph"] = "paragraph"
    text: str


class Tile(Record):
    """One headline figure, with a line of detail and what it means."""

    label: str
    value: str
    detail: str
    meaning: str


class Tiles(Record):
    kind: Literal["tiles"] = "tiles"
    tiles: tuple[Tile, ...]


class Cell(Record):
    text: str
    # Printed smaller, such as an interval.
    detail: str = ""


class Table(Record):
    kind: Literal["table"] = "table"
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    # Positions of the columns that hold running text, and so share the spare width.
    wide: tuple[int, ...] = (0,)
    note: str = ""


class Point(Record):
    """One row of a chart."""

    label: str
    # The value in figures, or why there is none.
    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    interval: str = ""
    mark: Mark = "plain"


class Axis(Record):
    low: float
    high: float
    # The value and the label of each tick.
    ticks: tuple[tuple[float, str], ...]


class Chart(Record):
    """One labelled row for each point: a dot with its interval, or a bar."""

    kind: Literal["chart"] = "chart"
    title: str
    caption: str
    points: tuple[Point, ...]
    axis: Axis
    bars: bool = False
    # The value and the label of a guide line.
    line: tuple[float, str] | None = None


class Series(Record):
    """One line of a plot, or one set of its marks."""

    label: str
    # None breaks a line.
    points: tuple[tuple[float, float] | None, ...]
    # Given for separate marks; without it the points are joined.
    mark: Mark | None = None
    # What to say of each point under the pointer.
    details: tuple[str, ...] = ()


class Plot(Record):
    """Lines or marks over two axes."""

    kind: Literal["plot"] = "plot"
    title: str
    caption: str
    x_title: str
    x_axis: Axis
    y_title: str
    y_axis: Axis
    series: tuple[Series, ...]
    # The value and the label of a vertical guide line, and of a horizontal one.
    upright: tuple[float, str] | None = None
    level: tuple[float, str] | None = None


class GroupRow(Record):
    """One group in a `GroupChart`. The point's label is the group's."""

    grouping: str
    point: Point
    people: str
    rate: str
    verdict: str


class GroupChart(Record):
    """A chart that is also a table, with the rows of each grouping under its name."""

    kind: Literal["group_chart"] = "group_chart"
    title: str
    caption: str
    # The headings over the label, the people, the rate, the point's text and the verdict.
    columns: tuple[str, str, str, str, str]
    rows: tuple[GroupRow, ...]
    axis: Axis
    line: tuple[float, str]


class Facts(Record):
    """Pairs of a label and its text."""

    kind: Literal["facts"] = "facts"
    facts: tuple[tuple[str, str], ...]


class Bullets(Record):
    kind: Literal["bullets"] = "bullets"
    items: tuple[str, ...]


class Remark(Record):
    """Text whose line breaks are kept. With a label, it is set apart from the rest."""

    kind: Literal["remark"] = "remark"
    label: str = ""
    words: str
    # What a reader must know before relying on it.
    warning: str = ""


class Entry(Record):
    """A numbered matter or finding."""

    kind: Literal["entry"] = "entry"
    number: str
    level: Level
    level_label: str
    headline: str
    text: str = ""
    # Where else to look, printed smaller.
    references: str = ""
    responses: tuple[Remark, ...] = ()


class SignOff(Record):
    """A form to fill in by hand."""

    kind: Literal["sign_off"] = "sign_off"
    # Each has a box to tick.
    decisions: tuple[str, ...]
    # The label of some empty lines.
    conditions: str
    # Each has room for a name, a signature and a date.
    signers: tuple[str, ...]


Block: TypeAlias = (
    Heading
    | Paragraph
    | Tiles
    | Table
    | Chart
    | Plot
    | GroupChart
    | Facts
    | Bullets
    | Remark
    | Entry
    | SignOff
)


class Section(Record):
    key: str
    title: str
    blocks: tuple[Block, ...]


class Document(Record):
    """The whole report, from which the PDF, the HTML file and the Word document are drawn."""

    title: str
    date: str
    number: str
    # Page one, below the title.
    front: tuple[Block, ...]
    sections: tuple[Section, ...]


def table(
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Cell | str]],
    wide: Sequence[int] = (0,),
    note: str = "",
) -> Table:
    """Build a table from rows of cells or plain strings."""
    cells = tuple(tuple(map(_as_cell, row)) for row in rows)
    return Table(title=title, columns=tuple(columns), rows=cells, wide=tuple(wide), note=note)


def _as_cell(content: Cell | str) -> Cell:
    return content if isinstance(content, Cell) else Cell(text=content)


def estimate_cell(estimate: Estimate | None, show: Format, absent: str = UNDEFINED) -> Cell:
    """A cell with an estimate and its interval, or with `absent` where there is none."""
    if estimate is None:
        return Cell(text=absent)
    interval = "" if estimate.method == "reference" else wording.span(estimate, show)
    return Cell(text=show(estimate.value), detail=interval)


def point(
    label: str,
    estimate: Estimate | None,
    show: Format,
    absent: str = UNDEFINED,
    mark: Mark = "plain",
    remark: str = "",
) -> Point:
    """A chart's row for an estimate, or a muted one that says `absent` where there is none."""
    if estimate is None:
        return Point(label=label, text=absent, mark="muted")
    return Point(
        label=label,
        text=f"{show(estimate.value)} {remark}".strip(),
        value=estimate.value,
        low=estimate.low,
        high=estimate.high,
        interval=wording.span(estimate, show),
        mark=mark,
    )


def chart(
    title: str,
    caption: str,
    points: Sequence[Point],
    *,
    include: Sequence[float] = (0,),
    as_percent: bool = False,
    bars: bool = False,
    line: tuple[float, str] | None = None,
) -> Chart:
    """Build a chart whose axis covers the points, the line and the values in `include`."""
    values: list[float] = []
    for row in points:
        values += [value for value in (row.value, row.low, row.high) if value is not None]
    values += include
    if line:
        values.append(line[0])
    return Chart(
        title=title,
        caption=caption,
        points=tuple(points),
        axis=axis(values, as_percent),
        bars=bars,
        line=line,
    )


def plot(
    title: str,
    caption: str,
    axes: tuple[str, str],
    series: Sequence[Series],
    *,
    include: Sequence[float] = (),
    as_percent: bool = False,
    upright: tuple[float, str] | None = None,
    level: tuple[float, str] | None = None,
) -> Plot:
    """Build a plot whose axes cover the series and the guide lines.

    `axes` holds the titles of the horizontal and the vertical axis. The vertical one also covers
    the values in `include`, and `as_percent` applies to it alone.
    """
    x_title, y_title = axes
    points = [point for line in series for point in line.points if point]
    x_values = [x for x, _ in points]
    y_values = [y for _, y in points]
    y_values += include
    if upright:
        x_values.append(upright[0])
    if level:
        y_values.append(level[0])
    return Plot(
        title=title,
        caption=caption,
        x_title=x_title,
        x_axis=axis(x_values),
        y_title=y_title,
        y_axis=axis(y_values, as_percent),
        series=tuple(series),
        upright=upright,
        level=level,
    )


def axis(values: Sequence[float], as_percent: bool = False, steps: int = 6) -> Axis:
    """An axis with round ticks that cover the values."""
    low = min(values, default=0)
    high = max(values, default=1)
    step = _round_step(width=(high - low) or abs(high) or 1, parts=steps)
    # The margin keeps a rounding error from adding a tick.
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = [number * step for number in range(first, last + 1)]
    labels = [f"{100 * tick:.6g}%" if as_percent else f"{tick:,.9g}" for tick in ticks]
    return Axis(low=ticks[0], high=ticks[-1], ticks=tuple(zip(ticks, labels, strict=True)))


def _round_step(width: float, parts: int) -> float:
    """The smallest step of 1, 2 or 5 times a power of ten that cuts `width` into about `parts`."""
    unit: float = 10 ** math.floor(math.log10(width / parts))
    steps = [size * unit for size in (1, 2, 5, 10)]
    return next(step for step in steps if width / step <= parts + 0.5)
