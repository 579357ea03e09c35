"""Recognising outputs that no manifest lists: those of version 0.1, and copies of a folder."""

import csv
import io
import json
import re
import zlib
from pathlib import Path
from typing import Any

import pydantic_core

from evenhand.analyses.alternatives.results import CANDIDATE_FILE
from evenhand.errors import InputError
from evenhand.report.csv_tables import csv_tables
from evenhand.report.document import open_saved, printable_document
from evenhand.report.other_formats import OTHER_FORMATS
from evenhand.result import Audit
from evenhand.storage.files import MAX_BYTES, read_file

_ATTACHMENT = re.compile(rb"<</Length (\d+)/Type/EmbeddedFile/Filter/FlateDecode/[^\n]*\nstream\n")
_PICKLE_START = b"\x80"
# For a disk's coarse clock, and for saving the model.
_SLACK_SECONDS = 5


def recognise_outputs(folder: Path) -> list[str]:
    """The names of the files that the folder's audit.json accounts for, itself among them."""
    saved = _content_or_empty(folder / "audit.json")
    try:
        audit = open_saved(saved)
        tables = csv_tables(audit)
        other_formats = [name for name in OTHER_FORMATS if _is_report(folder / name, audit)]
    except (InputError, LookupError, ValueError):
        return []
    names = [*other_formats]
    for name, table in tables.items():
        if _is_table(_content_or_empty(folder / name), table):
            names.append(name)
    keys = json.loads(saved)
    is_unedited = pydantic_core.to_json(keys, indent=1) == saved
    attached = _attached_audit(_content_or_empty(folder / "report.pdf"))
    if attached.get("scope") == keys["scope"]:
        names.append("report.pdf")
        compared = ("title", "definition", "findings", "groups")
        if any(attached.get(key) != keys.get(key) for key in compared):
            is_unedited = False
    # A saved audit with none of its outputs beside it was put there by someone.
    if not names:
        return []
    if is_unedited:
        names.append("audit.json")
    if _has_candidate(folder, audit):
        names.append(CANDIDATE_FILE)
    return names


def _content_or_empty(path: Path) -> bytes:
    """A file's bytes, or no bytes if it cannot be read."""
    try:
        return read_file(path) if path.is_file() else b""
    except InputError:
        return b""


def _is_report(path: Path, audit: Audit) -> bool:
    """Whether the file is exactly this audit's report, in the format that its name says."""
    content = _content_or_empty(path)
    return bool(content) and content == OTHER_FORMATS[path.name](printable_document(audit))


def _is_table(content: bytes, table: bytes) -> bool:
    """Whether `content` is this table, perhaps from before its last columns were added."""
    if content == table:
        return True
    # The headings are Evenhand's own words, which hold no comma.
    width = content.partition(b"\r\n")[0].count(b",") + 1
    narrower = io.StringIO()
    try:
        rows = csv.reader(io.StringIO(table.decode(), newline=""))
        csv.writer(narrower).writerows(row[:width] for row in rows)
    except csv.Error:
        return False
    return content == narrower.getvalue().encode()


def _attached_audit(pdf: bytes) -> dict[str, Any]:
    """The audit inside a report that nobody has annotated, signed or saved again."""
    match = _ATTACHMENT.search(pdf)
    is_whole = pdf.endswith(b"%%EOF") and pdf.count(b"\nstartxref") == 1
    is_by_evenhand = b"/Author(Evenhand)/Creator(Typst" in pdf
    if match is None or not is_whole or not is_by_evenhand:
        return {}
    start = match.end()
    length = int(match[1])
    try:
        unpacked = zlib.decompressobj().decompress(pdf[start : start + length], MAX_BYTES)
        return dict(json.loads(unpacked))
    except (zlib.error, TypeError, ValueError):
        return {}


def _has_candidate(folder: Path, audit: Audit) -> bool:
    """Whether the model file is the one that was fitted and saved just after audit.json."""
    if audit.alternatives is None or not audit.alternatives.is_confirmed:
        return False
    if not _content_or_empty(folder / CANDIDATE_FILE).startswith(_PICKLE_START):
        return False
    delay = (folder / CANDIDATE_FILE).stat().st_mtime - (folder / "audit.json").stat().st_mtime
    return -_SLACK_SECONDS <= delay <= audit.seconds.get("alternatives", 0) + _SLACK_SECONDS
