"""The drivers page."""

import streamlit as st

from evenhand.analyses.drivers import section as views
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import words_of
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, show_caveats, stop_unless
from pages.parts.text import plain

audit = open_page("Drivers", "Which inputs carry a group's gap, and do they earn their place?")
if "drivers" in audit.analyses and "drivers" not in audit.unavailable and not audit.score_gaps:
    st.info(views.NO_GAP, icon=":material/info:")
stop_unless(audit.score_gaps, audit, "drivers")
show_caveats(whose_decisions(audit))

gaps = {views.name_of(gap): gap for gap in audit.score_gaps}
words = words_of(audit)
gap = gaps[choose("Group", list(gaps), "about", lambda name: views.title_of(gaps[name], words))]
show_chart(views.driver_chart(audit, gap))
st.markdown(plain(views.gap_in_words(gap, words)))
show_table(views.driver_table(audit, gap))
st.page_link(
    "alternatives.py",
    label="Would a model without them do better?",
    icon=":material/arrow_forward:",
)
show_method(audit, "drivers")
