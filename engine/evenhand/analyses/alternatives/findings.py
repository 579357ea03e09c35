"""Findings about less discriminatory models."""

from collections.abc import Iterator

from evenhand.analyses.alternatives.results import Alternatives, Variant
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.stats.significance import is_shown
from evenhand.text import wording
from evenhand.text.wording import (
    count,
    decimal,
    series,
    signed,
    spell,
    with_interval,
)

_FAMILIES = {
    "same": "the same model",
    "logistic": "a linear model",
    "tree": "a small decision tree",
    "boosted": "shallow boosted trees",
}


def variant_in_words(variant: Variant) -> str:
    changes = [
        *[f"without {series(variant.dropped)}"] * bool(variant.dropped),
        *[f"with {series(variant.coarsened)} coarsened"] * bool(variant.coarsened),
        *(
            f"with {key.split('__')[-1]} = {spell(value)}"
            for key, value in variant.settings.items()
        ),
    ]
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def alternative_finding(found: Alternatives) -> Finding:
    tried = (
        f"{count(sum(trial.problem is None for trial in found.trials), 'model')} were tried on "
        f"{found.choosing_rows:,} rows, at an equal approval rate"
    )
    headline = f"no less discriminatory model was found for '{found.group}'."
    detail = (
        f"{tried}. None brought the impact ratio nearer to 1 while losing at most "
        f"{found.max_loss:g} of AUROC."
    )
    if found.chosen is not None:
        auroc, ratio, *others = found.changes
        harmed = [f"'{one.group}'" for one in others if _is_harm(one)]
        detail = f"{tried}. The best was {variant_in_words(found.trials[found.chosen].variant)}."
        if auroc.difference and ratio.difference:
            detail += (
                f" On the other {found.confirming_rows:,} rows it changed the impact ratio "
                f"from {ratio.before:.2f} to {ratio.after:.2f}, by "
                f"{with_interval(ratio.difference, signed(decimal))}, and AUROC by "
                f"{with_interval(auroc.difference, signed(wording.fine))}."
            )
        if found.is_confirmed:
            headline = f"a less discriminatory model was found for '{found.group}'."
        else:
            detail += (
                f" That does not confirm a ratio nearer to 1 within a loss of {found.max_loss:g}."
            )
            if is_shown(ratio.difference, None) and not ratio.is_shown:
                detail += " Given how many groups there were to choose from, it could be chance."
        detail += f" It lowers the ratio of {series(harmed)}." * bool(harmed)
    if not found.is_confirmed:
        detail += " One may still exist."
    return Finding(
        id="alternatives",
        level="caution" if found.is_confirmed else "note",
        section="alternatives",
        headline=f"{found.grouping}: {headline}",
        detail=detail,
    )


def _is_harm(change: Change) -> bool:
    """Whether an impact ratio is shown to fall, and ends below 1."""
    return change.is_shown and (change.after or 0) < min(change.before or 0, 1)


def alternative_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    if audit.alternatives is not None:
        yield about_the_model(alternative_finding(audit.alternatives), audit)
