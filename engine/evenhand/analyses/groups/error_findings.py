"""Findings about errors, calibration and predictions by group, and what the outcomes lack."""

from collections.abc import Iterator, Sequence

from evenhand.analyses.groups.results import Contrast, Group
from evenhand.analyses.groups.words import METRICS
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Share
from evenhand.stats.outcome_table import OutcomeTable
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.text import wording
from evenhand.text.wording import count, percent, series, with_interval

SECTION = "groups"
_GROUPS_IN_DETAIL = 4
# Labels lean to one side of the decision when the other is labelled this much less often.
_LEANING = 0.8


def significant(audit: Audit, grouping: str, metric: str) -> list[Contrast]:
    """A metric's significant contrasts in one grouping, the widest first."""
    contrasts = [
        contrast
        for contrast in audit.contrasts
        if contrast.grouping == grouping and contrast.metric == metric
        if contrast.adjusted_p_value < SIGNIFICANCE
    ]
    return sorted(contrasts, key=lambda contrast: -abs(contrast.difference))


def higher_and_lower(contrasts: Sequence[Contrast]) -> tuple[str, str]:
    """Name the groups that lie above their reference, and those below it. Either may be empty."""
    higher = [f"'{contrast.group}'" for contrast in contrasts if contrast.difference > 0]
    lower = [f"'{contrast.group}'" for contrast in contrasts if contrast.difference < 0]
    return series(higher, limit=4), series(lower, limit=4)


def error_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    yield from _doubtful_outcomes(audit, definition)
    for summary in audit.groupings:
        for metric in METRICS:
            if contrasts := significant(audit, summary.name, metric):
                yield _contrast_finding(audit, definition, contrasts)


def outcome_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What could not be measured for want of outcomes."""
    if audit.scope.labelled is None:
        text = "Errors, calibration and cost: no column says what really happened."
        yield NotAssessed(id="labels", section=SECTION, text=text)
        return
    if audit.scope.labelled < audit.scope.rows:
        yield NotAssessed(id="labels", section=SECTION, text=_unlabelled_in_words(audit))
    for summary in audit.groupings:
        groups = [group for group in audit.groups if group.grouping == summary.name]
        if text := withheld_in_words(groups, summary.reference):
            text = f"In {summary.name}: {text}"
            yield NotAssessed(id=f"outcomes/{summary.name}", section=SECTION, text=text)
    has_rates = any(group.metrics.expected_cost for group in audit.groups)
    has_calibration = any(group.metrics.calibration_gap for group in audit.groups)
    if has_rates and not has_calibration and audit.scope.task == "classification":
        text = "Calibration: the decisions come with no probabilities."
        yield NotAssessed(id="calibration", section=SECTION, text=text)


def withheld_in_words(groups: Sequence[Group], reference: str | None) -> str:
    """Which sufficient groups of one grouping lack error metrics, and why; empty if none does."""
    labelled = [group for group in groups if group.is_sufficient and group.labelled is not None]
    sentences = []
    for side, other in (("approved", "declined"), ("declined", "approved")):
        one_sided = [group for group in labelled if group.outcomes_known_for == side]
        if one_sided:
            whom = "" if one_sided == labelled else f" for {_names(one_sided)}"
            sentences.append(
                f"Error rates and cost are withheld{whom}, since almost no {other} row has an "
                f"outcome. Any calibration is among the {side}."
            )
    scarce = [group for group in labelled if not group.outcomes_known_for and _lacks_errors(group)]
    if scarce:
        sentences.append(f"There are too few outcomes for some error metrics of {_names(scarce)}.")
    if any(group.group == reference for group in scarce):
        sentences.append("That includes the reference, so no group is compared on those.")
    return " ".join(sentences)


def _lacks_errors(group: Group) -> bool:
    """Whether some of the group's error metrics are withheld."""
    metrics = group.metrics
    if group.good is not None:
        return metrics.expected_cost is None
    return metrics.mean_error is None and metrics.error_rate is None


def _names(groups: Sequence[Group]) -> str:
    return series([f"'{group.group}'" for group in groups])


