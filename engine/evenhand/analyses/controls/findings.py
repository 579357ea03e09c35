"""Findings on whether gaps in approvals survive the controls and the strata."""

from collections.abc import Iterator

from evenhand.analyses.controls.results import Basis, Disparity, FarValues
from evenhand.analyses.controls.words import GapWords
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import decimal, series, significant, with_span

_SECTION = "controls"
_KINDS: dict[Basis, str] = {"controls": "adjusted", "within": "within", "both": "adjusted-within"}
WITHOUT_FAR = "once extreme values are set aside"
RAW_FLAG_STANDS = (
    "The raw gap stays flagged, and the factors behind it need their own justification."
)


def finding_id(gap: Disparity) -> str:
    return f"{_KINDS[gap.basis]}/{gap.grouping}/{gap.group}"


def control_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    told = GapWords(audit)
    for gap in told.gaps:
        if gap.basis != "raw" and told.is_telling(gap) and (finding := _finding(gap, told)):
            yield finding
    for far in far_controls(told).values():
        yield far_finding(far, told, _SECTION)
    for grouping in told.groupings:
        if text := told.proxies(told.gaps_in(grouping, "controls")):
            yield Finding(
                id=f"control-proxy/{grouping}",
                level="note",
                section=_SECTION,
                headline=text,
                detail="A control belongs in the comparison only if its use is justified.",
                about=grouping,
            )


def far_controls(told: GapWords) -> dict[str, FarValues]:
    """By column, the far values of the controls of one outcome."""
    fits = [fit for fit in told.audit.adjustments if fit.outcome == told.outcome]
    return {far.column: far for fit in fits for far in fit.far_values}


def far_finding(far: FarValues, told: GapWords, section: str) -> Finding:
    words = told.words
    values = series([significant(value, 7) for value in far.values], conjunction="or")
    lowest, highest = (significant(end, 7) for end in (far.lowest_other, far.highest_other))
    is_amount = told.amount is not None and far.column == told.outcome
    name = told.name if is_amount else words.column(far.column)
    return Finding(
        id=f"far-values/{far.column}",
        level="caution",
        section=section,
        headline=sentence(
            f"the {name} has extreme values, such as {values}, for {words.people(far.rows)}"
        ),
        detail=f"All the others are from {lowest} to {highest}. A few such values can hide a gap "
        "or make one, so each gap was checked again without them. If they are codes or mistakes, "
        "the next step is to empty or correct those cells, and audit again.",
    )


def _finding(gap: Disparity, told: GapWords) -> Finding | None:
    condition = told.short_condition(gap.basis)
    is_raw_flagged = told.gaps_of(gap.grouping, gap.group)["raw"].verdict == "flagged"
    details = [told.what_remains(gap), told.on_same_rows(gap), told.proxies([gap])]
    level: Level = "caution"
    if gap.verdict == "flagged":
        level = "flag"
        headline = f"{told.claim(gap)}, even {condition}"
        details.insert(1, _ratios(gap))
    elif gap.is_hidden_by_far:
        level = "flag"
        headline = f"{told.claim(gap)} {condition}, {WITHOUT_FAR}"
    elif gap.strata_behind:
        headline = f"{told.claim(gap)} {told.where_behind(gap)}"
    elif gap.is_reversed:
        headline = f"{condition}, {told.claim(gap, is_reversed=True)}"
        details = [reversal_in_words(gap, told)]
    elif gap.basis == "both":
        headline = f"{told.claim(gap, is_sure=False)} {condition}"
    elif is_raw_flagged and gap.difference is not None:
        group = told.people(gap)[0]
        headline = f"it is not settled how much of the gap for {group} remains {condition}"
        if told.is_mostly_explained(gap):
            level = "note"
            headline = f"most of the gap for {group} goes {condition}"
        details.append(RAW_FLAG_STANDS)
    else:
        return None
    return Finding(
        id=finding_id(gap),
        level=level,
        section=_SECTION,
        headline=sentence(headline),
        detail=" ".join(filter(None, details)),
        about=gap.grouping,
    )


def reversal_in_words(gap: Disparity, told: GapWords) -> str:
    return (
        f"{told.what_remains(gap)} They were taken as the reference for being ahead overall. Name "
        "the other group as the reference to see their gap in full."
    )


def _ratios(gap: Disparity) -> str:
    ratios = {"ratio": gap.ratio, "odds ratio": gap.odds_ratio}
    parts = [f"the {name} is {with_span(one, decimal)}" for name, one in ratios.items() if one]
    return sentence(", and ".join(parts)) if parts else ""


def omissions_of(told: GapWords, section: str, bases: tuple[Basis, ...]) -> Iterator[NotAssessed]:
    """List the gaps in one outcome that have no figure, and the groupings that have no gaps."""
    prefix = f"{section}/{told.outcome}"
    for grouping in told.definition.groups:
        if grouping.title not in told.groupings:
            lack = "two known groups that are large enough"
            if grouping.title in told.definition.probable_groupings:
                lack = "known groups, and not their probabilities"
            text = (
                f"Gaps in the {told.name} by {told.words.grouping(grouping.title)} could not be "
                f"compared like for like, since that needs {lack}."
            )
            yield NotAssessed(id=f"{prefix}/{grouping.title}", section=section, text=text)
        for basis in bases:
            for name, text in told.omissions(grouping.title, basis):
                yield NotAssessed(id=f"{prefix}/{name}", section=section, text=text)
    if not told.definition.groups:
        text = f"Gaps in the {told.name} could not be assessed, since no groups were named."
        yield NotAssessed(id=prefix, section=section, text=text)


def controls_not_assessed(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    if _SECTION in audit.analyses:
        yield from omissions_of(GapWords(audit), _SECTION, ("controls", "within", "both"))
