"""The page of changes since the last audit."""

from functools import partial

import streamlit as st

from evenhand.analyses.since.section import drift_table, since_blocks
from evenhand.analyses.since.view import SINCE_VIEW
from evenhand.analyses.since.words import TITLE, SinceWords
from evenhand.report.csv_tables import csv_table
from pages.parts import tab
from pages.parts.display import show_blocks, show_method, show_table
from pages.parts.downloads import audit_download_button
from pages.parts.results import open_kept_audit, show_caveats, stop_unless

kept = open_kept_audit(TITLE, "What is different, and why?")
audit = kept.audit
if not audit.definition.get("previous"):
    st.info("Add the last audit under More settings, on Set up.", icon=":material/info:")
stop_unless(audit.since, audit, "since")

told = SinceWords(audit)
show_blocks(since_blocks(told))
show_caveats([omission.text for omission in audit.not_assessed if omission.section == "since"])
if told.since.drift:
    with st.expander("Every stability index", icon=":material/table:"):
        show_table(drift_table("Scores and features, by group", told.since.drift, told))
if told.since.groups:
    table = SINCE_VIEW.tables[0]
    mark = tab.current_workspace().mark_for(kept)
    content = partial(csv_table, audit, table)
    audit_download_button(mark, "Download the changes", table.file_name, content)
show_method(audit, "since")
