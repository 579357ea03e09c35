"""The rows where the record and the model decide differently, counted and compared by group."""

from collections.abc import Sequence

from evenhand.analyses.groups import contrasts
from evenhand.analyses.groups.results import Contrast, GroupAnalysis
from evenhand.analyses.reconciliation.results import GroupOverrides, Overrides, Reconciliation
from evenhand.models.decisions import Decisions
from evenhand.records import Bools
from evenhand.stats.evidence import Share
from evenhand.subject.grouping import Grouping
from evenhand.subject.record import RecordedColumn

# With Cohen's kappa under this, the model is nearer to chance than to the recorded decisions.
_LEAST_AGREEMENT = 0.5
_FEWEST_ROWS = 10


def reconcile(
    record: RecordedColumn, decisions: Decisions, groupings: Sequence[Grouping]
) -> Reconciliation:
    """Hold the model's `decisions` against the recorded ones."""
    by_model = decisions.approved
    in_record = record.decisions.approved
    assert by_model is not None
    assert in_record is not None
    overall = _count_overrides(by_model, in_record)
    groups = []
    for grouping in groupings:
        for label in grouping.labels:
            members = grouping.members(label)
            counts = _count_overrides(by_model[members], in_record[members])
            groups.append(GroupOverrides(grouping=grouping.name, group=label, **dict(counts)))
    # Recorded scores that are no monotone function of the model's output.
    stray_scores = record.scores.differing if record.scores else 0
    return Reconciliation(
        column=record.name,
        rows=overall.rows,
        differing=stray_scores or overall.total,
        is_refuted=stray_scores > 0 or _is_nearer_to_chance(overall),
        scores=record.scores,
        overrides=overall,
        groups=tuple(groups),
    )


def override_contrasts(reconciliation: Reconciliation, analysis: GroupAnalysis) -> list[Contrast]:
    """Test each group's rates of overrides against its reference's, with no adjustment yet."""
    if reconciliation.overrides.total == 0 or reconciliation.has_own_points:
        return []
    sufficient = {(group.grouping, group.group) for group in analysis.groups if group.is_sufficient}
    tested = []
    for summary in analysis.groupings:
        groups = [
            group
            for group in reconciliation.groups
            if group.grouping == summary.name and (group.grouping, group.group) in sufficient
        ]
        declined_in_record = {
            group.group: Share(group.declined_in_record, group.approved_by_model)
            for group in groups
            if group.approved_by_model >= _FEWEST_ROWS
        }
        approved_in_record = {
            group.group: Share(group.approved_in_record, group.declined_by_model)
            for group in groups
            if group.declined_by_model >= _FEWEST_ROWS
        }
        tested += contrasts.contrast(summary, "declined_in_record", declined_in_record)
        tested += contrasts.contrast(summary, "approved_in_record", approved_in_record)
    return tested


def _count_overrides(by_model: Bools, in_record: Bools) -> Overrides:
    return Overrides(
        rows=len(by_model),
        approved_by_model=int(by_model.sum()),
        declined_in_record=int((by_model & ~in_record).sum()),
        approved_in_record=int((~by_model & in_record).sum()),
    )


def _is_nearer_to_chance(overall: Overrides) -> bool:
    """Whether Cohen's kappa between the model and the record is under `_LEAST_AGREEMENT`."""
    model_rate = overall.approved_by_model / overall.rows
    net_approvals = overall.approved_in_record - overall.declined_in_record
    record_rate = model_rate + net_approvals / overall.rows
    chance_of_differing = model_rate * (1 - record_rate) + record_rate * (1 - model_rate)
    differing_by_chance = overall.rows * chance_of_differing
    return overall.total > (1 - _LEAST_AGREEMENT) * differing_by_chance
