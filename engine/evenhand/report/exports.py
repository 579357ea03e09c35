"""The files that an audit is exported as: JSON, the report, and one CSV for each table."""

import io
import logging
import os
import zipfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evenhand.analyses.alternatives.results import CANDIDATE_FILE
from evenhand.analyses.local_law_144.results import SUMMARY_FILE
from evenhand.definition import Definition
from evenhand.report.csv_tables import SHARED_TABLES, TABLES, csv_tables
from evenhand.report.document import printable_document
from evenhand.report.local_law_summary import render_local_law_summary
from evenhand.report.output_folder import reserved
from evenhand.report.pdf import attachment_of, typeset
from evenhand.report.views import VIEWS
from evenhand.report.web.page import html_of
from evenhand.report.word.file import word_of
from evenhand.result import Audit
from evenhand.storage.files import read_file


def write_outputs(audit: Audit, folder: str | os.PathLike[str]) -> None:
    """Write audit.json, report.pdf, report.html, report.docx and the CSV tables into `folder`.

    A report.html or report.docx of your own is left as it is, and a warning is logged.

    Raises:
        InputError: Another of those names is taken by a file that Evenhand did not write, that
            has changed since, or that the audit read. Then nothing is written.
    """
    with reserved(Path(folder)) as outputs:
        outputs.protect(outputs.files_read_by(audit))
        left_out = outputs.write(output_files(audit))
    # Logged, since a program that turns warnings into errors must not fail over these.
    for warning in left_out:
        logging.getLogger("evenhand").warning(warning)


def rewrite_outputs(audit: Audit, saved: Path, folder: Path, keeps_rows: bool) -> list[str]:
    """Write the outputs of the audit that was read from `saved`, which may lie in `folder`.

    Returns a warning for each that was left out.
    """
    shown = audit if keeps_rows else audit.without_rows()
    with reserved(folder) as outputs:
        outputs.protect([saved, *outputs.files_read_by(audit)])
        contents = output_files(shown)
        in_place = folder / "audit.json"
        if shown == audit and in_place.exists() and in_place.samefile(saved):
            contents["audit.json"] = read_file(saved)
        return outputs.write(contents)


def output_files(audit: Audit) -> dict[str, bytes | None]:
    """Return each output by its name. A table that the audit lacks is None, so an old one goes."""
    document = printable_document(audit)
    # Typst releases the interpreter lock while it draws the PDF, and later Word's pictures.
    with ThreadPoolExecutor(1) as beside:
        pdf = beside.submit(typeset, document, attachment_of(audit))
        html = beside.submit(html_of, document)
        tables = beside.submit(csv_tables, audit)
        word = word_of(document)
    documents = {
        "audit.json": audit.to_json().encode(),
        "report.pdf": pdf.result(),
        "report.html": html.result(),
        "report.docx": word,
    }
    summary = render_local_law_summary(audit) if audit.local_law_144 else None
    no_tables = dict.fromkeys(table.file_name for table in TABLES)
    return {**documents, SUMMARY_FILE: summary, **no_tables, **tables.result()}


def expected_outputs(definition: Definition) -> Collection[str]:
    """List the names that must be free for an audit of this definition, before it runs."""
    names = ["audit.json", "report.pdf", *(table.file_name for table in SHARED_TABLES)]
    for view in VIEWS:
        if not definition.turns_off(view.name):
            names += [table.file_name for table in view.tables if table.is_expected(definition)]
    if definition.alternatives is not None:
        names.append(CANDIDATE_FILE)
    if definition.local_law_144 is not None:
        names.append(SUMMARY_FILE)
    return names


def csv_archive(audit: Audit) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, table in csv_tables(audit).items():
            archive.writestr(zipfile.ZipInfo(name), table, zipfile.ZIP_DEFLATED)
    return content.getvalue()
