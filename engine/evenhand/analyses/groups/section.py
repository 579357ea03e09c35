"""Charts and tables of the group metrics."""

from collections.abc import Sequence

from evenhand.analyses.groups.error_findings import withheld_in_words
from evenhand.analyses.groups.results import Group, Verdict
from evenhand.analyses.groups.words import METRICS
from evenhand.definition import Definition
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.settings.people import LARGE_GROUP
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Heading, Mark, Paragraph, Point, Section, Table
from evenhand.text.wording import Format, count, percent

INSUFFICIENT = "insufficient n"
UNADJUSTED = (
    "Gaps are not adjusted for anything else that differs between the groups, so they do not "
    "show a cause."
)
_APPROVAL_METRICS = ("impact_ratio", "approval_rate", "denial_ratio")
_MARKS: dict[Verdict, Mark] = {"flagged": "flag", "inconclusive": "caution", "reference": "muted"}


def groups_of(audit: Audit, grouping: str) -> list[Group]:
    return [group for group in audit.groups if group.grouping == grouping]


def measured(audit: Audit, grouping: str) -> list[str]:
    """The metrics that have an estimate for some group, most telling first."""
    groups = groups_of(audit, grouping)
    return [name for name in METRICS if any(getattr(group.metrics, name) for group in groups)]


def verdict_in_words(group: Group) -> str:
    verdict = group.verdict.replace("_", " ")
    if group.flag and group.verdict != "flagged":
        return "reference, flagged" if group.verdict == "reference" else "flagged on its counts"
    if group.verdict == "inconclusive" and group.below_screen:
        return "inconclusive, below screen"
    if group.denial_gap and group.verdict in ("clear", "inconclusive"):
        return "declined more often"
    return f"{verdict}, declined more often" if group.denial_gap else verdict


def metric_chart(audit: Audit, grouping: str, name: str) -> Chart:
    metric = METRICS[name]
    screen = float(exact(definition_of(audit).screen))
    line = {"impact_ratio": screen, "denial_ratio": 1 / screen}.get(name)
    show = metric.show if line is None else wording.beside(line)
    points = [_metric_point(group, name, show) for group in groups_of(audit, grouping)]
    include: tuple[float, ...]
    if name == "mean_prediction":
        include = ()
    elif line is None:
        include = (0,)
    else:
        include = (0, 1)
    return blocks.chart(
        f"{metric.title} by {grouping}",
        f"{metric.meaning} Lines are 95% intervals.",
        points,
        include=include,
        as_percent=metric.show in (percent, wording.points),
        line=None if line is None else (line, f"{line:.4g} screen"),
    )


def _metric_point(group: Group, metric: str, show: Format) -> Point:
    """A group's point in a chart. Only the impact ratio's carries the verdict."""
    label = f"{group.group} (n = {_rows_behind(group, metric):,})"
    estimate = getattr(group.metrics, metric)
    absence = _absence(group, metric)
    if metric != "impact_ratio":
        return blocks.point(label, estimate, show, absence)
    if group.flag:
        absence += ", flagged"
    verdict = verdict_in_words(group).removesuffix(", below screen")
    return blocks.point(label, estimate, show, absence, _mark(group), verdict)


def class_chart(audit: Audit, grouping: str, name: str) -> Chart:
    points = [
        blocks.point(
            f"{group.group} (n = {group.n:,})",
            group.class_shares.get(name),
            percent,
            _absence(group),
        )
        for group in groups_of(audit, grouping)
    ]
    caption = "The share of each group that the model puts in this class. Lines are 95% intervals."
    return blocks.chart(f"Predicted '{name}' by {grouping}", caption, points, as_percent=True)


def predicted_classes(audit: Audit, grouping: str) -> list[str]:
    names = [name for group in groups_of(audit, grouping) for name in group.class_shares]
    return list(dict.fromkeys(names))


