"""How the data was read, and the settings that correct it."""

import contextlib
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import streamlit as st

from evenhand.data.workbooks import sheet_names
from evenhand.errors import InputError
from evenhand.settings.features import Kind
from evenhand.settings.read_options import Source, keys_for
from evenhand.text.wording import count
from evenhand.worker.preview import ModelPreview, Preview
from pages.parts import drafts
from pages.parts.fields import Fields
from pages.parts.text import plain
from pages.parts.workspace import Workspace

_FIELD_WIDTH = 220
_READ_CHOICES: dict[str, tuple[str, dict[str | None, str]]] = {
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    ),
    "decimal": ("Decimal mark", {".": "Point: 1,200.5", ",": "Comma: 1.200,5"}),
    "percent": ("12% means", {"fraction": "0.12", "points": "12"}),
    "dates": (
        "Dates",
        {
            "text": "Text, as written",
            "year_first": "Dates: 2024-01-31",
            "day_first": "Dates: 31/01/2024",
            "month_first": "Dates: 01/31/2024",
        },
    ),
    "cells": (
        "Codes and text",
        {"tidied": "Tidied", "as_written": "As written", "as_pandas": "As pandas reads them"},
    ),
    "encoding": (
        "Encoding",
        {
            None: "Detect",
            "cp1252": "Western (cp1252)",
            "utf-16": "Unicode Text (UTF-16)",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp932": "Japanese",
            "gb18030": "Chinese",
        },
    ),
}


def show_data_preview(workspace: Workspace) -> None:
    """Show the first rows, with the fields that correct how they were read."""
    preview = workspace.preview
    if preview is None and not workspace.error:
        if workspace.is_model_trusted or "model" not in workspace.draft:
            st.button("Read the files", on_click=workspace.read_files, type="primary")
        return
    label = "How the data is read"
    if preview is not None:
        label = f"Data: {count(preview.rows, 'row')}, {count(len(preview.columns), 'column')}"
        notes = list(preview.notes)
        for column in preview.columns:
            notes += column.notes[:3]
        for note in notes:
            st.caption(f":material/info: {plain(note)}")
    error_names_read_option = "'read" in (workspace.error or "")
    with st.expander(label, expanded=error_names_read_option, icon=":material/table:"):
        if preview is not None:
            st.dataframe(pd.DataFrame(preview.head, columns=preview.names), height=250)
            _edit_column_kinds(workspace, preview)
        _edit_read_options(workspace)


def show_preflight(model: ModelPreview) -> None:
    """Show what a first try of the model found."""
    if model.checks:
        st.caption(" ".join(f":material/check: {plain(check)}" for check in model.checks))
    if model.problem:
        st.error(plain(model.problem), icon=":material/error:")


def _edit_column_kinds(workspace: Workspace, preview: Preview) -> None:
    """Show each column's kind, and keep in the draft those that the user corrects."""
    features = workspace.draft.get("features", {})
    rows = [
        {
            "name": column.name,
            "kind": features.get(column.name, {}).get("kind", column.kind),
            "distinct": column.distinct,
            "missing": column.missing,
        }
        for column in preview.columns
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
        keys = drafts.without(features.get(column.name, {}), ["kind"])
        if row["kind"] != column.kind:
            keys["kind"] = row["kind"]
        features[column.name] = keys
    workspace.draft["features"] = {name: keys for name, keys in features.items() if keys}


def _kind_of_source(path: Path) -> Source:
    endings = {ending.lower() for ending in path.suffixes}
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return "workbook"
    return "Parquet file" if ".parquet" in endings else "text table"


def _choose_sheet(path: Path, current: str | None) -> str | None:
    with contextlib.suppress(InputError):
        names = sheet_names(path.read_bytes(), path.name)
        return st.selectbox(
            "Sheet",
            names,
            names.index(current) if current in names else None,
            placeholder="Detect",
            width=_FIELD_WIDTH,
        )
    return None


def _choose_option(key: str, current: str | None) -> str | None:
    label, choices = _READ_CHOICES[key]
    named = {None: "Detect"} | choices
    if current not in named:
        # A definition from a file may hold a value that the form does not offer.
        named[current] = str(current)
    index = list(named).index(current)
    return st.selectbox(label, named, index, format_func=named.__getitem__, width=_FIELD_WIDTH)


def _edit_read_options(workspace: Workspace) -> None:
    """Show the keys that apply to this kind of file, and drop any left from another."""
    current = workspace.draft.get("read", {})
    path = workspace.files / workspace.draft["data"]
    usable = keys_for(_kind_of_source(path))
    chosen: dict[str, Any] = {}
    with st.container(horizontal=True):
        if "sheet" in usable:
            chosen["sheet"] = _choose_sheet(path, current.get("sheet"))
        for key in _READ_CHOICES:
            if key in usable:
                chosen[key] = _choose_option(key, current.get(key))
        if "header" in usable:
            chosen["header"] = st.number_input(
                "Header row",
                min_value=0,
                max_value=100,
                value=current.get("header"),
                placeholder="Detect",
                help="0 if there is none.",
                width=_FIELD_WIDTH,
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
