"""Findings about the compared models."""

from collections.abc import Iterator

from evenhand.analyses.comparison.results import Comparison
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.text.wording import series


def comparison_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    for comparison in audit.comparisons:
        yield about_the_model(_comparison_finding(comparison), audit)


def _comparison_finding(comparison: Comparison) -> Finding:
    sentences = []
    if comparison.movements:
        sentences.append(_movements_in_words(comparison))
    sentences.append(f"It is {comparison.description}, on the same rows and settings.")
    sentences += caveats(comparison)
    subject = comparison.model
    if comparison.protected_inputs:
        subject += f", which reads {series(comparison.protected_inputs)},"
    return Finding(
        id=f"comparison/{comparison.model}",
        level="note",
        section="comparison",
        about=comparison.model,
        headline=f"{subject} {_effect_on_ratios(comparison)}.",
        detail=" ".join(sentences),
    )


def caveats(comparison: Comparison) -> list[str]:
    """What a reader must know of how the figures came about, as sentences."""
    sentences = []
    if comparison.protected_inputs:
        columns = series(comparison.protected_inputs, limit=len(comparison.protected_inputs))
        sentences.append(f"Of the protected and excluded columns, the other model reads {columns}.")
    if refit := refit_in_words(comparison):
        sentences.append(refit)
    return [*sentences, *comparison.remarks, *comparison.withheld]


def refit_in_words(comparison: Comparison) -> str:
    """Say that the decisions are those of refitted copies, if they are. Else empty."""
    if comparison.folds is None:
        return ""
    return (
        f"Both models were refitted on this data in {comparison.folds} folds, so approvals, errors "
        "and AUROC are those of the copies, and not of the models as they were saved."
    )


def _effect_on_ratios(comparison: Comparison) -> str:
    """The words that follow the other model's name in the headline."""
    ratios = [
        change
        for change in comparison.changes
        if change.measure == "impact_ratio" and change.difference
    ]
    if not ratios:
        return "was compared"
    moved = [
        f"'{ratio.group}' from {ratio.before:.2f} to {ratio.after:.2f}"
        for ratio in ratios
        if ratio.is_shown
    ]
    if not moved:
        return "changes no impact ratio by more than chance would"
    return f"changes the impact ratio of {series(moved, limit=3)}"


def _movements_in_words(comparison: Comparison) -> str:
    # Every grouping covers all rows, so any one of them gives the totals.
    grouping = comparison.movements[0].grouping
    movements = [movement for movement in comparison.movements if movement.grouping == grouping]
    rows = sum(movement.n for movement in movements)
    gaining = sum(movement.gain for movement in movements)
    losing = sum(movement.lose for movement in movements)
    return f"Of {rows:,} rows, {gaining:,} would gain approval and {losing:,} would lose it."