def group_tables(audit: Audit, grouping: str) -> list[Table]:
    groups = groups_of(audit, grouping)
    has_approval = audit.scope.approved is not None
    tables = []
    if has_approval:
        tables.append(_approval_table(groups, definition_of(audit)))
    other_metrics = [name for name in measured(audit, grouping) if name not in _APPROVAL_METRICS]
    if other_metrics or not has_approval:
        tables.append(_error_table(audit, groups, other_metrics))
    if classes := predicted_classes(audit, grouping):
        tables.append(_class_table(groups, classes))
    return tables


def reference_in_words(audit: Audit, grouping: str) -> str:
    """Say which group is the reference and why, or why there are no impact ratios."""
    summary = next(summary for summary in audit.groupings if summary.name == grouping)
    why = "as chosen for this audit"
    if not summary.reference_named:
        why = _default_reference(audit)
    reference = f"The reference is '{summary.reference}', {why}."
    if summary.not_evaluable is None:
        return f"{reference} {UNADJUSTED}"
    undefined = f"Impact ratios are undefined here, because {summary.not_evaluable}."
    if audit.scope.approved is None and summary.reference is not None:
        return f"{undefined} {reference} {UNADJUSTED}"
    return undefined


def _default_reference(audit: Audit) -> str:
    """How the reference is chosen when the definition names none."""
    if audit.scope.approved is not None:
        return "the group approved most often"
    has_direction = bool(definition_of(audit).favourable)
    return "the group with the best predictions" if has_direction else "the largest group"


def small_n_in_words(audit: Audit, grouping: str) -> str | None:
    """Name the groups with insufficient n and the rule behind that; None if there are none."""
    small = [
        f"'{group.group}'"
        for group in groups_of(audit, grouping)
        if group.verdict == "insufficient_n"
    ]
    if not small:
        return None
    limits = definition_of(audit).small_n
    rule = count(limits.rows, "row")
    if any(group.good is not None for group in audit.groups):
        rule += f" and {limits.per_outcome} of each true outcome"
    if any(group.labelled is not None and group.good is not None for group in audit.groups):
        rule += f", or {max(LARGE_GROUP, limits.rows):,} rows"
    return (
        f"Insufficient n: {wording.series(small)}. An estimate needs at least {rule}, so only "
        "counts are shown. This is not a pass."
    )


def outcomes_in_words(audit: Audit, grouping: str) -> str:
    """Which error metrics are withheld, and why; empty if none is."""
    summary = next(summary for summary in audit.groupings if summary.name == grouping)
    return withheld_in_words(groups_of(audit, grouping), summary.reference, words_of(audit))


def groups_section(audit: Audit) -> Section | None:
    content: list[Block] = []
    for summary in audit.groupings:
        grouping = summary.name
        notes = [
            reference_in_words(audit, grouping),
            small_n_in_words(audit, grouping),
            outcomes_in_words(audit, grouping),
        ]
        content += [Heading(text=f"By {grouping}"), Paragraph(text=" ".join(filter(None, notes)))]
        if metrics := measured(audit, grouping):
            content.append(metric_chart(audit, grouping, metrics[0]))
        elif classes := predicted_classes(audit, grouping):
            content.append(class_chart(audit, grouping, classes[0]))
        content += group_tables(audit, grouping)
    return Section(key="groups", title="Groups", blocks=tuple(content)) if content else None


def _absence(group: Group, metric: str = "") -> str:
    """What stands in place of an estimate that a group lacks."""
    if not group.is_sufficient:
        return INSUFFICIENT
    if metric in ("", "mean_prediction", *_APPROVAL_METRICS) or group.labelled is None:
        return blocks.UNDEFINED
    return "withheld"


def _mark(group: Group) -> Mark:
    if group.flag:
        return "flag"
    return "caution" if group.denial_gap else _MARKS.get(group.verdict, "plain")


