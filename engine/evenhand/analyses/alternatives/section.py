"""Charts and tables of the alternatives to the model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evenhand.analyses.alternatives.findings import alternative_finding, variant_for_a_reader
from evenhand.analyses.alternatives.results import Alternatives, Trial, Variant
from evenhand.analyses.comparison.section import change_table
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Mark, Paragraph, Plot, Section, Series, Table
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, decimal, percent, spell

_JOINED = re.compile(r",| and ")
_ORIGINAL = "The original, refitted"
# By the name of a model's setting, what it does.
_SETTINGS = {
    "C": "freedom to fit",
    "alpha": "penalty on complexity",
    "reg_lambda": "penalty on complexity",
    "l2_regularization": "penalty on complexity",
    "max_depth": "tree depth",
    "min_samples_leaf": "least leaf size",
    "min_child_samples": "least leaf size",
    "n_neighbors": "number of neighbours",
}


def variant_title(variant: Variant, words: Words) -> str:
    """Name a variant in full, with the value of each setting that it changes."""
    printed = {name: words.column(name) for name in (*variant.dropped, *variant.coarsened)}
    # Brackets keep a name such as `rent and rates` from being read as two.
    names = {name: f"({text})" if _JOINED.search(text) else text for name, text in printed.items()}
    columns_only = variant.model_copy(update={"settings": {}})
    title = capital(variant_for_a_reader(columns_only, replace(words, names=names)))
    for key, value in variant.settings.items():
        # Two parts of one model may each have a setting of this name.
        part, _, name = key.rpartition("__")
        where = f" in its {words.value(part.replace('__', ' '))} part" if part else ""
        title += f", with {_SETTINGS.get(name, words.value(name))} set to {spell(value)}{where}"
    return title


def trial_plot(alternatives: Alternatives, words: Words) -> Plot:
    def marks(label: str, mark: Mark, trials: Sequence[Trial]) -> Series:
        return _trial_series(label, mark, trials, alternatives.original, words)

    series = [
        marks("Variants", "plain", alternatives.trials),
        marks(_ORIGINAL, "muted", [alternatives.original]),
    ]
    if alternatives.chosen is not None:
        series.append(marks("Chosen", "flag", [alternatives.trials[alternatives.chosen]]))
    caption = (
        f"On the {words.people(alternatives.choosing_rows)} used for choosing, each scored by a "
        f"model not fitted on them, with {percent(alternatives.approval_rate)} "
        f"{words.terms.approved} by every model. The best of many looks better here than it is, "
        f"which is why it is confirmed on other {words.terms.people}."
    )
    lowest_auroc = (alternatives.original.auroc or 0) - alternatives.max_loss
    group = words.group(alternatives.grouping, alternatives.group)
    return blocks.plot(
        f"Performance against the impact ratio of {group}",
        caption,
        ("Ranking (AUROC)", "Impact ratio"),
        series,
        upright=(lowest_auroc, "most loss allowed"),
    )


def _trial_series(
    label: str, mark: Mark, trials: Sequence[Trial], original: Trial, words: Words
) -> Series:
    """One point for each trial that has both an AUROC and an impact ratio."""
    points = []
    details = []
    for trial in trials:
        if trial.auroc is None or trial.ratio is None:
            continue
        name = label if trial is original else variant_title(trial.variant, words)
        points.append((trial.auroc, trial.ratio))
        details.append(f"{name}: AUROC {trial.auroc:.3f}, ratio {trial.ratio:.2f}")
    return Series(label=label, mark=mark, points=tuple(points), details=tuple(details))


def confirmation_table(alternatives: Alternatives, words: Words) -> Table:
    return change_table(
        f"The chosen model on the other {words.people(alternatives.confirming_rows)}",
        alternatives.changes,
        ("Original", "Chosen"),
        words,
    )


def trial_table(alternatives: Alternatives, words: Words) -> Table:
    def row(name: str, trial: Trial) -> list[Cell | str]:
        figures = [
            wording.fine(trial.auroc) if trial.auroc else "failed",
            blocks.UNDEFINED if trial.ratio is None else decimal(trial.ratio),
        ]
        return [Cell(text=name, detail=retold(trial.problem or "", words)), *figures]

    ranked = sorted(alternatives.trials, key=lambda trial: -(trial.ratio or 0))
    rows = [
        row(_ORIGINAL, alternatives.original),
        *(row(variant_title(trial.variant, words), trial) for trial in ranked),
    ]
    note = (
        f"On {words.people(alternatives.choosing_rows)}. AUROC is 0.5 for a guess and 1 for a "
        "perfect ranking. No variant is given a protected attribute."
    )
    return blocks.table(
        "What was tried", ["Model", "Ranking (AUROC)", "Impact ratio"], rows, note=note
    )


def alternatives_section(audit: Audit) -> Section | None:
    alternatives = audit.alternatives
    if alternatives is None:
        return None
    words = words_of(audit)
    finding = alternative_finding(alternatives, words)
    content: list[Block] = [
        Paragraph(text=finding.headline),
        trial_plot(alternatives, words),
        Paragraph(text=" ".join([finding.detail, *whose_decisions(audit)])),
    ]
    if alternatives.changes:
        content.append(confirmation_table(alternatives, words))
    content.append(trial_table(alternatives, words))
    return Section(key="alternatives", title="Alternatives", blocks=tuple(content))
