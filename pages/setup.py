"""The set-up page."""

import streamlit as st

from pages.parts import tab
from pages.parts.data_preview import show_reading
from pages.parts.results import offer_finished_sample, show_loss
from pages.parts.settings import show_settings
from pages.parts.text import plain
from pages.parts.uploads import show_sources
from pages.parts.usual_settings import offer_usual_settings

workspace = tab.current_workspace()
draft = workspace.draft
st.title("Set up an audit")
st.markdown("Learn how a model treats people, and get a report for a reviewer.")

with st.container():
    show_loss(workspace)
    if draft.is_empty:
        offer_finished_sample()
    kept = workspace.audits.of_work(draft.work)
    if kept is not None and kept.was_opened:
        label = f"A saved audit is open: {plain(kept.audit.title)}"
        st.page_link("findings.py", label=label, icon=":material/flag:")
    if previous := draft.file_at("previous"):
        st.caption(f"This audit will be compared with the last one, {plain(previous)}.")
    elif kept is not None and kept.was_opened:
        st.caption("For the next audit, add the new data. Settings and responses carry over.")
show_sources(workspace)
if draft.files:
    workspace.jobs.wake()

if draft.file_at("data"):
    preview, form = workspace.preview_and_form()
    show_reading(workspace, form, preview)
    if preview is not None:
        offer_usual_settings(draft, preview)
        show_settings(workspace, form)

if workspace.history.undoable or workspace.history.redoable:
    with st.popover("Delete my files and results", type="tertiary", icon=":material/delete:"):
        st.markdown("This deletes every upload, setting, response and audit. It cannot be undone.")
        st.button("Delete everything", on_click=tab.forget_visitor, type="primary")
