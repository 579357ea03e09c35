"""Findings about whether the model made the decisions or scores recorded beside it."""

from collections.abc import Iterator

from evenhand.analyses.groups.error_findings import beyond_chance, higher_and_lower, significant
from evenhand.analyses.reconciliation.results import GroupOverrides, Reconciliation
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Words
from evenhand.text.wording import fine, percent, series

SECTION = "reconciliation"
WHICH_IS_USED = (
    "The groups' rates, ratios and errors are those of the record. The check of predicted risk and "
    "every other analysis describe the model."
)
FROM_THE_POINTS = "These are not overrides: the record follows the scorecard's own points."
_CHECK = "check that it is the right model, and that its columns are given as in production"
_DIRECTIONS = ("declined_in_record", "approved_in_record")


def reconciliation_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    reconciliation = audit.reconciliation
    if reconciliation is None:
        return
    words = words_of(audit)
    has_checked_scores = (
        reconciliation.scores is not None and reconciliation.scores.relation != "unchecked"
    )
    if has_checked_scores:
        yield _about_scores(reconciliation, words)
    else:
        yield _about_decisions(reconciliation, words)
    for summary in audit.groupings:
        for metric in _DIRECTIONS:
            yield from _uneven_overrides(audit, reconciliation, summary.name, metric, words)


def reconciliation_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    reconciliation = audit.reconciliation
    if reconciliation is None or reconciliation.scores is None:
        return
    if reconciliation.scores.relation == "unchecked":
        text = (
            f"Whether the model made {_record(reconciliation, words_of(audit))} is not known: it "
            "gives no probability, so only decisions were compared."
        )
        yield NotAssessed(id=SECTION, section=SECTION, text=text)


def overrides_in_words(reconciliation: Reconciliation, words: Words) -> str:
    overrides = reconciliation.overrides
    terms = words.terms
    return (
        f"The record {terms.declines} {overrides.declined_in_record:,} of the "
        f"{words.people(overrides.approved_by_model)} that the model {terms.approves}, and "
        f"{terms.approves} {overrides.approved_in_record:,} of the "
        f"{overrides.declined_by_model:,} that it {terms.declines}."
    )


def _record(reconciliation: Reconciliation, words: Words) -> str:
    """A phrase such as `the recorded decisions (final decision)`."""
    what = "decisions" if reconciliation.scores is None else "scores"
    return f"the recorded {what} ({words.column(reconciliation.column)})"


def _finding(level: Level, headline: str, detail: str) -> Finding:
    return Finding(id=SECTION, level=level, section=SECTION, headline=headline, detail=detail)


def _about_decisions(reconciliation: Reconciliation, words: Words) -> Finding:
    record = _record(reconciliation, words)
    differing = reconciliation.differing
    people = words.people(reconciliation.rows)
    if differing == 0:
        headline = f"The model's decisions agree with {record} for all {people}."
        return _finding("note", headline, "There are no overrides.")
    share = f"{differing:,} of {people} ({percent(differing / reconciliation.rows)})"
    detail = f"{overrides_in_words(reconciliation, words)} {WHICH_IS_USED}"
    if not reconciliation.is_refuted:
        headline = f"The model's decisions differ from {record} for {share}."
        return _finding("caution", headline, f"{detail} If these are not overrides, {_CHECK}.")
    headline = f"This model does not account for {record}: they differ for {share}."
    if differing > reconciliation.rows / 2:
        detail += " Most differ, so the favourable value of one of them may be the wrong one."
    return _finding("flag", headline, f"{detail} The next step is to {_CHECK}.")


def _about_scores(reconciliation: Reconciliation, words: Words) -> Finding:
    scores = reconciliation.scores
    assert scores is not None
    record = _record(reconciliation, words)
    people = words.people(reconciliation.rows)
    if scores.relation == "unrelated":
        correlation = ""
        if scores.rank_correlation is not None:
            correlation = f" (rank correlation {fine(min(scores.rank_correlation, 0.999))})"
        detail = (
            f"The model and the record put {words.terms.people} in different orders{correlation}: "
            f"{scores.differing:,} of {people} would have to be left out for them to agree. "
            f"{WHICH_IS_USED} The model's cut-off was set so that it {words.terms.approves} as "
            f"many as the record does. The next step is to {_CHECK}."
        )
        return _finding("flag", f"This model did not make {record}.", detail)
    relation = "equal" if scores.relation == "equal" else "keep the order of"
    headline = f"The model agrees with {record} for all {people}."
    output = "the scorecard's points" if scores.is_against_points else "the model's output"
    detail = f"The recorded scores {relation} {output}, up to their own rounding."
    if scores.is_against_points:
        detail += (
            " The analyses of the model use its output before it is turned into points, which puts "
            f"some {words.terms.people} in another order. Near the cut-off, the two may decide "
            "differently."
        )
    if reconciliation.overrides.total:
        detail += f" {overrides_in_words(reconciliation, words)}"
        if scores.is_against_points:
            detail += f" {FROM_THE_POINTS}"
    return _finding("caution" if reconciliation.is_refuted else "note", headline, detail)


def _uneven_overrides(
    audit: Audit, reconciliation: Reconciliation, grouping: str, metric: str, words: Words
) -> Iterator[Finding]:
    """Warn if groups are overridden in one direction at another rate than the reference."""
    uneven = significant(audit, grouping, metric)
    if not uneven:
        return
    terms = words.terms
    by_model, in_record = terms.approves, terms.declined
    if metric == "approved_in_record":
        by_model, in_record = terms.declines, terms.approved
    groups: dict[str, GroupOverrides] = {
        group.group: group for group in reconciliation.groups if group.grouping == grouping
    }

    def figure(label: str, rows: int) -> str:
        overridden = getattr(groups[label], metric)
        who = words.group(grouping, label)
        return f"{overridden:,} of {rows:,} {who} ({percent(overridden / rows)})"

    reference = uneven[0].reference
    higher, lower = higher_and_lower(uneven, words)
    clauses = []
    if higher:
        clauses.append(f"{higher} were {in_record} more often")
    if lower:
        clauses.append(f"{lower} were {in_record} less often")
    quoted = uneven[:4]
    figures = series([figure(contrast.group, contrast.rows) for contrast in quoted])
    yield Finding(
        id=f"{metric.replace('_', '-')}/{grouping}",
        level="caution",
        section=SECTION,
        about=grouping,
        headline=f"Among those whom the model {by_model}, {', and '.join(clauses)} than "
        f"{words.group(grouping, reference)}.",
        detail=f"The record overrides the model in this way for {figures}, against "
        f"{figure(reference, uneven[0].reference_rows)}. {beyond_chance(quoted)} The record may "
        "rest on facts that the model is not given, so the next step is to review the overrides.",
    )


def whose_decisions(audit: Audit) -> list[str]:
    """Sentences to say that an analysis describes the model, if a record stands beside it."""
    record = audit.reconciliation
    if record is None:
        return []
    words = words_of(audit)
    sentences = [
        f"This describes the model, not {_record(record, words)}, from which it differs for "
        f"{record.differing:,} of {words.people(record.rows)}."
    ]
    if record.is_refuted:
        sentences.append("The model, as it was read, did not make that record.")
    return sentences


def about_the_model(finding: Finding, audit: Audit) -> Finding:
    """Add to a finding that it describes the model, where a record stands beside that."""
    detail = " ".join([finding.detail, *whose_decisions(audit)])
    return finding.model_copy(update={"detail": detail})
