"""Findings about errors, calibration and predictions by group, and what the outcomes lack."""

from collections.abc import Iterator, Sequence

from evenhand.analyses.groups.claims import CLAIMS, Claim
from evenhand.analyses.groups.results import Contrast, Group
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Share
from evenhand.stats.outcome_table import OutcomeTable
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.text import wording
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import amount, percent, series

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


def higher_and_lower(contrasts: Sequence[Contrast], words: Words) -> tuple[str, str]:
    """Name the groups that lie above their reference, and those below it. Either may be empty."""
    grouping = contrasts[0].grouping
    higher = [contrast.group for contrast in contrasts if contrast.difference > 0]
    lower = [contrast.group for contrast in contrasts if contrast.difference < 0]
    return words.groups(grouping, higher), words.groups(grouping, lower)


def beyond_chance(contrasts: Sequence[Contrast]) -> str:
    """The sentence that gives the p-values of significant contrasts, in their order."""
    p_values = [wording.p_clause(contrast.adjusted_p_value) for contrast in contrasts]
    if len(set(p_values)) == 1:
        p_values = p_values[:1]
    return f"Chance is an unlikely cause (adjusted {series(p_values)})."


def error_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    words = words_of(audit)
    yield from _doubtful_outcomes(audit, words)
    for summary in audit.groupings:
        for metric in CLAIMS:
            if contrasts := significant(audit, summary.name, metric):
                yield _contrast_finding(audit, words, contrasts)


def outcome_gaps(audit: Audit, words: Words) -> Iterator[NotAssessed]:
    """What could not be measured for want of outcomes."""
    if audit.scope.labelled is None:
        text = "Errors and their cost were not measured, since the data has no outcomes."
        yield NotAssessed(id="labels", section=SECTION, text=text)
        return
    if audit.scope.labelled < audit.scope.rows:
        yield NotAssessed(id="labels", section=SECTION, text=_unlabelled_in_words(audit, words))
    for summary in audit.groupings:
        groups = [group for group in audit.groups if group.grouping == summary.name]
        if text := withheld_in_words(groups, summary.reference, words):
            yield NotAssessed(id=f"outcomes/{summary.name}", section=SECTION, text=text)
    has_rates = any(group.metrics.expected_cost for group in audit.groups)
    has_calibration = any(group.metrics.calibration_gap for group in audit.groups)
    if has_rates and not has_calibration and audit.scope.task == "classification":
        text = "Whether risk is overstated was not checked, since there are no probabilities."
        yield NotAssessed(id="calibration", section=SECTION, text=text)


def withheld_in_words(groups: Sequence[Group], reference: str | None, words: Words) -> str:
    """Which sufficient groups of one grouping lack error metrics, and why; empty if none does."""
    terms = words.terms
    labelled = [group for group in groups if group.is_sufficient and group.labelled is not None]
    sides = {
        "approved": (terms.approved, terms.declined),
        "declined": (terms.declined, terms.approved),
    }
    sentences = []
    for side, (known, unknown) in sides.items():
        one_sided = [group for group in labelled if group.outcomes_known_for == side]
        if one_sided:
            whom = f"for {_names(one_sided, words)}"
            if one_sided == labelled:
                whom = f"by {words.grouping(one_sided[0].grouping)}"
            sentences.append(
                f"Error rates and cost {whom} are withheld, since almost no {unknown} "
                f"{terms.person} has an outcome. Any check of predicted risk is among the {known}."
            )
    scarce = [group for group in labelled if not group.outcomes_known_for and _lacks_errors(group)]
    if scarce:
        sentences.append(
            f"There are too few outcomes to measure some errors for {_names(scarce, words)}."
        )
    if any(group.group == reference for group in scarce):
        sentences.append("That includes the reference group, so no group is compared on those.")
    return " ".join(sentences)


def _lacks_errors(group: Group) -> bool:
    """Whether some of the group's error metrics are withheld."""
    metrics = group.metrics
    if group.good is not None:
        return metrics.expected_cost is None
    return metrics.mean_error is None and metrics.error_rate is None


def _names(groups: Sequence[Group], words: Words) -> str:
    return words.groups(groups[0].grouping, [group.group for group in groups], limit=6)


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


def _unlabelled_in_words(audit: Audit, words: Words) -> str:
    """Say how many rows have no label, and whether the labels lean to one side of the decision."""
    scope = audit.scope
    unlabelled = scope.rows - (scope.labelled or 0)
    text = f"Errors and their cost leave out {words.people(unlabelled)} with no known outcome."
    table = _outcome_table(audit)
    if table is None or not scope.approved or scope.approved == scope.rows:
        return text
    approved = Share(table.approved, scope.approved)
    declined = Share(table.declined, scope.rows - scope.approved)
    lower, higher = sorted([approved.value, declined.value])
    if lower < _LEANING * higher and p_value(approved, declined) < SIGNIFICANCE:
        text += (
            f" Outcomes are known for {percent(approved.value)} of the {words.terms.approved} and "
            f"{percent(declined.value)} of the {words.terms.declined}, so they do not stand for "
            "everyone."
        )
    return text


