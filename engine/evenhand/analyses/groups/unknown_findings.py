"""What is said of the rows whose group is not known, which is never more than a note."""

from collections.abc import Iterator, Sequence

from evenhand.analyses.groups.count_words import in_counts
from evenhand.analyses.groups.results import Bounds, Group, has_ratio
from evenhand.records import Finding
from evenhand.settings.people import MISSING
from evenhand.text import wording
from evenhand.text.vocabulary import Words, sentence

_GROUPS_NAMED = 4


def bounds_in_words(bounds: Bounds, screen: float) -> str:
    show = wording.beside(screen)
    return f"{show(bounds.worst)} to {show(bounds.best)}"


def bounds_sentence(group: Group, screen: float, words: Words) -> str:
    """The sentence on a ratio's bounds, after a space. Empty where it has none."""
    if group.bounds is None:
        return ""
    return (
        f" Depending on who the {words.terms.people} of unknown group are, the ratio could be "
        f"anything from {bounds_in_words(group.bounds, screen)}."
    )


def unsettled_by_unknown(groups: Sequence[Group], words: Words) -> str:
    """The sentence that names one grouping's groups with bounds. Empty where none has any."""
    labels = [group.group for group in groups if group.bounds]
    if not labels:
        return ""
    who = words.groups(groups[0].grouping, labels, _GROUPS_NAMED)
    if len(labels) > 1 and len(labels) == sum(map(has_ratio, groups)):
        who = "every group"
    return (
        f"Depending on who the {words.terms.people} of unknown group are, the ratio for {who} "
        "could lie on either side of the screen."
    )


def unknown_note(groups: Sequence[Group], words: Words) -> Iterator[Finding]:
    """Disclose the rows of one grouping that have no group, if there are any."""
    unknown = next((group for group in groups if group.group == MISSING), None)
    if unknown is None:
        return
    terms = words.terms
    rows = sum(group.n for group in groups)
    sentences = ["They are counted apart, and are never a reference or flagged."]
    reference = next((group for group in groups if group.verdict == "reference"), None)
    if reference is not None:
        sentences.append(
            f"Among them, {in_counts(unknown, unknown.approvals)} were {terms.approved}, against "
            f"{in_counts(reference, reference.approvals)} among "
            f"{words.group(reference.grouping, reference.group)}."
        )
    if unsettled := unsettled_by_unknown(groups, words):
        sentences.append(unsettled)
    elif any(has_ratio(group) for group in groups):
        sentences.append("Whoever they are, they could take no ratio across the screen.")
    yield Finding(
        id=f"unknown/{unknown.grouping}",
        level="note",
        section="groups",
        about=unknown.grouping,
        headline=sentence(
            f"{words.grouping(unknown.grouping)} is not known for {words.people(unknown.n)} "
            f"({wording.percent(unknown.n / rows)})"
        ),
        detail=" ".join(sentences),
    )
