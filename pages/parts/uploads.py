"""Choosing what to audit: the visitor's own files, or a sample."""

import os
from typing import Any

import pandas as pd
import streamlit as st

from evenhand.cli import LOOPBACK
from evenhand.errors import InputError
from evenhand.samples import list_samples
from evenhand.wording import count
from pages.parts.attachments import TABLE_TYPES
from pages.parts.text import plain
from pages.parts.workspace import Workspace

_ROLES = {
    "model": (
        "Model",
        ["joblib", "pkl", "pickle", "zip"],
        "A fitted scikit-learn model or pipeline.",
    ),
    "data": ("Evaluation data", TABLE_TYPES, "One row for each person."),
}
_READ_CHOICES: dict[str, tuple[str, dict[str | None, str]]] = {
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    ),
    "decimal": ("Decimal mark", {".": "Point: 1,200.5", ",": "Comma: 1.200,5"}),
    "percent": ("12% means", {"fraction": "0.12", "points": "12"}),
    "encoding": (
        "Encoding",
        {
            "utf_8": "UTF-8",
            "cp1252": "Western",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp932": "Japanese",
            "gb18030": "Chinese",
        },
    ),
}


def show_sources(workspace: Workspace) -> None:
    is_settled = workspace.preview is not None
    names = [workspace.draft[role] for role in _ROLES if role in workspace.draft]
    label = f"Files: {plain(' and '.join(names))}" if is_settled else "Choose what to audit"
    with st.expander(label, expanded=not is_settled, icon=":material/folder_open:"):
        own, samples = st.columns(2, gap="large")
        with own:
            st.subheader("Your own files", anchor=False)
            for role in _ROLES:
                _file_slot(workspace, role)
            st.caption("No model? Data with a column of decisions or scores is enough for a start.")
        with samples:
            st.subheader("Or a sample", anchor=False)
            _sample_buttons(workspace)
    if "model" in workspace.draft and not workspace.is_model_trusted:
        _ask_for_trust(workspace)
    if workspace.sample is not None and is_settled:
        _sample_files(workspace)


def _file_slot(workspace: Workspace, role: str) -> None:
    label, types, purpose = _ROLES[role]
    if role in workspace.draft and workspace.sample is None:
        st.markdown(label)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/draft: {plain(workspace.draft[role])}", width="stretch")
            st.button("Remove", f"remove-{role}", on_click=workspace.remove_file, args=(role,))
        return

    def keep() -> None:
        # The uploader forgets its file on a page change, so the workspace takes it over.
        if upload := st.session_state[f"upload-{role}"]:
            try:
                workspace.add_file(role, upload.name, upload.getvalue())
            except InputError as error:
                workspace.error = str(error)

    st.file_uploader(label, types, key=f"upload-{role}", help=purpose, on_change=keep)


def _ask_for_trust(workspace: Workspace) -> None:
    is_local = st.get_option("server.address") in LOOPBACK
    if not is_local and "pickle" not in os.environ.get("EVENHAND_ALLOW", "").split(","):
        st.error(
            "This dashboard can be reached from other machines, so it does not load pickled "
            "models, which can run any code. Run Evenhand on your own machine, or ask its "
            "operator to set `EVENHAND_ALLOW=pickle`.",
            icon=":material/error:",
        )
        return
    st.warning(
        f"Loading {plain(workspace.draft['model'])} runs the code inside it, with your "
        "permissions. Load it only if you trust whoever made it.",
        icon=":material/warning:",
    )
    if st.button("I trust this file: load it", type="primary"):
        workspace.is_model_trusted = True
        workspace.read_files()
        st.rerun()


def _sample_buttons(workspace: Workspace) -> None:
    for sample in list_samples():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(sample.title, on_click=workspace.open_sample, args=(sample.name,), width=150)
            st.caption(plain(sample.summary), width="stretch")


def _sample_files(workspace: Workspace) -> None:
    models = sorted(path.name for path in workspace.files.glob("*.joblib"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(models) > 1:
            chosen = st.selectbox(
                "Model", models, models.index(workspace.draft["model"]), width=220
            )
            if chosen != workspace.draft["model"]:
                workspace.draft["model"] = chosen
                workspace.read_files()
                st.rerun()
        for role in _ROLES:
            path = workspace.files / workspace.draft[role]
            st.download_button(
                plain(path.name),
                path.read_bytes,
                path.name,
                help="Download it to try the upload with.",
                icon=":material/download:",
                on_click="ignore",
            )


def show_data_preview(workspace: Workspace) -> None:
    preview = workspace.preview
    if preview is None and not workspace.error:
        if workspace.is_model_trusted or "model" not in workspace.draft:
            st.button("Read the files", on_click=workspace.read_files, type="primary")
        return
    label = "How the data is read"
    if preview is not None:
        label = f"Data: {count(preview.rows, 'row')}, {count(len(preview.columns), 'column')}"
        for note in preview.notes:
            st.caption(f":material/info: {plain(note)}")
    with st.expander(label, expanded="read" in (workspace.error or ""), icon=":material/table:"):
        if preview is not None:
            st.dataframe(pd.DataFrame(preview.head, columns=preview.names), height=250)
        _read_options(workspace)


def _read_options(workspace: Workspace) -> None:
    current, chosen = workspace.draft.get("read", {}), dict[str, Any]()
    *columns, last = st.columns(len(_READ_CHOICES) + 1)
    for column, (key, (label, choices)) in zip(columns, _READ_CHOICES.items(), strict=True):
        named = {None: "Detect"} | choices
        index = list(named).index(current.get(key)) if current.get(key) in named else 0
        chosen[key] = column.selectbox(label, named, index, named.__getitem__)
    chosen["header"] = last.number_input(
        "Header row",
        0,
        100,
        current.get("header"),
        placeholder="Detect",
        help="0 if there is none.",
    )
    marks = st.text_input(
        "Further marks of a missing value, between commas", ", ".join(current.get("missing", []))
    )
    chosen["missing"] = [mark.strip() for mark in marks.split(",") if mark.strip()] or None
    chosen = {key: value for key, value in chosen.items() if value is not None}
    if chosen != current:
        workspace.draft["read"] = chosen
        workspace.read_files()
        st.rerun()
