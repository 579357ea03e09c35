"""The section on groups: its charts, and the sentences beside them."""

from evenhand.analyses.groups.count_words import size_in_words
from evenhand.analyses.groups.error_findings import withheld_in_words
from evenhand.analyses.groups.probable_findings import place_in_words, probable_in_words
from evenhand.analyses.groups.results import Group
from evenhand.analyses.groups.tables_section import (
    APPROVAL_METRICS,
    absence,
    group_tables,
    groups_of,
    measured,
    predicted_classes,
)
from evenhand.analyses.groups.unknown_findings import unsettled_by_unknown
from evenhand.analyses.groups.verdict_words import approval_verdict, verdicts_explained
from evenhand.analyses.groups.words import METRICS
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.settings.people import LARGE_GROUP
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Chart, Heading, Paragraph, Point, Section
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, percent

UNADJUSTED = (
    "Gaps are not adjusted for anything else that differs between the groups, so they do not "
    "show a cause."
)


def metric_chart(audit: Audit, grouping: str, name: str) -> Chart:
    words = words_of(audit)
    metric = METRICS[name]
    screen = float(exact(definition_of(audit).screen))
    line = {"impact_ratio": screen, "denial_ratio": 1 / screen}.get(name)
    show = metric.show if line is None else wording.beside(line)
    points = [_metric_point(group, name, show, words) for group in groups_of(audit, grouping)]
    include: tuple[float, ...]
    if name == "mean_prediction":
        include = ()
    elif line is None:
        include = (0,)
    else:
        include = (0, 1)
    return blocks.chart(
        f"{metric.title_in(words)} by {words.grouping(grouping)}",
        f"{metric.meaning_in(words)} {_how_to_read(words)}",
        points,
        include=include,
        as_percent=metric.show in (percent, wording.points),
        line=None if line is None else (line, f"{line:.4g} screen"),
    )


def _how_to_read(words: Words) -> str:
    return f"Lines are 95% intervals, and brackets hold the number of {words.terms.people}."


def _metric_point(group: Group, metric: str, show: Format, words: Words) -> Point:
    """A group's point in a chart. Only the impact ratio's carries the verdict."""
    rows = size_in_words(group) if group.is_probable else f"{_rows_behind(group, metric):,}"
    label = f"{words.group_label(group.group)} ({rows})"
    estimate = getattr(group.metrics, metric)
    if metric != "impact_ratio":
        return blocks.point(label, estimate, show, absence(group, metric))
    verdict, mark = approval_verdict(group, words)
    return blocks.point(label, estimate, show, verdict.lower(), mark, f"({verdict.lower()})")


def class_chart(audit: Audit, grouping: str, name: str) -> Chart:
    words = words_of(audit)
    points = [
        blocks.point(
            f"{words.group_label(group.group)} ({group.n:,})",
            group.class_shares.get(name),
            percent,
            absence(group),
        )
        for group in groups_of(audit, grouping)
    ]
    title = f"Predicted as {words.value(name)}, by {words.grouping(grouping)}"
    caption = f"The share of each group that the model puts in this class. {_how_to_read(words)}"
    return blocks.chart(title, caption, points, as_percent=True)


def reference_in_words(audit: Audit, grouping: str) -> str:
    """Say which group is the reference and why, and why there are no impact ratios if so."""
    words = words_of(audit)
    summary = next(summary for summary in audit.groupings if summary.name == grouping)
    has_decisions = audit.scope.approved is not None
    sentences = []
    if not has_decisions:
        sentences.append("This audit has no yes-or-no decision, so there are no impact ratios.")
    elif summary.not_evaluable:
        return f"There are no impact ratios here, because {retold(summary.not_evaluable, words)}."
    if summary.reference is not None:
        why = "as chosen for this audit" if summary.reference_named else _default_reference(audit)
        reference = words.group(grouping, summary.reference)
        sentences += [f"The reference is {reference}, {why}.", UNADJUSTED]
    return " ".join(sentences)


def _default_reference(audit: Audit) -> str:
    """How the reference is chosen when the definition names none."""
    words = words_of(audit)
    if audit.scope.approved is not None:
        return f"the group {words.terms.approved} most often"
    if definition_of(audit).favourable:
        return f"the group with the most favourable {words.prediction}"
    return "the largest group"


def small_n_in_words(audit: Audit, grouping: str) -> str | None:
    """Name the groups that are too small and the rule behind that; None if there are none."""
    small = [group.group for group in groups_of(audit, grouping) if not group.is_sufficient]
    if not small:
        return None
    words = words_of(audit)
    limits = definition_of(audit).small_n
    rule = words.people(limits.rows)
    groups = groups_of(audit, grouping)
    if any(group.good is not None for group in groups):
        rule += f" and {limits.per_outcome} with each outcome"
    if any(group.labelled is not None and group.good is not None for group in groups):
        rule += f", or {words.people(max(LARGE_GROUP, limits.rows))}"
    if any(group.effective_n is not None for group in groups):
        rule += ", by its effective size"
    return (
        f"There are too few {words.groups(grouping, small, limit=6)} for an estimate, so only "
        f"counts are shown. A group needs at least {rule}. This is not a pass."
    )


def outcomes_in_words(audit: Audit, grouping: str) -> str:
    """Which error metrics are withheld, and why; empty if none is."""
    summary = next(summary for summary in audit.groupings if summary.name == grouping)
    return withheld_in_words(groups_of(audit, grouping), summary.reference, words_of(audit))


def estimation_in_words(audit: Audit, grouping: str) -> str:
    """How a probable grouping's rates are estimated, with any warning. Empty for other ones."""
    if grouping not in definition_of(audit).probable_groupings:
        return ""
    if audit.scope.approved is None:
        return "No one's group is known, so predictions were not compared. This is not a pass."
    words = words_of(audit)
    return f"{probable_in_words(words)} {place_in_words(audit, words)}".strip()


def groups_section(audit: Audit) -> Section | None:
    if not audit.groupings:
        return None
    words = words_of(audit)
    content: list[Block] = []
    for summary in audit.groupings:
        grouping = summary.name
        content.append(Heading(text=f"By {words.grouping(grouping)}"))
        content.append(Paragraph(text=reference_in_words(audit, grouping)))
        if estimation := estimation_in_words(audit, grouping):
            content.append(Paragraph(text=estimation))
        if metrics := measured(audit, grouping):
            content.append(metric_chart(audit, grouping, metrics[0]))
        elif classes := predicted_classes(audit, grouping):
            content.append(class_chart(audit, grouping, classes[0]))
        caveats = [small_n_in_words(audit, grouping), outcomes_in_words(audit, grouping)]
        caveats.append(unsettled_by_unknown(groups_of(audit, grouping), words))
        if any(caveats):
            content.append(Paragraph(text=" ".join(filter(None, caveats))))
        content += group_tables(audit, grouping)
    if audit.scope.approved is not None:
        content += [Heading(text="The verdicts"), Paragraph(text=verdicts_explained(words))]
    return Section(key="groups", title="Groups", blocks=tuple(content))


def _rows_behind(group: Group, metric: str) -> int:
    """The number of rows that a metric rests on."""
    if metric in group.rows_behind:
        return group.rows_behind[metric]
    # Ratios, and metrics that one-sided outcomes rule out, have no count. Format 1 has none.
    if metric in ("mean_prediction", *APPROVAL_METRICS):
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
