"""How the reasons are shown and exported."""

from evenhand.analyses.drivers.view import attribution_method
from evenhand.analyses.reasons.section import reasons_section
from evenhand.analyses.views import (
    WEIGHTED,
    CsvTable,
    Rows,
    View,
    estimate_columns,
    has_model,
    id_column,
)
from evenhand.result import Audit, definition_of, words_of


def _methods(audit: Audit) -> list[str]:
    words = words_of(audit)
    terms = words.terms
    paragraphs = [
        f"{attribution_method(words)} A {terms.declined} {terms.person}'s reasons are the four "
        "that count most against them, or fewer if fewer do."
    ]
    texts = definition_of(audit).reason_texts
    if texts:
        paragraphs.append(
            "Inputs that share a reason have their contributions added before the reasons are "
            "ranked, so one can offset another."
        )
    for text, columns in texts.items():
        paragraphs.append(f"{text.rstrip('.')}: {words.columns(columns, limit=len(columns))}.")
    return paragraphs


def _reasons(audit: Audit) -> Rows:
    for entry in audit.reasons:
        for rank, reason in enumerate(entry.reasons, start=1):
            place = {"row": entry.row, "band": entry.band, "rank": rank}
            yield place | reason.model_dump() | id_column(audit, entry.id)


def _reason_shares(audit: Audit) -> Rows:
    if audit.reason_summary is None:
        return
    for group in audit.reason_summary.groups:
        counts = group.model_dump(exclude={"shares", "bands", "rows"})
        for feature, share in group.shares.items():
            yield {**counts, "feature": feature, **estimate_columns("share", share)}


REASONS_VIEW = View(
    name="reasons",
    page="reasons",
    title="Reasons",
    section=reasons_section,
    methods=_methods,
    tables=(
        CsvTable("reasons.csv", _reasons, has_model),
        CsvTable("reason_shares.csv", _reason_shares, has_model),
    ),
    weighting=f"{WEIGHTED} Nor is the typical {{person}} that each reason is measured against.",
)
