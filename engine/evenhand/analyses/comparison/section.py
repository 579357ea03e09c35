"""Charts and tables of comparisons with other models."""

from collections.abc import Sequence

from evenhand.analyses.comparison.findings import caveats, refit_in_words
from evenhand.analyses.comparison.results import Change, Comparison, Movement
from evenhand.analyses.groups.words import METRICS, MetricWords
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import (
    Block,
    Cell,
    Chart,
    Heading,
    Paragraph,
    Section,
    Table,
)
from evenhand.text.model_kinds import kind_in_words
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, amount, capital, percent, signed

MEASURES = METRICS | {
    "auroc": MetricWords(
        "Ranking (AUROC)",
        "How well the scores rank {people} with a favourable outcome above the others.",
        wording.fine,
    ),
    "robustness": MetricWords(
        "Robustness", "Higher when it takes a larger change to alter a result.", wording.score
    ),
    "explainability": MetricWords(
        "Explainability", "Higher when fewer inputs have to change.", wording.score
    ),
    "fairness": MetricWords(
        "Fairness of burden", "100 when groups bear the same burden.", wording.score
    ),
    "burden": MetricWords("Burden", "The average distance to a better result.", amount),
}
_SCORES = ("robustness", "explainability", "fairness")
_NO_PASS = (
    "Robustness, explainability and fairness of burden have no pass mark, and a high score does "
    "not mean that a model is accurate, fair or lawful."
)


def _paired(words: Words) -> str:
    return (
        f"Intervals are 95% and paired: both models are judged on the same {words.terms.people}. "
        "Among many, a few miss 0 by chance."
    )


def change_table(
    title: str,
    changes: Sequence[Change],
    names: tuple[str, str],
    words: Words,
    notes: Sequence[str] = (),
) -> Table:
    """One row for each change. `names` head the columns of the two models."""
    rows: list[list[Cell | str]] = []
    for change in changes:
        measure = MEASURES[change.measure]
        values = [
            blocks.UNDEFINED if value is None else measure.show(value)
            for value in (change.before, change.after)
        ]
        rows.append(
            [
                _whose(change, words),
                measure.title_in(words),
                "" if change.rows is None else f"{change.rows:,}",
                *values,
                blocks.estimate_cell(change.difference, _difference_format(measure)),
            ]
        )
    sentences = [_paired(words), *notes]
    if any(change.measure in _SCORES for change in changes):
        sentences.append(_NO_PASS)
    return blocks.table(
        title,
        ["For", "Measure", capital(words.terms.people), *names, "Difference"],
        rows,
        wide=(0, 1),
        note=" ".join(sentences),
    )


def _whose(change: Change, words: Words) -> str:
    if change.grouping is None:
        return "Everyone"
    if change.group is None:
        return f"By {words.grouping(change.grouping)}"
    return capital(words.group(change.grouping, change.group))


def change_chart(comparison: Comparison, name: str, words: Words) -> Chart:
    """Each group's change in the measure `name`, under the other model."""
    measure = MEASURES[name]
    points = [
        blocks.point(_label(change, words), change.difference, _difference_format(measure))
        for change in comparison.changes
        if change.measure == name and change.group is not None
    ]
    return blocks.chart(
        f"{measure.title_in(words)}: the change under the other model",
        f"{measure.meaning_in(words)} {_paired(words)}",
        points,
        as_percent=_is_percentage(measure),
        line=(0, "no change"),
    )


def movement_table(comparison: Comparison, words: Words) -> Table:
    title = "Whose decision would change under the other model"
    return table_of_movements(title, comparison.movements, words, refit_in_words(comparison))


def table_of_movements(title: str, movements: Sequence[Movement], words: Words, note: str) -> Table:
    rows = [
        [
            capital(words.group(movement.grouping, movement.group)),
            f"{movement.n:,}",
            f"{movement.gain:,}",
            f"{movement.lose:,}",
        ]
        for movement in movements
    ]
    terms = words.terms
    return blocks.table(
        title,
        ["Group", capital(terms.people), f"Newly {terms.approved}", f"Newly {terms.declined}"],
        rows,
        note=note,
    )


def group_measures(comparison: Comparison) -> list[str]:
    """The names of the measures that were compared for some group."""
    return [
        name
        for name in MEASURES
        if any(change.measure == name and change.group is not None for change in comparison.changes)
    ]


def comparison_table(comparison: Comparison, words: Words, by_group: bool) -> Table:
    """The changes for single groups if `by_group`, and else those over all rows."""
    changes = [change for change in comparison.changes if (change.group is not None) == by_group]
    return change_table(
        "Group by group" if by_group else "Side by side",
        changes,
        ("Audited", "Other"),
        words,
        caveats(comparison, words),
    )


def comparison_section(audit: Audit) -> Section | None:
    if not audit.comparisons:
        return None
    words = words_of(audit)
    content: list[Block] = []
    if sentences := whose_decisions(audit):
        content.append(Paragraph(text=" ".join(sentences)))
    for comparison in audit.comparisons:
        kind = kind_in_words(comparison.description)
        content.append(Heading(text=f"{capital(kind)} ({comparison.model})"))
        measures = group_measures(comparison)
        if measures:
            content.append(change_chart(comparison, measures[0], words))
        content.append(comparison_table(comparison, words, by_group=False))
        if measures:
            if comparison.movements:
                content.append(movement_table(comparison, words))
            content.append(comparison_table(comparison, words, by_group=True))
    return Section(key="comparison", title="Comparison", blocks=tuple(content))


def _label(change: Change, words: Words) -> str:
    size = "" if change.rows is None else f" ({change.rows:,})"
    return f"{_whose(change, words)}{size}"


def _difference_format(measure: MetricWords) -> Format:
    return wording.points if _is_percentage(measure) else signed(measure.show)


def _is_percentage(measure: MetricWords) -> bool:
    return measure.show in (percent, wording.points)
