"""Plotly figures for the report's charts.

A figure cannot know how wide it will be drawn. So no text stands beside a plot, and all text is
wrapped to fit a phone. Text takes its colour from the template of whatever shows the figure.
"""

import html
import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, TypeAlias

from evenhand.text.blocks import Axis, Chart, Mark, Plot, Point, Series
from evenhand.text.safe_text import shortened

# Shortens the long names in a text, as `Shortener.line` does.
Shorten: TypeAlias = Callable[[str], str]

# Okabe and Ito's colours, each with its own shape.
_MARKS: dict[Mark, tuple[str, str]] = {
    "flag": ("#d55e00", "diamond"),
    "caution": ("#d69400", "triangle-up"),
    "plain": ("#2b8cc9", "circle"),
    "muted": ("#7f8b99", "square"),
}
_GREY = _MARKS["muted"][0]
# Half transparent, so that it shows on light and dark pages.
_ROW_RULE = "rgba(127, 139, 153, 0.5)"
_GUIDE = {"color": _GREY, "dash": "dash", "width": 1.5}
LINES = (
    ("#2b8cc9", "solid"),
    ("#d55e00", "dash"),
    ("#009e73", "dot"),
    ("#cc79a7", "dashdot"),
    ("#d69400", "longdash"),
    (_GREY, "longdashdot"),
)

# Lengths of text, in letters of average width. A phone's plot has room for one such line.
_LINE_LENGTH = 46
_FIGURES_LENGTH = 25
_SHORT_LINE_LENGTH = 34
# In characters. A longer label is shortened.
_LONGEST_LABEL = 100
# Such as "(n = 119)", which is not broken over two lines.
_CLOSING_REMARK = re.compile(r"\([^()]{1,20}\)$")

# Sizes in pixels.
_FONT_SIZE = 13
_LINE_HEIGHT = 17
_TRACK_HEIGHT = 18
_ROW_GAP = 6
_PLOT_HEIGHT = 290
# The sides leave room for half of a tick's label.
_MARGIN = {"l": 16, "r": 16, "t": 28, "b": 30}


@dataclass
class _Figure:
    """A figure in Plotly's JSON. Its own classes take ten times as long, to check every key."""

    data: list[dict[str, Any]] = field(default_factory=list)
    layout: dict[str, Any] = field(default_factory=dict)

    def add_trace(self, kind: str, **properties: Any) -> None:
        self.data.append({"type": kind, **properties})

    def add_annotation(self, **properties: Any) -> None:
        self.layout.setdefault("annotations", []).append({"showarrow": False, **properties})

    def add_guide(self, **ends: Any) -> None:
        self.layout.setdefault("shapes", []).append({"type": "line", "line": _GUIDE, **ends})


@dataclass(frozen=True)
class _Row:
    """A point, with its label and figures as Plotly's markup, above the track that holds its mark.

    Positions are in pixels from the top of the plot.
    """

    point: Point
    label: str
    figures: str
    track_top: float

    @property
    def track_middle(self) -> float:
        return self.track_top + _TRACK_HEIGHT / 2

    @property
    def track_bottom(self) -> float:
        return self.track_top + _TRACK_HEIGHT


