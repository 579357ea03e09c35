"""The rows that two audits share, as sentences."""

from evenhand.analyses.since.results import Overlap, Since
from evenhand.result import Audit
from evenhand.text import wording
from evenhand.text.vocabulary import Words


def overlap_in_words(audit: Audit, since: Since, words: Words) -> str:
    """Say which rows are in both audits, and what the tests make of that."""
    overlap = since.overlap
    people = words.terms.people
    if overlap.kind == "same":
        return (
            f"Both audits have the very same {people}, so they are not treated as independent "
            f"samples, and say nothing of how new {people} fare."
        )
    if since.is_of_added:
        added = audit.scope.rows - since.rows
        return (
            f"The last audit's {people} are all in this one, so known groups are tested on the "
            f"{added:,} that were added. Their counts are the difference between the audits, "
            "since the earlier rows and decisions are unchanged."
        )
    if overlap.may_be_same:
        return (
            f"The audits may have the same {people}, though they could not be matched. A "
            "change that would be clear only on the same ones is left open."
        )
    if overlap.is_partly_matched:
        shared = wording.significant(overlap.rows or 0, 2)
        return (
            f"About {shared} rows match the last audit's in their id or in some columns, but "
            f"not in all. A change that would be clear only on the same {people} is left open."
        )
    if overlap.may_be_included:
        return (
            f"This audit may include the last one's {people}, as a year to date does, though "
            "they could not be matched. A change that would be clear only then is left open."
        )
    if overlap.kind == "some":
        shared = wording.significant(overlap.rows or 0, 2)
        return (
            f"About {shared} of these {people} were in the last audit too. The tests allow for "
            "that, and take their decisions as unchanged. A change among the others looks "
            "smaller than it is."
        )
    if overlap.kind == "none":
        text = f"No large overlap was found, so the {people} count as independent samples."
        if audit.definition.get("id"):
            return text
        return f"{text} With no id, rows with several refreshed values would be missed."
    return (
        f"Whether some {people} are in both audits cannot be told. They count as independent "
        "samples, which would hide changes if many are."
    )


def why_unpaired(overlap: Overlap, words: Words) -> str:
    """A clause on why a change that pairing could show is left open."""
    people = words.terms.people
    if overlap.may_be_same or overlap.is_partly_matched:
        return f"the audits may have the same {people}, on whom a smaller change would be clear"
    if overlap.may_be_included:
        return f"this audit may include the last one's {people}, who would hide a real change"
    if overlap.kind == "same":
        return f"the audits share {people}, so it takes each one's earlier decision to tell"
    return f"the audits share some {people}, who may hide a real change"
