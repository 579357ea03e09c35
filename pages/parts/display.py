"""Drawing the report's blocks on a page."""

import pandas as pd
import streamlit as st

from evenhand.report.methods import method_paragraphs
from evenhand.result import Audit, definition_of
from evenhand.text.blocks import Cell, Chart, Plot, Table, Tile
from pages.parts.charts import figure, plot_figure
from pages.parts.text import plain, shown


def show_chart(chart: Chart | Plot) -> None:
    with st.container(border=True, gap=None):
        st.markdown(f"**{plain(chart.title)}**")
        points = chart.points if isinstance(chart, Chart) else ()
        summary = "; ".join(f"{point.label}: {point.text}" for point in points)
        st.plotly_chart(
            figure(chart) if isinstance(chart, Chart) else plot_figure(chart),
            config={"displayModeBar": False},
            alt=shown(summary or chart.title),
        )
        st.caption(plain(chart.caption))


def show_table(table: Table) -> None:
    cells = [[_cell_text(cell) for cell in row] for row in table.rows]
    st.markdown(f"**{plain(table.title)}**")
    # Numbered columns, because a class or a model may share its name with another heading.
    headings = {str(index): shown(heading) for index, heading in enumerate(table.columns)}
    st.dataframe(
        pd.DataFrame(cells, columns=list(headings)),
        column_config=headings,
        hide_index=True,
        height="content" if len(cells) <= 25 else "auto",
    )
    if table.note:
        st.caption(plain(table.note))


def _cell_text(cell: Cell) -> str:
    return shown(f"{cell.text} ({cell.detail})" if cell.detail else cell.text)


def show_tiles(*tiles: Tile) -> None:
    for column, tile in zip(st.columns(len(tiles), border=True), tiles, strict=True):
        column.metric(plain(tile.label), tile.value)
        column.markdown(plain(tile.detail))
        column.caption(plain(tile.meaning))


def show_method(audit: Audit, section: str) -> None:
    with st.expander("How this is measured", icon=":material/functions:"):
        for paragraph in method_paragraphs(definition_of(audit), section):
            st.markdown(plain(paragraph))
