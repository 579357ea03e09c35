"""The page of each group's ratio over time."""

import streamlit as st

from evenhand.analyses.history import section as views
from evenhand.result import words_of
from pages.parts import tab
from pages.parts.display import show_blocks, show_method
from pages.parts.earlier_audits import choose_earlier_audits
from pages.parts.results import can_edit, choose, open_kept_audit, show_caveats

kept = open_kept_audit(views.TITLE, "How has each group's ratio moved?")
audit = kept.audit
workspace = tab.current_workspace()
groupings = [name for history in audit.history for name in views.groupings_in(history)]
if groupings:
    grouping = choose("Grouping", list(dict.fromkeys(groupings)), "about", words_of(audit).grouping)
    for history in sorted(audit.history, key=lambda history: -len(history.periods)):
        if grouping in views.groupings_in(history):
            show_blocks(views.history_blocks(audit, history, grouping))
elif not audit.history:
    text = "Add saved audits here, or choose a column of dates under More settings, on Set up."
    st.info(text, icon=":material/info:")
show_caveats([omission.text for omission in audit.not_assessed if omission.section == "history"])
if can_edit(workspace, kept):
    with st.container(border=True):
        choose_earlier_audits(workspace)
show_method(audit, "history")
