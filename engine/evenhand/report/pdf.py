"""The PDF report. The template receives data only, so users' text is never read as markup."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import typst

from evenhand.definition import definition_from
from evenhand.report.document import document_of
from evenhand.report.names import shortener_for
from evenhand.result import Audit
from evenhand.text.safe_text import Shortener, code_point, shortened

_TEMPLATE = Path(__file__).parent / "template" / "report.typ"
_REFUSED = re.compile(r'error: [^\n]*?(?:the text|codepoint) `"(.*?)"`')
_SPELT_OUT = (
    "The report's fonts lack some characters, which are written as their Unicode numbers, "
    "such as [U+4E2D]. The attached audit.json has them as they are."
)
# The texts in which the writer's line breaks are kept.
_FREE_TEXT = {"scope", "response"}
# The most letters that fit in a chart's labels and in a plot's key.
_LABEL_LETTERS = {"points": 110, "series": 50}


def render_pdf(audit: Audit) -> bytes:
    """Tagged PDF/A-3a. Timings stay out, so the same audit gives the same bytes."""
    attached = audit if definition_from(audit.definition).attach_rows else audit.without_rows()
    document = _tamed(document_of(audit), shortener_for(audit))
    attachment = attached.model_copy(update={"seconds": {}}).to_json()
    unprintable: set[str] = set()
    while True:
        shown = document | {"scope": [*document["scope"], *[_SPELT_OUT] * bool(unprintable)]}
        try:
            return typst.compile(
                str(_TEMPLATE),
                sys_inputs={
                    "document": json.dumps(_printable(shown, unprintable), allow_nan=False),
                    "audit": attachment,
                },
                font_paths=list(
                    filter(None, os.environ.get("EVENHAND_FONTS", "").split(os.pathsep))
                ),
                ignore_system_fonts=True,
                pdf_standards=["a-3a", "ua-1"],
                timestamp=datetime.fromisoformat(audit.scope.date).replace(tzinfo=UTC),
            )
        except typst.TypstError as error:
            # The standard forbids a missing glyph, and only the compiler knows which they are.
            more = (
                _refused(error) - unprintable
                or {
                    letter
                    for letter in json.dumps(document, ensure_ascii=False)
                    if letter > "\u017f"
                }
                - unprintable
            )
            if not more:
                raise
            unprintable |= more


def _tamed(content: Any, names: Shortener, field: str = "") -> Any:
    """The document with every text made safe, and every long name shortened."""
    if isinstance(content, str):
        return names.paragraph(content) if field in _FREE_TEXT else names.line(content)
    if isinstance(content, dict):
        parts = {key: _tamed(value, names, key) for key, value in content.items()}
        if field in _LABEL_LETTERS:
            parts["label"] = shortened(parts["label"], _LABEL_LETTERS[field])
        return parts
    if isinstance(content, list | tuple):
        return [_tamed(value, names, field) for value in content]
    return content


def _refused(error: typst.TypstError) -> set[str]:
    texts = "".join(_REFUSED.findall(error.diagnostic))
    escaped = {chr(int(number, 16)) for number in re.findall(r"\\u\{(\w+)\}", texts)}
    return {letter for letter in {*texts, *escaped} if not letter.isascii()}


def _printable(content: Any, unprintable: set[str]) -> Any:
    if isinstance(content, str):
        if unprintable.isdisjoint(content):
            return content
        spelt = (code_point(letter) if letter in unprintable else letter for letter in content)
        # A name is eight times as long once it is spelt out.
        return Shortener().paragraph("".join(spelt))
    if isinstance(content, dict):
        return {key: _printable(value, unprintable) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_printable(value, unprintable) for value in content]
    return content
