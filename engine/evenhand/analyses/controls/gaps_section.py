"""The charts and tables of raw and adjusted gaps, the same for approvals and for amounts."""

from collections.abc import Callable, Sequence

from evenhand.analyses.controls.results import Adjustment, Basis, Coefficient, Disparity, Stratum
from evenhand.analyses.controls.words import GapWords
from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.records import Estimate
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Mark, Paragraph, Point, Table
from evenhand.text.wording import capital, decimal

_NO_FIGURE = "no figure"
_MOST_COEFFICIENTS = 30
_MOST_STRATA = 30
_LABELS: dict[Basis, str] = {
    "raw": "raw",
    "controls": "adjusted",
    "within": "within",
    "both": "adjusted",
}


def verdict_of(gap: Disparity, told: GapWords) -> tuple[str, Mark]:
    """A gap's verdict in words, with its mark in a chart."""
    if gap.difference is None:
        return _absence(gap), "muted"
    if gap.verdict == "flagged":
        return "flagged", "flag"
    if gap.is_reversed:
        return "the reference is behind", "caution"
    if gap.verdict == "clear" and told.amount is not None:
        is_ahead = told.amount.worst_of(gap.difference) <= 0
        return "not behind" if is_ahead else "within tolerance", "plain"
    if gap.verdict == "clear":
        return "above the screen", "plain"
    return "not settled", "caution"


def _absence(gap: Disparity) -> str:
    return TOO_FEW if gap.verdict == "insufficient_n" else _NO_FIGURE


def gap_blocks(told: GapWords, grouping: str, basis: Basis) -> list[Block]:
    """The chart and the table of a grouping's gaps on one basis, and what to know with them."""
    gaps = told.gaps_in(grouping, basis)
    content: list[Block] = []
    sentences = [text for _, text in told.omissions(grouping, basis)]
    if measured := [gap for gap in gaps if gap.difference is not None]:
        content += [gap_chart(told, measured), gap_table(told, measured)]
        fit = told.adjustment(grouping, basis)
        sentences = [told.proxies(gaps), told.fit_in_words(fit) if fit else "", *sentences]
    for gap in gaps:
        if recheck := told.without_far(gap):
            sentences.append(f"For {told.people(gap)[0]}, {recheck[0].lower()}{recheck[1:]}")
    if text := " ".join(filter(None, sentences)):
        content.append(Paragraph(text=text))
    return content


def gap_chart(told: GapWords, gaps: Sequence[Disparity]) -> Chart:
    """Each group's gap. An adjusted one stands under the raw one of the same people."""
    words = told.words
    first = gaps[0]
    points: list[Point] = []
    for gap in gaps:
        label = words.group_label(gap.group)
        if gap.unadjusted is not None:
            points.append(blocks.point(f"{label}, raw", gap.unadjusted, told.show, mark="muted"))
            label += f", {_LABELS[gap.basis]}"
        verdict, mark = verdict_of(gap, told)
        points.append(blocks.point(label, gap.difference, told.show, verdict, mark, f"({verdict})"))
    caption = f"Each group's {told.name} less that of {told.people(first)[1]}"
    title = f"Gap in the {told.name} by {words.grouping(first.grouping)}"
    if first.basis != "raw":
        caption += f": raw, and {told.condition(first.basis)}, among the same {words.terms.people}"
    if first.basis in ("controls", "both"):
        title += ", adjusted"
    if first.basis in ("within", "both"):
        title += f", within {told.factors('within')}"
    line = (0.0, "no gap")
    if told.amount is not None:
        line = (told.amount.harm_of(told.amount.tolerance_for(first.basis)), "tolerance")
    caption += ". Lines are 95% intervals."
    return blocks.chart(title, caption, points, as_percent=told.amount is None, line=line)


def gap_table(told: GapWords, gaps: Sequence[Disparity]) -> Table:
    rows = [_gap_cells(told, gap) for gap in gaps]
    first = gaps[0]
    note = "The p-value is adjusted for the number of comparisons."
    if told.amount is not None:
        note = f"Deviations are standard deviations of the {told.name}. {note}"
    if first.basis != "raw":
        note = f"Every figure after the raw gap is {told.condition(first.basis)}. {note}"
    title = f"Against {told.people(first)[1]}"
    return blocks.table(title, list(rows[0]), [list(row.values()) for row in rows], note=note)


