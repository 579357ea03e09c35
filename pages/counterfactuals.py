"""The counterfactuals page."""

import streamlit as st

from evenhand.analyses.counterfactuals import section as views
from pages.parts.display import show_chart, show_method, show_table, show_tiles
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
    with st.expander("Share declined, and mean distance", icon=":material/table:"):
        show_table(views.burden_table(audit, search, grouping))
    show_chart(views.spread_chart(search, grouping))
else:
    show_tiles(*tiles)

if search.change_counts:
    st.header("What has to change?", anchor=False)
    show_chart(views.feature_use_chart(search))
    show_chart(views.change_count_chart(search))
st.page_link("case.py", label="See one row's changes", icon=":material/arrow_forward:")
if audit.explained:
    show_table(views.explained_table(audit))
with st.expander("Constraints", icon=":material/lock:"):
    show_table(views.constraint_table(search))
show_method(audit, "counterfactuals")
