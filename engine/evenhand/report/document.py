"""Everything that the report says, as blocks."""

from datetime import date
from typing import Any

from evenhand.analyses.stored import lacks_rows
from evenhand.definition import Definition
from evenhand.errors import InputError, cause
from evenhand.report.entries import findings_section, matters_section
from evenhand.report.front_page import front_page
from evenhand.report.methods import methods_section, provenance_section
from evenhand.report.names import shortener_for
from evenhand.report.number import report_number
from evenhand.report.overview import gaps_section, scope_section
from evenhand.report.views import VIEWS
from evenhand.result import Audit, definition_of
from evenhand.text.blocks import Document, Paragraph, Section, SignOff
from evenhand.text.safe_text import Shortener, shortened

# The most letters that fit in a chart's labels and in a plot's key.
_LABEL_LETTERS = {"points": 110, "point": 60, "series": 50}
_SIGN_OFF = Section(
    key="sign_off",
    title="Sign-off",
    blocks=(
        Paragraph(text="Signing records the reviewer's decision. It does not certify the model."),
        SignOff(
            decisions=("Use may continue", "Use may continue on conditions", "Use must stop"),
            conditions="Conditions, with who meets each and by when",
            signers=("Prepared by", "Reviewed by"),
        ),
    ),
)


def document_of(audit: Audit) -> Document:
    """Gather page one and all the sections."""
    analyses = [section for view in VIEWS if (section := view.labelled_section(audit))]
    sections = [
        matters_section(audit),
        scope_section(audit),
        *analyses,
        gaps_section(audit),
        _SIGN_OFF,
        findings_section(audit),
        methods_section(audit, analyses),
        provenance_section(audit),
    ]
    return Document(
        title=audit.title.strip() or Definition().title,
        date=date.fromisoformat(audit.scope.date).isoformat(),
        number=report_number(audit),
        front=front_page(audit),
        sections=tuple(section for section in sections if section.blocks),
    )


def as_handed_over(audit: Audit) -> Audit:
    """The audit without the values of single rows, unless its definition asks for them."""
    return audit if definition_of(audit).attach_rows else audit.without_rows()


def printable_document(audit: Audit) -> Document:
    """The document as every format prints it: its texts made safe, and long names shortened."""
    shown = as_handed_over(audit)
    if lacks_rows(shown):
        # Otherwise the report could say that rows are attached, as the definition asked.
        shown = shown.model_copy(update={"definition": shown.definition | {"attach_rows": False}})
    return made_printable(document_of(shown), shown)


def made_printable(document: Document, audit: Audit) -> Document:
    content = _made_safe(document.model_dump(), shortener_for(audit))
    return Document.model_validate(content)


def _made_safe(content: Any, names: Shortener, field: str = "") -> Any:
    if isinstance(content, str):
        return names.paragraph(content) if field == "words" else names.line(content)
    if isinstance(content, dict):
        parts = {key: _made_safe(value, names, key) for key, value in content.items()}
        if field in _LABEL_LETTERS:
            parts["label"] = shortened(parts["label"], _LABEL_LETTERS[field])
        return parts
    if isinstance(content, list | tuple):
        return [_made_safe(value, names, field) for value in content]
    return content


def open_saved(content: bytes) -> Audit:
    """Open a saved audit, and draw it once, since well-formed parts may still not fit together."""
    audit = Audit.from_json(content)
    try:
        document_of(audit)
    except (
        ArithmeticError,
        AssertionError,
        LookupError,
        StopIteration,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"The saved audit is damaged: its parts do not fit together ({cause(error)})."
        ) from None
    return audit