def _gap_cells(told: GapWords, gap: Disparity) -> dict[str, Cell | str]:
    left_out = f"{gap.left_out:,} left out" if gap.left_out else ""
    cells: dict[str, Cell | str] = {
        "Group": told.words.group_label(gap.group),
        capital(told.words.terms.people): Cell(text=f"{gap.group_rows:,}", detail=left_out),
        "Raw gap": blocks.estimate_cell(gap.unadjusted or gap.difference, told.show),
    }
    if gap.basis != "raw":
        heading = "Pooled gap" if gap.basis == "within" else "Adjusted gap"
        cells[heading] = blocks.estimate_cell(gap.difference, told.show)
    if told.amount is None:
        cells["Ratio"] = blocks.estimate_cell(gap.ratio, decimal)
        cells["Odds ratio"] = blocks.estimate_cell(gap.odds_ratio, decimal)
    else:
        cells["Per cent"] = blocks.estimate_cell(gap.ratio, _as_change)
        cells["Deviations"] = blocks.estimate_cell(gap.standardised, wording.signed(decimal))
    cells["p-value"] = wording.p_value(gap.adjusted_p_value or 0)
    cells["Verdict"] = capital(verdict_of(gap, told)[0])
    return cells


def _as_change(ratio: float) -> str:
    return f"{ratio - 1:+z.1%}"


def strata_table(
    told: GapWords,
    gaps: Sequence[Disparity],
    columns: Sequence[str],
    cells_of: Callable[[Stratum], list[Cell | str]],
    notes: Sequence[str] = (),
) -> Table:
    """Each group's figures in each stratum. Of many, it has those behind and the largest."""
    words = told.words
    name = told.factors("within")
    cells = [(gap, stratum) for gap in gaps for stratum in gap.strata]
    ranked = sorted(cells, key=lambda cell: (not cell[1].is_behind, -cell[1].rows))
    shown = {(gap.group, stratum.stratum) for gap, stratum in ranked[:_MOST_STRATA]}
    rows = [
        [words.group_label(gap.group), capital(words.value(stratum.stratum)), *cells_of(stratum)]
        for gap, stratum in cells
        if (gap.group, stratum.stratum) in shown
    ]
    if more := len(cells) - len(rows):
        notes = [*notes, f"These are the largest. The exported table has {more:,} more."]
    headings = ["Group", capital(name), *columns]
    return blocks.table(f"In each {name}", headings, rows, (0, 1), " ".join(notes))


def coefficient_tables(told: GapWords, grouping: str) -> list[Table]:
    """The table of what each control adds, where there is a fit."""
    fit = told.adjustment(grouping, "controls")
    return [_coefficient_table(told, fit)] if fit and fit.coefficients else []


def _coefficient_table(told: GapWords, fit: Adjustment) -> Table:
    rows = [_coefficient_cells(told, one) for one in fit.coefficients[:_MOST_COEFFICIENTS]]
    effect = f"the {told.name}"
    if told.amount is None:
        effect = f"the log-odds of {told.words.terms.approval}"
    note = (
        f"The change in {effect}, with the group and the other controls held still. A number's "
        "step is its standard deviation. A sign that makes no sense puts the adjustment in doubt."
    )
    if more := len(fit.coefficients) - len(rows):
        note += f" The exported table has {more:,} more."
    return blocks.table("What each control adds", ["Control", "Step", "Change"], rows, (0, 1), note)


def _coefficient_cells(told: GapWords, coefficient: Coefficient) -> list[Cell | str]:
    words = told.words
    step = (
        f"{words.value(coefficient.level or '')}, against {words.value(coefficient.against or '')}"
    )
    estimate = coefficient.estimate
    if coefficient.deviation is not None and estimate is not None:
        step = f"{wording.amount(coefficient.deviation)} more"
        estimate = _times(estimate, coefficient.deviation)
    show = wording.signed(decimal) if told.amount is None else told.show
    return [capital(words.column(coefficient.control)), step, blocks.estimate_cell(estimate, show)]


def _times(estimate: Estimate, factor: float) -> Estimate:
    ends = {end: getattr(estimate, end) * factor for end in ("value", "low", "high")}
    return estimate.model_copy(update=ends)
