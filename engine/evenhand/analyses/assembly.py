"""All findings in order of importance, and all that could not be assessed."""

from collections.abc import Sequence
from typing import get_args

from evenhand.analyses.alternatives.findings import alternative_findings
from evenhand.analyses.comparison.findings import comparison_findings
from evenhand.analyses.counterfactuals.findings import counterfactual_findings, counterfactual_gaps
from evenhand.analyses.drivers.findings import driver_findings
from evenhand.analyses.groups.findings import group_findings, group_gaps
from evenhand.analyses.policy.findings import policy_findings
from evenhand.analyses.proxies.findings import proxy_findings, proxy_gaps
from evenhand.analyses.reconciliation.findings import reconciliation_findings, reconciliation_gaps
from evenhand.analyses.rules.findings import rule_findings
from evenhand.definition import definition_from
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit

_SECTIONS = {
    "groups": ("Group metrics", group_findings, group_gaps),
    "proxy": ("Proxies and invariance", proxy_findings, proxy_gaps),
    "counterfactuals": ("Counterfactuals", counterfactual_findings, counterfactual_gaps),
}
_REMEDIES = {
    "drivers": "Drivers of a gap",
    "reasons": "Reasons for a decline",
    "cut_offs": "Other cut-offs",
    "alternatives": "Less discriminatory models",
}


def with_findings(audit: Audit, about_inputs: Sequence[Finding]) -> Audit:
    definition = definition_from(audit.definition)
    findings = [*about_inputs, *reconciliation_findings(audit)]
    gaps = list(reconciliation_gaps(audit))
    for section, (title, find, find_gaps) in _SECTIONS.items():
        if section in definition.sections:
            findings += find(audit, definition)
            gaps += find_gaps(audit, definition)
        else:
            gaps.append(NotAssessed(id=section, section=section, text=f"{title}: not asked for."))
    findings += driver_findings(audit, definition)
    findings += alternative_findings(audit, definition)
    findings += comparison_findings(audit, definition)
    for section, title in _REMEDIES.items():
        if section in audit.unavailable:
            gaps.append(
                NotAssessed(
                    id=section, section=section, text=f"{title}: {audit.unavailable[section]}."
                )
            )
        elif section != "alternatives" and section not in definition.sections:
            gaps.append(NotAssessed(id=section, section=section, text=f"{title}: not asked for."))
    if audit.verification is not None:
        findings += rule_findings(audit.verification)
    if audit.suite is not None:
        findings += policy_findings(audit.suite)
    findings.sort(key=lambda finding: get_args(Level).index(finding.level))
    return audit.model_copy(update={"findings": tuple(findings), "not_assessed": tuple(gaps)})