def _rows_behind(group: Group, metric: str) -> int:
    """The number of rows that a metric rests on."""
    if metric in group.rows_behind:
        return group.rows_behind[metric]
    # Ratios, and metrics that one-sided outcomes rule out, have no count. Format 1 has none.
    if metric in ("mean_prediction", *_APPROVAL_METRICS):
        return group.n
    if group.good is None or group.bad is None:
        return group.n if group.labelled is None else group.labelled
    approved = group.good - (group.false_positives or 0) + (group.false_negatives or 0)
    if metric == "bad_rate_among_approved" or group.outcomes_known_for == "approved":
        return approved
    if group.outcomes_known_for == "declined":
        return group.good + group.bad - approved
    by_metric = {"false_positive_rate": group.good, "false_negative_rate": group.bad}
    return by_metric.get(metric, group.good + group.bad)


def _approval_table(groups: Sequence[Group], definition: Definition) -> Table:
    screen = float(exact(definition.screen))
    show = wording.beside(screen)
    has_denials = any(group.metrics.denial_ratio for group in groups)
    show_denials = wording.beside(1 / screen)
    rows = []
    for group in groups:
        absence = _absence(group)
        row: list[Cell | str] = [
            group.group,
            f"{group.n:,}",
            f"{group.approved:,}",
            blocks.estimate_cell(group.metrics.approval_rate, percent, absence),
            blocks.estimate_cell(group.metrics.impact_ratio, show, absence),
        ]
        if has_denials:
            row.append(blocks.estimate_cell(group.metrics.denial_ratio, show_denials, absence))
        needs = f"needs about {group.rows_to_settle:,} rows" if group.rows_to_settle else ""
        row.append(Cell(text=verdict_in_words(group), detail=needs))
        row.append("" if group.shortfall is None else f"{group.shortfall:,}")
        rows.append(row)
    columns = ["Group", "Rows", "Approved", "Approval rate", "Impact ratio", "Verdict", "Shortfall"]
    if has_denials:
        columns.insert(columns.index("Verdict"), "Denial ratio")
    note = "The shortfall is how many more approvals would bring a group to the reference's rate."
    return blocks.table("Approvals", columns, rows, note=note)


def _class_table(groups: Sequence[Group], classes: Sequence[str]) -> Table:
    rows: list[list[Cell | str]] = []
    for group in groups:
        shares = [group.class_shares.get(name) for name in classes]
        cells = [blocks.estimate_cell(share, percent, _absence(group)) for share in shares]
        rows.append([group.group, *cells])
    return blocks.table("Predicted classes", ["Group", *classes], rows)


def _error_table(audit: Audit, groups: Sequence[Group], names: Sequence[str]) -> Table:
    definition = definition_of(audit)
    has_outcomes = groups[0].good is not None

    def size(group: Group) -> Cell:
        if has_outcomes:
            return Cell(text=f"{group.good:,} / {group.bad:,}")
        if group.labelled is None or group.labelled == group.n:
            return Cell(text=f"{group.n:,}")
        return Cell(text=f"{group.n:,}", detail=f"{group.labelled:,} with an outcome")

    def estimate(group: Group, name: str) -> Cell:
        value = getattr(group.metrics, name)
        return blocks.estimate_cell(value, METRICS[name].show, _absence(group, name))

    rows: list[list[Cell | str]] = [
        [group.group, size(group), *(estimate(group, name) for name in names)] for group in groups
    ]
    columns = [
        "Group",
        "Good / bad" if has_outcomes else "Rows",
        *(METRICS[name].title for name in names),
    ]
    notes = []
    if has_outcomes and audit.scope.good_labels:
        values = wording.series(
            [f"'{label}'" for label in audit.scope.good_labels], conjunction="or"
        )
        notes.append(f"Good means only that '{definition.label}' is {values}.")
    if "expected_cost" in names:
        costs = definition.costs
        notes.append(
            f"Declining a row with a good outcome (a false positive) costs "
            f"{costs.false_positive:g}; approving one with a bad outcome (a false negative) costs "
            f"{costs.false_negative:g}."
        )
    title = "Errors" if has_outcomes else "Predictions"
    return blocks.table(title, columns, rows, note=" ".join(notes))
