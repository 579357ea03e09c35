"""The report page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from evenhand.definition import definition_from
from evenhand.report.exports import csv_archive
from evenhand.report.methods import DISCLAIMER
from evenhand.report.pdf import render_pdf
from pages.parts.results import open_page
from pages.parts.visitors import current_workspace

audit = open_page("Report", f"What do you want to hand over? {DISCLAIMER}")
is_complete = current_workspace().is_audit_complete

downloads: list[tuple[str, str, str, Callable[[], str | bytes]]] = [
    (
        "PDF",
        "report.pdf",
        "For the reviewer: the findings on page one, then each analysis, the methods and sign-off.",
        partial(render_pdf, audit),
    ),
    (
        "JSON",
        "audit.json",
        "Every result, for other programs. It includes each row's changes.",
        audit.to_json,
    ),
    (
        "CSV",
        "tables.zip",
        "One CSV file for each table, in a zip. It includes each row's changes.",
        partial(csv_archive, audit),
    ),
    (
        "YAML",
        "audit.yaml",
        "The definition. Beside your files, run `evenhand audit audit.yaml --out report`.",
        definition_from(audit.definition).to_yaml,
    ),
]
for kind, file_name, purpose, make in downloads:
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        st.download_button(
            f"Download {kind}",
            make,
            file_name,
            type="primary" if kind == "PDF" else "secondary",
            icon=":material/download:",
            on_click="ignore",
            # A report of half an audit would read as if the rest had found nothing.
            disabled=not is_complete and kind != "YAML",
            width=190,
        )
        st.markdown(purpose, width="stretch")
