"""Charts and tables of the group metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenhand import wording
from evenhand.definition import Definition, definition_from
from evenhand.groups.results import Group, Verdict
from evenhand.report import blocks
from evenhand.report.blocks import Block, Cell, Chart, Heading, Mark, Paragraph, Section, Table
from evenhand.result import Audit
from evenhand.setting_types import exact
from evenhand.wording import Format, amount, count, percent

INSUFFICIENT = "insufficient n"
_MARKS: dict[Verdict, Mark] = {"flagged": "flag", "inconclusive": "caution", "reference": "muted"}


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    show: Format


METRICS = {
    "impact_ratio": Metric(
        "Impact ratio",
        "The group's approval rate divided by the reference group's.",
        wording.decimal,
    ),
    "approval_rate": Metric("Approval rate", "The share of the group that is approved.", percent),
    "false_positive_rate": Metric(
        "Good but declined",
        "The false-positive rate: the share of good applicants declined.",
        percent,
    ),
    "false_negative_rate": Metric(
        "Bad but approved",
        "The false-negative rate: the share of bad applicants approved.",
        percent,
    ),
    "calibration_gap": Metric(
        "Calibration gap",
        "Predicted risk less the observed share of bad outcomes; above 0, risk is overstated.",
        wording.points,
    ),
    "expected_cost": Metric(
        "Expected cost", "The mean cost of wrong decisions for each applicant.", amount
    ),
    "mean_prediction": Metric("Mean prediction", "The mean of the model's predictions.", amount),
    "mean_error": Metric(
        "Mean error", "Prediction less outcome; above 0, the model predicts too high.", amount
    ),
    "mean_absolute_error": Metric(
        "Mean absolute error", "How far predictions are from outcomes, either way.", amount
    ),
    "error_rate": Metric(
        "Wrong class", "The share of rows whose predicted class is wrong.", percent
    ),
}


def groups_of(audit: Audit, grouping: str) -> list[Group]:
    return [group for group in audit.groups if group.grouping == grouping]


def measured(audit: Audit, grouping: str) -> list[str]:
    """The metrics that have an estimate for some group, most telling first."""
    groups = groups_of(audit, grouping)
    return [name for name in METRICS if any(getattr(group.metrics, name) for group in groups)]


def verdict_in_words(group: Group) -> str:
    if group.verdict == "inconclusive" and group.below_screen:
        return "inconclusive, below screen"
    return group.verdict.replace("_", " ")


def metric_chart(audit: Audit, grouping: str, name: str) -> Chart:
    metric, definition = METRICS[name], definition_from(audit.definition)
    screen, is_ratio = float(exact(definition.screen)), name == "impact_ratio"
    points = [
        blocks.point(
            f"{group.group} (n = {group.n:,})",
            getattr(group.metrics, name),
            wording.beside(screen) if is_ratio else metric.show,
            _absence(group),
            _MARKS.get(group.verdict, "plain") if is_ratio else "plain",
            group.verdict if is_ratio else "",
        )
        for group in groups_of(audit, grouping)
    ]
    return blocks.chart(
        f"{metric.title} by {grouping}",
        f"{metric.meaning} Lines are 95% intervals.",
        points,
        include={"impact_ratio": (0, 1), "mean_prediction": ()}.get(name, (0,)),
        as_percent=metric.show in (percent, wording.points),
        line=(screen, f"{screen:g} screen") if is_ratio else None,
    )


def class_chart(audit: Audit, grouping: str, name: str) -> Chart:
    points = [
        blocks.point(f"{g.group} (n = {g.n:,})", g.class_shares.get(name), percent, _absence(g))
        for g in groups_of(audit, grouping)
    ]
    caption = "The share of each group that the model puts in this class. Lines are 95% intervals."
    return blocks.chart(f"Predicted '{name}' by {grouping}", caption, points, as_percent=True)


def predicted_classes(audit: Audit, grouping: str) -> list[str]:
    return list(dict.fromkeys(name for g in groups_of(audit, grouping) for name in g.class_shares))


def group_tables(audit: Audit, grouping: str) -> list[Table]:
    groups, definition = groups_of(audit, grouping), definition_from(audit.definition)
    tables = [_approvals(groups, definition)] if audit.scope.approved is not None else []
    names = [name for name in measured(audit, grouping) if name not in list(METRICS)[:2]]
    if names or not tables:
        tables.append(_errors(groups, names, definition))
    if classes := predicted_classes(audit, grouping):
        rows: list[list[Cell | str]] = [
            [
                g.group,
                *(
                    blocks.estimate_cell(g.class_shares.get(c), percent, _absence(g))
                    for c in classes
                ),
            ]
            for g in groups
        ]
        tables.append(blocks.table("Predicted classes", ["Group", *classes], rows))
    return tables


def reference_in_words(audit: Audit, grouping: str) -> str:
    summary = next(summary for summary in audit.groupings if summary.name == grouping)
    if summary.not_evaluable:
        return f"Impact ratios are undefined here, because {summary.not_evaluable}."
    why = "as chosen for this audit" if summary.reference_named else "the group approved most often"
    return f"The reference is '{summary.reference}', {why}."


def small_n_in_words(audit: Audit, grouping: str) -> str | None:
    small = [f"'{g.group}'" for g in groups_of(audit, grouping) if g.verdict == "insufficient_n"]
    if not small:
        return None
    limits = definition_from(audit.definition).small_n
    rule = count(limits.rows, "row")
    if any(group.good is not None for group in audit.groups):
        rule += f" and {limits.per_outcome} of each true outcome"
    return (
        f"Insufficient n: {wording.series(small)}. An estimate needs at least {rule}, so only "
        "counts are shown. This is not a pass."
    )


def groups_section(audit: Audit) -> Section | None:
    content: list[Block] = []
    for summary in audit.groupings:
        name = summary.name
        notes = [reference_in_words(audit, name), small_n_in_words(audit, name)]
        content += [Heading(text=f"By {name}"), Paragraph(text=" ".join(filter(None, notes)))]
        charts = [metric_chart(audit, name, metric) for metric in measured(audit, name)[:1]]
        content += charts or [
            class_chart(audit, name, c) for c in predicted_classes(audit, name)[:1]
        ]
        content += group_tables(audit, name)
    return Section(key="groups", title="Groups", blocks=tuple(content)) if content else None


def _absence(group: Group) -> str:
    return INSUFFICIENT if group.verdict == "insufficient_n" else blocks.UNDEFINED


def _approvals(groups: Sequence[Group], definition: Definition) -> Table:
    show = wording.beside(float(exact(definition.screen)))
    rows: list[list[Cell | str]] = [
        [
            group.group,
            f"{group.n:,}",
            f"{group.approved:,}",
            blocks.estimate_cell(group.metrics.approval_rate, percent, _absence(group)),
            blocks.estimate_cell(group.metrics.impact_ratio, show, _absence(group)),
            Cell(
                text=verdict_in_words(group),
                detail=f"needs about {group.rows_to_settle:,} rows" if group.rows_to_settle else "",
            ),
            "" if group.shortfall is None else f"{group.shortfall:,}",
        ]
        for group in groups
    ]
    columns = ["Group", "Rows", "Approved", "Approval rate", "Impact ratio", "Verdict", "Shortfall"]
    note = "The shortfall is how many more approvals would bring a group to the reference's rate."
    return blocks.table("Approvals", columns, rows, note=note)


def _errors(groups: Sequence[Group], names: Sequence[str], definition: Definition) -> Table:
    has_outcomes = groups[0].good is not None
    rows: list[list[Cell | str]] = [
        [
            group.group,
            f"{group.good:,} / {group.bad:,}" if has_outcomes else f"{group.n:,}",
            *(
                blocks.estimate_cell(
                    getattr(group.metrics, name), METRICS[name].show, _absence(group)
                )
                for name in names
            ),
        ]
        for group in groups
    ]
    columns = [
        "Group",
        "Good / bad" if has_outcomes else "Rows",
        *(METRICS[n].title for n in names),
    ]
    note, costs = "", definition.costs
    if "expected_cost" in names:
        note = (
            f"Declining a good applicant (a false positive) costs {costs.false_positive:g}; "
            f"approving a bad one (a false negative) costs {costs.false_negative:g}."
        )
    return blocks.table("Errors" if has_outcomes else "Predictions", columns, rows, note=note)
