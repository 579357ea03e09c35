"""Plotly figures for the report's charts."""

import html
import textwrap

import plotly.graph_objects as go

from evenhand.report.blocks import Chart, Mark

# Okabe and Ito's colours, each with its own shape.
_MARKS: dict[Mark, tuple[str, str]] = {
    "flag": ("#d55e00", "diamond"),
    "caution": ("#d69400", "triangle-up"),
    "plain": ("#2b8cc9", "circle"),
    "muted": ("#7f8b99", "square"),
}
_GREY = _MARKS["muted"][0]


def label(text: str, width: int = 38) -> str:
    """Plotly reads HTML tags in its labels."""
    lines = textwrap.wrap(text, width, max_lines=2, placeholder="...")
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def figure(chart: Chart) -> go.Figure:
    result = go.Figure()
    for mark, (colour, symbol) in _MARKS.items():
        shown = [
            (row, p) for row, p in enumerate(chart.points) if p.mark == mark and p.value is not None
        ]
        values = [point.value or 0 for _, point in shown]
        whiskers = {
            "array": [None if p.high is None else p.high - (p.value or 0) for _, p in shown],
            "arrayminus": [None if p.low is None else (p.value or 0) - p.low for _, p in shown],
            "color": _GREY if chart.bars else colour,
            "thickness": 2,
            "width": 0,
        }
        common = {
            "x": values,
            "y": [row for row, _ in shown],
            "error_x": whiskers,
            "hovertext": [f"{label(p.label)}: {label(p.text)}<br>{p.interval}" for _, p in shown],
            "hoverinfo": "text",
        }
        if chart.bars:
            result.add_bar(**common, orientation="h", marker_color=colour, width=0.6)
        else:
            marker = {"color": colour, "symbol": symbol, "size": 12}
            result.add_scatter(**common, mode="markers", marker=marker, cliponaxis=False)
    if chart.line is not None:
        result.add_vline(
            chart.line[0],
            line={"color": _GREY, "dash": "dash", "width": 1.5},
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
        xaxis={
            "range": [chart.axis.low, chart.axis.high],
            "tickvals": [value for value, _ in chart.axis.ticks],
            "ticktext": [text for _, text in chart.axis.ticks],
            "showgrid": True,
            "zeroline": False,
            "fixedrange": True,
        },
        yaxis=rows | {"ticktext": [label(point.label) for point in chart.points]},
        yaxis2=rows
        | {"ticktext": [label(p.text) for p in chart.points], "overlaying": "y", "side": "right"},
    )
    return result
