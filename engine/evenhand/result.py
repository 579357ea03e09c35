"""The finished audit: all that the pages, the PDF and the exports know."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

from pydantic import Field

from evenhand.analyses.consistency import impossible_groups, impossible_values
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError
from evenhand.records import Finding, Matter, NotAssessed, Record
from evenhand.settings.words import words_for
from evenhand.storage.files import parse_json
from evenhand.storage.yaml_files import validated
from evenhand.subject.results import Scope
from evenhand.text.vocabulary import Words

FORMAT = 2
# Format 1 saved no defaults. These were they, so that a change of one redescribes no old audit.
_FORMAT_1_DEFAULTS: dict[str, Any] = {
    "title": "Model audit",
    "hosted": {"batch": 1000, "timeout": 20, "retries": 3},
    "screen": 0.8,
    "costs": {"false_positive": 1, "false_negative": 1},
    "small_n": {"rows": 30, "per_outcome": 10},
    "counterfactuals": {
        "method": "auto",
        "scale": "mad",
        "sparsity": 0.1,
        "count": 1,
        "shift": 0.5,
    },
    "sections": ["groups", "proxy", "counterfactuals", "drivers", "reasons", "cut_offs"],
    "seed": 0,
}
_FORMAT_1_ALTERNATIVES = {"candidates": 50, "max_loss": 0.01}


class AuditHeading(Record):
    """What was audited and how, and what a reader should know first."""

    format: int = FORMAT
    title: str
    # See `report/number.py`. None until the audit is finished, and in one of an earlier release.
    report_number: str | None = None
    # The keys that differ from their defaults, and all keys as they were resolved.
    definition: dict[str, Any]
    settings: dict[str, Any] = Field(default_factory=dict)
    scope: Scope
    summary: tuple[Matter, ...] = ()
    findings: tuple[Finding, ...] = ()
    not_assessed: tuple[NotAssessed, ...] = ()
    # The analyses that have run, in order.
    analyses: tuple[str, ...] = ()
    # By analysis, what the inputs lack for it.
    unavailable: dict[str, str] = Field(default_factory=dict)


class Audit(AnalysisResults, AuditHeading):
    """A frozen audit, which goes to JSON and back without loss."""

    def __repr__(self) -> str:
        return f"<Audit {self.title!r}: {self.scope.rows:,} rows, {len(self.findings)} findings>"

    @property
    def passes_checks(self) -> bool:
        """Whether every rule was proved and every policy test passed. Findings do not count."""
        is_proved = self.verification is None or self.verification.is_proved
        if self.verification and self.reconciliation and self.reconciliation.is_refuted:
            # What is proved of this model says nothing of the one that made the decisions.
            is_proved = False
        return is_proved and (self.suite is None or self.suite.passed)

    def to_json(self) -> str:
        """Return the audit as the text of audit.json."""
        return self.model_dump_json(indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Open a saved audit. Raises InputError for a damaged one, or one of a newer format."""
        encoded = text.encode() if isinstance(text, str) else text
        content = parse_json(encoded, "The saved audit is damaged: it")
        number = content.get("format") if isinstance(content, dict) else None
        if type(number) is not int or number < 1:
            raise InputError("This is not a saved audit: it has no format number.")
        if number > FORMAT:
            raise InputError(
                f"The saved audit has format {number}, from a newer Evenhand than this one, which "
                f"reads format {FORMAT}. Upgrade Evenhand to open it."
            )
        audit = validated(cls, content, "The saved audit is damaged")
        definition_of(audit)
        problems = [*impossible_values(audit), *impossible_groups(audit.groups, audit.scope.rows)]
        if problems:
            raise InputError(f"The saved audit is damaged: {problems[0]}.")
        return audit


def definition_of(audit: Audit) -> Definition:
    """Return the definition that the audit ran under, with the defaults of its own day."""
    defaults = audit.settings or _FORMAT_1_DEFAULTS
    if not audit.settings and "alternatives" in audit.definition:
        defaults = defaults | {"alternatives": _FORMAT_1_ALTERNATIVES}
    keys = dict(defaults)
    for key, value in audit.definition.items():
        if isinstance(value, dict) and isinstance(defaults.get(key), dict):
            value = defaults[key] | value
        keys[key] = value
    return _definition_in(json.dumps(keys))


@lru_cache(maxsize=8)
def _definition_in(keys: str) -> Definition:
    """Read a definition from JSON. One report asks for the same one hundreds of times."""
    return definition_from(json.loads(keys), "The saved audit is damaged")


def words_of(audit: Audit) -> Words:
    """Return the words in which the audit speaks of its people, decisions, columns and groups."""
    words = words_for(definition_of(audit), audit.scope.good_labels)
    return replace(words, features=audit.scope.features)
