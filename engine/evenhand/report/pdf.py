"""The PDF report. The template receives data only, so users' text is never read as markup."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import typst

from evenhand.report.document import as_handed_over, printable_document
from evenhand.result import Audit
from evenhand.text.safe_text import Shortener, code_point

_TEMPLATE = Path(__file__).parent / "template" / "report.typ"
_REFUSED = re.compile(r'error: [^\n]*?(?:the text|codepoint) `"(.*?)"`')
_SPELLING_NOTE = (
    "The report's fonts lack some characters, which are written as their Unicode numbers, "
    "such as [U+4E2D]. The attached audit.json has them as they are."
)
# Letters up to the end of Latin Extended-A are taken to be in the fonts.
_LAST_SURE_LETTER = "\u017f"


def render_pdf(audit: Audit) -> bytes:
    """Render the report as a tagged PDF/A-3a, with the audit attached.

    The values of single rows are printed and attached only if the definition asks for them.
    Timings stay out, so the same audit gives the same bytes.
    """
    attachment = as_handed_over(audit).model_copy(update={"seconds": {}}).to_json()
    document = printable_document(audit).model_dump()
    timestamp = datetime.fromisoformat(audit.scope.date).replace(tzinfo=UTC)
    # The standard forbids a missing glyph, and only the compiler knows which they are. So each
    # failure adds to the letters that are spelt out in the next try.
    unprintable: set[str] = set()
    while True:
        try:
            return _compile(document, attachment, timestamp, unprintable)
        except typst.TypstError as error:
            suspects = _refused_letters(error) - unprintable
            if not suspects:
                suspects = _unusual_letters(document) - unprintable
            if not suspects:
                raise
            unprintable |= suspects


def _compile(
    document: dict[str, Any], attachment: str, timestamp: datetime, unprintable: set[str]
) -> bytes:
    font_paths = os.environ.get("EVENHAND_FONTS", "").split(os.pathsep)
    return typst.compile(
        str(_TEMPLATE),
        sys_inputs={
            "document": json.dumps(_spelt_out(document, unprintable), allow_nan=False),
            "audit": attachment,
            "note": _SPELLING_NOTE if unprintable else "",
        },
        font_paths=[path for path in font_paths if path],
        ignore_system_fonts=True,
        pdf_standards=["a-3a", "ua-1"],
        timestamp=timestamp,
    )


def _refused_letters(error: typst.TypstError) -> set[str]:
    """The letters beyond ASCII that Typst's error quotes, as they are or as escapes."""
    texts = "".join(_REFUSED.findall(error.diagnostic))
    escaped = {chr(int(number, 16)) for number in re.findall(r"\\u\{(\w+)\}", texts)}
    return {letter for letter in {*texts, *escaped} if not letter.isascii()}


def _unusual_letters(document: dict[str, Any]) -> set[str]:
    """Every letter in the document that the fonts might lack."""
    text = json.dumps(document, ensure_ascii=False)
    return {letter for letter in text if letter > _LAST_SURE_LETTER}


def _spelt_out(content: Any, unprintable: set[str]) -> Any:
    """The document with each unprintable letter written as its Unicode number."""
    if isinstance(content, str):
        if unprintable.isdisjoint(content):
            return content
        spelt = (code_point(letter) if letter in unprintable else letter for letter in content)
        # A name is eight times as long once it is spelt out.
        return Shortener().paragraph("".join(spelt))
    if isinstance(content, dict):
        return {key: _spelt_out(value, unprintable) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_spelt_out(value, unprintable) for value in content]
    return content