def _outcome_table(audit: Audit) -> OutcomeTable | None:
    """Sum the labelled rows over the groups of one grouping."""
    groups = [group for group in audit.groups if group.grouping == audit.groups[0].grouping]
    if not groups or groups[0].good is None:
        return None
    good_declined = sum(group.false_positives or 0 for group in groups)
    bad_approved = sum(group.false_negatives or 0 for group in groups)
    return OutcomeTable(
        good_approved=sum(group.good or 0 for group in groups) - good_declined,
        bad_approved=bad_approved,
        good_declined=good_declined,
        bad_declined=sum(group.bad or 0 for group in groups) - bad_approved,
    )


def _unlabelled_in_words(audit: Audit) -> str:
    """Say how many rows have no label, and whether the labels lean to one side of the decision."""
    scope = audit.scope
    unlabelled = scope.rows - (scope.labelled or 0)
    text = f"Errors, calibration and cost for {count(unlabelled, 'row')} with no label."
    table = _outcome_table(audit)
    if table is None or not scope.approved or scope.approved == scope.rows:
        return text
    approved = Share(table.approved, scope.approved)
    declined = Share(table.declined, scope.rows - scope.approved)
    lower, higher = sorted([approved.value, declined.value])
    if lower < _LEANING * higher and p_value(approved, declined) < SIGNIFICANCE:
        text += (
            f" Outcomes are known for {percent(approved.value)} of the approved and "
            f"{percent(declined.value)} of the declined, so they do not stand for all rows."
        )
    return text


def _doubtful_outcomes(audit: Audit, definition: Definition) -> Iterator[Finding]:
    """Warn where the outcomes look copied from the decisions, filled in or reversed."""
    table = _outcome_table(audit)
    if table is None:
        return
    has_errors = table.good_declined + table.bad_approved > 0
    if not has_errors and table.declined and table.good_approved and sum(table) >= 100:
        yield Finding(
            id="outcomes-repeat-decisions",
            level="caution",
            section=SECTION,
            headline=f"The outcomes in '{definition.label}' repeat the decisions in every row.",
            detail="No decision counts as wrong, so the error rates and cost show nothing. The "
            "column may record the decision and not what happened, or the model was fitted to "
            "these very rows.",
        )
    if table.looks_filled_in:
        yield Finding(
            id="uniform-outcomes",
            level="caution",
            section=SECTION,
            headline="Every declined row has the same outcome, which may never have been observed.",
            detail=f"All {table.declined:,} with a value in '{definition.label}' have the same "
            "one. If it was filled in for want of a real outcome, the error rates, calibration and "
            "cost mean nothing: empty those cells and run the audit again.",
        )
    elif table.looks_reversed:
        yield Finding(
            id="reversed-outcomes",
            level="caution",
            section=SECTION,
            headline=f"The outcomes in '{definition.label}' may be read the wrong way round.",
            detail=f"As read, {percent(table.bad_approved / table.approved)} of approved rows "
            f"turned out badly, and only {percent(table.bad_declined / table.declined)} of "
            "declined ones. Check which outcome and which decision are named as good: the error "
            "rates, calibration and cost depend on it.",
        )


def _contrast_finding(
    audit: Audit, definition: Definition, contrasts: Sequence[Contrast]
) -> Finding:
    """The finding about one metric's significant contrasts in one grouping."""
    first = contrasts[0]
    words = METRICS[first.metric]
    groups = {group.group: group for group in audit.groups if group.grouping == first.grouping}

    def figure(label: str, rows: int) -> str:
        estimate = getattr(groups[label].metrics, first.metric)
        return f"'{label}' {with_interval(estimate, words.show)} over {count(rows, 'row')}"

    higher, lower = higher_and_lower(contrasts)
    clauses = []
    if higher:
        clauses.append(f"in {higher} than in '{first.reference}'")
    if lower:
        clauses.append(f"in '{first.reference}' than in {lower}")
    figures = []
    for contrast in contrasts[:_GROUPS_IN_DETAIL]:
        p_clause = wording.p_clause(contrast.adjusted_p_value)
        figures.append(f"{figure(contrast.group, contrast.rows)}, adjusted {p_clause}")
    detail = (
        f"The reference, {figure(first.reference, first.reference_rows)}; {'; '.join(figures)}."
    )
    if first.metric != "mean_prediction" and definition.label:
        detail += f" Outcomes are those in '{definition.label}'."
    return Finding(
        id=f"{first.metric.replace('_', '-')}/{first.grouping}",
        level="caution",
        section=SECTION,
        about=first.grouping,
        headline=f"{first.grouping}: {words.when_higher} {', and '.join(clauses)}.",
        detail=detail,
    )
