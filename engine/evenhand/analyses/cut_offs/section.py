"""Charts and tables of what other cut-offs would do."""

from collections.abc import Sequence

from evenhand.analyses.cut_offs.closing_section import closing_table, unclosed_in_words
from evenhand.analyses.cut_offs.results import CutOffCurves, RatioCurve
from evenhand.analyses.cut_offs.words import cut_off_text, rule_in_words
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Paragraph, Plot, Section, Series, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, amount, capital, decimal, percent, with_interval

MEANING = "Each cut-off here applies to everyone."
# More lines than this cannot be told apart.
_MAX_LINES = 6


def ratio_plot(audit: Audit, curves: CutOffCurves, grouping: str) -> Plot:
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    lowest = sorted(groups, key=_sum_of_ratios)[:_MAX_LINES]
    words = words_of(audit)
    series = [_ratio_series(words, curves, curve) for curve in groups if curve in lowest]
    screen = float(exact(definition_of(audit).screen))
    return blocks.plot(
        f"Impact ratio by {words.grouping(grouping)} at each cut-off",
        _ratio_caption(words, groups),
        (capital(rule_in_words(audit, curves)), "Impact ratio"),
        series,
        include=(0, 1),
        upright=_line_in_use(curves),
        level=(screen, f"{screen:g} screen"),
    )


def _sum_of_ratios(curve: RatioCurve) -> float:
    return sum(ratio.value for ratio in curve.ratios if ratio)


def _ratio_caption(words: Words, groups: Sequence[RatioCurve]) -> str:
    terms = words.terms
    first = groups[0]
    has_moving_reference = bool(first.references)
    whose = "each group" if len(groups) > 1 else words.group(first.grouping, first.group)
    usual_reference = words.group(first.grouping, first.reference)
    reference = usual_reference
    if has_moving_reference:
        reference = f"the group {terms.approved} most often at that cut-off"
    caption = (
        f"This is the {terms.approval} rate of {whose} over that of {reference}, wherever 10 or "
        f"more of those are {terms.approved}. Groups that are too small have no line."
    )
    if has_moving_reference:
        caption += f" The comparison is not always with {usual_reference}."
    if len(groups) > _MAX_LINES:
        caption += f" These are the {_MAX_LINES} lowest of {len(groups)} groups."
    return caption


def _ratio_series(words: Words, curves: CutOffCurves, curve: RatioCurve) -> Series:
    name = words.group_label(curve.group)
    points = []
    details = []
    for index, (threshold, ratio) in enumerate(zip(curves.thresholds, curve.ratios, strict=True)):
        points.append((threshold, ratio.value) if ratio else None)
        if ratio is None:
            details.append("")
        elif ratio.method == "reference":
            details.append(f"{name} at {cut_off_text(threshold)}: the reference")
        else:
            reference = words.group(curve.grouping, curve.reference_at(index))
            figure = f"{with_interval(ratio, decimal)}, against {reference}"
            details.append(f"{name} at {cut_off_text(threshold)}: {figure}")
    label = name if curve.rows is None else f"{name} ({words.people(curve.rows)})"
    return Series(label=label, points=tuple(points), details=tuple(details))


def overall_plots(audit: Audit, curves: CutOffCurves) -> list[Plot]:
    words = words_of(audit)
    name = f"{capital(words.terms.approval)} rate"
    caption = f"This is over all {words.people(audit.scope.rows)}."
    plots = [_overall_plot(audit, curves, name, curves.approval_rates, percent, caption)]
    if curves.costs is not None:
        labelled = words.people(audit.scope.labelled or 0)
        caption = f"This is the average over the {labelled} whose outcomes are known."
        plots.append(_overall_plot(audit, curves, "Expected cost", curves.costs, amount, caption))
    return plots


