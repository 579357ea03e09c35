"""Findings about the rules that the model was held to."""

from collections.abc import Iterator

from evenhand.analyses.rules.results import RuleResult
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.text.wording import count, series

SECTION = "verification"
_HEADLINES = {
    "violated": "is broken",
    "unknown": "could not be decided",
    "proved": "holds, but says little",
}


def qualifier(result: RuleResult) -> str:
    """The few words that mark a proof which says nothing about the model; else empty."""
    if result.is_true_of_domain:
        return "true of the domain alone"
    return "vacuous" if result.is_vacuous else ""


def verdict_in_words(result: RuleResult) -> str:
    """The verdict with its qualifier."""
    return ", ".join(filter(None, [result.verdict, qualifier(result)]))


def evidence(result: RuleResult) -> str:
    """What stands behind the verdict, without any value of a single row."""
    parts = []
    if result.reason:
        parts.append(f"{result.reason[0].upper()}{result.reason[1:]}.")
    elif result.verdict == "proved":
        parts.append("No input in the domain breaks it.")
    if result.verdict == "unknown" and result.tries is not None:
        parts.append(
            f"A search of {count(result.tries, 'input')} found no violation, which is no proof."
        )
    if result.verdict == "violated":
        parts.append("The violation was confirmed on the real model.")
    if result.lacks_counterexample:
        parts.append(
            "Its counterexample was left out of this copy, with all values of single rows."
        )
    if result.rows_checked is not None and result.verdict != "proved":
        parts.append(
            f"Evaluation rows that break it: {result.rows_breaking:,} of {result.rows_checked:,} "
            "checked."
        )
    if result.trees is not None and result.trees > 1:
        parts.append(
            f"Alone, {result.trees_keeping:,} of the forest's {result.trees:,} trees keep it."
        )
    return " ".join(parts)


def rule_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    verification = audit.verification
    if verification is None:
        return
    for result in verification.results:
        if result.verdict == "proved" and not result.reason:
            continue
        yield Finding(
            id=f"rule/{result.name}",
            level="flag" if result.verdict == "violated" else "caution",
            section=SECTION,
            headline=f"The rule '{result.name}' {_HEADLINES[result.verdict]}.",
            detail=f"{result.rule} {evidence(result)}",
        )
    proved = [
        f"'{result.name}' ({qualifier(result)})" if qualifier(result) else f"'{result.name}'"
        for result in verification.results
        if result.verdict == "proved"
    ]
    if proved:
        yield Finding(
            id="rules-proved",
            level="note",
            section=SECTION,
            headline=f"{len(proved):,} of {count(len(verification.results), 'rule')} proved: "
            f"{series(proved, limit=4)}.",
            detail=verification.domain,
        )
