"""Charts and tables of comparisons with other models."""

from collections.abc import Sequence

from evenhand.analyses.comparison.findings import caveats, refit_in_words
from evenhand.analyses.comparison.results import Change, Comparison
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
from evenhand.text.wording import Format, amount, percent, signed

MEASURES = METRICS | {
    "auroc": MetricWords(
        "AUROC", "How well the scores rank good applicants above bad ones.", wording.fine
    ),
    "robustness": MetricWords(
        "Robustness", "Higher when it takes a larger change to alter a decision.", wording.score
    ),
    "explainability": MetricWords(
        "Explainability", "Higher when fewer features have to change.", wording.score
    ),
    "fairness": MetricWords(
        "Fairness of burden", "100 when groups bear the same burden.", wording.score
    ),
    "burden": MetricWords("Burden", "The mean distance to a better outcome.", amount),
}
_PAIRED = (
    "Intervals are 95% and paired: both models are judged on the same rows. Among many, a few miss "
    "0 by chance."
)


def change_table(
    title: str, changes: Sequence[Change], names: tuple[str, str], notes: Sequence[str] = ()
) -> Table:
    """One row for each change. `names` head the columns of the two models."""
    rows: list[list[Cell | str]] = []
    for change in changes:
        measure = MEASURES[change.measure]
        values = [
            blocks.UNDEFINED if value is None else measure.show(value)
            for value in (change.before, change.after)
        ]
        whose = ": ".join(filter(None, (change.grouping, change.group))) or "Everyone"
        rows.append(
            [
                whose,
                measure.title,
                "" if change.rows is None else f"{change.rows:,}",
                *values,
                blocks.estimate_cell(change.difference, _difference_format(measure)),
            ]
        )
    return blocks.table(
        title,
        ["For", "Measure", "Rows", *names, "Difference"],
        rows,
        wide=(0, 1),
        note=" ".join([_PAIRED, *notes]),
    )


def change_chart(changes: Sequence[Change], name: str, whose: str) -> Chart:
    """Each group's change in the measure `name`, under the model that `whose` names."""
    measure = MEASURES[name]
    points = [
        blocks.point(_label(change), change.difference, _difference_format(measure))
        for change in changes
        if change.measure == name and change.group is not None
    ]
    return blocks.chart(
        f"{measure.title}: the change under {whose}",
        f"{measure.meaning} {_PAIRED}",
        points,
        as_percent=_is_percentage(measure),
        line=(0, "no change"),
    )


def movement_table(comparison: Comparison) -> Table:
    rows = [
        [
            f"{movement.grouping}: {movement.group}",
            f"{movement.n:,}",
            f"{movement.gain:,}",
            f"{movement.lose:,}",
        ]
        for movement in comparison.movements
    ]
    return blocks.table(
        f"Who gains and loses approval under {comparison.model}",
        ["Group", "Rows", "Gain", "Lose"],
        rows,
        note=refit_in_words(comparison),
    )


def group_measures(comparison: Comparison) -> list[str]:
    """The names of the measures that were compared for some group."""
    return [
        name
        for name in MEASURES
        if any(change.measure == name and change.group is not None for change in comparison.changes)
    ]


def comparison_table(audit: Audit, comparison: Comparison, by_group: bool) -> Table:
    """The changes for single groups if `by_group`, and else those over all rows."""
    changes = [change for change in comparison.changes if (change.group is not None) == by_group]
    return change_table(
        "Group by group" if by_group else "Side by side",
        changes,
        ("Audited", "Other"),
        caveats(comparison, words_of(audit)),
    )


def comparison_section(audit: Audit) -> Section | None:
    if not audit.comparisons:
        return None
    content: list[Block] = [Paragraph(text=text) for text in whose_decisions(audit)]
    for comparison in audit.comparisons:
        content += [
            Heading(text=f"{comparison.model}: {comparison.description}"),
            comparison_table(audit, comparison, by_group=False),
        ]
        measures = group_measures(comparison)
        if measures:
            content.append(change_chart(comparison.changes, measures[0], comparison.model))
            if comparison.movements:
                content.append(movement_table(comparison))
            content.append(comparison_table(audit, comparison, by_group=True))
    return Section(key="comparison", title="Comparison", blocks=tuple(content))


def _label(change: Change) -> str:
    rows = "" if change.rows is None else f" ({wording.count(change.rows, 'row')})"
    return f"{change.grouping}: {change.group}{rows}"


def _difference_format(measure: MetricWords) -> Format:
    return wording.points if _is_percentage(measure) else signed(measure.show)


def _is_percentage(measure: MetricWords) -> bool:
    return measure.show in (percent, wording.points)
