"""Charts and tables of the alternatives to the model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from evenhand.analyses.alternatives.findings import (
    alternative_finding,
    family_and_changes,
    variant_for_a_reader,
)
from evenhand.analyses.alternatives.results import Alternatives, FrontierPoint, Trial, Variant
from evenhand.analyses.alternatives.words import beats_audited, harm_in_words
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.comparison.section import change_table, table_of_movements
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Mark, Paragraph, Plot, Section, Series, Table
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, decimal, percent, signed, spell

_AXES = ("Ranking (AUROC)", "Impact ratio")
_JOINED = re.compile(r",| and ")
# By the name of a model's setting, what it does.
_SETTINGS = {
    "C": "freedom to fit",
    "alpha": "penalty on complexity",
    "reg_lambda": "penalty on complexity",
    "l2_regularization": "penalty on complexity",
    "max_depth": "tree depth",
    "min_samples_leaf": "least leaf size",
    "min_child_samples": "least leaf size",
    "num_leaves": "leaves in a tree",
    "max_leaf_nodes": "leaves in a tree",
    "n_neighbors": "number of neighbours",
}


def variant_title(variant: Variant, words: Words) -> str:
    """Name a variant in full, with the value of each setting that it changes."""
    if variant == Variant():
        return capital(variant_for_a_reader(variant, words))
    features = (*variant.dropped, *variant.coarsened, *variant.capped, *variant.banded)
    printed = {name: words.column(name) for name in features}
    # Brackets keep a name such as `rent and rates` from being read as two.
    names = {name: f"({text})" if _JOINED.search(text) else text for name, text in printed.items()}
    columns_only = variant.model_copy(update={"settings": {}})
    title = capital(family_and_changes(columns_only, replace(words, names=names)))
    for key, value in variant.settings.items():
        # Two parts of one model may each have a setting of this name.
        part, _, name = key.rpartition("__")
        where = f" in its {words.value(part.replace('__', ' '))} part" if part else ""
        title += f", with {_SETTINGS.get(name, words.value(name))} set to {spell(value)}{where}"
    return title


def original_title(alternatives: Alternatives) -> str:
    return "The original, refitted" if alternatives.is_original_refitted else "The original"


def point_title(alternatives: Alternatives, point: FrontierPoint, words: Words) -> str:
    """Name a point of the frontier, after its number."""
    number = (alternatives.frontier or ()).index(point) + 1
    return f"{number}. {variant_title(alternatives.trials[point.trial].variant, words)}"


def leading_plot(alternatives: Alternatives, words: Words) -> Plot:
    """The frontier on the confirming rows, or every trial where there is none."""
    group = words.group(alternatives.grouping, alternatives.group)
    title = f"Performance against the impact ratio of {group}"
    places = {point: place for point in alternatives.frontier or () if (place := place_of(point))}
    if not places:
        return trial_plot(alternatives, words).model_copy(update={"title": title})

    def marks(label: str, mark: Mark, points: Sequence[FrontierPoint]) -> Series:
        details = tuple(point_title(alternatives, point, words) for point in points)
        return Series(label=label, mark=mark, points=tuple(map(place_of, points)), details=details)

    auroc, ratio, *_ = next(iter(places)).changes
    start = (auroc.before or 0, ratio.before or 0)
    original = original_title(alternatives)
    series = [
        Series(label="95% intervals", points=tuple(chain(*map(_whiskers, places)))),
        marks("Frontier", "plain", [one for one in places if one.trial != alternatives.chosen]),
        marks("Chosen", "flag", [one for one in places if one.trial == alternatives.chosen]),
        Series(label=original, mark="muted", points=(start,), details=(original,)),
    ]
    caption = (
        "The frontier holds the models that best traded one for the other in the search. Here "
        f"they decide on {words.people(alternatives.confirming_rows)} who played no part in it, "
        f"with {percent(alternatives.approval_rate)} {words.terms.approved} by every model. The "
        "intervals are of each model's difference from the original."
    )
    return blocks.plot(
        title,
        caption,
        _AXES,
        [one for one in series if one.points],
        upright=(start[0] - alternatives.max_loss, "most loss allowed"),
    )


def place_of(point: FrontierPoint) -> tuple[float, float] | None:
    """A point's AUROC and impact ratio on the confirming rows, if it has both."""
    auroc, ratio, *_ = point.changes
    return None if auroc.after is None or ratio.after is None else (auroc.after, ratio.after)


