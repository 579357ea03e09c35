"""Findings on gaps in amounts."""

from collections.abc import Iterator

from evenhand.analyses.controls.findings import omissions_of, reversal_in_words
from evenhand.analyses.controls.results import Disparity
from evenhand.analyses.controls.words import GapWords
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import percent

_SECTION = "amounts"


def finding_id(gap: Disparity) -> str:
    return f"amount/{gap.outcome}/{gap.grouping}/{gap.group}"


def amount_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    for amount in audit.amounts:
        told = GapWords(audit, amount)
        for raw in told.gaps:
            if raw.basis == "raw" and (finding := _finding(raw, told)):
                yield finding


def _finding(raw: Disparity, told: GapWords) -> Finding | None:
    """One finding for a group's raw gap and its adjusted ones."""
    assert told.amount is not None
    if raw.difference is None:
        return None
    gaps = list(told.gaps_of(raw.grouping, raw.group).values())
    adjusted = gaps[1:]
    flagged = [gap for gap in gaps if gap.verdict == "flagged"]
    reversed_gaps = [gap for gap in gaps if gap.is_reversed]
    tolerance = f"The tolerance is {told.size(told.amount.tolerance)}."
    details = [_raw_size(raw, told), *map(told.what_remains, adjusted), tolerance]
    details.append(told.proxies(adjusted))
    harms = [told.harm(gap.difference.value) for gap in gaps if gap.difference]
    level: Level = "flag"
    if flagged:
        headline = told.claim(raw)
        if surviving := [gap for gap in flagged if gap.basis != "raw"]:
            joint = ", even" if raw.verdict == "flagged" else ","
            headline += f"{joint} {told.short_condition(surviving[0].basis)}"
        if any(gap.basis == "controls" and gap.verdict == "clear" for gap in adjusted):
            headline += f", though within the tolerance {told.short_condition('controls')}"
    elif reversed_gaps:
        headline = told.claim(raw, is_reversed=True)
        details = [reversal_in_words(reversed_gaps[0], told), tolerance]
    elif max(harms) > told.amount.tolerance:
        level = "caution"
        headline = told.claim(raw, is_sure=False)
    else:
        return None
    return Finding(
        id=finding_id(raw),
        level=level,
        section=_SECTION,
        headline=sentence(headline),
        detail=" ".join(filter(None, details)),
        about=raw.grouping,
    )


def _raw_size(raw: Disparity, told: GapWords) -> str:
    assert raw.difference is not None
    text = f"The raw gap is {told.size_with_span(raw.difference)}"
    if raw.ratio is not None:
        text += f", or {percent(abs(raw.ratio.value - 1))}"
    text += f", for {told.words.people(raw.group_rows)}"
    return f"{text}, too much for chance." if raw.verdict == "flagged" else f"{text}."


def amounts_not_assessed(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    for amount in audit.amounts:
        yield from omissions_of(GapWords(audit, amount), _SECTION, ("raw", "controls", "within"))
