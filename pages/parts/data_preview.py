"""How the data was read, and the settings that correct it."""

import contextlib
from typing import Any, get_args

import pandas as pd
import streamlit as st

from evenhand.data.workbooks import sheet_names
from evenhand.definition import Kind
from evenhand.errors import InputError
from evenhand.wording import count
from evenhand.worker.preview import ModelPreview, Preview
from pages.parts.fields import Fields
from pages.parts.text import plain
from pages.parts.workspace import Workspace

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


def show_data_preview(workspace: Workspace) -> None:
    preview = workspace.preview
    if preview is None and not workspace.error:
        if workspace.is_model_trusted or "model" not in workspace.draft:
            st.button("Read the files", on_click=workspace.read_files, type="primary")
        return
    label = "How the data is read"
    if preview is not None:
        label = f"Data: {count(preview.rows, 'row')}, {count(len(preview.columns), 'column')}"
        for note in [*preview.notes, *(note for one in preview.columns for note in one.notes[:3])]:
            st.caption(f":material/info: {plain(note)}")
    with st.expander(label, expanded="'read" in (workspace.error or ""), icon=":material/table:"):
        if preview is not None:
            st.dataframe(pd.DataFrame(preview.head, columns=preview.names), height=250)
            _column_kinds(workspace, preview)
        _read_options(workspace)


def show_preflight(model: ModelPreview) -> None:
    if model.checks:
        st.caption(" ".join(f":material/check: {plain(check)}" for check in model.checks))
    if model.problem:
        st.error(plain(model.problem), icon=":material/error:")


def _column_kinds(workspace: Workspace, preview: Preview) -> None:
    features = workspace.draft.get("features", {})
    rows = [
        {
            "name": one.name,
            "kind": features.get(one.name, {}).get("kind", one.kind),
            "distinct": one.distinct,
            "missing": one.missing,
        }
        for one in preview.columns
    ]
    meaning = (
        "A category's codes have no order, and an integer stays whole. Double-click to correct it."
    )
    columns = {
        "name": st.column_config.TextColumn("Column", disabled=True),
        "kind": st.column_config.SelectboxColumn(
            "Kind", options=get_args(Kind), required=True, help=meaning
        ),
        "distinct": st.column_config.NumberColumn("Different values", disabled=True),
        "missing": st.column_config.NumberColumn("Missing", disabled=True),
    }
    edited = Fields({}, workspace.revision).grid("kinds", pd.DataFrame(rows), columns)
    for column, row in zip(preview.columns, edited, strict=True):
        keys = {key: value for key, value in features.get(column.name, {}).items() if key != "kind"}
        features[column.name] = keys | ({} if row["kind"] == column.kind else {"kind": row["kind"]})
    workspace.draft["features"] = {name: keys for name, keys in features.items() if keys}


def _sheet(workspace: Workspace, current: str | None) -> str | None:
    path = workspace.files / workspace.draft["data"]
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return None
    with contextlib.suppress(InputError):
        names = sheet_names(path.read_bytes(), path.name)
        return st.selectbox(
            "Sheet",
            names,
            names.index(current) if current in names else None,
            placeholder="Detect",
            width=320,
        )
    return None


def _read_options(workspace: Workspace) -> None:
    current, chosen = workspace.draft.get("read", {}), dict[str, Any]()
    chosen["sheet"] = _sheet(workspace, current.get("sheet"))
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
