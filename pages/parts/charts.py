"""Plotly figures for the report's charts."""

import html
import textwrap
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from evenhand.text.blocks import Axis, Chart, Mark, Plot, Point, Series
from evenhand.text.safe_text import shortened
from pages.parts.text import shown

# Okabe and Ito's colours, each with its own shape.
_MARKS: dict[Mark, tuple[str, str]] = {
    "flag": ("#d55e00", "diamond"),
    "caution": ("#d69400", "triangle-up"),
    "plain": ("#2b8cc9", "circle"),
    "muted": ("#7f8b99", "square"),
}
_GREY = _MARKS["muted"][0]
_GUIDE = {"color": _GREY, "dash": "dash", "width": 1.5}
_LINES = (
    ("#2b8cc9", "solid"),
    ("#d55e00", "dash"),
    ("#009e73", "dot"),
    ("#cc79a7", "dashdot"),
    ("#d69400", "longdash"),
    (_GREY, "longdashdot"),
)


def label(text: str, width: int = 38) -> str:
    """The text in at most two lines, escaped because Plotly reads HTML tags in its labels."""
    text = shortened(shown(text), 2 * width)
    lines = textwrap.wrap(text, width)
    if len(lines) > 2:
        lines = [text[:width], text[width:]]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def figure(chart: Chart) -> go.Figure:
    """Draw a chart: one row for each point, with its label on the left and figures on the right."""
    result = go.Figure()
    for mark in _MARKS:
        _add_points(result, chart, mark)
    if chart.line is not None:
        _add_vertical_guide(result, *chart.line)

    row_axis = {
        "tickvals": list(range(len(chart.points))),
        "range": [len(chart.points) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        "ticklabelstandoff": 12,
        "tickfont": {"size": 14},
    }
    labels = [label(point.label) for point in chart.points]
    figures = [label(point.text) for point in chart.points]
    # An empty trace, without which Plotly leaves out the axis that prints the figures.
    result.add_scatter(x=[None], y=[0], yaxis="y2", hoverinfo="skip")
    result.update_layout(
        height=70 + 38 * len(chart.points),
        margin={"l": 170, "r": 150, "t": 28, "b": 30},
        showlegend=False,
        barmode="overlay",
        xaxis=_scale(chart.axis),
        yaxis=row_axis | {"ticktext": labels},
        yaxis2=row_axis | {"ticktext": figures, "overlaying": "y", "side": "right"},
    )
    return result


def plot_figure(plot: Plot) -> go.Figure:
    """Draw a plot: lines or marks over two axes."""
    result = go.Figure()
    for series, (colour, dash) in zip(plot.series, cycle(_LINES)):
        result.add_scatter(
            x=[None if point is None else point[0] for point in series.points],
            y=[None if point is None else point[1] for point in series.points],
            name=label(series.label),
            hovertext=[label(text, 60) for text in series.details],
            hoverinfo="text",
            cliponaxis=False,
            **_series_style(series, colour, dash),
        )
    if plot.upright is not None:
        _add_vertical_guide(result, *plot.upright)
    if plot.level is not None:
        value, text = plot.level
        result.add_hline(value, line=_GUIDE, annotation={"text": label(text), "yanchor": "top"})
    has_legend = len(plot.series) > 1
    result.update_layout(
        height=360 if has_legend or plot.level else 260,
        margin={"l": 60, "r": 20, "t": 28, "b": 50},
        showlegend=has_legend,
        xaxis=_scale(plot.x_axis) | {"title": label(plot.x_title, 80)},
        yaxis=_scale(plot.y_axis) | {"title": label(plot.y_title)},
    )
    return result


def _add_points(result: go.Figure, chart: Chart, mark: Mark) -> None:
    """Add one trace for the points that have this mark and a value."""
    colour, symbol = _MARKS[mark]
    by_row = {
        row: point
        for row, point in enumerate(chart.points)
        if point.mark == mark and point.value is not None
    }
    points = list(by_row.values())
    trace = {
        "x": [point.value or 0 for point in points],
        "y": list(by_row),
        "error_x": _whiskers(points, colour),
        "hovertext": [_hover_text(point) for point in points],
        "hoverinfo": "text",
    }
    if chart.bars:
        # A pale bar lets its whisker show through.
        has_intervals = any(point.low is not None for point in chart.points)
        marker = {"color": colour, "opacity": 0.45 if has_intervals else 1}
        result.add_bar(**trace, orientation="h", marker=marker, width=0.6)
    else:
        marker = {"color": colour, "symbol": symbol, "size": 12}
        result.add_scatter(**trace, mode="markers", marker=marker, cliponaxis=False)


def _whiskers(points: list[Point], colour: str) -> dict[str, Any]:
    """The intervals as Plotly takes them: by their lengths above and below each value."""
    above = []
    below = []
    for point in points:
        value = point.value or 0
        above.append(None if point.high is None else point.high - value)
        below.append(None if point.low is None else value - point.low)
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 0}


def _hover_text(point: Point) -> str:
    return f"{label(point.label)}: {label(point.text)}<br>{point.interval}"


def _series_style(series: Series, line_colour: str, dash: str) -> dict[str, Any]:
    if series.mark is None:
        return {"mode": "lines", "line": {"color": line_colour, "dash": dash, "width": 2.5}}
    colour, symbol = _MARKS[series.mark]
    size = 9 if series.mark == "plain" else 14
    return {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": size}}


def _add_vertical_guide(result: go.Figure, value: float, text: str) -> None:
    annotation = {"text": label(text), "yanchor": "bottom", "xanchor": "center"}
    result.add_vline(value, line=_GUIDE, annotation=annotation)


def _scale(axis: Axis) -> dict[str, Any]:
    return {
        "range": [axis.low, axis.high],
        "tickvals": [value for value, _ in axis.ticks],
        "ticktext": [text for _, text in axis.ticks],
        "showgrid": True,
        "zeroline": False,
        "fixedrange": True,
    }
