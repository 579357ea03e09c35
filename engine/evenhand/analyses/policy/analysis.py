"""The audit's suite of policy tests."""

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.findings import policy_findings
from evenhand.analyses.policy.suite_files import Suite, read_suite
from evenhand.analyses.stored import AnalysisResults
from evenhand.errors import blaming


@once_per_audit
def _suite(context: AuditContext) -> Suite:
    with blaming("suite"):
        return read_suite(*context.inputs.sources.read("suite", str(context.definition.suite)))


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    return AnalysisResults(suite=_suite(context).run(PolicyContext(context)))


POLICY = Analysis(
    name="suite",
    title="The policy tests",
    run=_run,
    findings=policy_findings,
    pace=Pace.SLOW,
    applies=lambda context: bool(context.definition.suite),
    check=_suite,
)
