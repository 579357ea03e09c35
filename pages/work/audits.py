"""Finished audits, each with the inputs that it was made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from evenhand.definition import REPORT_KEYS, Definition, definition_from
from evenhand.result import Audit
from pages.work.frozen import Nested, only, without

# Each start afresh leaves an audit behind, for undo to come back to.
_KEPT_WORKS = 10
# The work of the audit that a visitor can open without running anything.
FINISHED_SAMPLE = "finished sample"


@dataclass(frozen=True)
class AuditInputs:
    """All that an audit's results depend on."""

    # Without the report's words.
    definition: Definition
    # The hash of each file, by its name.
    files: Mapping[str, str]

    @classmethod
    def of(cls, keys: Nested, files: Mapping[str, str]) -> "AuditInputs":
        """Raises InputError if the keys are not valid."""
        return cls(definition_from(without(keys, REPORT_KEYS), "Settings"), files)

    @property
    def keys(self) -> dict[str, Any]:
        return self.definition.as_keys()


@dataclass(frozen=True)
class KeptAudit:
    audit: Audit
    # See `Draft.work`.
    work: str
    inputs: AuditInputs
    is_complete: bool = True
    # Opened from a file, and so made elsewhere, from files that may not be here.
    was_opened: bool = False

    def was_made_from(self, inputs: AuditInputs) -> bool:
        if not self.was_opened:
            return inputs == self.inputs
        shared = inputs.files.keys() & self.inputs.files.keys()
        has_other_file = any(inputs.files[name] != self.inputs.files[name] for name in shared)
        return inputs.definition == self.inputs.definition and not has_other_file

    def with_words(self, answers: Nested) -> "KeptAudit":
        """Copy it with the owner, the responses and the like as these answers have them."""
        words = definition_from(only(answers, REPORT_KEYS)).as_keys()
        definition = {**without(self.audit.definition, REPORT_KEYS), **words}
        return replace(self, audit=self.audit.model_copy(update={"definition": definition}))


class Audits:
    """The last audit of each work. An incomplete one never takes the place of a complete one."""

    def __init__(self) -> None:
        # The latest last.
        self._by_work: dict[str, KeptAudit] = {}

    def keep(self, kept: KeptAudit) -> None:
        earlier = self._by_work.get(kept.work)
        if earlier is not None and earlier.is_complete and not kept.is_complete:
            return
        self._by_work.pop(kept.work, None)
        self._by_work[kept.work] = kept
        for work in list(self._by_work)[:-_KEPT_WORKS]:
            del self._by_work[work]

    def of_work(self, work: str) -> KeptAudit | None:
        return self._by_work.get(work)

    def last_complete(self) -> KeptAudit | None:
        complete = [kept for kept in self._by_work.values() if kept.is_complete]
        return complete[-1] if complete else None
