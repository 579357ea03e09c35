"""Choosing the saved audits that the history is drawn from."""

import streamlit as st

from pages.parts.bound import Bound
from pages.parts.rerun import rerun_button, show_problem
from pages.work.draft import Draft
from pages.work.next_audit import with_earlier_audits
from pages.work.workspace import Workspace

_BUTTON = "earlier audits"


def choose_earlier_audits(workspace: Workspace) -> None:
    current = tuple(workspace.draft.answers.get("earlier_audits", ()))
    # New fields after each run, so that an upload is not added twice.
    key = Bound(_BUTTON, current).key
    kept = st.multiselect("Earlier audits", current, current, key=key) if current else []
    uploads = st.file_uploader(
        "Add saved audits",
        ["json", "zip"],
        accept_multiple_files=True,
        key=f"{key}/uploads",
        help="Each audit also brings the history that it kept.",
    )

    def edit(draft: Draft) -> Draft:
        added = [(upload.name, upload.getvalue()) for upload in uploads]
        return with_earlier_audits(draft, kept, added, workspace.uploads)

    rerun_button("Draw the history", _BUTTON, "choosing earlier audits", edit)
    show_problem(_BUTTON, None, (key, kept, [upload.file_id for upload in uploads]))
