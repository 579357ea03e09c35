"""Everything that the PDF says, as plain data."""

from datetime import date
from typing import Any

from evenhand.definition import Definition
from evenhand.errors import InputError, cause
from evenhand.records import Finding
from evenhand.report.methods import DISCLAIMER, earlier_methods, methods_section, provenance_section
from evenhand.report.overview import LEVELS, analysts_words, audited
from evenhand.report.responses import Response, responses_of
from evenhand.report.views import VIEWS
from evenhand.result import Audit, definition_of

# Page one cuts a longer text short.
_FRONT_LETTERS = 300


def document_of(audit: Audit) -> dict[str, Any]:
    """Gather the PDF's front page and all its sections."""
    definition = definition_of(audit)
    responses = responses_of(audit)
    analyses = [section for view in VIEWS if (section := view.section(audit))]
    sections = [*analyses, methods_section(audit, analyses), provenance_section(audit)]
    return {
        "title": audit.title.strip() or Definition().title,
        "date": date.fromisoformat(audit.scope.date).isoformat(),
        "disclaimer": DISCLAIMER,
        "audited": audited(audit),
        "scope": _scope_paragraphs(audit, definition),
        "findings": [
            _with_response(finding, responses.get(finding.id)) for finding in audit.findings
        ],
        "gaps": [gap.text for gap in audit.not_assessed],
        "sections": [section.model_dump() for section in sections if section.blocks],
    }


def _scope_paragraphs(audit: Audit, definition: Definition) -> list[str]:
    words = analysts_words(definition)
    paragraphs = [f"{label}: {text}" for label, text in words if len(text) > _FRONT_LETTERS]
    paragraphs += definition.notes.split("\n\n")
    if warning := earlier_methods(audit):
        paragraphs.append(warning)
    paragraphs += audit.scope.remarks
    for response in responses_of(audit).values():
        if response.standing == "gone":
            paragraphs.append(f"{response.remark} {response.heading}: {response.text}")
    return paragraphs


def _with_response(finding: Finding, response: Response | None) -> dict[str, Any]:
    words = None
    if response is not None:
        words = {"heading": response.heading, "response": response.text, "remark": response.remark}
    return finding.model_dump() | {"label": LEVELS[finding.level], "answer": words}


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
