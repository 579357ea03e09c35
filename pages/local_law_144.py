"""The page of Local Law 144."""

from functools import partial

import streamlit as st

from evenhand.analyses.local_law_144 import section as views
from evenhand.analyses.local_law_144.results import SUMMARY_FILE
from evenhand.report.local_law_summary import render_local_law_summary
from evenhand.text.wording import series
from pages.parts import tab
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.downloads import download_button
from pages.parts.results import open_kept_audit
from pages.parts.text import plain

kept = open_kept_audit(views.TITLE, "What must a hiring tool publish in New York City?")
audit = kept.audit
if not audit.local_law_144:
    st.info("These tables were not asked for. Ask for them on Set up.", icon=":material/info:")
    tab.end_page()

show_chart(views.ratio_chart(audit))
st.markdown(plain(views.rate_in_words(audit)))
for table in views.law_tables(audit):
    show_table(table)
if unstated := [label.lower() for label, text in views.summary_facts(audit).items() if not text]:
    st.warning(
        f"The summary does not yet state: {series(unstated)}. The source of the data is taken "
        "from the notes on Set up, and its period from Report.",
        icon=":material/edit:",
    )
render = partial(render_local_law_summary, audit)
download_button("Download the summary to publish", SUMMARY_FILE, render, type="primary")
show_method(audit, "local_law_144")
