"""The page of the segments where the model is weak."""

import streamlit as st

from evenhand.analyses.weak_spots import section as views
from evenhand.analyses.weak_spots.words import caveats, summary
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import open_page, show_caveats, stop_unless
from pages.parts.text import plain

audit = open_page(
    "Weak spots", "Where is the model wrong more than its scores admit, or a gap much wider?"
)
stop_unless(audit.weak_spot_search, audit, "weak_spots")
search = audit.weak_spot_search
assert search is not None

for chart in views.charts(audit, search):
    show_chart(chart)
st.markdown(plain(summary(audit, search)))
omissions = [omission.text for omission in audit.not_assessed if omission.section == "weak_spots"]
show_caveats([*omissions, *caveats(audit, search)])
if audit.weak_spots:
    show_table(views.spots_table(audit, search))
show_table(views.searches_table(audit, search))
show_method(audit, "weak_spots")
