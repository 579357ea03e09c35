"""Progress of the visitor's jobs, shown at the foot of every page."""

import time

import streamlit as st

from evenhand.worker.client import Job
from pages.work.audits import AuditInputs
from pages.work.workspace import Workspace

_QUICK_ANSWER_SECONDS = 0.3


def show_progress(workspace: Workspace, news: int) -> None:
    """Watch the jobs. `news` is their count of news from before the page was drawn."""
    if _shown_jobs(workspace):
        with st.bottom:
            _watch_and_show(workspace, news)
    elif workspace.jobs.unfinished or workspace.jobs.news != news:
        _watch(workspace, news)


def answer_to(workspace: Workspace, task: str, inputs: AuditInputs, **arguments: object) -> Job:
    """Ask the model of these inputs a question. A quick answer is there on return."""
    job = workspace.jobs.ask(task, inputs.files, keys=inputs.keys, **arguments)
    job.ended.wait(_QUICK_ANSWER_SECONDS)
    return job


def _shown_jobs(workspace: Workspace) -> list[Job]:
    """The unfinished jobs, but for checks, which go on quietly while the visitor types."""
    return [job for job in workspace.jobs.unfinished if job.task != "check"]


@st.fragment(run_every=0.4)
def _watch(workspace: Workspace, news: int) -> None:
    if workspace.jobs.news != news:
        st.rerun()


@st.fragment(run_every=0.4)
def _watch_and_show(workspace: Workspace, news: int) -> None:
    jobs = _shown_jobs(workspace)
    job = jobs[0] if jobs else Job("")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = job.pace.in_words(job.total, time.monotonic())
        st.progress(job.pace.done / max(job.total, 1), text=text)
        st.button("Cancel", "cancel", icon=":material/close:", on_click=workspace.cancel)
    if workspace.jobs.news != news:
        st.rerun()
