"""The audit's rules, proved or refuted of its model."""

from pathlib import Path

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis
from evenhand.analyses.rules.binding import bind_rules
from evenhand.analyses.rules.bound_rules import BoundRule
from evenhand.analyses.rules.findings import rule_findings
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.results import Verification
from evenhand.analyses.rules.rule_files import read_specs
from evenhand.analyses.rules.verifier import verify
from evenhand.analyses.stored import AnalysisResults
from evenhand.errors import blaming


@once_per_audit
def _bound_rules(context: AuditContext) -> list[BoundRule]:
    return read_rules(context, str(context.definition.specs))


def read_rules(context: AuditContext, file: str | Path) -> list[BoundRule]:
    """Read a file of rules, and bind them to the model's features."""
    with blaming("specs"):
        rules = read_specs(*context.inputs.sources.read("specs", file))
    return bind_rules(rules, proof_context_for(context.subject, rules))


@once_per_audit
def verified_rules(context: AuditContext) -> Verification:
    """Prove or refute each rule of the file that the definition names."""
    return verify(_bound_rules(context), context.executor)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    return AnalysisResults(verification=verified_rules(context))


RULES = Analysis(
    name="verification",
    title="The rules",
    run=_run,
    findings=rule_findings,
    applies=lambda context: bool(context.definition.specs),
    check=_bound_rules,
)
