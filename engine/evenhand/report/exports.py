"""The files that an audit is exported as: JSON, the PDF, and one CSV for each table."""

import io
import os
import zipfile
from collections.abc import Collection
from pathlib import Path

from evenhand.analyses.alternatives.results import CANDIDATE_FILE
from evenhand.definition import Definition
from evenhand.report.csv_tables import TABLES, csv_tables
from evenhand.report.output_folder import reserved
from evenhand.report.pdf import render_pdf
from evenhand.result import Audit
from evenhand.storage.files import read_file


def write_outputs(audit: Audit, folder: str | os.PathLike[str]) -> None:
    """Write audit.json, report.pdf and one CSV for each table into `folder`.

    Raises:
        InputError: One of those names is taken by a file that Evenhand did not write, that has
            changed since, or that the audit read. Then nothing is written.
    """
    with reserved(Path(folder)) as outputs:
        outputs.protect(outputs.files_read_by(audit))
        outputs.write(output_files(audit))


def rewrite_outputs(audit: Audit, saved: Path, folder: Path, keeps_rows: bool) -> None:
    """Write the outputs of the audit that was read from `saved`, which may lie in `folder`."""
    shown = audit if keeps_rows else audit.without_rows()
    with reserved(folder) as outputs:
        outputs.protect([saved, *outputs.files_read_by(audit)])
        contents = output_files(shown)
        in_place = folder / "audit.json"
        if shown == audit and in_place.exists() and in_place.samefile(saved):
            contents["audit.json"] = read_file(saved)
        outputs.write(contents)


def output_files(audit: Audit) -> dict[str, bytes | None]:
    """Each output by its name. A table that this audit lacks is None, so that an old one goes."""
    documents = {"audit.json": audit.to_json().encode(), "report.pdf": render_pdf(audit)}
    return {**documents, **dict.fromkeys(TABLES), **csv_tables(audit)}


def expected_outputs(definition: Definition) -> Collection[str]:
    """The names that an audit of this definition may write, known before it runs."""
    sections = set(definition.sections)
    if definition.model is None:
        sections -= {"counterfactuals", "drivers", "reasons"}
    has_record = definition.decision is not None or definition.score is not None
    is_asked_for = {
        ("groups.csv", "class_shares.csv", "contrasts.csv"): "groups" in sections,
        ("proxy.csv", "proxy_features.csv", "invariance.csv", "direct_use.csv"): "proxy"
        in sections,
        ("scores.csv", "burden.csv", "counterfactuals.csv"): "counterfactuals" in sections,
        ("explained.csv",): definition.counterfactuals.explain is not None,
        ("overrides.csv",): has_record and definition.model is not None,
        ("drivers.csv",): "drivers" in sections,
        ("reasons.csv", "reason_shares.csv"): "reasons" in sections,
        ("cut_offs.csv",): "cut_offs" in sections,
        ("rules.csv",): definition.specs is not None,
        ("policy.csv",): definition.suite is not None,
        ("alternatives.csv", CANDIDATE_FILE): definition.alternatives is not None,
        ("comparison.csv", "comparison_movements.csv"): bool(definition.compare),
    }
    unasked = {name for names, is_asked in is_asked_for.items() if not is_asked for name in names}
    names = ("audit.json", "report.pdf", *TABLES, CANDIDATE_FILE)
    return [name for name in names if name not in unasked]


def csv_archive(audit: Audit) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, table in csv_tables(audit).items():
            archive.writestr(zipfile.ZipInfo(name), table, zipfile.ZIP_DEFLATED)
    return content.getvalue()
