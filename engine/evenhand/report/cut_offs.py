"""Charts and tables of what other cut-offs would do."""

from evenhand.definition import definition_from
from evenhand.remedies.results import CutOffCurves
from evenhand.report import blocks
from evenhand.report.blocks import Cell, Paragraph, Plot, Section, Series, Table
from evenhand.result import Audit
from evenhand.setting_types import exact
from evenhand.wording import amount, decimal, percent, with_interval

MEANING = "Each cut-off here applies to everyone."
# More lines than this cannot be told apart.
_MAX_LINES = 6


def ratio_plot(audit: Audit, curves: CutOffCurves, grouping: str) -> Plot:
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    lowest = sorted(groups, key=lambda curve: sum(ratio.value for ratio in curve.ratios if ratio))[
        :_MAX_LINES
    ]
    series = [
        Series(
            label=curve.group,
            points=tuple(
                (x, ratio.value) if ratio else None
                for x, ratio in zip(curves.thresholds, curve.ratios, strict=True)
            ),
            details=tuple(
                f"{curve.group} at {x:.4g}: {with_interval(ratio, decimal)}" if ratio else ""
                for x, ratio in zip(curves.thresholds, curve.ratios, strict=True)
            ),
        )
        for curve in groups
        if curve in lowest
    ]
    screen, whose = (
        float(exact(definition_from(audit.definition).screen)),
        "Each group's" if groups[1:] else f"For '{groups[0].group}', the",
    )
    caption = (
        f"{whose} approval rate over that of '{groups[0].reference}', wherever 10 or more of "
        "those are approved."
    )
    caption += f" These are the {_MAX_LINES} lowest of {len(groups)} groups." * (
        len(groups) > _MAX_LINES
    )
    return blocks.plot(
        f"Impact ratio by {grouping} at each cut-off",
        caption,
        (_x_title(curves), "Impact ratio"),
        series,
        include=(0, 1),
        upright=_own(curves),
        level=(screen, f"{screen:g} screen"),
    )


def overall_plots(curves: CutOffCurves) -> list[Plot]:
    plots = []
    for name, values, show in (
        ("Approval rate", curves.approval_rates, percent),
        ("Expected cost", curves.costs, amount),
    ):
        if values is not None:
            points = tuple(zip(curves.thresholds, values, strict=True))
            series = Series(
                label=name,
                points=points,
                details=tuple(f"At {x:.4g}: {show(y)}" for x, y in points),
            )
            plots.append(
                blocks.plot(
                    f"{name} at each cut-off",
                    "Over all rows.",
                    (_x_title(curves), name),
                    [series],
                    include=(0,),
                    as_percent=show is percent,
                    upright=_own(curves),
                )
            )
    return plots


def cut_off_table(curves: CutOffCurves, grouping: str | None) -> Table:
    groups = [curve for curve in curves.groups if curve.grouping == grouping]
    usual = [at for at, x in enumerate(curves.thresholds) if x != curves.own]
    shown = sorted(
        {*usual[4::5], *(at for at, x in enumerate(curves.thresholds) if x == curves.own)}
    )
    rows: list[list[Cell | str]] = [
        [
            Cell(
                text=f"{curves.thresholds[at]:.4g}",
                detail="in use" * (curves.thresholds[at] == curves.own),
            ),
            percent(curves.approval_rates[at]),
            amount(curves.costs[at]) if curves.costs else blocks.UNDEFINED,
            *(blocks.estimate_cell(curve.ratios[at], decimal) for curve in groups),
        ]
        for at in shown
    ]
    return blocks.table(
        "Some cut-offs",
        ["Cut-off", "Approved", "Expected cost", *(f"Ratio of {curve.group}" for curve in groups)],
        rows,
    )


def groupings_of(curves: CutOffCurves) -> list[str]:
    return list(dict.fromkeys(curve.grouping for curve in curves.groups))


def cut_offs_section(audit: Audit) -> Section | None:
    curves = audit.cut_offs
    if curves is None:
        return None
    plots = [
        *(ratio_plot(audit, curves, name) for name in groupings_of(curves)),
        *overall_plots(curves),
    ]
    return Section(key="cut_offs", title="Cut-offs", blocks=(Paragraph(text=MEANING), *plots))


def _x_title(curves: CutOffCurves) -> str:
    return (
        f"Declined when {curves.quantity} is above"
        if curves.key == "decline_above"
        else f"Approved when {curves.quantity} is at least"
    )


def _own(curves: CutOffCurves) -> tuple[float, str] | None:
    return None if curves.own is None else (curves.own, f"in use: {curves.own:.3g}")