def _doubtful_outcomes(audit: Audit, words: Words) -> Iterator[Finding]:
    """Warn where the outcomes look copied from the decisions, filled in or reversed."""
    table = _outcome_table(audit)
    if table is None:
        return
    terms = words.terms
    unweighted = "" if audit.scope.effective_rows is None else "an unweighted "
    has_errors = table.good_declined + table.bad_approved > 0
    if not has_errors and table.declined and table.good_approved and sum(table) >= 100:
        yield Finding(
            id="outcomes-repeat-decisions",
            level="caution",
            section=SECTION,
            headline=f"The outcomes repeat the decisions for every {terms.person}.",
            detail="No decision counts as wrong, so the error rates and cost show nothing. Either "
            f"the model was fitted to these very {terms.people}, or the {words.outcome} column "
            "records the decision and not what happened. The next step is to check which.",
        )
    if table.looks_filled_in:
        yield Finding(
            id="uniform-outcomes",
            level="caution",
            section=SECTION,
            headline=f"Every {terms.declined} {terms.person} has the same outcome, which may never "
            "have been observed.",
            detail=f"If it was filled in for these {words.people(table.declined)} for want of a "
            "real outcome, the error rates, the check of predicted risk and the cost mean nothing. "
            f"In that case, empty those cells of the {words.outcome} column and run the audit "
            "again.",
        )
    elif table.looks_reversed:
        yield Finding(
            id="reversed-outcomes",
            level="caution",
            section=SECTION,
            headline="The outcomes may have been read the wrong way round.",
            detail=f"As the {words.outcome} column was read, "
            f"{unweighted}{percent(table.bad_approved / table.approved)} of the {terms.approved} "
            "had an unfavourable outcome, and only "
            f"{percent(table.bad_declined / table.declined)} of the "
            f"{terms.declined}. The error rates, the check of predicted risk and the cost depend "
            "on this, so check which outcome and which decision are named as favourable.",
        )


def _contrast_finding(audit: Audit, words: Words, contrasts: Sequence[Contrast]) -> Finding:
    """The finding about one metric's significant contrasts in one grouping."""
    first = contrasts[0]
    claim = CLAIMS[first.metric]
    groups = {group.group: group for group in audit.groups if group.grouping == first.grouping}

    def figure(label: str, rows: int) -> str:
        estimate = getattr(groups[label].metrics, first.metric)
        return (
            f"{claim.show(estimate.value)} for {words.group(first.grouping, label)} (95% interval "
            f"{wording.span(estimate, claim.show)}, among {rows:,})"
        )

    quoted = contrasts[:_GROUPS_IN_DETAIL]
    figures = series([figure(contrast.group, contrast.rows) for contrast in quoted])
    reference = figure(first.reference, first.reference_rows)
    sentences = [
        sentence(f"{_filled(claim.measure, words)} is {figures}, against {reference}"),
        beyond_chance(quoted),
    ]
    if first.metric != "mean_prediction":
        sentences.append(
            f"This takes the recorded {words.outcome} as true, so the next step is to check it, "
            "and then to find the cause."
        )
    if claim.misjudged:
        headline = _misjudgement(audit, words, claim, contrasts)
    else:
        headline = _comparison(words, claim, contrasts)
    return Finding(
        id=f"{first.metric.replace('_', '-')}/{first.grouping}",
        level="caution",
        section=SECTION,
        about=first.grouping,
        headline=headline,
        detail=" ".join(sentences),
    )


def _filled(phrase: str, words: Words, higher: str = "", lower: str = "") -> str:
    return phrase.format(
        approved=words.terms.approved,
        declined=words.terms.declined,
        favourable=words.favourable,
        unfavourable=words.unfavourable,
        prediction=words.prediction,
        outcome=words.outcome,
        higher=higher,
        lower=lower,
    )


def _comparison(words: Words, claim: Claim, contrasts: Sequence[Contrast]) -> str:
    """A sentence for the groups above the reference, and one for those below it."""
    reference = words.group(contrasts[0].grouping, contrasts[0].reference)
    above, below = higher_and_lower(contrasts, words)
    pairs = [pair for pair in [(above, reference), (reference, below)] if all(pair)]
    return " ".join(sentence(_filled(claim.comparison, words, *pair)) for pair in pairs)


def _misjudgement(audit: Audit, words: Words, claim: Claim, contrasts: Sequence[Contrast]) -> str:
    """What is overstated or understated. Only the difference from the reference was tested."""
    grouping = contrasts[0].grouping
    sides = {
        "overstates": [contrast for contrast in contrasts if contrast.difference > 0],
        "understates": [contrast for contrast in contrasts if contrast.difference < 0],
    }
    clauses: list[str] = []
    for verb, side in sides.items():
        if side:
            what = "it" if clauses else _filled(claim.misjudged, words)
            whom = words.groups(grouping, [contrast.group for contrast in side])
            by = "by up to" if len(side) > 1 else "by"
            clauses.append(f"{verb} {what} for {whom} {by} {_size(side[0])}")
    judge = "the model" if audit.scope.model else "the score"
    reference = words.group(grouping, contrasts[0].reference)
    return sentence(f"relative to {reference}, {judge} {', and '.join(clauses)}")


def _size(contrast: Contrast) -> str:
    size = abs(contrast.difference)
    return f"{100 * size:.1f} points" if contrast.metric == "calibration_gap" else amount(size)
