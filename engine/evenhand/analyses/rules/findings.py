"""Findings about the rules that the model was held to."""

from collections.abc import Iterator

from evenhand.analyses.rules.results import RuleResult
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit, words_of
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import count, series

SECTION = "verification"
_HEADLINES = {
    "violated": "The model breaks the rule {name}.",
    "unknown": "Whether the model keeps the rule {name} could not be decided.",
    "proved": "The rule {name} holds, but that says little.",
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
            f"It is broken for {result.rows_breaking:,} of the "
            f"{count(result.rows_checked, 'row')} checked."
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
    words = words_of(audit)
    for result in verification.results:
        if result.verdict == "proved" and not result.reason:
            continue
        rule = retold(result.rule[0].lower() + result.rule[1:], words)
        yield Finding(
            id=f"rule/{result.name}",
            level="flag" if result.verdict == "violated" else "caution",
            section=SECTION,
            headline=_HEADLINES[result.verdict].format(name=_name(result, words)),
            detail=" ".join([f"The rule requires that {rule}", *_outcome_in_words(result, words)]),
        )
    proved = [
        _name(result, words) + (" (which says nothing of the model)" if qualifier(result) else "")
        for result in verification.results
        if result.verdict == "proved"
    ]
    if proved:
        yield Finding(
            id="rules-proved",
            level="note",
            section=SECTION,
            headline=f"The audit proved {len(proved):,} of "
            f"{count(len(verification.results), 'rule')}: {series(proved, limit=4)}.",
            detail=retold(verification.domain, words),
        )


def _name(result: RuleResult, words: Words) -> str:
    return f"“{words.value(result.name)}”"


def _outcome_in_words(result: RuleResult, words: Words) -> list[str]:
    """The same facts as `evidence`, as the sentences that follow the rule in a finding."""
    sentences = []
    if result.verdict == "violated":
        sentences.append(f"The model breaks it: {_breach_in_words(result, words)}.")
    elif result.reason:
        sentences.append(sentence(retold(result.reason, words)))
    if result.verdict == "unknown" and result.tries is not None:
        tried = count(result.tries, "made-up case")
        sentences.append(f"A search of {tried} found no breach, which is no proof.")
    if result.verdict == "unknown" and result.rows_checked is not None:
        checked = words.people(result.rows_checked)
        sentences.append(f"It fails for {result.rows_breaking:,} of the {checked} checked.")
    if result.trees is not None and result.trees > 1:
        sentences.append(
            f"Alone, {result.trees_keeping:,} of the forest's {result.trees:,} trees keep it."
        )
    if result.verdict == "violated":
        sentences.append("The next step is to correct the model, or justify the exception.")
    return sentences


def _breach_in_words(result: RuleResult, words: Words) -> str:
    confirmed = "as confirmed on the real model"
    if result.rows_checked is None:
        return f"it fails for a made-up case, {confirmed}"
    checked = f"of the {words.people(result.rows_checked)} checked"
    if result.rows_breaking:
        return f"it fails for {result.rows_breaking:,} {checked}, {confirmed}"
    return f"it fails for a made-up case, {confirmed}, though for none {checked}"
