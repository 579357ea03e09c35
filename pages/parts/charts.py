"""Plotly figures for the report's charts."""

import html
import textwrap
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from evenhand.text.blocks import Axis, Chart, Mark, Plot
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
    result = go.Figure()
    for mark, (colour, symbol) in _MARKS.items():
        marked = [
            (row, p) for row, p in enumerate(chart.points) if p.mark == mark and p.value is not None
        ]
        values = [point.value or 0 for _, point in marked]
        whiskers = {
            "array": [None if p.high is None else p.high - (p.value or 0) for _, p in marked],
            "arrayminus": [None if p.low is None else (p.value or 0) - p.low for _, p in marked],
            "color": colour,
            "thickness": 2,
            "width": 0,
        }
        has_lines = any(point.low is not None for point in chart.points)
        common = {
            "x": values,
            "y": [row for row, _ in marked],
            "error_x": whiskers,
            "hovertext": [f"{label(p.label)}: {label(p.text)}<br>{p.interval}" for _, p in marked],
            "hoverinfo": "text",
        }
        if chart.bars:
            result.add_bar(
                **common,
                orientation="h",
                marker={"color": colour, "opacity": 0.45 if has_lines else 1},
                width=0.6,
            )
        else:
            marker = {"color": colour, "symbol": symbol, "size": 12}
            result.add_scatter(**common, mode="markers", marker=marker, cliponaxis=False)
    if chart.line is not None:
        result.add_vline(
            chart.line[0],
            line=_GUIDE,
            annotation={"text": label(chart.line[1]), "yanchor": "bottom", "xanchor": "center"},
        )

    rows = {
        "tickvals": list(range(len(chart.points))),
        "range": [len(chart.points) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        "ticklabelstandoff": 12,
        "tickfont": {"size": 14},
    }
    # An empty trace, without which Plotly leaves out the axis that prints the figures.
    result.add_scatter(x=[None], y=[0], yaxis="y2", hoverinfo="skip")
    result.update_layout(
        height=70 + 38 * len(chart.points),
        margin={"l": 170, "r": 150, "t": 28, "b": 30},
        showlegend=False,
        barmode="overlay",
        xaxis=_scale(chart.axis),
        yaxis=rows | {"ticktext": [label(point.label) for point in chart.points]},
        yaxis2=rows
        | {"ticktext": [label(p.text) for p in chart.points], "overlaying": "y", "side": "right"},
    )
    return result


def plot_figure(plot: Plot) -> go.Figure:
    result = go.Figure()
    for series, (colour, dash) in zip(plot.series, cycle(_LINES)):
        style: dict[str, Any] = {
            "mode": "lines",
            "line": {"color": colour, "dash": dash, "width": 2.5},
        }
        if series.mark is not None:
            colour, symbol = _MARKS[series.mark]
            style = {
                "mode": "markers",
                "marker": {
                    "color": colour,
                    "symbol": symbol,
                    "size": 9 if series.mark == "plain" else 14,
                },
            }
        across, up = ([point and point[side] for point in series.points] for side in (0, 1))
        details = [label(text, 60) for text in series.details]
        result.add_scatter(
            x=across,
            y=up,
            name=label(series.label),
            hovertext=details,
            hoverinfo="text",
            cliponaxis=False,
            **style,
        )
    if plot.upright is not None:
        result.add_vline(
            plot.upright[0],
            line=_GUIDE,
            annotation={"text": label(plot.upright[1]), "yanchor": "bottom", "xanchor": "center"},
        )
    if plot.level is not None:
        result.add_hline(
            plot.level[0], line=_GUIDE, annotation={"text": label(plot.level[1]), "yanchor": "top"}
        )
    result.update_layout(
        height=360 if len(plot.series) > 1 or plot.level else 260,
        margin={"l": 60, "r": 20, "t": 28, "b": 50},
        showlegend=len(plot.series) > 1,
        xaxis=_scale(plot.x_axis) | {"title": label(plot.x_title, 80)},
        yaxis=_scale(plot.y_axis) | {"title": label(plot.y_title)},
    )
    return result


def _scale(axis: Axis) -> dict[str, Any]:
    return {
        "range": [axis.low, axis.high],
        "tickvals": [value for value, _ in axis.ticks],
        "ticktext": [text for _, text in axis.ticks],
        "showgrid": True,
        "zeroline": False,
        "fixedrange": True,
    }
