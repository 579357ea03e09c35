"""The files that an audit is exported as: JSON, the PDF, and one CSV for each table."""

import io
import os
import zipfile
from pathlib import Path

from evenhand.files import write_files
from evenhand.report.csv_tables import TABLES, csv_tables
from evenhand.report.pdf import render_pdf
from evenhand.result import Audit


def write_outputs(audit: Audit, folder: str | os.PathLike[str]) -> None:
    """Write audit.json, report.pdf and one CSV for each table into `folder`."""
    folder = Path(folder)
    tables = csv_tables(audit)
    documents = {"audit.json": audit.to_json().encode(), "report.pdf": render_pdf(audit)}
    write_files(folder, documents | tables)
    # A table left by an earlier audit would pass for part of this one.
    for name in TABLES.keys() - tables.keys():
        (folder / name).unlink(missing_ok=True)


def csv_archive(audit: Audit) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, table in csv_tables(audit).items():
            archive.writestr(zipfile.ZipInfo(name), table, zipfile.ZIP_DEFLATED)
    return content.getvalue()
