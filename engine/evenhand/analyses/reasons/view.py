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
    method = audit.reason_summary.method if audit.reason_summary else None
    paragraphs = [
        f"{attribution_method(method, words)} A {terms.declined} {terms.person}'s reasons are the "
        "four that count most against them, or fewer if fewer do."
    ]
    if method and method.most_background_rows:
        paragraphs.append(
            f"For each {terms.person} the sample grows, up to "
            f"{words.people(method.most_background_rows)}, until it is clear which reasons are "
            "given and which comes first. Reasons that are still too close are marked as not "
            "settled."
        )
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
            settled = {} if entry.is_settled is None else {"is_settled": entry.is_settled}
            yield place | reason.model_dump() | id_column(audit, entry.id) | settled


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
