"""Charts and tables of what other cut-offs would do."""

from collections.abc import Sequence

from evenhand.analyses.cut_offs.results import CutOffCurves, RatioCurve
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, definition_of
from evenhand.settings.field_types import exact
from evenhand.text import blocks
from evenhand.text.blocks import Cell, Paragraph, Plot, Section, Series, Table
from evenhand.text.wording import Format, amount, count, decimal, percent, with_interval

MEANING = "Each cut-off here applies to everyone."
# More lines than this cannot be told apart.
_MAX_LINES = 6


def ratio_plot(audit: Audit, curves: CutOffCurves, grouping: str) -> Plot:
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    lowest = sorted(groups, key=_sum_of_ratios)[:_MAX_LINES]
    series = [_ratio_series(curves, curve) for curve in groups if curve in lowest]
    screen = float(exact(definition_of(audit).screen))
    return blocks.plot(
        f"Impact ratio by {grouping} at each cut-off",
        _ratio_caption(groups),
        (_x_title(curves), "Impact ratio"),
        series,
        include=(0, 1),
        upright=_line_in_use(curves),
        level=(screen, f"{screen:g} screen"),
    )


def _sum_of_ratios(curve: RatioCurve) -> float:
    return sum(ratio.value for ratio in curve.ratios if ratio)


def _ratio_caption(groups: Sequence[RatioCurve]) -> str:
    first = groups[0]
    has_moving_reference = bool(first.references)
    whose = "Each group's" if len(groups) > 1 else f"For '{first.group}'{_rows_suffix(first)}, the"
    reference = f"'{first.reference}'"
    if has_moving_reference:
        reference = "the group approved most often at that cut-off"
    caption = (
        f"{whose} approval rate over that of {reference}, wherever 10 or more of those are "
        "approved. Groups with too few rows have no line."
    )
    if has_moving_reference:
        caption += f" That is not always '{first.reference}'; name a reference to hold it still."
    if len(groups) > _MAX_LINES:
        caption += f" These are the {_MAX_LINES} lowest of {len(groups)} groups."
    return caption


def _ratio_series(curves: CutOffCurves, curve: RatioCurve) -> Series:
    points = []
    details = []
    for index, (threshold, ratio) in enumerate(zip(curves.thresholds, curve.ratios, strict=True)):
        points.append((threshold, ratio.value) if ratio else None)
        if ratio is None:
            details.append("")
        elif ratio.method == "reference":
            details.append(f"{curve.group} at {_cut_off_text(threshold)}: the reference")
        else:
            figure = f"{with_interval(ratio, decimal)}, against {curve.reference_at(index)}"
            details.append(f"{curve.group} at {_cut_off_text(threshold)}: {figure}")
    return Series(
        label=curve.group + _rows_suffix(curve), points=tuple(points), details=tuple(details)
    )


def _rows_suffix(curve: RatioCurve) -> str:
    return "" if curve.rows is None else f" ({count(curve.rows, 'row')})"


def overall_plots(audit: Audit, curves: CutOffCurves) -> list[Plot]:
    over_all = f"Over all {count(audit.scope.rows, 'row')}."
    plots = [_overall_plot(curves, "Approval rate", curves.approval_rates, percent, over_all)]
    if curves.costs is not None:
        over_labelled = f"Over the {count(audit.scope.labelled or 0, 'row')} with an outcome."
        plots.append(_overall_plot(curves, "Expected cost", curves.costs, amount, over_labelled))
    return plots


def _overall_plot(
    curves: CutOffCurves, name: str, values: Sequence[float], show: Format, caption: str
) -> Plot:
    points = tuple(zip(curves.thresholds, values, strict=True))
    details = tuple(f"At {_cut_off_text(cut_off)}: {show(value)}" for cut_off, value in points)
    return blocks.plot(
        f"{name} at each cut-off",
        caption,
        (_x_title(curves), name),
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


def cut_off_table(curves: CutOffCurves, grouping: str | None) -> Table:
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    has_moving_reference = bool(groups and groups[0].references)
    no_cost = "withheld" if curves.costs_withheld else blocks.UNDEFINED
    rows = []
    for index in _tabled_indices(curves):
        threshold = curves.thresholds[index]
        row: list[Cell | str] = [
            Cell(text=_cut_off_text(threshold), detail="in use" if threshold == curves.own else ""),
            percent(curves.approval_rates[index]),
            amount(curves.costs[index]) if curves.costs else no_cost,
        ]
        if has_moving_reference:
            row.append(groups[0].reference_at(index))
        rows.append(row)
    columns = ["Cut-off", "Approved", "Expected cost"]
    if has_moving_reference:
        columns.append("Reference")
    return blocks.table("Some cut-offs", columns, rows, wide=())


def ratio_table(curves: CutOffCurves, grouping: str) -> Table:
    """The ratios with a row for each group, since groups can be many and their names long."""
    indices = _tabled_indices(curves)
    columns = ["Group"]
    for index in indices:
        threshold = curves.thresholds[index]
        columns.append(_cut_off_text(threshold) + (" (in use)" if threshold == curves.own else ""))
    rows: list[list[Cell | str]] = []
    for curve in curves.groups:
        if curve.grouping == grouping:
            ratios = [blocks.estimate_cell(curve.ratios[index], decimal) for index in indices]
            rows.append([curve.group, *ratios])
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
    plots = [
        *(ratio_plot(audit, curves, name) for name in groupings_of(curves)),
        *overall_plots(audit, curves),
    ]
    lead = Paragraph(text=" ".join([MEANING, *caveats(audit, curves)]))
    return Section(key="cut_offs", title="Cut-offs", blocks=(lead, *plots))


def _cut_off_text(threshold: float, digits: int = 4) -> str:
    """A cut-off to so many digits, or in full if it is large: 40,500 and not 4.05e+04."""
    return f"{threshold:,.10g}" if abs(threshold) >= 1000 else f"{threshold:.{digits}g}"


def _x_title(curves: CutOffCurves) -> str:
    if curves.key == "decline_above":
        return f"Declined when {curves.quantity} is above"
    return f"Approved when {curves.quantity} is at least"


def _line_in_use(curves: CutOffCurves) -> tuple[float, str] | None:
    """The position and label of the line that marks the cut-off in use, if there is one."""
    return None if curves.own is None else (curves.own, f"in use: {_cut_off_text(curves.own, 3)}")
