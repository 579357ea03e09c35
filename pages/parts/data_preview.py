"""How the files were read, and the settings that correct it."""

import pandas as pd
import streamlit as st

from evenhand.text.wording import count
from evenhand.worker.client import Job
from evenhand.worker.preview import Preview
from pages.parts import tab
from pages.parts.fields import show_fields
from pages.parts.grids import show_kinds
from pages.parts.settings import folded
from pages.parts.text import plain
from pages.work.form.questions import Form
from pages.work.workspace import Workspace


def show_reading(workspace: Workspace, form: Form, preview: Preview | None) -> None:
    """Show how far the reading is or what it found, with the fields that correct it."""
    with st.container():
        if preview is not None:
            _show_notes(preview)
        elif job := workspace.reading:
            _show_state(workspace, job, form)
    with folded(form, "reading", "The data, and how it is read", "table"):
        show_fields(form, form.fields_in("reading"))
        if preview is not None:
            st.dataframe(pd.DataFrame(preview.head, columns=preview.names), height=250)
            show_kinds(form)


def _show_state(workspace: Workspace, job: Job, form: Form) -> None:
    if not job.ended.is_set():
        text = "Getting the files ready. This takes a few seconds."
        if workspace.is_auditing:
            text = "The files will be read when the running audit has ended, or is cancelled."
        st.info(text, icon=":material/pending:")
        return
    if job.error is not None:
        tab.show_error(job.error.in_form)
        if path := form.path_for(job.error):
            form.problems[path] = "See the message above."
    st.button("Read the files again", on_click=workspace.jobs.forget, args=("preview",))


def _show_notes(preview: Preview) -> None:
    size = f"The data has {count(preview.rows, 'row')} and {count(len(preview.columns), 'column')}."
    checks = [size, *(preview.model.checks if preview.model else ())]
    st.caption(" ".join(f":material/check: {plain(check)}" for check in checks))
    notes = list(preview.notes)
    for column in preview.columns:
        notes += column.notes[:3]
    for note in notes:
        st.caption(f":material/info: {plain(note)}")
    if preview.model is not None and preview.model.problem:
        tab.show_error(preview.model.problem)
