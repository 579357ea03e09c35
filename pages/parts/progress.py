"""Progress of the visitor's job, shown at the foot of every page."""

from typing import Any

import streamlit as st

from evenhand.worker.client import Job
from pages.parts.workspace import Workspace


def show_progress(workspace: Workspace) -> None:
    if workspace.job is not None:
        with st.bottom:
            _watch(workspace)


def watched_answer(workspace: Workspace, task: str, **arguments: Any) -> Job:
    """Ask the worker a question, and show its progress until the answer is there."""
    was_idle = workspace.job is None
    job = workspace.ask(task, **arguments)
    # The router has already drawn the progress of any job that was running.
    if was_idle:
        show_progress(workspace)
    return job


@st.fragment(run_every=0.4)
def _watch(workspace: Workspace) -> None:
    """Draw the job's progress, and run the whole page again when the job has news."""
    job = workspace.job
    if job is None or workspace.has_news:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        steps = f" ({job.done} of {job.total})" if job.total > 1 else ""
        st.progress(job.done / max(job.total, 1), text=f"{job.stage}{steps}")
        if st.button("Cancel", icon=":material/close:"):
            workspace.cancel()
            st.rerun()
