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
    overall = _count(by_model, in_record)
    groups = []
    for grouping in groupings:
        for label in grouping.labels:
            members = grouping.members(label)
            counts = _count(by_model[members], in_record[members])
            groups.append(GroupOverrides(grouping=grouping.name, group=label, **dict(counts)))
    off_the_curve = record.scores.differing if record.scores else 0
    return Reconciliation(
        column=record.name,
        rows=overall.rows,
        differing=off_the_curve or overall.total,
        is_refuted=off_the_curve > 0 or _is_nearer_to_chance(overall),
        scores=record.scores,
        overrides=overall,
        groups=tuple(groups),
    )


def override_contrasts(reconciliation: Reconciliation, analysis: GroupAnalysis) -> list[Contrast]:
    """Test each group's rates of overrides against its reference's, with no adjustment yet."""
    if reconciliation.overrides.total == 0:
        return []
    sufficient = {(group.grouping, group.group) for group in analysis.groups if group.is_sufficient}
    found = []
    for summary in analysis.groupings:
        groups = [
            one
            for one in reconciliation.groups
            if one.grouping == summary.name and (one.grouping, one.group) in sufficient
        ]
        down = {
            one.group: Share(one.declined_in_record, one.approved_by_model)
            for one in groups
            if one.approved_by_model >= _FEWEST_ROWS
        }
        up = {
            one.group: Share(one.approved_in_record, one.declined_by_model)
            for one in groups
            if one.declined_by_model >= _FEWEST_ROWS
        }
        found += contrasts.contrast(summary, "declined_in_record", down)
        found += contrasts.contrast(summary, "approved_in_record", up)
    return found


def _count(by_model: Bools, in_record: Bools) -> Overrides:
    return Overrides(
        rows=len(by_model),
        approved_by_model=int(by_model.sum()),
        declined_in_record=int((by_model & ~in_record).sum()),
        approved_in_record=int((~by_model & in_record).sum()),
    )


def _is_nearer_to_chance(overall: Overrides) -> bool:
    by_model = overall.approved_by_model / overall.rows
    in_record = by_model + (overall.approved_in_record - overall.declined_in_record) / overall.rows
    differing_by_chance = overall.rows * (by_model * (1 - in_record) + in_record * (1 - by_model))
    return overall.total > (1 - _LEAST_AGREEMENT) * differing_by_chance
