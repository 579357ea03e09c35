"""What a reader must know of groups that are estimated from probabilities."""

import re
from collections.abc import Iterator

from evenhand.analyses.groups.results import Group
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import Format, with_span

_SECTION = "groups"
_PLACE = re.compile(
    r"\b((zip|post|postal|geo) ?(code)?|zcta|tract|block ?group|county|(?<!marital )state|city|town"
    r"|region|province|district|borough|ward|neighbou?rhood|territory|location|branch|msa|cbsa"
    r"|metro|puma|fips|geoid|geography|latitude|longitude|lat|lon|lng)\b"
)


def probable_findings(audit: Audit, words: Words) -> Iterator[Finding]:
    for summary in audit.groupings:
        if not summary.is_probable or audit.scope.approved is None:
            continue
        name = summary.name
        yield Finding(
            id=f"probable/{name}",
            level="note",
            section=_SECTION,
            about=name,
            headline=sentence(f"{words.grouping(name)} is estimated, and is known for no one"),
            detail=probable_in_words(words),
        )
        if warning := place_in_words(audit, words):
            yield Finding(
                id=f"probable-place/{name}",
                level="caution",
                section=_SECTION,
                about=name,
                headline=f"The gaps by {words.grouping(name)} may be overstated.",
                detail=f"{warning} The next step is to check the gaps on {words.terms.people} "
                "whose group is known.",
            )


def probable_in_words(words: Words) -> str:
    """How the rates of probable groups are reached, and what they cannot show."""
    return (
        f"Each {words.terms.person} has a probability of each group, and the rates are those that "
        "fit the decisions best. Beside them stands the probability-weighted mean, which shrinks "
        "gaps. A group is above the screen only if it is so by both. The intervals do not cover "
        "any error in the probabilities themselves."
    )


def place_in_words(audit: Audit, words: Words) -> str:
    """The warning that the decisions rest on a place, going by the inputs' names. Else empty."""
    places = [
        name
        for name in audit.scope.features
        if _names_a_place(name) or _names_a_place(words.column(name))
    ]
    if not places:
        return ""
    reads = "The decisions rest on" if audit.scope.model is None else "The model reads"
    return (
        f"{reads} {words.columns(places)}. Probabilities of a group usually rest on place too, and "
        "the estimate then overstates a gap."
    )


def _names_a_place(name: str) -> bool:
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return _PLACE.search(" ".join(parts).lower()) is not None


def mean_in_words(group: Group, show: Format) -> str:
    """The sentence with a probable group's ratio by the other method. Empty if it has none."""
    mean = group.probability_weighted
    if mean is None or mean.impact_ratio is None or group.verdict == "reference":
        return ""
    return (
        f"The probability-weighted mean, which shrinks gaps, puts the ratio at "
        f"{with_span(mean.impact_ratio, show)}."
    )


def probable_gaps(audit: Audit, definition: Definition, words: Words) -> Iterator[NotAssessed]:
    for name in definition.probable_groupings:
        assessed = "Nothing"
        if audit.scope.approved is not None:
            assessed = f"Nothing but {words.terms.approval} rates"
        text = (
            f"{assessed} could be assessed by {words.grouping(name)}, since the other checks need "
            f"each {words.terms.person}'s group to be known."
        )
        yield NotAssessed(id=f"probable/{name}", section=_SECTION, text=text)
