"""Everything that the PDF says, as plain data."""

from datetime import date
from typing import Any

from evenhand.analyses.alternatives.section import alternatives_section
from evenhand.analyses.comparison.section import comparison_section
from evenhand.analyses.counterfactuals.section import counterfactual_section
from evenhand.analyses.cut_offs.section import cut_offs_section
from evenhand.analyses.drivers.section import drivers_section
from evenhand.analyses.groups.section import groups_section
from evenhand.analyses.policy.section import policy_section
from evenhand.analyses.proxies.section import proxy_section
from evenhand.analyses.reasons.section import reasons_section
from evenhand.analyses.reconciliation.section import reconciliation_section
from evenhand.analyses.rules.section import rules_section
from evenhand.definition import Definition
from evenhand.errors import InputError, cause
from evenhand.report.methods import DISCLAIMER, earlier_methods, methods_section, provenance_section
from evenhand.report.overview import LEVELS, analysts_words, audited
from evenhand.result import Audit, definition_of

_SECTIONS = (
    groups_section,
    reconciliation_section,
    proxy_section,
    counterfactual_section,
    drivers_section,
    cut_offs_section,
    reasons_section,
    policy_section,
    rules_section,
    alternatives_section,
    comparison_section,
)
# Page one cuts a longer text short.
_FRONT_LETTERS = 300


def document_of(audit: Audit) -> dict[str, Any]:
    definition = definition_of(audit)
    analyses = [section for make in _SECTIONS if (section := make(audit))]
    closing = [methods_section(audit, analyses), provenance_section(audit)]
    known = {finding.id for finding in audit.findings}
    strays = [
        f"A response to '{name}', which is not a finding of this audit: {text}"
        for name, text in definition.responses.items()
        if name not in known
    ]
    return {
        "title": audit.title.strip() or Definition().title,
        "date": date.fromisoformat(audit.scope.date).isoformat(),
        "disclaimer": DISCLAIMER,
        "audited": audited(audit),
        "scope": [
            *(
                f"{label}: {text}"
                for label, text in analysts_words(definition)
                if len(text) > _FRONT_LETTERS
            ),
            *definition.notes.split("\n\n"),
            *filter(None, [earlier_methods(audit)]),
            *audit.scope.remarks,
            *strays,
        ],
        "findings": [
            finding.model_dump()
            | {
                "label": LEVELS[finding.level],
                "response": definition.responses.get(finding.id, "").strip(),
            }
            for finding in audit.findings
        ],
        "gaps": [gap.text for gap in audit.not_assessed],
        "sections": [section.model_dump() for section in [*analyses, *closing] if section.blocks],
    }


def open_saved(content: bytes) -> Audit:
    """Its parts can each be well-formed and still not fit together, which drawing them shows."""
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
