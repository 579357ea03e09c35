"""Findings about the policy tests."""

from collections import Counter
from collections.abc import Iterator

from evenhand.analyses.policy.finding_words import (
    counts_approval,
    measure_in_words,
    telling_notes,
    topic_in_words,
)
from evenhand.analyses.policy.results import Measure, PolicyResult, SuiteResult
from evenhand.analyses.policy.words import figure
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit, words_of
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import count, series, spell

SECTION = "suite"
_ENDINGS = {
    "passed": "passed",
    "failed": "failed",
    "not_evaluable": "could not be evaluated",
    "error": "could not be run",
}
_MEASURES_IN_DETAIL = 3


def policy_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    suite = audit.suite
    if suite is None:
        return
    words = words_of(audit)
    seen = Counter[str]()
    for result in suite.results:
        identity = f"policy/{result.name}/{result.about}"
        seen[identity] += 1
        if not result.passed:
            yield _missed_test_finding(result, f"{identity}/{seen[identity]}", definition, words)
    yield Finding(
        id="policy",
        level="note",
        section=SECTION,
        headline=_tally_in_words(suite),
        detail=f"The limits are those of the policy “{words.value(suite.name)}”. A pass says only "
        "that they were kept on this data.",
    )


def _tally_in_words(suite: SuiteResult) -> str:
    statuses = Counter[str](result.status for result in suite.results)
    tallies = [
        f"{statuses[status]:,} {ending}"
        for status, ending in _ENDINGS.items()
        if statuses[status] or status == "passed"
    ]
    return f"Of {count(len(suite.results), 'policy test')}, {series(tallies)}."


def _missed_test_finding(
    result: PolicyResult, identity: str, definition: Definition, words: Words
) -> Finding:
    notes = telling_notes(result, definition)
    is_of_approval = counts_approval(result, definition)
    sentences = _why_missed(result, words, is_of_approval)
    sentences += [retold(note, words) for note in notes]
    if result.status == "failed":
        sentences.append("The next step is to meet the policy, or record an exception.")
    topic = topic_in_words(result, words, is_of_approval)
    return Finding(
        id=identity,
        level="flag" if result.status == "failed" else "caution",
        section=SECTION,
        headline=f"The policy test of {topic} {_ENDINGS[result.status]}.",
        detail=" ".join(sentences),
    )


def _why_missed(result: PolicyResult, words: Words, is_of_approval: bool) -> list[str]:
    missed = [measure for measure in result.measures if not measure.is_met]
    sentences = [
        _requirement(measure, measure_in_words(measure, result, words, is_of_approval), words)
        for measure in missed[:_MEASURES_IN_DETAIL]
    ]
    if further := missed[_MEASURES_IN_DETAIL:]:
        sentences.append(f"The test also misses {count(len(further), 'more limit')}.")
    if result.status == "error":
        # An error's own words are for the analyst, and stand in the section.
        sentences.append(
            "The test stopped on an error, which is no pass. The next step is to correct the "
            "error, which the section on policy tests gives, and run it again."
        )
    elif not missed:
        reason = retold(result.detail_in_form or result.detail, words).rstrip(".")
        reason = reason.removeprefix("Not evaluable: ")
        lead = "It failed for this reason:"
        if result.status == "not_evaluable":
            lead = "The test has no answer, and so no pass, because"
        sentences.append(f"{lead} {reason}.")
    return sentences


def _requirement(measure: Measure, name: str, words: Words) -> str:
    return (
        f"The policy requires {name} to be {measure.bound} {spell(measure.limit)}, but it is "
        f"{retold(figure(measure), words)}."
    )
