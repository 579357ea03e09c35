"""Findings on gaps in amounts."""

from collections.abc import Iterator
from typing import get_args

from evenhand.analyses.controls.findings import (
    WITHOUT_FAR,
    far_controls,
    far_finding,
    omissions_of,
    reversal_in_words,
)
from evenhand.analyses.controls.results import Basis, Disparity
from evenhand.analyses.controls.words import GapWords
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import percent, significant

_SECTION = "amounts"


def finding_id(gap: Disparity) -> str:
    return f"amount/{gap.outcome}/{gap.grouping}/{gap.group}"


def amount_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    named = set(far_controls(GapWords(audit)))
    for amount in audit.amounts:
        told = GapWords(audit, amount)
        for far in filter(None, [amount.far_values, *far_controls(told).values()]):
            if far.column not in named:
                named.add(far.column)
                yield far_finding(far, told, _SECTION)
        if amount.placeholder is not None:
            yield Finding(
                id=f"amount-placeholder/{amount.column}",
                level="note",
                section=_SECTION,
                headline=f"The {told.name} is compared among the {told.words.terms.approved} only.",
                detail=placeholder_in_words(told),
            )
        for raw in told.gaps:
            if raw.basis == "raw" and (finding := _finding(raw, told)):
                yield finding


def placeholder_in_words(told: GapWords) -> str:
    amount = told.amount
    assert amount is not None
    assert amount.placeholder is not None
    return (
        f"All or nearly all of the {amount.placeholder_rows:,} {told.words.terms.declined} with a "
        f"value have {significant(amount.placeholder, 7)}, which is taken to mean no {told.name}. "
        "They are left out."
    )


def tolerance_in_words(told: GapWords) -> str:
    amount = told.amount
    assert amount is not None
    text = f"The tolerance is {told.size(amount.tolerance)}"
    if amount.within_tolerance not in (None, amount.tolerance):
        text += f", or {told.size(amount.tolerance_for('within'))} {told.condition('within')}"
    return f"{text}."


def _finding(raw: Disparity, told: GapWords) -> Finding | None:
    """One finding for a group's raw gap and its adjusted ones."""
    assert told.amount is not None
    if raw.difference is None:
        return None
    gaps = list(filter(told.is_telling, told.gaps_of(raw.grouping, raw.group).values()))
    adjusted = gaps[1:]
    flagged = [gap for gap in gaps if gap.verdict == "flagged"]
    reversed_gaps = [gap for gap in gaps if gap.is_reversed]
    tolerance = tolerance_in_words(told)
    details = [_raw_size(raw, told), told.without_far(raw), *map(told.what_remains, adjusted)]
    details += [tolerance, told.proxies(adjusted)]
    level: Level = "flag"
    if flagged:
        headline = told.claim(raw)
        if surviving := [gap for gap in flagged if gap.basis != "raw"]:
            joint = ", even" if raw.verdict == "flagged" else ","
            headline += f"{joint} {told.short_condition(surviving[0].basis)}"
        if any(gap.basis == "controls" and gap.verdict == "clear" for gap in adjusted):
            headline += f", though within the tolerance {told.short_condition('controls')}"
    elif any(gap.is_hidden_by_far for gap in gaps):
        headline = f"{told.claim(raw)}, {WITHOUT_FAR}"
    elif reversed_gaps:
        headline = told.claim(raw, is_reversed=True)
        details = [reversal_in_words(reversed_gaps[0], told), tolerance]
    elif any(gap.without_far and gap.without_far.is_reversed for gap in gaps):
        headline = f"{told.claim(raw, is_reversed=True)}, {WITHOUT_FAR}"
    elif uneven := [gap for gap in gaps if gap.strata_behind]:
        level = "caution"
        headline = f"{told.claim(raw)} {told.where_behind(uneven[0])}"
    elif any(map(told.amount.is_exceeded_by, gaps)):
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
        yield from omissions_of(GapWords(audit, amount), _SECTION, get_args(Basis))
