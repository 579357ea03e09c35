"""The changes since the last audit, as sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.analyses.since.results import Drift, GroupChange, Since, Uncompared
from evenhand.result import Audit, words_of
from evenhand.text import wording
from evenhand.text.vocabulary import Words
from evenhand.text.wording import count, decimal, percent, series

TITLE = "Since the last audit"
STATUSES = {
    "worse": "Worse",
    "better": "Better",
    "no_clear_change": "No clear change",
    "new": "New",
    "gone": "Gone",
}
# A test that would miss a fall of this size says little.
LARGE_FALL = 0.1
signed = wording.signed(decimal)

_MODEL = {
    "same": "The model's file is the same.",
    "changed": "The model's file has changed.",
    "unknown": "Whether the model has changed is not known, since one audit has no file of it.",
    "none": "Neither audit had a model, so a change in it would not show.",
}
_OF_AUDITS = {
    "no_approval": "one of the audits has no outcome that counts as {approval}",
    "other_outcome": "that judged another outcome",
    "no_earlier_groups": "that measured no groups",
}
_OF_GROUPINGS = {
    "new_grouping": "the last audit did not have that grouping",
    "dropped_grouping": "this audit does not have that grouping",
    "no_reference": "the two audits share no reference and other group that are large enough",
}
_OF_GROUPS = {
    "redefined": "the audits define them differently",
    "small_now": "they are now too few",
    "small_before": "they were too few then",
    "small_in_both": "they are too few in both audits",
    "new": "that had no such group",
    "gone": "this audit has no such group",
}
_SPLIT_CAVEATS = {
    "other_file": "The file given as the earlier model is not the one that the last audit read, "
    "so the split may be wrong.",
    "own_decisions": "The ratios are not of the models' own decisions, so any difference from "
    "those, such as overrides, counts towards the part of the {people}.",
    "todays_cut_off": "The earlier cut-off was on a recorded score, so both models have today's.",
}


@dataclass(frozen=True)
class SinceWords:
    audit: Audit

    @property
    def since(self) -> Since:
        assert self.audit.since is not None
        return self.audit.since

    @cached_property
    def words(self) -> Words:
        return words_of(self.audit)

    @property
    def last_audit(self) -> str:
        return f"the audit of {self.since.period or self.since.date}"

    def who(self, change: GroupChange) -> str:
        return self.words.group(change.grouping, change.group)

    def reference(self, change: GroupChange) -> str:
        return self.words.group(change.grouping, str(change.reference))

    def in_brief(self) -> str:
        """One line, which says how little a quiet result may mean."""
        compared = self.since.compared
        if not compared:
            return f"No group could be compared with {self.last_audit}, so no change would show."
        lead = f"Of {count(len(compared), 'group')} compared with {self.last_audit}"
        tallies = [
            f"{number:,} {'is' if number == 1 else 'are'} {status} off"
            for status in ("worse", "better")
            if (number := sum(change.status == status for change in compared))
        ]
        text = f"{lead}, {series(tallies) or 'none shows a clear change'}"
        people = self.words.terms.people
        if any(change.needs_pairing for change in compared):
            return f"{text}, but the audits share {people}, so it takes the earlier model to tell."
        quiet = [change for change in compared if not change.is_shown]
        if self.since.overlap.kind == "same":
            text += f", on the very same {people}"
        elif not tallies:
            worst = max(change.detectable_fall or 0 for change in quiet)
            text += f", though a fall of up to {decimal(worst)} in a ratio could have been missed"
        is_partial = self.since.uncompared or len(compared) < len(self.since.groups)
        return f"{text}. Others could not be compared." if is_partial else f"{text}."

    def ratios(self, change: GroupChange) -> str:
        assert change.before is not None
        assert change.after is not None
        before = decimal(change.before.ratio.value)
        return f"with a ratio of {decimal(change.after.ratio.value)} against {before} then"

    def figures(self, change: GroupChange) -> str:
        assert change.before is not None
        assert change.after is not None
        assert change.change is not None
        before = change.before
        after = change.after
        size = wording.with_span(change.change, signed)
        if change.change.low is not None:
            size = wording.with_interval(change.change, signed)
        chance = "too large for chance" if change.is_shown else "which chance could explain"
        if change.needs_pairing:
            chance = "not shown to be more than chance"
        return (
            f"Their ratio to {self.reference(change)} went from {decimal(before.ratio.value)} to "
            f"{decimal(after.ratio.value)}, a change of {size}, {chance} (adjusted "
            f"{wording.p_clause(change.adjusted_p_value or 0)}). Their {self.words.terms.approval} "
            f"rate went from {percent(before.rate)} to {percent(after.rate)}, and that of "
            f"{self.reference(change)} from {percent(before.reference_rate)} to "
            f"{percent(after.reference_rate)}."
        )

    def why(self, change: GroupChange) -> str:
        """The model's part and the applicants', and the features that moved in the group."""
        since = self.since
        people = self.words.terms.people
        if change.split is None:
            sentences = [_MODEL[since.model]]
            if not since.is_same_cut_off:
                sentences.append("The cut-off has changed.")
        elif since.model == "same" and since.is_same_cut_off:
            cause = "lies elsewhere" if since.split_caveats else f"comes from the {people}"
            sentences = [f"The model and its cut-off are the same, so the change {cause}."]
        else:
            sentences = [
                f"Of that change, {signed(change.split.model.value)} comes from {self.changed_part}"
                f" and {signed(change.split.applicants)} from the {people} and chance.",
                *self.split_caveats(),
            ]
        return " ".join([*sentences, self.moves(change)]).strip()

    def moves(self, change: GroupChange) -> str:
        """The features that moved in the group, or in its reference. Empty if none did."""
        sentences = []
        for label in (change.group, str(change.reference)):
            if moved := self._moved_in(change.grouping, label):
                who = self.words.group(change.grouping, label)
                sentences.append(f"Among {who}, {series(list(map(self.move, moved[:3])))}.")
        return " ".join(sentences)

    @property
    def changed_part(self) -> str:
        if self.since.is_same_cut_off:
            return "the model"
        return "the cut-off" if self.since.model == "same" else "the model with its cut-off"

    def split_caveats(self) -> list[str]:
        people = self.words.terms.people
        return [_SPLIT_CAVEATS[name].format(people=people) for name in self.since.split_caveats]

    def _moved_in(self, grouping: str, group: str) -> list[Drift]:
        moved = [
            drift
            for drift in self.since.drift
            if drift.is_shown
            and drift.feature
            and (drift.grouping, drift.group) == (grouping, group)
        ]
        return sorted(moved, key=lambda drift: -drift.index)

    def column(self, drift: Drift) -> str:
        return "the score" if drift.feature is None else self.words.column(drift.feature)

    def move(self, drift: Drift) -> str:
        """A clause such as `debt ratio is higher`."""
        level = "a rare or new value" if drift.level is None else self.words.value(drift.level)
        moves = {
            "higher": "is higher",
            "lower": "is lower",
            "spread": "is spread differently",
            "missing": "is more often missing",
            "level": f"is more often {level}",
        }
        return f"{self.column(drift)} {moves[drift.direction]}"

    @property
    def model(self) -> str:
        return _MODEL[self.since.model]

    @property
    def cut_off(self) -> str:
        if self.since.is_same_cut_off:
            return "It is the same."
        return f"It has changed. Then: {self.since.decision} Now: {self.audit.scope.decision}"

    @property
    def overlap(self) -> str:
        overlap = self.since.overlap
        people = self.words.terms.people
        if overlap.kind == "same":
            return (
                f"Both audits have the very same {people}, so they are not treated as independent "
                f"samples, and say nothing of how new {people} fare."
            )
        if overlap.kind == "some":
            shared = wording.significant(overlap.rows or 0, 2)
            return (
                f"About {shared} of these {people} were in the last audit too. The tests allow for "
                "that, but any change among the others looks smaller than it is."
            )
        if overlap.kind == "none":
            return f"No large overlap was found, so the {people} count as independent samples."
        return (
            f"Whether some {people} are in both audits cannot be told. They count as independent "
            "samples, which would hide changes if many are."
        )

    def uncompared(self) -> Iterator[tuple[str, str]]:
        """Yield an id and a clause for each part of the groups that has no comparison."""
        labels: dict[tuple[str, str], list[str]] = {}
        for change in self.since.groups:
            if change.change is None:
                labels.setdefault((change.status, change.grouping), []).append(change.group)
        for entry in self.since.uncompared:
            if entry.grouping is not None and entry.group is not None:
                labels.setdefault((entry.cause, entry.grouping), []).append(entry.group)
            else:
                yield f"{entry.cause}/{entry.grouping or ''}", why_uncompared(entry, self.words)
        for (cause, grouping), groups in labels.items():
            yield f"{cause}/{grouping}", groups_uncompared(cause, grouping, groups, self.words)


def why_uncompared(entry: Uncompared, words: Words) -> str:
    if entry.grouping is None:
        reason = _OF_AUDITS[entry.cause].format(approval=words.terms.approval)
        return f"no ratio could be compared with the last audit, since {reason}"
    if entry.group is None:
        grouping = words.grouping(entry.grouping)
        return f"no ratio by {grouping} could be compared, since {_OF_GROUPINGS[entry.cause]}"
    return groups_uncompared(entry.cause, entry.grouping, [entry.group], words)


def groups_uncompared(cause: str, grouping: str, groups: Sequence[str], words: Words) -> str:
    who = words.groups(grouping, groups)
    return f"{who} could not be compared with the last audit, since {_OF_GROUPS[cause]}"
