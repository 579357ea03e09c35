"""The gate against the last audit."""

from evenhand.analyses.context import AuditContext
from evenhand.analyses.history.analysis import history_of_audits
from evenhand.analyses.history.findings import slide_clause
from evenhand.analyses.policy.audit_limits import AuditTest
from evenhand.analyses.policy.base import Judgement
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.since.causes import split_changes
from evenhand.analyses.since.comparing import Compared, compared_groups
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.earlier import earlier_model, previous_audit
from evenhand.analyses.since.overlap_words import why_unpaired
from evenhand.analyses.since.rates import label_key
from evenhand.analyses.since.results import GroupChange, Overlap
from evenhand.analyses.since.words import (
    LARGE_FALL,
    doubt_clause,
    groups_uncompared,
    why_uncompared,
)
from evenhand.errors import listing
from evenhand.report.number import number_warning
from evenhand.result import Audit
from evenhand.settings.people import LARGE_GROUP
from evenhand.settings.words import words_for
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import decimal, series


class NoGroupWorseTest(AuditTest):
    """No group's impact ratio is significantly worse than in the last audit."""

    title = "No group worse off than before"
    judges = "decisions"
    uses_weights = True

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        if context.definition.previous is None:
            judgement.cannot_tell(
                "it needs the last audit, as 'previous' or --previous",
                in_form="it needs the last audit",
            )
            return
        audit = self.audit(context, judgement, needs_approval=True)
        earlier = previous_audit(audit)
        compared = compared_groups(audit)
        words = words_for(audit.definition)
        if number_warning(earlier):
            judgement.cannot_tell("the last audit no longer matches its report number")
        if note := _note_on_rows(compared, has_id=bool(audit.definition.id)):
            judgement.notes.append(note)
        _name_unchecked_model(audit, judgement)
        names = self.chosen_groupings(context, [one.title for one in audit.definition.groups])
        doubts = [
            doubt_clause(doubt, words)
            for doubt in compared.doubts
            if any(map(doubt.bears_on, names))
        ]
        for clause in doubts:
            judgement.cannot_tell(f"{clause}, which could hide a fall")
        changes = [one for one in split_changes(audit) if one.grouping in names and one.change]
        failure = _failure(changes, doubts)
        for name in dict.fromkeys(change.grouping for change in changes):
            own = [change for change in changes if change.grouping == name]
            judgement.at_most(f"groups worse off in {name}", len(_worse_off(own)), 0, failure)
            _name_blind_spots(name, own, compared.overlap, words, judgement)
        for slide in history_of_audits(audit, date="").slides:
            if slide.grouping in names:
                judgement.notes.append(sentence(slide_clause(slide, words)))
        if self.protected_col is None:
            names += [summary.name for summary in earlier.groupings]
        _name_uncompared(compared, names, earlier, words, judgement)


def _note_on_rows(compared: Compared, has_id: bool) -> str:
    overlap = compared.overlap
    if any(change.is_of_added for change in compared.groups):
        return "The last audit's rows are all in this one, so the test is of those that were added."
    if overlap.kind == "same":
        return "The two audits share rows, which the test allows for."
    if overlap.kind == "some":
        return (
            "The two audits share rows. The test allows for that, and takes their decisions as "
            "unchanged, so in effect it sets the added rows against those that were dropped."
        )
    if overlap.may_be_same or overlap.is_partly_matched:
        return "The two audits may have the same rows, so a pass must hold were they paired."
    if overlap.may_be_included:
        return "The last audit's rows may all be in this one, so a pass must hold were that so."
    if overlap.kind == "unknown":
        return "Whether the two audits share rows is not known. They count as independent."
    if not has_id:
        return "No shared rows were found. With no id, rows with refreshed values can be missed."
    return ""


def _name_unchecked_model(audit: AuditContext, judgement: Judgement) -> None:
    model = earlier_model(audit)
    if model is not None and model.is_other_file:
        judgement.cannot_tell("the earlier model's file is not the one that the last audit read")
    elif model is None and Differences(previous_audit(audit), audit).model == "changed":
        judgement.notes.append(
            "The model has changed. Without the earlier one, a harm that other people make up for "
            "would not show."
        )


def _worse_off(changes: list[GroupChange]) -> list[tuple[str, str]]:
    """The groupings and labels of the groups that are worse off, the largest change first."""
    worse = []
    for change in sorted(changes, key=lambda one: -abs(one.change.value) if one.change else 0):
        if change.status == "worse" or change.hides_harm_by_model:
            worse.append((change.grouping, change.group))
        elif change.leaves_reference_behind:
            worse.append((change.grouping, str(change.reference)))
    return list(dict.fromkeys(worse))


def _failure(changes: list[GroupChange], doubts: list[str]) -> str:
    labels: dict[str, list[str]] = {}
    for grouping, label in _worse_off(changes):
        labels.setdefault(grouping, []).append(label)
    parts = [f"in {grouping}: {listing(worse)}" for grouping, worse in labels.items()]
    text = f"Worse off than at the last audit, {'; '.join(parts)}"
    if any(change.hides_harm_by_model for change in changes):
        text += ". That counts what the new model or cut-off does on today's rows"
    return f"{text}. Also, {series(list(dict.fromkeys(doubts)))}." if doubts else text


def _name_blind_spots(
    grouping: str, changes: list[GroupChange], overlap: Overlap, words: Words, judgement: Judgement
) -> None:
    for change in changes:
        assert change.change is not None
        judgement.values[f"{grouping}: {change.group}"] = change.change.value
        who = words.group(grouping, change.group)
        if change.gains_by_references_fall:
            reference = words.group(grouping, str(change.reference))
            judgement.notes.append(sentence(f"{who} gained mostly by a fall for {reference}"))
        if change.needs_pairing:
            judgement.cannot_tell(f"the ratio of {who} moved, and {why_unpaired(overlap, words)}")
        elif not change.is_shown and (change.detectable_fall or 0) > LARGE_FALL:
            fall = decimal(change.detectable_fall or 0)
            judgement.notes.append(f"A fall of up to {fall} could have been missed for {who}.")
    if all(map(_could_halve_unseen, changes)):
        judgement.cannot_tell(
            f"by {words.grouping(grouping)}, the groups are too small to show a ratio that halved"
        )


def _could_halve_unseen(change: GroupChange) -> bool:
    assert change.before is not None
    return (change.detectable_fall or 0) >= change.before.ratio.value / 2


def _name_uncompared(
    compared: Compared, groupings: list[str], earlier: Audit, words: Words, judgement: Judgement
) -> None:
    """Bar a pass for all that has no comparison, but for small groups that had no flag."""
    watched = {
        label_key(group.grouping, group.group)
        for group in earlier.groups
        if group.n >= LARGE_GROUP or group.flag or group.verdict == "flagged"
    }
    reasons = [
        (entry.grouping, entry.group, why_uncompared(entry, words)) for entry in compared.uncompared
    ]
    reasons += [
        (one.grouping, one.group, groups_uncompared(one.status, one.grouping, [one.group], words))
        for one in compared.groups
        if one.change is None
    ]
    for grouping, group, text in reasons:
        if grouping is not None and grouping not in groupings:
            continue
        if grouping is None or group is None or label_key(grouping, group) in watched:
            judgement.cannot_tell(text)
        else:
            judgement.notes.append(sentence(text))
