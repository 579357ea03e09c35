"""Progress of the visitor's job, shown on every page."""

import streamlit as st

from pages.parts.workspace import Workspace


def show_progress(workspace: Workspace) -> None:
    if workspace.job is not None:
        _watch(workspace)


@st.fragment(run_every=0.4)
def _watch(workspace: Workspace) -> None:
    job = workspace.job
    if job is None or workspace.has_news:
        st.rerun()
    with st.container(border=True):
        steps = f" ({job.done} of {job.total})" if job.total > 1 else ""
        st.progress(job.done / max(job.total, 1), text=f"{job.stage}{steps}")
        if st.button("Cancel", icon=":material/close:"):
            workspace.cancel()
            st.rerun()
