"""The drivers page."""

import streamlit as st

from evenhand.analyses.drivers import section as views
from evenhand.analyses.reconciliation.findings import whose_decisions
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, show_caveats, stop_unless
from pages.parts.text import plain

audit = open_page("Drivers", "Which features carry a group's gap, and do they earn their place?")
if "drivers" in audit.analyses and "drivers" not in audit.unavailable and not audit.score_gaps:
    st.info(views.NO_GAP, icon=":material/info:")
stop_unless(audit.score_gaps, audit, "drivers")
show_caveats(whose_decisions(audit))

gaps = {views.name_of(gap): gap for gap in audit.score_gaps}
gap = gaps[choose("Group", list(gaps), "about")]
st.markdown(plain(views.gap_in_words(audit, gap)))
show_chart(views.driver_chart(audit, gap))
show_table(views.driver_table(audit, gap))
st.page_link(
    "alternatives.py",
    label="Would a model without them do better?",
    icon=":material/arrow_forward:",
)
show_method(audit, "drivers")
