"""The page for one case."""

import streamlit as st

from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.text.wording import row_in_words
from pages.parts import tab
from pages.parts.live_case import show_live_case
from pages.parts.options import choose_row, show_options, show_reasons
from pages.parts.results import open_kept_audit, stop_unless
from pages.parts.text import plain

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
    reasons = [entry for entry in audit.reasons if row in (entry.row, entry.id)]
    options = [entry for entry in audit.counterfactuals if row in (entry.row, entry.id)]
    found = {entry.row: entry.id for entry in reasons} | {entry.row: entry.id for entry in options}
    unlisted = audit.search.unlisted_categories if audit.search else ()
    for position, row_id in found.items():
        st.caption(plain(f"For {row_in_words(position, row_id)}"))
        for entry in reasons:
            if entry.row == position:
                show_reasons(audit, entry.reasons, entry.band, entry.is_settled)
        show_options(audit, [option for option in options if option.row == position], unlisted)
    if not found:
        show_options(audit, [])
    st.caption("Values can be edited when the model is here and its audit has finished.")
