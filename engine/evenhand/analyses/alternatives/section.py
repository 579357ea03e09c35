"""Charts and tables of the alternatives to the model."""

from collections.abc import Sequence

from evenhand.analyses.alternatives.findings import alternative_finding, variant_in_words
from evenhand.analyses.alternatives.results import Alternatives, Trial
from evenhand.analyses.comparison.section import change_table
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Mark, Paragraph, Plot, Section, Series, Table
from evenhand.text.wording import decimal, percent


def trial_plot(alternatives: Alternatives) -> Plot:
    series = [
        _trial_series("Variants", "plain", alternatives.trials, alternatives.original),
        _trial_series(
            "The original, refitted", "muted", [alternatives.original], alternatives.original
        ),
    ]
    if alternatives.chosen is not None:
        chosen = alternatives.trials[alternatives.chosen]
        series.append(_trial_series("Chosen", "flag", [chosen], alternatives.original))
    caption = (
        f"On the {alternatives.choosing_rows:,} choosing rows, out of fold, with "
        f"{percent(alternatives.approval_rate)} approved by every model. The best of many "
        "looks better here than it is, which is why it is confirmed on other rows."
    )
    lowest_auroc = (alternatives.original.auroc or 0) - alternatives.max_loss
    return blocks.plot(
        "Performance against impact ratio",
        caption,
        ("AUROC", f"Impact ratio of {alternatives.group}"),
        series,
        upright=(lowest_auroc, "most loss allowed"),
    )


def _trial_series(label: str, mark: Mark, trials: Sequence[Trial], original: Trial) -> Series:
    """One point for each trial that has both an AUROC and an impact ratio."""
    points = []
    details = []
    for trial in trials:
        if trial.auroc is None or trial.ratio is None:
            continue
        name = label if trial is original else variant_in_words(trial.variant)
        points.append((trial.auroc, trial.ratio))
        details.append(f"{name}: AUROC {trial.auroc:.3f}, ratio {trial.ratio:.2f}")
    return Series(label=label, mark=mark, points=tuple(points), details=tuple(details))


def confirmation_table(alternatives: Alternatives) -> Table:
    return change_table(
        f"The chosen model on the other {alternatives.confirming_rows:,} rows",
        alternatives.changes,
        ("Original", "Chosen"),
    )


def trial_table(alternatives: Alternatives) -> Table:
    def row(name: str, trial: Trial) -> list[Cell | str]:
        figures = [
            wording.fine(trial.auroc) if trial.auroc else "failed",
            blocks.UNDEFINED if trial.ratio is None else decimal(trial.ratio),
        ]
        return [Cell(text=name, detail=trial.problem or ""), *figures]

    ranked = sorted(alternatives.trials, key=lambda trial: -(trial.ratio or 0))
    rows = [
        row("the original, refitted", alternatives.original),
        *(row(variant_in_words(trial.variant), trial) for trial in ranked),
    ]
    return blocks.table(
        "What was tried",
        ["Model", "AUROC", "Impact ratio"],
        rows,
        note=f"On {alternatives.choosing_rows:,} rows. No variant is given a protected column.",
    )


def alternatives_section(audit: Audit) -> Section | None:
    alternatives = audit.alternatives
    if alternatives is None:
        return None
    finding = alternative_finding(alternatives, words_of(audit))
    lead = " ".join([finding.headline, finding.detail, *whose_decisions(audit)])
    content: list[Block] = [Paragraph(text=lead), trial_plot(alternatives)]
    if alternatives.changes:
        content.append(confirmation_table(alternatives))
    content.append(trial_table(alternatives))
    return Section(key="alternatives", title="Alternatives", blocks=tuple(content))
