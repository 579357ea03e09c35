"""The changes since the last audit, as sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.analyses.since.overlap_words import overlap_in_words, why_unpaired
from evenhand.analyses.since.results import Doubt, Drift, GroupChange, Since, Uncompared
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
SETTINGS = {
    "label": "the column of outcomes",
    "favourable": "the favourable outcome",
    "favourable_label": "the favourable outcome",
    "decision": "the column of decisions",
    "score": "the column of scores",
    "where": "who is included",
    "weight": "the weights",
    "groups": "the groups, their bands or their references",
    "small_n": "the smallest group",
    "out_of_fold": "the folds",
    "within": "the products or jobs",
    "sections": "the analyses that run",
    "suite": "the file of policy tests",
    "specs": "the file of rules",
    "read": "how the data is read",
    "compare": "the compared models",
    "train_data": "the training data",
    "excluded": "the excluded columns",
    "inputs": "the model's columns",
    "categories": "the levels of the model's categories",
    "classes": "the names of the model's classes",
    "booster": "how the model is run",
    "unknown": "the values that count as unknown",
    "probabilities": "the columns of probabilities",
}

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
    "few_added": "too few of them have been added to its rows",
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
        if self.since.is_of_added:
            lead += f", on the {self.words.terms.people} added since"
        tallies = self._tallies()
        text = f"{lead}, {series(tallies) or 'none shows a clear change in its ratio'}"
        people = self.words.terms.people
        overlap = self.since.overlap
        is_open = any(change.needs_pairing for change in compared)
        if is_open:
            text += f", but {why_unpaired(overlap, self.words)}"
        elif overlap.kind == "same":
            text += f", on the very same {people}"
        elif not tallies:
            worst = max(change.detectable_fall or 0 for change in compared)
            text += f", though a fall of up to {decimal(worst)} could have been missed"
        sentences = [f"{text}.", *self._beside_the_ratios(), self.doubts(self.since.doubts)]
        if not is_open and (overlap.kind == "unknown" or overlap.is_suspected):
            sentences.append(f"Whether the audits share {people} is not known.")
        if self.since.uncompared or len(compared) < len(self.since.groups):
            sentences.append("Others could not be compared.")
        return " ".join(filter(None, sentences))

    def _beside_the_ratios(self) -> Iterator[str]:
        """Yield a sentence for each change that a comparison with the last ratios would miss."""
        if harmed := [one for one in self.since.compared if one.hides_harm_by_model]:
            groups = count(len(harmed), "group")
            yield f"By itself, the change in {self.changed_part} leaves {groups} worse off."
        if self.since.has_unchecked_model and not self._tallies():
            yield "The model has changed, and what it does by itself is not known."
        slides = [slide for history in self.audit.history for slide in history.slides]
        if slides:
            yield f"Against an older audit, {count(len(slides), 'ratio')} clearly fell."
        if self.since.approval_rates:
            before, now = map(percent, self.since.approval_rates)
            yield f"The overall {self.words.terms.approval} rate went from {before} to {now}."

    def _tallies(self) -> list[str]:
        tallies = []
        for status in ("worse", "better"):
            changes = [change for change in self.since.compared if change.status == status]
            if not changes:
                continue
            is_one = len(changes) == 1
            verb = "is" if is_one else "are"
            if any(map(self.is_doubtful_gain, changes)):
                verb = "seems" if is_one else "seem"
            tally = f"{len(changes):,} {verb} {status} off"
            if any(one.is_against_own_rate or one.gains_by_references_fall for one in changes):
                tally += " relative to the reference"
            fallen = sum(change.is_against_own_rate for change in changes)
            if status == "better" and fallen:
                tally += f" ({fallen:,} with a lower {self.words.terms.approval} rate than before)"
            tallies.append(tally)
        return tallies

    def is_doubtful_gain(self, change: GroupChange) -> bool:
        return change.status == "better" and bool(self.since.doubts_about(change.grouping))

    def doubts(self, doubts: Sequence[Doubt]) -> str:
        """A sentence on what keeps the audits from being like for like. Empty if nothing does."""
        if not doubts:
            return ""
        clauses = list(dict.fromkeys(doubt_clause(doubt, self.words) for doubt in doubts))
        return f"The audits may not be like for like: {series(clauses, limit=3)}."

    def own_rate(self, change: GroupChange) -> str:
        """A clause for a group whose own rate moved against its ratio."""
        way = "fell" if change.status == "better" else "rose"
        return f"their own {self.words.terms.approval} rate {way}"

    def ratios(self, change: GroupChange) -> str:
        assert change.before is not None
        assert change.after is not None
        before = decimal(change.before.ratio.value)
        after = decimal(change.after.ratio.value)
        if change.leaves_reference_behind:
            return f"whose ratio to them is {after} against {before} then"
        return f"with a ratio of {after} against {before} then"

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
        ratio = "Their ratio"
        rate = f"Their {self.words.terms.approval} rate"
        if change.leaves_reference_behind:
            # The headline is about the reference.
            ratio = f"The ratio of {self.who(change)}"
            rate = f"The {self.words.terms.approval} rate of {self.who(change)}"
        text = (
            f"{ratio} to {self.reference(change)} went from {decimal(before.ratio.value)} to "
            f"{decimal(after.ratio.value)}, a change of {size}, {chance} (adjusted "
            f"{wording.p_clause(change.adjusted_p_value or 0)}). {rate} "
            f"went from {percent(before.rate)} to {percent(after.rate)}, and that of "
            f"{self.reference(change)} from {percent(before.reference_rate)} to "
            f"{percent(after.reference_rate)}."
        )
        if change.is_of_added:
            text += f" The later figures are of the added {self.words.terms.people} alone."
        return text

    def why(self, change: GroupChange) -> str:
        """The model's part and the applicants', and the features that moved in the group."""
        since = self.since
        people = self.words.terms.people
        if change.split is None:
            sentences = [_MODEL[since.model]]
            if not since.is_same_cut_off:
                sentences.append("The cut-off has changed.")
            sentences.append(self.doubts(since.doubts_about(change.grouping)))
        elif self._is_decided_alike:
            cause = "lies elsewhere" if since.split_caveats else f"comes from the {people}"
            sentences = [f"The model and its cut-off are the same, so the change {cause}."]
        else:
            sentences = [
                f"Of that change, {signed(change.split.model.value)} comes from {self.changed_part}"
                f" and {signed(change.split.applicants)} from the {people} and chance."
            ]
        return " ".join(filter(None, [*sentences, self.moves(change)]))

    def caveats_of_why(self, change: GroupChange) -> list[str]:
        """What a reader must know of the two parts, if `why` gives them."""
        return [] if change.split is None or self._is_decided_alike else self.split_caveats()

    @property
    def _is_decided_alike(self) -> bool:
        return self.since.model == "same" and self.since.is_same_cut_off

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
        return overlap_in_words(self.audit, self.since, self.words)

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


def doubt_clause(doubt: Doubt, words: Words) -> str:
    if doubt.cause == "setting":
        return f"the setting for {SETTINGS[doubt.subject]} has changed"
    people = words.terms.people
    if doubt.cause == "earlier_rows":
        return f"this audit adds to the last one's {people}, some of whom may have changed or gone"
    assert doubt.grouping is not None
    grouping = words.grouping(doubt.grouping)
    if doubt.cause == "unknown_fell":
        return f"the ratio has clearly fallen for {people} whose {grouping} is unknown"
    if doubt.cause == "more_unknown":
        return f"{grouping} is unknown for clearly more {people}"
    return (
        f"{words.group(doubt.grouping, doubt.subject)} have a flag, and were absent or too few then"
    )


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
