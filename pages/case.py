"""The page for one case."""

import streamlit as st

from pages.parts.live_case import show_live_case
from pages.parts.options import choose_row, show_options, show_reasons
from pages.parts.results import open_page, stop_unless
from pages.parts.visitors import current_workspace

audit = open_page("One case", "What was decided for one person, and what would change it?")
workspace = current_workspace()
stop_unless(audit.scope.model, audit, "counterfactuals")
if not (workspace.can_ask_model or workspace.is_auditing or audit.counterfactuals or audit.reasons):
    st.info(
        "This audit holds no values of single rows. To see a case, audit the model and data here.",
        icon=":material/info:",
    )
    st.stop()
row = choose_row(audit)

if workspace.can_ask_model:
    show_live_case(workspace, audit, row)
else:
    for entry in audit.reasons:
        if entry.row == row:
            show_reasons(entry.reasons, entry.band)
    show_options(audit, [entry for entry in audit.counterfactuals if entry.row == row])
    st.caption("Values can be edited when the model is here and its audit has finished.")
