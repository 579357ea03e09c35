"""Findings about the compared models."""

from collections.abc import Iterator

from evenhand.analyses.comparison.results import Comparison
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.text.wording import (
    series,
)


def comparison_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    for comparison in audit.comparisons:
        yield about_the_model(_comparison(comparison), audit)


def _comparison(comparison: Comparison) -> Finding:
    ratios = [one for one in comparison.changes if one.measure == "impact_ratio" and one.difference]
    moved = [
        f"'{one.group}' from {one.before:.2f} to {one.after:.2f}" for one in ratios if one.is_shown
    ]
    first = [
        one for one in comparison.movements if one.grouping == comparison.movements[0].grouping
    ]
    people = (
        f"Of {sum(one.n for one in first):,} rows, {sum(one.gain for one in first):,} would gain "
        "approval and "
        f"{sum(one.lose for one in first):,} would lose it. " * bool(first)
    )
    headline = (
        f"changes the impact ratio of {series(moved, limit=3)}"
        if moved
        else "changes no impact ratio by more than chance would"
    )
    about = f"It is {comparison.description}, on the same rows and settings."
    return Finding(
        id=f"comparison/{comparison.model}",
        level="note",
        section="comparison",
        about=comparison.model,
        headline=f"{comparison.model} {headline if ratios else 'was compared'}.",
        detail=" ".join([f"{people}{about}", *comparison.withheld]),
    )