def _overall_plot(
    audit: Audit,
    curves: CutOffCurves,
    name: str,
    values: Sequence[float],
    show: Format,
    caption: str,
) -> Plot:
    points = tuple(zip(curves.thresholds, values, strict=True))
    details = tuple(f"At {cut_off_text(cut_off)}: {show(value)}" for cut_off, value in points)
    return blocks.plot(
        f"{name} at each cut-off",
        caption,
        (capital(rule_in_words(audit, curves)), name),
        [Series(label=name, points=points, details=details)],
        include=(0,),
        as_percent=show is percent,
        upright=_line_in_use(curves),
    )


def caveats(audit: Audit, curves: CutOffCurves) -> list[str]:
    """Sentences on what the curves leave out."""
    # The curves cut a recorded score if there is one, and then do not describe the model.
    sentences = [] if definition_of(audit).score else whose_decisions(audit)
    if curves.costs_withheld is not None:
        sentences.append(f"Expected cost is withheld, since {curves.costs_withheld}.")
    return sentences


def cut_off_table(audit: Audit, curves: CutOffCurves, grouping: str | None) -> Table:
    words = words_of(audit)
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    has_moving_reference = bool(groups and groups[0].references)
    no_cost = "withheld" if curves.costs_withheld else blocks.UNDEFINED
    rows = []
    for index in _tabled_indices(curves):
        threshold = curves.thresholds[index]
        row: list[Cell | str] = [
            Cell(text=cut_off_text(threshold), detail="in use" if threshold == curves.own else ""),
            percent(curves.approval_rates[index]),
            amount(curves.costs[index]) if curves.costs else no_cost,
        ]
        if has_moving_reference:
            row.append(words.group_label(groups[0].reference_at(index)))
        rows.append(row)
    columns = ["Cut-off", capital(words.terms.approved), "Expected cost"]
    if has_moving_reference:
        columns.append("Reference")
    return blocks.table("Some cut-offs", columns, rows, wide=())


def ratio_table(audit: Audit, curves: CutOffCurves, grouping: str) -> Table:
    """The ratios with a row for each group, since groups can be many and their names long."""
    words = words_of(audit)
    indices = _tabled_indices(curves)
    columns = ["Group"]
    for index in indices:
        threshold = curves.thresholds[index]
        columns.append(cut_off_text(threshold) + (" (in use)" if threshold == curves.own else ""))
    rows: list[list[Cell | str]] = []
    for curve in curves.groups:
        if curve.grouping == grouping:
            ratios = [blocks.estimate_cell(curve.ratios[index], decimal) for index in indices]
            rows.append([words.group_label(curve.group), *ratios])
    return blocks.table("Impact ratio at those cut-offs", columns, rows)


def _tabled_indices(curves: CutOffCurves) -> list[int]:
    """The indices of the cut-off in use and of every fifth other one, in order."""
    in_use = [index for index, threshold in enumerate(curves.thresholds) if threshold == curves.own]
    others = [index for index in range(len(curves.thresholds)) if index not in in_use]
    return sorted(in_use + others[4::5])


def groupings_of(curves: CutOffCurves) -> list[str]:
    return list(dict.fromkeys(curve.grouping for curve in curves.groups))


def cut_offs_section(audit: Audit) -> Section | None:
    curves = audit.cut_offs
    if curves is None:
        return None
    lead = [MEANING, *caveats(audit, curves), *unclosed_in_words(audit)]
    content: list[Block] = [Paragraph(text=" ".join(lead))]
    if table := closing_table(audit, curves):
        content.append(table)
    content += [ratio_plot(audit, curves, name) for name in groupings_of(curves)]
    content += overall_plots(audit, curves)
    return Section(key="cut_offs", title="Cut-offs", blocks=tuple(content))


def _line_in_use(curves: CutOffCurves) -> tuple[float, str] | None:
    """The position and label of the line that marks the cut-off in use, if there is one."""
    return None if curves.own is None else (curves.own, f"in use: {cut_off_text(curves.own, 3)}")
