"""The model held against the decisions or scores that were recorded beside it."""

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.groups.analysis import measured_groups, pooled_contrasts
from evenhand.analyses.reconciliation.findings import reconciliation_findings, reconciliation_gaps
from evenhand.analyses.reconciliation.overrides import override_contrasts, reconcile
from evenhand.analyses.stored import AnalysisResults


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    record = context.subject.record
    assert record is not None
    found = reconcile(record, context.subject.decisions, context.population.groupings)
    if not earlier.groups:
        return AnalysisResults(reconciliation=found)
    contrasts = override_contrasts(found, measured_groups(context))
    return AnalysisResults(
        reconciliation=found, contrasts=pooled_contrasts(context, earlier, contrasts)
    )


RECONCILIATION = Analysis(
    name="reconciliation",
    title="Whether the model made the record",
    run=_run,
    findings=reconciliation_findings,
    not_assessed=reconciliation_gaps,
    after=("groups",),
    pace=Pace.QUICK,
    applies=lambda context: context.subject.record is not None,
)
