"""The section on amounts."""

from functools import partial

from evenhand.analyses.amounts.findings import placeholder_in_words, tolerance_in_words
from evenhand.analyses.controls.gaps_section import (
    coefficient_tables,
    gap_blocks,
    strata_table,
    verdict_of,
)
from evenhand.analyses.controls.results import Stratum
from evenhand.analyses.controls.words import GapWords
from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Heading, Paragraph, Section, Table
from evenhand.text.wording import capital, decimal

TITLE = "Amounts"
VERDICTS_EXPLAINED = (
    "Flagged: the gap is against the group, past the tolerance, and too large for chance. Within "
    "tolerance: no gap against the group past the tolerance lies in the interval. Not behind: none "
    "at all does. Not settled: none of these is shown. An adjustment never removes a raw flag."
)


def amount_in_words(told: GapWords) -> str:
    """Say which way is better, what is tolerated, and who has the amount."""
    amount = told.amount
    assert amount is not None
    words = told.words
    is_given = any(
        one.tolerance is not None for one in told.definition.amounts if one.column == amount.column
    )
    origin = "It was chosen for this audit."
    if not is_given:
        origin = (
            f"None was chosen, so it is a fifth of the spread of the {told.name}: the smaller of "
            "its standard deviation and a like measure that extreme values do not widen."
        )
    sentences = [
        f"A {amount.better} {told.name} is better.",
        tolerance_in_words(told),
        origin,
        f"It is known for {words.people(amount.rows)}.",
    ]
    if amount.declined_rows:
        sentences.append(f"Of those, {amount.declined_rows:,} were {words.terms.declined}.")
    if amount.placeholder is not None:
        sentences.append(placeholder_in_words(told))
    if amount.missing_rows:
        instead = (
            f", or have {words.values(amount.words, conjunction='or')}" if amount.words else ""
        )
        sentences.append(f"The other {amount.missing_rows:,} have none{instead}, and are left out.")
    return " ".join(sentences)


def amount_blocks(told: GapWords, grouping: str) -> list[Block]:
    """A grouping's gaps in one amount. The raw ones stand alone only where none is adjusted."""
    adjusted = gap_blocks(told, grouping, "controls") + gap_blocks(told, grouping, "within")
    if pooled := [gap for gap in told.gaps_in(grouping, "within") if gap.strata]:
        columns = [capital(told.words.terms.people), "Average", "In the reference", "Gap", "Remark"]
        adjusted.append(strata_table(told, pooled, columns, partial(_stratum_cells, told)))
    adjusted += gap_blocks(told, grouping, "both")
    beside = {gap.group for gap in told.gaps if gap.grouping == grouping and gap.unadjusted}
    raw = [gap for gap in told.gaps_in(grouping, "raw") if gap.difference]
    is_covered = bool(beside) and all(gap.group in beside for gap in raw)
    content = [] if is_covered else gap_blocks(told, grouping, "raw")
    return [*content, *adjusted, _means_table(told, grouping)]


def _stratum_cells(told: GapWords, stratum: Stratum) -> list[Cell | str]:
    remark = "" if stratum.is_pooled else "None in the reference"
    means = (stratum.mean, stratum.reference_mean)
    return [
        Cell(text=f"{stratum.rows:,}", detail=f"against {stratum.reference_rows:,}"),
        *("" if mean is None else wording.amount(mean) for mean in means),
        blocks.estimate_cell(stratum.difference, told.show, TOO_FEW),
        "Past the tolerance" if stratum.is_behind else remark,
    ]


def _means_table(told: GapWords, grouping: str) -> Table:
    assert told.amount is not None
    words = told.words
    groups = [group for group in told.amount.groups if group.grouping == grouping]
    has_actual = any(group.actual_over_expected for group in groups)
    rows = []
    for group in groups:
        raw = told.gaps_of(grouping, group.group).get("raw")
        row: list[Cell | str] = [
            words.group_label(group.group),
            f"{group.rows:,}",
            blocks.estimate_cell(group.mean, wording.amount, TOO_FEW),
            blocks.estimate_cell(raw.difference if raw else None, told.show, ""),
            "Reference" if raw is None else capital(verdict_of(raw, told)[0]),
        ]
        if has_actual:
            row.append(blocks.estimate_cell(group.actual_over_expected, decimal, TOO_FEW))
        rows.append(row)
    columns = ["Group", capital(words.terms.people), "Average", "Raw gap", "Verdict"]
    note = ""
    if has_actual:
        columns.append("Actual over expected")
        note = "Actual over expected is the true total over the predicted one."
    return blocks.table(f"The {told.name} of all who have one", columns, rows, note=note)


def amounts_section(audit: Audit) -> Section | None:
    content: list[Block] = []
    for amount in audit.amounts:
        told = GapWords(audit, amount)
        for grouping in told.groupings:
            content.append(Heading(text=f"{capital(told.name)} by {told.words.grouping(grouping)}"))
            content += amount_blocks(told, grouping)
            if grouping == told.groupings[0]:
                content.append(Paragraph(text=amount_in_words(told)))
            content += coefficient_tables(told, grouping)
    if not content:
        return None
    content += [Heading(text="The verdicts"), Paragraph(text=VERDICTS_EXPLAINED)]
    return Section(key="amounts", title=TITLE, blocks=tuple(content))
