"""Charts and tables of comparisons with other models."""

from collections.abc import Sequence

from evenhand.analyses.comparison.results import Change, Comparison
from evenhand.analyses.groups.words import METRICS, MetricWords
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit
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
    rows: list[list[Cell | str]] = []
    for one in changes:
        measure = MEASURES[one.measure]
        values = [
            blocks.UNDEFINED if value is None else measure.show(value)
            for value in (one.before, one.after)
        ]
        whose = ": ".join(filter(None, (one.grouping, one.group))) or "Everyone"
        rows.append(
            [
                whose,
                measure.title,
                "" if one.rows is None else f"{one.rows:,}",
                *values,
                blocks.estimate_cell(one.difference, _difference(measure)),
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
    measure = MEASURES[name]
    points = [
        blocks.point(_label(one), one.difference, _difference(measure))
        for one in changes
        if one.measure == name and one.group is not None
    ]
    return blocks.chart(
        f"{measure.title}: the change under {whose}",
        f"{measure.meaning} {_PAIRED}",
        points,
        as_percent=measure.show in (percent, wording.points),
        line=(0, "no change"),
    )


def movement_table(comparison: Comparison) -> Table:
    rows = [
        [f"{one.grouping}: {one.group}", f"{one.n:,}", f"{one.gain:,}", f"{one.lose:,}"]
        for one in comparison.movements
    ]
    return blocks.table(
        f"Who gains and loses approval under {comparison.model}",
        ["Group", "Rows", "Gain", "Lose"],
        rows,
    )


def group_measures(comparison: Comparison) -> list[str]:
    return [
        name
        for name in MEASURES
        if any(one.measure == name and one.group is not None for one in comparison.changes)
    ]


def comparison_table(comparison: Comparison, by_group: bool) -> Table:
    changes = [one for one in comparison.changes if (one.group is not None) == by_group]
    return change_table(
        "Group by group" if by_group else "Side by side",
        changes,
        ("Audited", "Other"),
        comparison.withheld,
    )


def comparison_section(audit: Audit) -> Section | None:
    if not audit.comparisons:
        return None
    content: list[Block] = [Paragraph(text=text) for text in whose_decisions(audit)]
    for one in audit.comparisons:
        content += [
            Heading(text=f"{one.model}: {one.description}"),
            comparison_table(one, by_group=False),
        ]
        for name in group_measures(one)[:1]:
            content += [
                change_chart(one.changes, name, one.model),
                *[movement_table(one)] * bool(one.movements),
                comparison_table(one, by_group=True),
            ]
    return Section(key="comparison", title="Comparison", blocks=tuple(content))


def _label(change: Change) -> str:
    rows = "" if change.rows is None else f" ({wording.count(change.rows, 'row')})"
    return f"{change.grouping}: {change.group}{rows}"


def _difference(measure: MetricWords) -> Format:
    return wording.points if measure.show in (percent, wording.points) else signed(measure.show)
