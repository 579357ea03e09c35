"""Drawing the report's blocks on a page."""

import html
from collections.abc import Callable, Iterable

import plotly.graph_objects as go
import streamlit as st

from evenhand.report.methods import method_paragraphs
from evenhand.report.web.figures import figure
from evenhand.report.web.markup import column_kinds, group_chart_html
from evenhand.result import Audit
from evenhand.text.blocks import Block, Cell, Chart, GroupChart, Paragraph, Plot, Table, Tile
from pages.parts.text import plain, shown

# A table with more rows than this scrolls under its headings.
_MOST_ROWS_IN_VIEW = 25


def show_chart(chart: Chart | Plot, clicks: tuple[str, Callable[[], None]] | None = None) -> None:
    """Show a chart. `clicks` is a key for the point that is clicked, and what to call then."""
    key, on_click = clicks or (None, None)
    with st.container(border=True, gap=None):
        st.markdown(f"**{plain(chart.title)}**")
        points = chart.points if isinstance(chart, Chart) else ()
        summary = "; ".join(f"{point.label}: {point.text}" for point in points)
        drawn = go.Figure(figure(chart, shown))
        if clicks:
            # Plotly would fade every other point.
            drawn.update_traces(unselected_marker_opacity=1)
        st.plotly_chart(
            drawn,
            config={"displayModeBar": False},
            key=key,
            on_select=on_click or "ignore",
            selection_mode="points",
            alt=shown(summary or chart.title),
        )
        st.caption(plain(chart.caption))


def show_blocks(content: Iterable[Block]) -> None:
    """Show charts, tables and paragraphs in their order."""
    for block in content:
        if isinstance(block, Chart | Plot):
            show_chart(block)
        elif isinstance(block, Table):
            show_table(block)
        else:
            assert isinstance(block, Paragraph)
            st.markdown(plain(block.text))


def show_group_chart(chart: GroupChart) -> None:
    with st.container(border=True):
        st.html(group_chart_html(chart))


def show_table(table: Table) -> None:
    """Show a table as HTML, since Streamlit's grid clips the headings that it has no room for."""
    st.markdown(f"**{plain(table.title)}**")
    st.html(_table_html(table))
    if table.note:
        st.caption(plain(table.note))


def _table_html(table: Table) -> str:
    """The table in a frame that scrolls, also by keyboard. Its classes are in style.css."""
    kinds = column_kinds(table)
    headings = [
        f'<th scope="col" class="{kind}">{_escaped(heading)}</th>'
        for heading, kind in zip(table.columns, kinds, strict=True)
    ]
    rows = [_row_html(row, kinds) for row in table.rows]
    classes = "table-frame long" if len(rows) > _MOST_ROWS_IN_VIEW else "table-frame"
    return (
        f'<div class="{classes}" role="region" tabindex="0" aria-label="{_escaped(table.title)}">'
        f"<table><thead><tr>{''.join(headings)}</tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table></div>"
    )


def _row_html(row: tuple[Cell, ...], kinds: list[str]) -> str:
    cells = []
    for cell, kind in zip(row, kinds, strict=True):
        detail = f"<small>{_escaped(cell.detail)}</small>" if cell.detail else ""
        cells.append(f'<td class="{kind}">{_escaped(cell.text)}{detail}</td>')
    return f"<tr>{''.join(cells)}</tr>"


def _escaped(text: str) -> str:
    return html.escape(shown(text))


def show_tiles(*tiles: Tile) -> None:
    for column, tile in zip(st.columns(len(tiles), border=True), tiles, strict=True):
        column.metric(plain(tile.label), tile.value)
        column.markdown(plain(tile.detail))
        column.caption(plain(tile.meaning))


def show_method(audit: Audit, section: str) -> None:
    with st.expander("How this is measured", icon=":material/functions:"):
        for paragraph in method_paragraphs(audit, section):
            st.markdown(plain(paragraph))
