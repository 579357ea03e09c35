"""The table of overrides, where decisions or scores were recorded beside the model."""

from evenhand.analyses.reconciliation.findings import SECTION, WHICH_IS_USED, overrides_in_words
from evenhand.analyses.reconciliation.results import Reconciliation
from evenhand.result import Audit, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Paragraph, Section, Table
from evenhand.text.wording import percent

TITLE = "The model against the record"


def reconciliation_in_words(audit: Audit, reconciliation: Reconciliation) -> str:
    headline = next(finding.headline for finding in audit.findings if finding.id == SECTION)
    if reconciliation.overrides.total == 0:
        return headline
    return f"{headline} {overrides_in_words(reconciliation, words_of(audit))} {WHICH_IS_USED}"


def override_table(reconciliation: Reconciliation, grouping: str) -> Table:
    def share(overridden: int, rows: int) -> Cell:
        return Cell(text=f"{overridden:,}", detail=percent(overridden / rows) if rows else "")

    rows: list[list[Cell | str]] = [
        [
            group.group,
            f"{group.approved_by_model:,}",
            share(group.declined_in_record, group.approved_by_model),
            f"{group.declined_by_model:,}",
            share(group.approved_in_record, group.declined_by_model),
        ]
        for group in reconciliation.groups
        if group.grouping == grouping
    ]
    columns = ["Group", "Model approves", "but declined", "Model declines", "but approved"]
    return blocks.table(f"Overrides by {grouping}", columns, rows)


def reconciliation_section(audit: Audit) -> Section | None:
    reconciliation = audit.reconciliation
    if reconciliation is None:
        return None
    content: list[Block] = [Paragraph(text=reconciliation_in_words(audit, reconciliation))]
    if reconciliation.overrides.total:
        groupings = dict.fromkeys(group.grouping for group in reconciliation.groups)
        content += [override_table(reconciliation, grouping) for grouping in groupings]
    return Section(key=SECTION, title=TITLE, blocks=tuple(content))
