"""The PDF report. The template receives data only, so users' text is never read as markup."""

from datetime import UTC, datetime
from pathlib import Path

import typst

from evenhand.report.document import as_handed_over, printable_document
from evenhand.report.fonts import font_folders, with_printable_letters
from evenhand.result import Audit
from evenhand.text.blocks import Document

_TEMPLATE = Path(__file__).parent / "template" / "report.typ"
_SPELLING_NOTE = (
    "The report's fonts lack some characters, which are written as their Unicode numbers, "
    "such as [U+4E2D]. The saved audit has them as they are."
)


def render_pdf(audit: Audit) -> bytes:
    """Render the report as a tagged PDF/A-3a, with the audit attached.

    The values of single rows are printed and attached only if the definition asks for them.
    Timings stay out, so the same audit gives the same bytes.
    """
    return typeset(printable_document(audit), attachment_of(audit))


def attachment_of(audit: Audit) -> str:
    """The audit as the PDF carries it."""
    return as_handed_over(audit).model_copy(update={"seconds": {}}).to_json()


def typeset(document: Document, attachment: str = "") -> bytes:
    """Draw a printable document as a PDF, with any attachment as audit.json."""
    timestamp = datetime.fromisoformat(document.date).replace(tzinfo=UTC)

    def compiled(content: str, is_spelt_out: bool) -> bytes:
        return typst.compile(
            str(_TEMPLATE),
            sys_inputs={
                "document": content,
                "audit": attachment,
                "note": _SPELLING_NOTE if is_spelt_out else "",
            },
            font_paths=[*font_folders()],
            ignore_system_fonts=True,
            pdf_standards=["a-3a", "ua-1"],
            timestamp=timestamp,
        )

    return with_printable_letters(document.model_dump(), compiled)
