"""The page of the population and the data's quality."""

import streamlit as st

from evenhand.analyses.population import section as views
from evenhand.analyses.population.recoding_section import recoding_table
from evenhand.analyses.population.waterfall_section import waterfall
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import open_page, stop_unless
from pages.parts.text import plain

audit = open_page("Data", "Who is in the data, and what does it lack?")
stop_unless(audit.population, audit, "population")
summary = audit.population
assert summary is not None

if steps := waterfall(audit):
    show_table(steps)
if rules := recoding_table(audit):
    show_table(rules)
for chart in views.size_charts(audit, summary):
    show_chart(chart)
st.markdown(plain(views.quality_in_words(audit, summary)))
if table := views.missing_table(audit, summary):
    show_table(table)
if audit.scope.remarks:
    st.subheader(views.REMARKS_TITLE)
    for remark in audit.scope.remarks:
        st.markdown(plain(remark))
show_method(audit, "population")
