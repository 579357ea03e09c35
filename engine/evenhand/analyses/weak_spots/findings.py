"""Findings about weak spots, and the questions that could not be put."""

from collections.abc import Iterator

from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.analyses.weak_spots.results import WeakSpot
from evenhand.analyses.weak_spots.words import (
    condition_in_words,
    evidence_in_words,
    headline,
    misranking_evidence,
    misranking_headline,
)
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import count


def weak_spot_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    search = audit.weak_spot_search
    if search is None:
        return
    if search.misranking is not None:
        finding = Finding(
            id="weak-spot/misranking",
            level="caution",
            section="weak_spots",
            headline=misranking_headline(search.misranking, audit),
            detail=misranking_evidence(search.misranking, search, audit),
        )
        yield about_the_model(finding, audit)
    for spot in audit.weak_spots:
        finding = Finding(
            id=_finding_id(spot),
            level="caution",
            section="weak_spots",
            headline=headline(spot, search, audit),
            detail=evidence_in_words(spot, search, audit),
        )
        yield finding if spot.kind == "gap" else about_the_model(finding, audit)


def _finding_id(spot: WeakSpot) -> str:
    """An id that does not follow the printed names."""
    segment = ", ".join(condition_in_words(condition, Words()) for condition in spot.conditions)
    groups = [spot.grouping, spot.group, spot.compared_with] if spot.kind == "gap" else []
    return "/".join(map(str, ["weak-spot", spot.kind, *groups, segment]))


def unsearched(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    search = audit.weak_spot_search
    if search is None:
        return
    texts = {}
    if search.why_no_errors:
        texts["errors"] = (
            f"Weak spots in the predictions could not be assessed, since {search.why_no_errors}."
        )
    if search.why_no_gaps and definition.groups:
        texts["gaps"] = (
            f"Segments with a wider gap could not be assessed, since {search.why_no_gaps}."
        )
    if search.groups_left_out:
        texts["groups"] = (
            "Segments with a wider gap were not sought for "
            f"{count(search.groups_left_out, 'smaller group')}."
        )
    for name, text in texts.items():
        yield NotAssessed(
            id=f"weak_spots/{name}", section="weak_spots", text=retold(text, words_of(audit))
        )
