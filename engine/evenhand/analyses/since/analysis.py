"""This audit beside the last one."""

from typing import Any

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.since.causes import split_changes
from evenhand.analyses.since.comparing import compared_groups
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.drift import measure_drift
from evenhand.analyses.since.earlier import EarlierModel, earlier_model, previous_audit
from evenhand.analyses.since.finding_changes import finding_changes
from evenhand.analyses.since.findings import since_findings, since_gaps
from evenhand.analyses.since.histograms import MOST_FEATURES, sampled_rows, watched_features
from evenhand.analyses.since.results import Since
from evenhand.analyses.stored import AnalysisResults
from evenhand.report.number import number_warning
from evenhand.result import Audit
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Share
from evenhand.stats.significance import SIGNIFICANCE

_NOTABLE_MOVE = 0.05


def _run(context: AuditContext, so_far: AnalysisResults) -> AnalysisResults:
    assert isinstance(so_far, Audit)
    earlier = previous_audit(context)
    differences = Differences(earlier, context)
    compared = compared_groups(context)
    findings, standing = finding_changes(differences, so_far, compared)
    since = Since(
        date=earlier.scope.date,
        period=differences.before.data_period.strip(),
        format=earlier.format,
        rows=earlier.scope.rows,
        decision=earlier.scope.decision,
        approval_rates=_moved_approval_rates(differences),
        was_edited=bool(number_warning(earlier)),
        model=differences.model,
        is_same_cut_off=differences.is_same_cut_off,
        overlap=compared.overlap,
        settings=tuple(differences.settings()),
        groups=tuple(split_changes(context)),
        uncompared=tuple(compared.uncompared),
        doubts=tuple(compared.doubts),
        findings=tuple(findings),
        standing_findings=standing,
    )
    update = _drift(differences)
    if model := earlier_model(context):
        update["split_caveats"] = _split_caveats(model, differences)
    return AnalysisResults(since=since.model_copy(update=update))


def _moved_approval_rates(differences: Differences) -> tuple[float, float] | None:
    """Everyone's rate then and now, if it has moved much. No ratio would show that."""
    scope = differences.earlier.scope
    approved = differences.context.decisions.approved
    if differences.obstacle or differences.before.weight or differences.now.weight:
        return None
    assert scope.approved is not None
    assert approved is not None
    before = Share(scope.approved, scope.rows)
    now = Share(int(approved.sum()), len(approved))
    if abs(now.value - before.value) < _NOTABLE_MOVE:
        return None
    is_clear = p_value(now, before) < SIGNIFICANCE
    return (before.value, now.value) if is_clear else None


def _drift(differences: Differences) -> dict[str, Any]:
    snapshot = differences.earlier.snapshot
    if snapshot is None:
        return {}
    context = differences.context
    drift, unmatched = measure_drift(
        snapshot, sampled_rows(context), differences.is_same_group, differences.is_same_score
    )
    unmatched += [feature.name for feature in watched_features(context)[MOST_FEATURES:]]
    return {
        "has_histograms": True,
        "drift": tuple(drift),
        "unmatched_features": tuple(dict.fromkeys(unmatched)),
    }


def _split_caveats(model: EarlierModel, differences: Differences) -> tuple[str, ...]:
    definitions = (differences.before, differences.now)
    applies = {
        "other_file": model.is_other_file,
        "own_decisions": any(one.decision or one.score or one.out_of_fold for one in definitions),
        "todays_cut_off": model.has_todays_cut_off,
    }
    return tuple(name for name in applies if applies[name])


SINCE = Analysis(
    name="since",
    title="The changes since the last audit",
    run=_run,
    findings=since_findings,
    not_assessed=since_gaps,
    pace=Pace.LAST,
    applies=lambda context: bool(context.definition.previous or context.definition.previous_model),
    check=earlier_model,
)
