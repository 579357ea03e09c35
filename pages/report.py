"""The report page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from evenhand.report.exports import csv_archive
from evenhand.report.methods import DISCLAIMER
from evenhand.report.pdf import render_pdf
from evenhand.result import definition_of
from evenhand.text.wording import count
from pages.parts.fields import Fields
from pages.parts.results import open_page
from pages.parts.visitors import current_workspace

audit = open_page("Report", f"What do you want to hand over? {DISCLAIMER}")
workspace = current_workspace()
fields = Fields(audit.definition, f"report/{workspace.revision}")

with st.container(border=True):
    with st.container(horizontal=True):
        owner = fields.text("Owner of the model", "owner")
        period = fields.text("Period that the data covers", "data_period")
    purpose = fields.text("What the model is used for", "purpose")
    responses = audit.definition.get("responses", {})
    answered = sum(finding.id in responses for finding in audit.findings)
    st.page_link(
        "findings.py",
        label=f"{answered} of {count(len(audit.findings), 'finding')} have a response",
        icon=":material/edit_note:",
    )
    has_rows = st.checkbox(
        "Include the values of single rows in the saved audit, the tables and the PDF's attachment",
        value=bool(audit.definition.get("attach_rows")),
        key=f"report/{workspace.revision}/rows",
        help="Counterfactuals, reasons and counterexamples describe individual people.",
        disabled=audit == audit.without_rows(),
    )
workspace.annotate(owner=owner, purpose=purpose, data_period=period, attach_rows=has_rows)
audit = workspace.audit or audit
shared = audit if has_rows else audit.without_rows()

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
        "The saved audit. It opens on Set up, on any machine, without the model or the data.",
        shared.to_json,
    ),
    ("CSV", "tables.zip", "One CSV file for each table, in a zip.", partial(csv_archive, shared)),
    (
        "YAML",
        "audit.yaml",
        "The definition. Beside your files, run `evenhand audit audit.yaml --out report`.",
        definition_of(audit).to_yaml,
    ),
]
for kind, file_name, description, make_content in downloads:
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        st.download_button(
            f"Download {kind}",
            make_content,
            file_name,
            type="primary" if kind == "PDF" else "secondary",
            icon=":material/download:",
            on_click="ignore",
            # A report of half an audit would read as if the rest had found nothing.
            disabled=not workspace.is_audit_complete and kind != "YAML",
            width=190,
        )
        st.markdown(description, width="stretch")