def _whiskers(point: FrontierPoint) -> list[tuple[float, float] | None]:
    """The two intervals of a point, as a line that is broken after each."""
    auroc, ratio, *_ = point.changes
    across = [(end, ratio.after or 0) for end in _ends(auroc)]
    upright = [(auroc.after or 0, end) for end in _ends(ratio)]
    return [*across, None, *upright, None]


def _ends(change: Change) -> list[float]:
    if change.before is None or change.difference is None:
        return []
    ends = (change.difference.low, change.difference.high)
    return [change.before + end for end in ends if end is not None]


def frontier_table(alternatives: Alternatives, words: Words) -> Table:
    rows: list[list[Cell | str]] = []
    for point in alternatives.frontier or ():
        auroc, ratio, *_ = point.changes
        remarks = harm_in_words(point.changes, words)
        if not beats_audited(point.over_audited):
            remarks.append("It is not clearly fairer than the audited model.")
        if point.trial == alternatives.chosen:
            verdict = "confirmed" if alternatives.is_confirmed else "not confirmed"
            remarks.insert(0, f"Chosen, and {verdict}.")
        rows.append(
            [
                Cell(text=point_title(alternatives, point, words), detail=" ".join(remarks)),
                blocks.UNDEFINED if ratio.after is None else decimal(ratio.after),
                blocks.estimate_cell(ratio.difference, signed(decimal)),
                blocks.estimate_cell(auroc.difference, signed(_finer)),
            ]
        )
    return blocks.table(
        f"The frontier on the other {words.people(alternatives.confirming_rows)}",
        ["Model", "Impact ratio", "Change in ratio", "Change in AUROC"],
        rows,
        note="Only the chosen model is tested. The best of the others looks better than it is.",
    )


def _finer(value: float) -> str:
    """A change in AUROC, which is often a few thousandths."""
    return f"{value:.4f}"


def point_tables(alternatives: Alternatives, point: FrontierPoint, words: Words) -> list[Table]:
    """Who gains and who loses under one model of the frontier, and each figure that it changes."""
    people = words.people(alternatives.confirming_rows)
    which = "the chosen" if point.trial == alternatives.chosen else "this"
    note = f"Among the {people} used for confirming. Groups that are too small are left out."
    title = f"Who gains and who loses under {which} model"
    auroc, *ratios = point.changes
    return [
        table_of_movements(title, point.movements, words, note),
        change_table(
            f"{capital(which)} model on the other {people}",
            [auroc, point.wrongly_approved, *ratios],
            ("Original", "Alternative"),
            words,
        ),
    ]


def chosen_tables(alternatives: Alternatives, words: Words) -> list[Table]:
    for point in alternatives.frontier or ():
        if point.trial == alternatives.chosen:
            return point_tables(alternatives, point, words)
    # An audit from before frontiers were measured has the changes alone.
    return [confirmation_table(alternatives, words)] if alternatives.changes else []


def trial_plot(alternatives: Alternatives, words: Words) -> Plot:
    def marks(label: str, mark: Mark, trials: Sequence[Trial]) -> Series:
        return _trial_series(label, mark, trials, alternatives.original, words)

    series = [
        marks("Variants", "plain", alternatives.trials),
        marks(original_title(alternatives), "muted", [alternatives.original]),
    ]
    if alternatives.chosen is not None:
        series.append(marks("Chosen", "flag", [alternatives.trials[alternatives.chosen]]))
    caption = (
        f"On the {words.people(alternatives.choosing_rows)} used for choosing, each scored by a "
        f"variant not fitted on them, with {percent(alternatives.approval_rate)} "
        f"{words.terms.approved} by every model. The best of many looks better here than it is, "
        f"which is why it is confirmed on other {words.terms.people}."
    )
    lowest_auroc = (alternatives.original.auroc or 0) - alternatives.max_loss
    group = words.group(alternatives.grouping, alternatives.group)
    return blocks.plot(
        f"Every model tried for {group}",
        caption,
        _AXES,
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
        row(original_title(alternatives), alternatives.original),
        *(row(variant_title(trial.variant, words), trial) for trial in ranked),
    ]
    note = (
        f"On {words.people(alternatives.choosing_rows)}. AUROC is 0.5 for a guess and 1 for a "
        "perfect ranking. No variant reads a protected attribute when it decides."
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
        leading_plot(alternatives, words),
        Paragraph(text=" ".join([finding.detail, *whose_decisions(audit)])),
    ]
    if alternatives.frontier:
        content.append(frontier_table(alternatives, words))
    content += chosen_tables(alternatives, words)
    if alternatives.frontier:
        content.append(trial_plot(alternatives, words))
    content.append(trial_table(alternatives, words))
    return Section(key="alternatives", title="Alternatives", blocks=tuple(content))
