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
from evenhand.result import Audit

_TEMPLATE = Path(__file__).parent / "template" / "report.typ"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REFUSED = re.compile(r'error: [^\n]*?(?:the text|codepoint) `"(.*?)"`')
_SPELT_OUT = (
    "The report's fonts lack some characters, which are written as their Unicode numbers, "
    "such as [U+4E2D]. The attached audit.json has them as they are."
)


def render_pdf(audit: Audit) -> bytes:
    """Tagged PDF/A-3a. Timings stay out, so the same audit gives the same bytes."""
    attached = audit if definition_from(audit.definition).attach_rows else audit.without_rows()
    document, attachment = document_of(audit), attached.model_copy(update={"seconds": {}}).to_json()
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


def _refused(error: typst.TypstError) -> set[str]:
    texts = "".join(_REFUSED.findall(error.diagnostic))
    escaped = {chr(int(number, 16)) for number in re.findall(r"\\u\{(\w+)\}", texts)}
    return {letter for letter in {*texts, *escaped} if not letter.isascii()}


def _printable(content: Any, unprintable: set[str]) -> Any:
    if isinstance(content, str):
        return "".join(
            f"[U+{ord(letter):04X}]" if letter in unprintable else letter
            for letter in _CONTROL.sub(" ", content)
        )
    if isinstance(content, dict):
        return {key: _printable(value, unprintable) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_printable(value, unprintable) for value in content]
    return content
