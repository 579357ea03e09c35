"""Findings about whether the model made the decisions or scores recorded beside it."""

from collections.abc import Iterator

from evenhand.analyses.groups.error_findings import higher_and_lower, significant
from evenhand.analyses.reconciliation.results import GroupOverrides, Reconciliation
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.text import wording
from evenhand.text.wording import count, percent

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
    reconciliation = audit.reconciliation
    if reconciliation is None:
        return
    has_checked_scores = (
        reconciliation.scores is not None and reconciliation.scores.relation != "unchecked"
    )
    if has_checked_scores:
        yield _about_scores(reconciliation)
    else:
        yield _about_decisions(reconciliation)
    for summary in audit.groupings:
        for metric in _DIRECTIONS:
            yield from _uneven_overrides(audit, reconciliation, summary.name, metric)


def reconciliation_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    reconciliation = audit.reconciliation
    if reconciliation is None or reconciliation.scores is None:
        return
    if reconciliation.scores.relation == "unchecked":
        text = (
            f"Whether the model made the scores in '{reconciliation.column}': it gives no "
            "probability, so only its decisions were compared with theirs."
        )
        yield NotAssessed(id=SECTION, section=SECTION, text=text)


def overrides_in_words(reconciliation: Reconciliation) -> str:
    overrides = reconciliation.overrides
    return (
        f"The record declines {overrides.declined_in_record:,} of the "
        f"{count(overrides.approved_by_model, 'row')} that the model approves, and approves "
        f"{overrides.approved_in_record:,} of the {overrides.declined_by_model:,} that it declines."
    )


def _finding(level: Level, headline: str, detail: str) -> Finding:
    return Finding(id=SECTION, level=level, section=SECTION, headline=headline, detail=detail)


def _about_decisions(reconciliation: Reconciliation) -> Finding:
    column = reconciliation.column
    differing = reconciliation.differing
    rows = count(reconciliation.rows, "row")
    if differing == 0:
        headline = f"The model gives the decision recorded in '{column}' for all {rows}."
        return _finding("note", headline, "There are no overrides.")
    share = f"{differing:,} of {rows} ({percent(differing / reconciliation.rows)})"
    detail = f"{overrides_in_words(reconciliation)} {WHICH_IS_USED}"
    if not reconciliation.is_refuted:
        headline = f"The decision recorded in '{column}' is not the model's in {share}."
        return _finding("caution", headline, f"{detail} If these are not overrides: {_CHECK}")
    headline = f"This model does not account for the decisions in '{column}': {share} differ."
    if differing > reconciliation.rows / 2:
        detail += " Most differ, so the favourable value of one of them may be the wrong one."
    return _finding("flag", headline, f"{detail} {_CHECK}")


def _about_scores(reconciliation: Reconciliation) -> Finding:
    scores = reconciliation.scores
    assert scores is not None
    if scores.relation == "unrelated":
        correlation = ""
        if scores.rank_correlation is not None:
            correlation = f" Their rank correlation is {min(scores.rank_correlation, 0.999):.3f}."
        headline = f"This model did not make the scores in '{reconciliation.column}'."
        detail = (
            f"They are no monotone function of its output: {scores.differing:,} of "
            f"{count(reconciliation.rows, 'row')} would have to go for that.{correlation} "
            f"{WHICH_IS_USED} Its cut-off was set to approve as many rows as the record does. "
            f"{_CHECK}"
        )
        return _finding("flag", headline, detail)
    relation = "the model's output" if scores.relation == "equal" else "a monotone function of it"
    rows = count(reconciliation.rows, "row")
    headline = f"The scores in '{reconciliation.column}' agree with the model in all {rows}."
    detail = f"Held against the model's output, they are {relation}, up to their own rounding."
    if reconciliation.overrides.total:
        detail += f" {overrides_in_words(reconciliation)}"
    return _finding("caution" if reconciliation.is_refuted else "note", headline, detail)


def _uneven_overrides(
    audit: Audit, reconciliation: Reconciliation, grouping: str, metric: str
) -> Iterator[Finding]:
    """Warn if groups are overridden in one direction at another rate than the reference."""
    uneven = significant(audit, grouping, metric)
    if not uneven:
        return
    by_model, in_record = _DIRECTIONS[metric]
    groups: dict[str, GroupOverrides] = {
        group.group: group for group in reconciliation.groups if group.grouping == grouping
    }

    def figure(label: str, rows: int) -> str:
        overridden = getattr(groups[label], metric)
        return f"'{label}' {overridden:,} of {rows:,} ({percent(overridden / rows)})"

    reference = uneven[0].reference
    higher, lower = higher_and_lower(uneven)
    clauses = []
    if higher:
        clauses.append(f"more often in {higher}")
    if lower:
        clauses.append(f"less often in {lower}")
    figures = []
    for contrast in uneven[:4]:
        p_clause = wording.p_clause(contrast.adjusted_p_value)
        figures.append(f"{figure(contrast.group, contrast.rows)}, adjusted {p_clause}")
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
    """Sentences to say that an analysis describes the model, if a record stands beside it."""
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
