"""The page of the model's own performance."""

import streamlit as st

from evenhand.analyses.performance import section as views
from evenhand.analyses.performance.words import caveats, summary
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import open_page, show_caveats, stop_unless
from pages.parts.text import plain

audit = open_page("Performance", "How well do the predictions match what really happened?")
stop_unless(audit.performance, audit, "performance")
performance = audit.performance
assert performance is not None

if leading := views.leading_chart(audit, performance):
    show_chart(leading)
st.markdown(plain(" ".join(summary(audit, performance))))
show_caveats(caveats(audit, performance))
show_table(views.figures_table(audit, performance))
for chart in views.group_charts(audit, performance):
    show_chart(chart)
if performance.calibration is not None:
    with st.expander("Figures and intervals", icon=":material/table:"):
        show_table(views.bands_table(audit, performance.calibration))
show_method(audit, "performance")
