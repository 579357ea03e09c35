"""The page for one case."""

import streamlit as st

from evenhand.analyses.stored import rows_left_out_in_words
from pages.parts import tab
from pages.parts.live_case import show_live_case
from pages.parts.options import choose_row, show_options, show_reasons
from pages.parts.results import open_kept_audit, stop_unless

kept = open_kept_audit("One case", "What was decided for one person, and what would change it?")
audit = kept.audit
workspace = tab.current_workspace()
stop_unless(audit.scope.model, audit, "counterfactuals")
inputs = workspace.inputs_to_ask(kept)
if not (inputs or audit.counterfactuals or audit.reasons):
    lack = rows_left_out_in_words(audit) or "This audit holds no details of single people."
    st.info(f"{lack} To see a case, audit the model and data here.", icon=":material/info:")
    tab.end_page()
row = choose_row(audit)

if inputs is not None and not workspace.is_auditing:
    show_live_case(workspace, audit, inputs, row)
else:
    for entry in audit.reasons:
        if entry.row == row:
            show_reasons(audit, entry.reasons, entry.band)
    show_options(audit, [entry for entry in audit.counterfactuals if entry.row == row])
    st.caption("Values can be edited when the model is here and its audit has finished.")