def label(text: str, length: float = _SHORT_LINE_LENGTH, longest: int = _LONGEST_LABEL) -> str:
    """The text in lines of about this length, escaped because Plotly reads HTML tags in labels."""
    text = shortened(text, longest)
    text = _CLOSING_REMARK.sub(lambda remark: remark[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
    average_width = _width(text) / len(text) if text else 1
    lines = textwrap.wrap(text, round(length / average_width))
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def _width(text: str) -> float:
    """About how wide the text is drawn, in letters of average width."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in ("W", "F"):
        return 2.2
    if letter in "MWmw@%":
        return 1.7
    return 1.3 if letter.isupper() else 1


def figure(block: Chart | Plot, shorten: Shorten) -> dict[str, Any]:
    """Draw a chart or a plot as Plotly's JSON, with the long names in its text cut by `shorten`."""
    if isinstance(block, Chart):
        result = _chart_figure(block, shorten)
    else:
        result = _plot_figure(block, shorten)
    layout = result.layout | {"margin": _MARGIN, "font": {"size": _FONT_SIZE}}
    return {"data": result.data, "layout": layout}


def _chart_figure(chart: Chart, shorten: Shorten) -> _Figure:
    """One row for each point, under its label on the left and its figures on the right."""
    rows = _rows(chart.points, shorten)
    height = _ROW_GAP / 2 + (rows[-1].track_bottom if rows else _TRACK_HEIGHT)
    result = _Figure()
    if chart.line is not None:
        _add_broken_guide(result, chart.line[0], rows)
        _name_vertical_guide(result, chart.line, chart.axis, shorten)
    for mark in _MARKS:
        _add_points(result, chart, rows, mark)
    _add_text(result, rows, [row.label for row in rows], chart.axis.low, "top right")
    _add_text(result, rows, [row.figures for row in rows], chart.axis.high, "top left")
    result.layout.update(
        height=height + _MARGIN["t"] + _MARGIN["b"],
        showlegend=False,
        barmode="overlay",
        xaxis=_scale(chart.axis),
        yaxis={
            "range": [height, 0],
            # The grid's lines part the rows, so that no mark is read with the label below it.
            "tickvals": [row.track_bottom + _ROW_GAP / 2 for row in rows],
            "showgrid": True,
            "gridcolor": _ROW_RULE,
            "showticklabels": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )
    return result


def _rows(points: Sequence[Point], shorten: Shorten) -> list[_Row]:
    """Stack the points from the top, each as high as its text needs."""
    rows = []
    bottom = 0.0
    for point in points:
        text = shorten(point.text)
        figures = label(text, _FIGURES_LENGTH)
        room = _LINE_LENGTH - min(_width(text), _FIGURES_LENGTH) - 2
        name = label(shorten(point.label), room)
        lines = max(_line_count(name), _line_count(figures))
        row = _Row(point, name, figures, track_top=bottom + _ROW_GAP + lines * _LINE_HEIGHT)
        rows.append(row)
        bottom = row.track_bottom
    return rows


def _line_count(markup: str) -> int:
    return markup.count("<br>") + 1


def _add_text(
    result: _Figure, rows: Sequence[_Row], texts: Sequence[str], x: float, position: str
) -> None:
    """Write one text above each row's track."""
    result.add_trace(
        "scatter",
        x=[x] * len(rows),
        y=[row.track_top - 2 for row in rows],
        text=texts,
        mode="text",
        textposition=position,
        textfont={"size": _FONT_SIZE},
        cliponaxis=False,
        hoverinfo="skip",
    )


def _plot_figure(plot: Plot, shorten: Shorten) -> _Figure:
    """Lines or marks over two axes, above their legend."""
    result = _Figure()
    entries = [label(shorten(series.label)) for series in plot.series]
    for series, entry, (colour, dash) in zip(plot.series, entries, cycle(LINES)):
        result.add_trace(
            "scatter",
            x=[None if point is None else point[0] for point in series.points],
            y=[None if point is None else point[1] for point in series.points],
            name=entry,
            hovertext=[_sentence(text, shorten) for text in series.details],
            hoverinfo="text",
            cliponaxis=False,
            **_series_style(series, colour, dash),
        )
    if plot.upright is not None:
        value = plot.upright[0]
        result.add_guide(xref="x", x0=value, x1=value, yref="y domain", y0=0, y1=1)
        _name_vertical_guide(result, plot.upright, plot.x_axis, shorten)
    if plot.level is not None:
        value, text = plot.level
        name = label(shorten(text))
        result.add_guide(xref="x domain", x0=0, x1=1, yref="y", y0=value, y1=value)
        result.add_annotation(
            text=name, xref="x domain", x=0, xanchor="left", yref="y", y=value, yanchor="bottom"
        )

    has_legend = len(entries) > 1
    x_title = _sentence(plot.x_title, shorten)
    # On a phone the legend's entries stand one under the other.
    legend_lines = sum(map(_line_count, entries)) if has_legend else 0
    result.layout.update(
        height=_PLOT_HEIGHT + (_line_count(x_title) + legend_lines) * _LINE_HEIGHT,
        showlegend=has_legend,
        legend={"orientation": "h", "xref": "container", "x": 0, "yref": "container", "y": 0},
        xaxis=_scale(plot.x_axis) | {"title": _title(x_title)},
        yaxis=_scale(plot.y_axis) | {"title": _title(label(shorten(plot.y_title)))},
    )
    return result


def _sentence(text: str, shorten: Shorten) -> str:
    """A label with room for a name and what is said of it."""
    return label(shorten(text), longest=2 * _LONGEST_LABEL)


def _title(markup: str) -> dict[str, Any]:
    return {"text": markup, "font": {"size": _FONT_SIZE}, "standoff": 16}


def _add_points(result: _Figure, chart: Chart, rows: Sequence[_Row], mark: Mark) -> None:
    """Add one trace for the points that have this mark and a value."""
    colour, symbol = _MARKS[mark]
    marked = [row for row in rows if row.point.mark == mark and row.point.value is not None]
    points = [row.point for row in marked]
    trace = {
        "x": [point.value for point in points],
        "y": [row.track_middle for row in marked],
        "error_x": _whiskers(points, colour),
        "hovertext": [_hover_text(row) for row in marked],
        "hoverinfo": "text",
    }
    if chart.bars:
        # A pale bar lets its whisker show through.
        has_intervals = any(point.low is not None for point in chart.points)
        marker = {"color": colour, "opacity": 0.45 if has_intervals else 1}
        result.add_trace("bar", **trace, orientation="h", marker=marker, width=_TRACK_HEIGHT - 4)
    else:
        marker = {"color": colour, "symbol": symbol, "size": 12}
        result.add_trace("scatter", **trace, mode="markers", marker=marker, cliponaxis=False)


def _whiskers(points: list[Point], colour: str) -> dict[str, Any]:
    """The intervals as Plotly takes them: by their lengths above and below each value."""
    above = []
    below = []
    for point in points:
        value = point.value or 0
        above.append(None if point.high is None else point.high - value)
        below.append(None if point.low is None else value - point.low)
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 0}


def _hover_text(row: _Row) -> str:
    return f"{row.label}<br>{row.figures}<br>{label(row.point.interval)}"


def _series_style(series: Series, line_colour: str, dash: str) -> dict[str, Any]:
    if series.mark is None:
        return {"mode": "lines", "line": {"color": line_colour, "dash": dash, "width": 2.5}}
    colour, symbol = _MARKS[series.mark]
    size = 9 if series.mark == "plain" else 14
    return {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": size}}


def _add_broken_guide(result: _Figure, value: float, rows: Sequence[_Row]) -> None:
    """Draw a vertical guide across each track, so that it strikes through no label."""
    heights: list[float | None] = []
    for row in rows:
        heights += [row.track_top + 2, row.track_bottom + _ROW_GAP / 2, None]
    line = _GUIDE | {"dash": "4px,2px"}
    result.add_trace(
        "scatter", x=[value] * len(heights), y=heights, mode="lines", line=line, hoverinfo="skip"
    )


def _name_vertical_guide(
    result: _Figure, guide: tuple[float, str], axis: Axis, shorten: Shorten
) -> None:
    """Write a guide's name above the plot, turned inwards where the guide is near an edge."""
    value, text = guide
    position = (value - axis.low) / (axis.high - axis.low)
    anchor = "center"
    if position < 0.15:
        anchor = "left"
    elif position > 0.85:
        anchor = "right"
    result.add_annotation(
        text=label(shorten(text)),
        x=value,
        xanchor=anchor,
        y=1,
        yref="paper",
        yanchor="bottom",
    )


def _scale(axis: Axis) -> dict[str, Any]:
    return {
        "range": [axis.low, axis.high],
        "tickvals": [value for value, _ in axis.ticks],
        "ticktext": [text for _, text in axis.ticks],
        "showgrid": True,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }
