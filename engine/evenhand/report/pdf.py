"""The PDF report. The template receives data only, so users' text is never read as markup."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import typst

from evenhand.definition import definition_from
from evenhand.report.counterfactuals import counterfactual_section
from evenhand.report.cut_offs import cut_offs_section
from evenhand.report.drivers import drivers_section
from evenhand.report.groups import groups_section
from evenhand.report.methods import DISCLAIMER, methods_section, provenance_section
from evenhand.report.other_models import alternatives_section, comparison_section
from evenhand.report.overview import LEVELS, audited
from evenhand.report.policy import policy_section
from evenhand.report.proxies import proxy_section
from evenhand.report.reasons import reasons_section
from evenhand.report.rules import rules_section
from evenhand.result import Audit

_TEMPLATE = Path(__file__).parent / "template" / "report.typ"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render_pdf(audit: Audit) -> bytes:
    makers = (
        groups_section,
        proxy_section,
        counterfactual_section,
        drivers_section,
        cut_offs_section,
        reasons_section,
        alternatives_section,
        comparison_section,
        rules_section,
        policy_section,
    )
    analyses = [section for make in makers if (section := make(audit))]
    closing = [methods_section(audit, analyses), provenance_section(audit)]
    document = {
        "title": audit.title,
        "date": audit.scope.date,
        "disclaimer": DISCLAIMER,
        "audited": audited(audit),
        "scope": [*definition_from(audit.definition).notes.split("\n\n"), *audit.scope.remarks],
        "findings": [
            finding.model_dump() | {"label": LEVELS[finding.level]} for finding in audit.findings
        ],
        "gaps": [gap.text for gap in audit.not_assessed],
        "sections": [section.model_dump() for section in [*analyses, *closing] if section.blocks],
    }
    return typst.compile(
        str(_TEMPLATE),
        sys_inputs={"document": json.dumps(_printable(document), allow_nan=False)},
        ignore_system_fonts=True,
        timestamp=datetime.fromisoformat(audit.scope.date).replace(tzinfo=UTC),
    )


def _printable(content: Any) -> Any:
    if isinstance(content, str):
        return _CONTROL.sub(" ", content)
    if isinstance(content, dict):
        return {key: _printable(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_printable(value) for value in content]
    return content
