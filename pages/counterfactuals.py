"""The counterfactuals page."""

import streamlit as st

from evenhand.report import counterfactuals as views
from pages.parts.display import show_chart, show_method, show_table, show_tiles
from pages.parts.options import choose_row, show_options
from pages.parts.results import choose, open_page, stop_unless
from pages.parts.text import plain

audit = open_page("Counterfactuals", f"How far are people from another decision? {views.MEANING}")
stop_unless(audit.search, audit, "counterfactuals")
search = audit.search
assert search is not None
st.caption(plain(views.search_in_words(audit, search)))

tiles = views.score_tiles(audit, search).tiles
if audit.scores.fairness:
    grouping = choose("Grouping", list(audit.scores.fairness), "about")
    show_tiles(*tiles, views.fairness_tile(audit, search, grouping))
    show_chart(views.burden_chart(search, grouping))
    with st.expander("Counts and intervals", icon=":material/table:"):
        show_table(views.burden_table(search, grouping))
else:
    show_tiles(*tiles)

if search.change_counts:
    show_chart(views.change_count_chart(search))
if audit.counterfactuals:
    st.header("One row's changes", anchor=False)
    row = choose_row(audit)
    show_options(audit, [entry for entry in audit.counterfactuals if entry.row == row])
with st.expander("Constraints", icon=":material/lock:"):
    show_table(views.constraint_table(search))
show_method(audit, "counterfactuals")
