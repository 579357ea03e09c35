"""Findings about the compared models."""

from collections.abc import Iterator

from evenhand.analyses.comparison.results import Comparison
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit, words_of
from evenhand.text.model_kinds import kind_in_words
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import decimal, series


def comparison_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    for comparison in audit.comparisons:
        yield about_the_model(_comparison_finding(comparison, words_of(audit)), audit)


def _comparison_finding(comparison: Comparison, words: Words) -> Finding:
    sentences = []
    if comparison.movements:
        sentences.append(_movements_in_words(comparison, words))
    sentences.append(
        f"The other model is {kind_in_words(comparison.description)}, tried on the same "
        f"{words.terms.people} and settings."
    )
    sentences += caveats(comparison, words)
    subject = f"The other model ({comparison.model})"
    if comparison.protected_inputs:
        subject += f", which reads {words.columns(comparison.protected_inputs)},"
    return Finding(
        id=f"comparison/{comparison.model}",
        level="note",
        section="comparison",
        about=comparison.model,
        headline=f"{subject} {_effect_on_ratios(comparison, words)}.",
        detail=" ".join(sentences),
    )


def caveats(comparison: Comparison, words: Words) -> list[str]:
    """What a reader must know of how the figures came about, as sentences."""
    sentences = []
    if comparison.protected_inputs:
        columns = words.columns(comparison.protected_inputs, limit=len(comparison.protected_inputs))
        sentences.append(f"Of the protected and excluded columns, the other model reads {columns}.")
    if refit := refit_in_words(comparison):
        sentences.append(refit)
    remarks = [*comparison.remarks, *comparison.withheld]
    return [*sentences, *(retold(remark, words) for remark in remarks)]


def refit_in_words(comparison: Comparison) -> str:
    """Say that the decisions are those of refitted copies, if they are. Else empty."""
    if comparison.folds is None:
        return ""
    return (
        f"Both models were refitted on this data in {comparison.folds} folds, so decisions, errors "
        "and AUROC are those of the copies, and not of the models as they were saved."
    )


def _effect_on_ratios(comparison: Comparison, words: Words) -> str:
    """The words that follow the other model's name in the headline."""
    ratios = [
        change
        for change in comparison.changes
        if change.measure == "impact_ratio" and change.difference
    ]
    if not ratios:
        return "was compared"
    moved = [
        f"for {words.group(str(ratio.grouping), str(ratio.group))} from "
        f"{decimal(ratio.before or 0)} to {decimal(ratio.after or 0)}"
        for ratio in ratios
        if ratio.is_shown
    ]
    measure = f"ratio of {words.terms.approval} rates"
    if not moved:
        return f"changes no {measure} by more than chance would"
    return f"changes the {measure} {series(moved, limit=3)}"


def _movements_in_words(comparison: Comparison, words: Words) -> str:
    # Every grouping covers all rows, so any one of them gives the totals.
    grouping = comparison.movements[0].grouping
    movements = [movement for movement in comparison.movements if movement.grouping == grouping]
    rows = sum(movement.n for movement in movements)
    gaining = sum(movement.gain for movement in movements)
    losing = sum(movement.lose for movement in movements)
    return (
        f"Of {words.people(rows)}, {gaining:,} would go from {words.terms.declined} to "
        f"{words.terms.approved} under the other model, and {losing:,} the other way."
    )
