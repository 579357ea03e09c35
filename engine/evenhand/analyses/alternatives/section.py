"""Charts and tables of the alternatives to the model."""

from collections.abc import Sequence

from evenhand.analyses.alternatives.findings import alternative_finding, variant_in_words
from evenhand.analyses.alternatives.results import Alternatives, Trial
from evenhand.analyses.comparison.section import change_table
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import (
    Cell,
    Mark,
    Paragraph,
    Plot,
    Section,
    Series,
    Table,
)
from evenhand.text.wording import decimal, percent


def trial_plot(found: Alternatives) -> Plot:
    def series(label: str, mark: Mark, trials: Sequence[Trial]) -> Series:
        measured = [
            (one.auroc, one.ratio, one)
            for one in trials
            if one.auroc is not None and one.ratio is not None
        ]
        details = (
            f"{label if one is found.original else variant_in_words(one.variant)}: AUROC {x:.3f}, "
            f"ratio {y:.2f}"
            for x, y, one in measured
        )
        return Series(
            label=label,
            mark=mark,
            points=tuple((x, y) for x, y, _ in measured),
            details=tuple(details),
        )

    marks = [
        series("Variants", "plain", found.trials),
        series("The original, refitted", "muted", [found.original]),
    ]
    if found.chosen is not None:
        marks.append(series("Chosen", "flag", [found.trials[found.chosen]]))
    caption = (
        f"On the {found.choosing_rows:,} choosing rows, out of fold, with "
        f"{percent(found.approval_rate)} approved by every model. The best of many looks better "
        "here than it is, which is why it is confirmed on other rows."
    )
    limit = (found.original.auroc or 0) - found.max_loss
    return blocks.plot(
        "Performance against impact ratio",
        caption,
        ("AUROC", f"Impact ratio of {found.group}"),
        marks,
        upright=(limit, "most loss allowed"),
    )


def confirmation_table(found: Alternatives) -> Table:
    return change_table(
        f"The chosen model on the other {found.confirming_rows:,} rows",
        found.changes,
        ("Original", "Chosen"),
    )


def trial_table(found: Alternatives) -> Table:
    def row(name: str, trial: Trial) -> list[Cell | str]:
        figures = [
            wording.fine(trial.auroc) if trial.auroc else "failed",
            blocks.UNDEFINED if trial.ratio is None else decimal(trial.ratio),
        ]
        return [Cell(text=name, detail=trial.problem or ""), *figures]

    ranked = sorted(found.trials, key=lambda trial: -(trial.ratio or 0))
    rows = [
        row("the original, refitted", found.original),
        *(row(variant_in_words(trial.variant), trial) for trial in ranked),
    ]
    return blocks.table(
        "What was tried",
        ["Model", "AUROC", "Impact ratio"],
        rows,
        note=f"On {found.choosing_rows:,} rows. No variant is given a protected column.",
    )


def alternatives_section(audit: Audit) -> Section | None:
    found = audit.alternatives
    if found is None:
        return None
    finding = alternative_finding(found)
    tables = [*[confirmation_table(found)] * bool(found.changes), trial_table(found)]
    lead = Paragraph(text=" ".join([finding.headline, finding.detail, *whose_decisions(audit)]))
    return Section(
        key="alternatives",
        title="Alternatives",
        blocks=(lead, trial_plot(found), *tables),
    )
