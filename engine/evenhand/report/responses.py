"""The analyst's responses, each held against the matter or finding that it answered."""

import datetime
from dataclasses import dataclass
from typing import Any, Literal

from evenhand.definition import Definition, definition_from
from evenhand.records import Finding, Matter
from evenhand.report.matters.gathering import matters_of
from evenhand.result import Audit, definition_of
from evenhand.settings.report import Answered


@dataclass(frozen=True)
class Response:
    # The id of the finding.
    id: str
    text: str
    # None for a response that was typed into a definition without it.
    answered: Answered | None
    standing: Literal["current", "moved", "gone"]

    @property
    def heading(self) -> str:
        if self.answered is None or self.answered.date is None:
            return "Response"
        return f"Response of {self.answered.date.isoformat()}"

    @property
    def remark(self) -> str:
        """What a reader must know before relying on the response. Empty if it is current."""
        if self.standing == "current":
            return ""
        if self.answered is None:
            return f"This response is to '{self.id}', which is not a finding of this audit."
        earlier = f"It answered: {self.answered.finding}"
        if self.standing == "gone":
            return f"This response is to a finding that this audit does not have. {earlier}"
        return f"The finding has changed since this response was written. {earlier}"


def responses_of(audit: Audit) -> dict[str, Response]:
    """Return the audit's responses, by the id of the finding that each stands under."""
    definition = definition_of(audit)
    # What a response under each id may have answered: the finding, or the matter that it leads.
    texts = {finding.id: {_in_full(finding)} for finding in audit.findings}
    for matter in matters_of(audit):
        texts.setdefault(response_id(matter), set()).add(_in_full(matter))
    responses = {}
    for name, text in definition.responses.items():
        if text.strip():
            answered = definition.answered.get(name)
            standing = _standing(texts.get(name), answered)
            responses[name] = Response(name, text.strip(), answered, standing)
    return responses


def carried_responses(audit: Audit) -> dict[str, dict[str, Any]]:
    """Return the keys `responses` and `answered` with which the next audit starts.

    A response whose finding had already gone is left behind.
    """
    subjects: dict[str, Matter | Finding] = {finding.id: finding for finding in audit.findings}
    subjects |= {response_id(matter): matter for matter in matters_of(audit)}
    audit_date = datetime.date.fromisoformat(audit.scope.date)
    carried: dict[str, dict[str, Any]] = {"responses": {}, "answered": {}}
    for name, response in responses_of(audit).items():
        if name in subjects:
            answered = response.answered or answered_on(None, subjects[name])
            dated = answered.model_copy(update={"date": answered.date or audit_date})
            carried["responses"][name] = response.text
            carried["answered"][name] = dated.model_dump(mode="json")
    return carried


def with_responses_of(earlier: Audit, definition: Definition) -> Definition:
    """Add an earlier audit's responses to a definition, whose own come first."""
    keys = definition.as_keys()
    for key, entries in carried_responses(earlier).items():
        added = {name: entry for name, entry in entries.items() if name not in definition.responses}
        keys[key] = added | keys.get(key, {})
    return definition_from(keys)


def response_id(subject: Matter | Finding) -> str:
    """The id under which a response to this stands."""
    return subject.findings[0] if isinstance(subject, Matter) else subject.id


def answered_on(date: datetime.date | None, subject: Matter | Finding) -> Answered:
    """Record that a response of this date answers the matter or finding as it stands."""
    return Answered(date=date, finding=_in_full(subject))


def _standing(
    texts: set[str] | None, answered: Answered | None
) -> Literal["current", "moved", "gone"]:
    if texts is None:
        return "gone"
    if answered is not None and answered.finding not in texts:
        return "moved"
    return "current"


def _in_full(subject: Matter | Finding) -> str:
    return f"{subject.headline} {subject.detail}".strip()
