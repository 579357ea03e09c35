"""Findings about whether the model made the decisions or scores recorded beside it."""

from collections.abc import Iterator

from evenhand.analyses.groups.error_findings import significant
from evenhand.analyses.reconciliation.results import GroupOverrides, Reconciliation
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.text import wording
from evenhand.text.wording import count, percent, series

SECTION = "reconciliation"
WHICH_IS_USED = (
    "Approval rates, ratios and error rates are those of the record. Calibration and every other "
    "analysis describe the model."
)
_CHECK = "Check that it is the right model, and that its columns are given as in production."
# For each direction of override: the model's decision, and the recorded one.
_DIRECTIONS = {
    "declined_in_record": ("approves", "declined"),
    "approved_in_record": ("declines", "approved"),
}


def reconciliation_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    found = audit.reconciliation
    if found is None:
        return
    has_checked_scores = found.scores is not None and found.scores.relation != "unchecked"
    if has_checked_scores:
        yield _about_scores(found)
    else:
        yield _about_decisions(found)
    for summary in audit.groupings:
        for metric in _DIRECTIONS:
            yield from _uneven_overrides(audit, found, summary.name, metric)


def reconciliation_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    found = audit.reconciliation
    if found is not None and found.scores is not None and found.scores.relation == "unchecked":
        text = (
            f"Whether the model made the scores in '{found.column}': it gives no probability, so "
            "only its decisions were compared with theirs."
        )
        yield NotAssessed(id=SECTION, section=SECTION, text=text)


def overrides_in_words(found: Reconciliation) -> str:
    overrides = found.overrides
    return (
        f"The record declines {overrides.declined_in_record:,} of the "
        f"{count(overrides.approved_by_model, 'row')} that the model approves, and approves "
        f"{overrides.approved_in_record:,} of the {overrides.declined_by_model:,} that it declines."
    )


def _finding(level: Level, headline: str, detail: str) -> Finding:
    return Finding(id=SECTION, level=level, section=SECTION, headline=headline, detail=detail)


def _about_decisions(found: Reconciliation) -> Finding:
    rows = count(found.rows, "row")
    if found.differing == 0:
        headline = f"The model gives the decision recorded in '{found.column}' for all {rows}."
        return _finding("note", headline, "There are no overrides.")
    share = f"{found.differing:,} of {rows} ({percent(found.differing / found.rows)})"
    detail = f"{overrides_in_words(found)} {WHICH_IS_USED}"
    if not found.is_refuted:
        headline = f"The decision recorded in '{found.column}' is not the model's in {share}."
        return _finding("caution", headline, f"{detail} If these are not overrides: {_CHECK}")
    headline = f"This model does not account for the decisions in '{found.column}': {share} differ."
    if found.differing > found.rows / 2:
        detail += " Most differ, so the favourable value of one of them may be the wrong one."
    return _finding("flag", headline, f"{detail} {_CHECK}")


def _about_scores(found: Reconciliation) -> Finding:
    scores = found.scores
    assert scores is not None
    overrides = overrides_in_words(found) if found.overrides.total else ""
    if scores.relation == "unrelated":
        correlation = ""
        if scores.rank_correlation is not None:
            correlation = f" Their rank correlation is {min(scores.rank_correlation, 0.999):.3f}."
        return _finding(
            "flag",
            f"This model did not make the scores in '{found.column}'.",
            f"They are no monotone function of its output: {scores.differing:,} of "
            f"{count(found.rows, 'row')} would have to go for that.{correlation} {WHICH_IS_USED} "
            f"Its cut-off was set to approve as many rows as the record does. {_CHECK}",
        )
    relation = "the model's output" if scores.relation == "equal" else "a monotone function of it"
    return _finding(
        "caution" if found.is_refuted else "note",
        f"The scores in '{found.column}' agree with the model in all {count(found.rows, 'row')}.",
        f"Held against the model's output, they are {relation}, up to their own rounding. "
        f"{overrides}".strip(),
    )


def _uneven_overrides(
    audit: Audit, found: Reconciliation, grouping: str, metric: str
) -> Iterator[Finding]:
    uneven = significant(audit, grouping, metric)
    if not uneven:
        return
    by_model, in_record = _DIRECTIONS[metric]
    groups: dict[str, GroupOverrides] = {
        one.group: one for one in found.groups if one.grouping == grouping
    }

    def figure(label: str, rows: int) -> str:
        overridden = getattr(groups[label], metric)
        return f"'{label}' {overridden:,} of {rows:,} ({percent(overridden / rows)})"

    reference = uneven[0].reference
    higher = series([f"'{one.group}'" for one in uneven if one.difference > 0], limit=4)
    lower = series([f"'{one.group}'" for one in uneven if one.difference < 0], limit=4)
    clauses = [f"more often in {higher}"] if higher else []
    if lower:
        clauses.append(f"less often in {lower}")
    figures = [
        f"{figure(one.group, one.rows)}, adjusted {wording.p_clause(one.adjusted_p_value)}"
        for one in uneven[:4]
    ]
    yield Finding(
        id=f"{metric.replace('_', '-')}/{grouping}",
        level="caution",
        section=SECTION,
        about=grouping,
        headline=f"{grouping}: rows that the model {by_model} were {in_record} "
        f"{', and '.join(clauses)} than in '{reference}'.",
        detail=f"The reference, {figure(reference, uneven[0].reference_rows)}; "
        f"{'; '.join(figures)}. The record may rest on facts that the model is not given.",
    )


def whose_decisions(audit: Audit) -> list[str]:
    """Beside a record, sentences that say that an analysis is of the model; else none."""
    record = audit.reconciliation
    if record is None:
        return []
    sentences = [
        f"This describes the model, not the record in '{record.column}', from which it differs in "
        f"{record.differing:,} of {count(record.rows, 'row')}."
    ]
    if record.is_refuted:
        sentences.append("The model, as it was read, did not make that record.")
    return sentences


def about_the_model(finding: Finding, audit: Audit) -> Finding:
    """Add to a finding that it describes the model, where a record stands beside that."""
    detail = " ".join([finding.detail, *whose_decisions(audit)])
    return finding.model_copy(update={"detail": detail})
