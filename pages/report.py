"""The report page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from evenhand.report.exports import csv_archive
from evenhand.report.matters.gathering import matters_of
from evenhand.report.methods import DISCLAIMER
from evenhand.report.pdf import render_pdf
from evenhand.report.responses import responses_of
from evenhand.report.web.page import render_html
from evenhand.report.word.file import render_word
from evenhand.result import Audit, definition_of
from evenhand.text.wording import count, series
from pages.parts import tab
from pages.parts.downloads import audit_download_button
from pages.parts.fields import show_switch, show_text
from pages.parts.responses import CONCLUSION
from pages.parts.results import open_kept_audit
from pages.parts.text import plain
from pages.work.form.questions import Field, Question

WITH_ROWS = Question(
    "Include the values of single rows",
    ("attach_rows",),
    "Counterfactuals, reasons and counterexamples describe individual people. Without this, no "
    "download has them.",
)


def responses_in_words(audit: Audit) -> str:
    responses = responses_of(audit)
    standings = [response.standing for response in responses.values()]
    matters = matters_of(audit)
    answered = sum(not responses.keys().isdisjoint(matter.findings) for matter in matters)
    words = f"Responses: {answered} of {count(len(matters), 'matter')}"
    if outdated := len(standings) - standings.count("current"):
        words += f"; {count(outdated, 'response')} to look at again"
    return words


kept = open_kept_audit("Report", f"What do you want to hand over? {DISCLAIMER}")
audit = kept.audit
definition = definition_of(audit)
is_other_work = kept.work != tab.current_workspace().draft.work
mark = tab.current_workspace().mark_for(kept)


def ask_for(label: str, key: str) -> None:
    entry = Field(Question(label, (key,)), "text", "more", getattr(definition, key))
    show_text(entry, disabled=is_other_work)


with st.container(border=True):
    with st.container(horizontal=True):
        ask_for("Owner of the model", "owner")
        ask_for("Period that the data covers", "data_period")
    ask_for("What the model is used for", "purpose")
    show_text(Field(CONCLUSION, "paragraph", "more", definition.conclusion), is_other_work)
    st.page_link("findings.py", label=responses_in_words(audit), icon=":material/edit_note:")
    has_no_rows = audit == audit.without_rows()
    show_switch(WITH_ROWS, definition.attach_rows, disabled=is_other_work or has_no_rows)
shared = audit if definition.attach_rows else audit.without_rows()
needed_files = plain(series(definition.file_names()) or "its files")

downloads: list[tuple[str, str, str, Callable[[], str | bytes]]] = [
    (
        "PDF",
        "report.pdf",
        "For the reviewer: the matters on page one, then each analysis, sign-off and the methods.",
        partial(render_pdf, audit),
    ),
    (
        "Word",
        "report.docx",
        "The same report, to paste findings, tables and charts into your own.",
        partial(render_word, audit),
    ),
    (
        "HTML",
        "report.html",
        "The same report with live charts, as one file that opens offline in a browser.",
        partial(render_html, audit),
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
        f"The definition that this audit ran with. `evenhand audit` runs it beside {needed_files}. "
        "Save work gives the present settings and files in one zip.",
        definition.to_yaml,
    ),
]
for kind, file_name, description, make_content in downloads:
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        audit_download_button(
            mark,
            f"Download {kind}",
            file_name,
            make_content,
            type="primary" if kind == "PDF" else "secondary",
            # A report of half an audit would read as if the rest had found nothing.
            disabled=not kept.is_complete and kind != "YAML",
            width=290 if mark else 190,
        )
        st.markdown(description, width="stretch")
