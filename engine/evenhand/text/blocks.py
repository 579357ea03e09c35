"""The pieces that a page or the PDF is made of. Every string in them is plain text."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from evenhand.records import Estimate, Record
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
    ticks: tuple[tuple[float, str], ...]


class Chart(Record):
    """One labelled row for each point: a dot with its interval, or a bar."""

    kind: Literal["chart"] = "chart"
    title: str
    caption: str
    points: tuple[Point, ...]
    axis: Axis
    bars: bool = False
    line: tuple[float, str] | None = None


class Series(Record):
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
    upright: tuple[float, str] | None = None
    level: tuple[float, str] | None = None


Block: TypeAlias = Heading | Paragraph | Tiles | Table | Chart | Plot


class Section(Record):
    key: str
    title: str
    blocks: tuple[Block, ...]


def table(
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Cell | str]],
    wide: Sequence[int] = (0,),
    note: str = "",
) -> Table:
    cells = tuple(tuple(c if isinstance(c, Cell) else Cell(text=c) for c in row) for row in rows)
    return Table(title=title, columns=tuple(columns), rows=cells, wide=tuple(wide), note=note)


def estimate_cell(estimate: Estimate | None, show: Format, absent: str = UNDEFINED) -> Cell:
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
    if estimate is None:
        return Point(label=label, text=absent, mark="muted")
    text = f"{show(estimate.value)} {remark}".strip()
    figures = estimate.model_dump(exclude={"method"})
    return Point(
        label=label, text=text, interval=wording.span(estimate, show), mark=mark, **figures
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
    """`include` holds values that the axis shows whatever the points are."""
    values = [v for p in points for v in (p.value, p.low, p.high) if v is not None]
    values += [*include, *([line[0]] if line else [])]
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
    """`include` and `as_percent` speak of the vertical axis."""
    points = [point for one in series for point in one.points if point]
    across = [*(x for x, _ in points), *(upright or ())[:1]]
    up = [*(y for _, y in points), *include, *(level or ())[:1]]
    return Plot(
        title=title,
        caption=caption,
        x_title=axes[0],
        x_axis=axis(across),
        y_title=axes[1],
        y_axis=axis(up, as_percent),
        series=tuple(series),
        upright=upright,
        level=level,
    )


def axis(values: Sequence[float], as_percent: bool = False) -> Axis:
    """Round ticks that cover the values."""
    low, high = min(values, default=0), max(values, default=1)
    width = (high - low) or abs(high) or 1
    unit = 10 ** math.floor(math.log10(width / 6))
    step = next(size * unit for size in (1, 2, 5, 10) if width / (size * unit) <= 6.5)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = [number * step for number in range(first, last + 1)]
    labels = [f"{100 * tick:.6g}%" if as_percent else f"{tick:,.9g}" for tick in ticks]
    return Axis(low=ticks[0], high=ticks[-1], ticks=tuple(zip(ticks, labels, strict=True)))
