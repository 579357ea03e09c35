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
    ranked = sorted(groups, key=lambda curve: sum(ratio.value for ratio in curve.ratios if ratio))
    series = [_ratio_series(curves, curve) for curve in groups if curve in ranked[:_MAX_LINES]]
    screen = float(exact(definition_of(audit).screen))
    whose = "Each group's" if groups[1:] else f"For '{groups[0].group}'{_rows(groups[0])}, the"
    reference = f"'{groups[0].reference}'"
    if groups[0].references:
        reference = "the group approved most often at that cut-off"
    caption = (
        f"{whose} approval rate over that of {reference}, wherever 10 or more of those are "
        "approved. Groups with too few rows have no line."
    )
    if groups[0].references:
        caption += (
            f" That is not always '{groups[0].reference}'; name a reference to hold it still."
        )
    if len(groups) > _MAX_LINES:
        caption += f" These are the {_MAX_LINES} lowest of {len(groups)} groups."
    return blocks.plot(
        f"Impact ratio by {grouping} at each cut-off",
        caption,
        (_x_title(curves), "Impact ratio"),
        series,
        include=(0, 1),
        upright=_own(curves),
        level=(screen, f"{screen:g} screen"),
    )


def _ratio_series(curves: CutOffCurves, curve: RatioCurve) -> Series:
    points = []
    details = []
    for index, (x, ratio) in enumerate(zip(curves.thresholds, curve.ratios, strict=True)):
        points.append((x, ratio.value) if ratio else None)
        if ratio is None:
            details.append("")
        elif ratio.method == "reference":
            details.append(f"{curve.group} at {x:.4g}: the reference")
        else:
            figure = f"{with_interval(ratio, decimal)}, against {curve.reference_at(index)}"
            details.append(f"{curve.group} at {x:.4g}: {figure}")
    return Series(label=curve.group + _rows(curve), points=tuple(points), details=tuple(details))


def _rows(curve: RatioCurve) -> str:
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
    details = tuple(f"At {x:.4g}: {show(y)}" for x, y in points)
    return blocks.plot(
        f"{name} at each cut-off",
        caption,
        (_x_title(curves), name),
        [Series(label=name, points=points, details=details)],
        include=(0,),
        as_percent=show is percent,
        upright=_own(curves),
    )


def caveats(audit: Audit, curves: CutOffCurves) -> list[str]:
    """Sentences on what the curves leave out."""
    # Where a score was recorded, it is that which the curves cut.
    sentences = [] if definition_of(audit).score else whose_decisions(audit)
    if curves.costs_withheld is not None:
        sentences.append(f"Expected cost is withheld, since {curves.costs_withheld}.")
    return sentences


def cut_off_table(curves: CutOffCurves, grouping: str | None) -> Table:
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    usual = [at for at, x in enumerate(curves.thresholds) if x != curves.own]
    shown = sorted(
        {*usual[4::5], *(at for at, x in enumerate(curves.thresholds) if x == curves.own)}
    )
    moving = [curve for curve in groups[:1] if curve.references]
    no_cost = "withheld" if curves.costs_withheld else blocks.UNDEFINED
    rows: list[list[Cell | str]] = [
        [
            Cell(
                text=f"{curves.thresholds[at]:.4g}",
                detail="in use" * (curves.thresholds[at] == curves.own),
            ),
            percent(curves.approval_rates[at]),
            amount(curves.costs[at]) if curves.costs else no_cost,
            *(curve.reference_at(at) for curve in moving),
            *(blocks.estimate_cell(curve.ratios[at], decimal) for curve in groups),
        ]
        for at in shown
    ]
    columns = ["Cut-off", "Approved", "Expected cost", *("Reference" for _ in moving)]
    columns += [f"Ratio of {curve.group}" for curve in groups]
    return blocks.table("Some cut-offs", columns, rows)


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


def _x_title(curves: CutOffCurves) -> str:
    return (
        f"Declined when {curves.quantity} is above"
        if curves.key == "decline_above"
        else f"Approved when {curves.quantity} is at least"
    )


def _own(curves: CutOffCurves) -> tuple[float, str] | None:
    return None if curves.own is None else (curves.own, f"in use: {curves.own:.3g}")
