"""What differs between two audits' definitions, and what that leaves to compare."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from evenhand.analyses.context import AuditContext
from evenhand.analyses.since.overlap import digest_of
from evenhand.analyses.since.results import Obstacle, SettingChange
from evenhand.definition import Definition
from evenhand.result import Audit, definition_of
from evenhand.settings.field_types import exact
from evenhand.settings.people import GroupingSettings
from evenhand.settings.subject import CUT_OFF_KEYS
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

# These change no figure, name each quarter's own files, or are reported by themselves.
_UNREPORTED = (
    *("title", "notes", "use", "names", "reason_texts", "data", "model", "hosted", "python"),
    *("previous", "previous_model", "earlier_audits", "date_column", "period", *CUT_OFF_KEYS),
)

# These decide who is counted, how much, or how the model is fed and read.
_BASIS = ("where", "weight", "inputs", "categories", "classes", "booster", "out_of_fold")
# The options of `read` that change values. The others only find them in each quarter's file.
_READ_VALUES = ("percent", "missing", "dates")
# These hold values of a column, in any order and spelling.
_SETS_OF_VALUES = ("favourable", "favourable_label")


@dataclass(frozen=True)
class Differences:
    earlier: Audit
    context: AuditContext

    @property
    def before(self) -> Definition:
        return definition_of(self.earlier)

    @property
    def now(self) -> Definition:
        return self.context.definition

    @property
    def obstacle(self) -> Obstacle | None:
        """Why no ratio at all can be compared, if that is so."""
        if self.earlier.scope.approved is None or self.context.decisions.approved is None:
            return "no_approval"
        if not self.is_same_outcome:
            return "other_outcome"
        return None if self.earlier.groups else "no_earlier_groups"

    @property
    def is_same_outcome(self) -> bool:
        """Whether approval stands for the same thing, as far as the definitions show."""
        before = self.before
        now = self.now
        if before.decision and now.decision:
            return before.decision == now.decision and _favourable(before) == _favourable(now)
        if before.label and now.label and before.label != now.label:
            return False
        if before.decision or now.decision or bool(before.score) != bool(now.score):
            # A record has words of its own for approval.
            return True
        is_same_task = self.earlier.scope.task == self.context.subject.rule.task
        return is_same_task and _favourable(before) == _favourable(now)

    @property
    def is_same_score(self) -> bool:
        return self.is_same_outcome and self.before.score == self.now.score

    @property
    def model(self) -> Literal["same", "changed", "unknown", "none"]:
        """Whether the model is the same, by the hash of its file."""
        had_model = self.earlier.scope.model is not None
        has_model = self.context.subject.model is not None
        if not had_model and not has_model:
            return "none"
        before = digest_of(self.earlier.scope.files, "model")
        now = digest_of(self.context.inputs.files, "model")
        if before is None or now is None:
            return "unknown"
        return "same" if before == now else "changed"

    @property
    def is_same_cut_off(self) -> bool:
        return _cut_off(self.before) == _cut_off(self.now)

    def is_same_group(self, grouping: str, label: str | None = None) -> bool:
        """Whether a label, or with none every label of the grouping, means what it did."""
        before = _grouping(self.before, grouping)
        now = _grouping(self.now, grouping)
        if before is None or now is None:
            return False
        if before.cross or now.cross:
            return before.cross == now.cross and all(map(self.is_same_group, now.cross))
        if before.source != now.source or before.first_of != now.first_of:
            return False
        if label is None:
            return before.merge == now.merge
        return set(before.merge.get(label, ())) == set(now.merge.get(label, ()))

    def settings(self) -> Iterator[SettingChange]:
        before = self.before.as_resolved_keys()
        now = self.now.as_resolved_keys()
        for key, value in now.items():
            is_same = _meaning(key, before[key]) == _meaning(key, value)
            # Format 1 had fewer analyses to ask for.
            if is_same or key in _UNREPORTED or (key == "sections" and self.earlier.format == 1):
                continue
            yield SettingChange(key=key, before=_as_word(before[key]), after=_as_word(value))

    @cached_property
    def changed_basis(self) -> list[str]:
        """The changed keys that could move any ratio with the same people and the same model."""
        keys = [change.key for change in self.settings() if change.key in _BASIS]
        before = self.before.read
        now = self.now.read
        if any(getattr(before, option) != getattr(now, option) for option in _READ_VALUES):
            keys.append("read")
        return keys

    def changed_members(self, grouping: str) -> list[str]:
        """The changed keys of a grouping that move people between groups of the same names."""
        before = _grouping(self.before, grouping)
        now = _grouping(self.now, grouping)
        if before is None or now is None:
            return []
        keys = [key for part in now.cross for key in self.changed_members(part)]
        if _value_set(before.unknown) != _value_set(now.unknown):
            keys.append("unknown")
        if before.probabilities != now.probabilities:
            keys.append("probabilities")
        return list(dict.fromkeys(keys))


def _meaning(key: str, value: Any) -> Any:
    """A key's value, without the differences that change nothing."""
    if key in _SETS_OF_VALUES:
        return _value_set(value)
    if key == "where":
        return {
            column: set(map(spell, kept)) if isinstance(kept, list) else kept
            for column, kept in value.items()
        }
    return _spelt(value)


def _spelt(value: Any) -> Any:
    """The value with its numbers as text, as format 1 saved them."""
    if isinstance(value, dict):
        return {key: _spelt(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_spelt, value))
    return None if value is None else spell(value)


def _value_set(values: Iterable[object]) -> set[str]:
    return set(map(normalise_text, values))


def _favourable(definition: Definition) -> set[str]:
    return _value_set(definition.favourable or definition.order[-1:])


def _cut_off(definition: Definition) -> list[object]:
    values = [getattr(definition, key) for key in CUT_OFF_KEYS]
    return [value if value in (None, "median") else exact(value) for value in values]


def _grouping(definition: Definition, name: str) -> GroupingSettings | None:
    return next((grouping for grouping in definition.groups if grouping.title == name), None)


def _as_word(value: Any) -> str | None:
    return spell(value) if isinstance(value, str | int | float) else None
