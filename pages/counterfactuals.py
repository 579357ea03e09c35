"""The counterfactuals page."""

import streamlit as st

from evenhand.analyses.counterfactuals import section as views
from evenhand.analyses.counterfactuals.scores_section import fairness_tile, score_tiles
from evenhand.result import words_of
from pages.parts.display import show_chart, show_method, show_table, show_tiles
from pages.parts.results import choose, open_page, stop_unless
from pages.parts.text import plain

audit = open_page("Counterfactuals", f"How far are people from another result? {views.MEANING}")
stop_unless(audit.search, audit, "counterfactuals")
search = audit.search
assert search is not None
words = words_of(audit)

tiles = score_tiles(audit, search).tiles
if audit.scores.fairness:
    grouping = choose("Grouping", list(audit.scores.fairness), "about", words.grouping)
    show_chart(views.burden_chart(search, grouping, words))
    show_tiles(*tiles, fairness_tile(audit, search, grouping))
    with st.expander("The figures behind each burden", icon=":material/table:"):
        show_table(views.burden_table(audit, search, grouping))
    show_chart(views.spread_chart(search, grouping, words))
else:
    show_tiles(*tiles)
st.caption(plain(views.search_in_words(audit, search)))

if search.change_counts:
    st.header("What has to change?", anchor=False)
    show_chart(views.feature_use_chart(search, words))
    show_chart(views.change_count_chart(search, words))
st.page_link("case.py", label="See one person's changes", icon=":material/arrow_forward:")
if audit.explained:
    show_table(views.explained_table(audit))
with st.expander("Constraints", icon=":material/lock:"):
    show_table(views.constraint_table(search, words))
show_method(audit, "counterfactuals")
