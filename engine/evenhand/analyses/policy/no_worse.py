"""The gate against the last audit."""

from evenhand.analyses.policy.audit_limits import AuditTest
from evenhand.analyses.policy.base import Judgement
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.since.comparing import Compared, compared_groups
from evenhand.analyses.since.earlier import previous_audit
from evenhand.analyses.since.results import GroupChange
from evenhand.analyses.since.words import LARGE_FALL, groups_uncompared, why_uncompared
from evenhand.errors import listing
from evenhand.report.number import number_warning
from evenhand.result import Audit
from evenhand.settings.people import LARGE_GROUP
from evenhand.settings.words import words_for
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import decimal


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
        if compared.overlap.kind in ("same", "some"):
            judgement.notes.append("The two audits share rows, which the test allows for.")
        names = self.chosen_groupings(context, [one.title for one in audit.definition.groups])
        for name in names:
            changes = [one for one in compared.groups if one.grouping == name and one.change]
            if changes:
                _hold(name, changes, words, judgement)
        if self.protected_col is None:
            names += [summary.name for summary in earlier.groupings]
        _name_uncompared(compared, names, earlier, words, judgement)


def _hold(grouping: str, changes: list[GroupChange], words: Words, judgement: Judgement) -> None:
    worse = [change.group for change in changes if change.status == "worse"]
    if any(change.leaves_reference_behind for change in changes):
        worse.append(str(changes[0].reference))
    failure = f"Worse off than at the last audit, in {grouping}: {listing(worse)}"
    judgement.at_most(f"groups worse off in {grouping}", len(worse), 0, failure)
    for change in changes:
        assert change.change is not None
        judgement.values[f"{grouping}: {change.group}"] = change.change.value
        who = words.group(grouping, change.group)
        if change.needs_pairing:
            judgement.cannot_tell(f"the ratio of {who} moved on shared rows, with no earlier model")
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
        (group.grouping, group.group)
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
        if group is None or (grouping, group) in watched:
            judgement.cannot_tell(text)
        else:
            judgement.notes.append(sentence(text))
