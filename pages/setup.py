"""The set-up page."""

import streamlit as st

from pages.parts.data_preview import show_data_preview, show_preflight
from pages.parts.settings import show_settings
from pages.parts.text import plain
from pages.parts.uploads import show_sources
from pages.parts.visitors import current_workspace, forget_visitor

workspace = current_workspace()
st.title("Set up an audit")
st.markdown("Learn how a model treats people, and get a report for a reviewer.")

if workspace.audit is not None and not workspace.draft:
    st.page_link(
        "findings.py",
        label=f"A saved audit is open: {plain(workspace.audit.title)}",
        icon=":material/flag:",
    )
show_sources(workspace)
if workspace.error:
    st.error(plain(workspace.error), icon=":material/error:")
if workspace.job is not None and not workspace.is_auditing:
    st.info("Getting the files ready. This takes a few seconds.", icon=":material/pending:")
elif "data" in workspace.draft:
    show_data_preview(workspace)

preview = workspace.preview
if preview is not None:
    if preview.model is not None:
        show_preflight(preview.model)
    is_run_asked = show_settings(workspace, preview)
    if is_run_asked:
        workspace.run_audit()
        st.switch_page("findings.py")

if workspace.draft or workspace.audit:
    st.button(
        "Delete my files and results",
        on_click=forget_visitor,
        type="tertiary",
        icon=":material/delete:",
    )
