"""Charts and tables of overrides, where decisions or scores were recorded beside the model."""

from evenhand.analyses.reconciliation.findings import (
    FROM_THE_POINTS,
    SECTION,
    WHICH_IS_USED,
    overrides_in_words,
)
from evenhand.analyses.reconciliation.results import Reconciliation
from evenhand.result import Audit, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Chart, Paragraph, Point, Section, Table
from evenhand.text.wording import percent

TITLE = "The model against the record"


def reconciliation_in_words(audit: Audit, reconciliation: Reconciliation) -> str:
    headline = next(finding.headline for finding in audit.findings if finding.id == SECTION)
    if reconciliation.overrides.total == 0:
        return headline
    sentences = [headline, overrides_in_words(reconciliation, words_of(audit))]
    if reconciliation.has_own_points:
        sentences.append(FROM_THE_POINTS)
    return " ".join([*sentences, WHICH_IS_USED])


def override_chart(audit: Audit, reconciliation: Reconciliation, grouping: str) -> Chart:
    words = words_of(audit)
    points = [
        Point(
            label=words.group_label(group.group),
            text=f"{group.total:,} of {group.rows:,}",
            value=group.total / group.rows,
        )
        for group in reconciliation.groups
        if group.grouping == grouping and group.rows
    ]
    caption = (
        "The share of each group whose recorded decision is not the model's, in either direction. "
        "These are counts: a difference between groups may be chance."
    )
    title = f"How often the record differs, by {words.grouping(grouping)}"
    return blocks.chart(title, caption, points, as_percent=True, bars=True)


def override_table(audit: Audit, reconciliation: Reconciliation, grouping: str) -> Table:
    def share(overridden: int, rows: int) -> Cell:
        return Cell(text=f"{overridden:,}", detail=percent(overridden / rows) if rows else "")

    words = words_of(audit)
    terms = words.terms
    rows: list[list[Cell | str]] = [
        [
            words.group_label(group.group),
            f"{group.approved_by_model:,}",
            share(group.declined_in_record, group.approved_by_model),
            f"{group.declined_by_model:,}",
            share(group.approved_in_record, group.declined_by_model),
        ]
        for group in reconciliation.groups
        if group.grouping == grouping
    ]
    columns = [
        "Group",
        f"Model {terms.approves}",
        f"but {terms.declined}",
        f"Model {terms.declines}",
        f"but {terms.approved}",
    ]
    kind = "Differences" if reconciliation.has_own_points else "Overrides"
    return blocks.table(f"{kind} by {words.grouping(grouping)}", columns, rows)


def reconciliation_section(audit: Audit) -> Section | None:
    reconciliation = audit.reconciliation
    if reconciliation is None:
        return None
    content: list[Block] = [Paragraph(text=reconciliation_in_words(audit, reconciliation))]
    if reconciliation.overrides.total:
        for grouping in dict.fromkeys(group.grouping for group in reconciliation.groups):
            content.append(override_chart(audit, reconciliation, grouping))
            content.append(override_table(audit, reconciliation, grouping))
    return Section(key=SECTION, title=TITLE, blocks=tuple(content))
