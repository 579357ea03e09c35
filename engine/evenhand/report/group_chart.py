"""The chart of page one, which is also its table: a row for each group that matters most."""

from collections.abc import Sequence

from evenhand.analyses.groups.count_words import in_counts, size_in_words
from evenhand.analyses.groups.results import Group
from evenhand.analyses.groups.verdict_words import (
    approval_verdict,
    is_reference,
    prediction_contrast,
    prediction_verdict,
)
from evenhand.report.matters.gaps import short_of_screen
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.text import blocks, wording
from evenhand.text.blocks import GroupChart, GroupRow, Mark, Point
from evenhand.text.group_phrases import is_unknown
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, count, percent, signed

MOST_ROWS = 12
_URGENCY: dict[Mark, int] = {"flag": 0, "caution": 1, "plain": 2, "muted": 3}


def group_chart(audit: Audit) -> GroupChart | None:
    """The chart of approvals, or else of predictions. None where the audit has neither."""
    crossed = {grouping.title for grouping in definition_of(audit).groups if grouping.cross}
    groups = [group for group in audit.groups if group.grouping not in crossed]
    groups = _in_natural_order(groups)
    if groups and audit.scope.approved is not None:
        return _approval_chart(audit, groups)
    if any(group.metrics.mean_prediction for group in groups):
        return _prediction_chart(audit, groups)
    return None


def _in_natural_order(groups: Sequence[Group]) -> list[Group]:
    """Within each grouping, put a band such as `<25` first, and `>74` and unknown groups last."""
    groupings = list(dict.fromkeys(group.grouping for group in groups))

    def place(group: Group) -> tuple[int, bool, bool, bool]:
        is_lowest = group.group.lower().startswith(("<", "under "))
        is_highest = group.group.lower().startswith((">", "over "))
        return groupings.index(group.grouping), is_unknown(group.group), not is_lowest, is_highest

    return sorted(groups, key=place)


def _approval_chart(audit: Audit, groups: Sequence[Group]) -> GroupChart:
    words = words_of(audit)
    terms = words.terms
    screen = float(exact(definition_of(audit).screen))
    rows = _most_telling(audit, groups, [_approval_row(group, words, screen) for group in groups])
    caption = (
        f"The ratio is a group's {terms.approval} rate over its reference group's. The screen "
        "is a rule of thumb for a gap that needs a reason. Lines and brackets are 95% "
        f"intervals. {_basis(audit)}{_left_out(groups, rows)}"
    ).strip()
    if any(group.bounds for group in groups):
        caption += " Those of unknown group could take some ratios across the screen."
    return GroupChart(
        title=f"Who is {terms.approved}",
        caption=caption,
        columns=("Group", capital(terms.people), capital(terms.approved), "Ratio", "Verdict"),
        rows=tuple(rows),
        axis=blocks.axis([0, 1, *_drawn_values(rows)]),
        line=(screen, f"{screen:.4g} screen"),
    )


def _approval_row(group: Group, words: Words, screen: float) -> GroupRow:
    verdict, mark = approval_verdict(group, words)
    label = words.group_label(group.group)
    point = blocks.point(label, group.metrics.impact_ratio, wording.beside(screen), "", mark)
    if group.verdict == "reference":
        point = Point(label=label, text=point.text, value=point.value, mark=mark)
    rate = group.metrics.approval_rate
    return GroupRow(
        grouping=capital(words.grouping(group.grouping)),
        point=point.model_copy(update={"mark": mark}),
        people=size_in_words(group),
        rate=percent(rate.value) if rate else _counts(group),
        verdict=verdict,
    )


def _counts(group: Group) -> str:
    """The approvals of a group too small for a rate, where they are what it is judged on."""
    return in_counts(group, group.approvals) if group.rate is None else ""


def _basis(audit: Audit) -> str:
    """The sentences that say how the figures differ from plain counts, each with a space after."""
    words = words_of(audit)
    text = ""
    if audit.scope.effective_rows is not None:
        text += f"Figures are weighted, and the numbers of {words.terms.people} are not. "
    if probable := definition_of(audit).probable_groupings:
        names = wording.series([words.grouping(name) for name in probable])
        text += f"Figures by {names} rest on probabilities, whose own error no interval covers. "
    return text


def _prediction_chart(audit: Audit, groups: Sequence[Group]) -> GroupChart:
    words = words_of(audit)
    rows = _most_telling(audit, groups, [_prediction_row(audit, group, words) for group in groups])
    charted = next(group for group in groups if group.metrics.mean_prediction)
    means = [
        (group.weight_share or group.n, group.metrics.mean_prediction.value)
        for group in groups
        if group.grouping == charted.grouping and group.metrics.mean_prediction
    ]
    overall = sum(size * mean for size, mean in means) / sum(size for size, _ in means)
    caption = (
        "The gap is a group's average less its reference group's. Lines and brackets are 95% "
        f"intervals. {_basis(audit)}{_left_out(groups, rows)}"
    )
    return GroupChart(
        title=f"The average {words.prediction} of each group",
        caption=caption.strip(),
        columns=("Group", capital(words.terms.people), "Gap", "Average", "Verdict"),
        rows=tuple(rows),
        axis=blocks.axis([overall, *_drawn_values(rows)], steps=3),
        line=(overall, "average"),
    )


def _prediction_row(audit: Audit, group: Group, words: Words) -> GroupRow:
    contrast = prediction_contrast(audit, group)
    verdict, mark = prediction_verdict(audit, group)
    label = words.group_label(group.group)
    return GroupRow(
        grouping=capital(words.grouping(group.grouping)),
        point=blocks.point(label, group.metrics.mean_prediction, amount, "", mark),
        people=size_in_words(group),
        rate="" if contrast is None else signed(amount)(contrast.difference),
        verdict=verdict,
    )


def _most_telling(
    audit: Audit, groups: Sequence[Group], rows: Sequence[GroupRow]
) -> list[GroupRow]:
    """Choose the rows that fit, each with its reference, and keep their order."""
    references = {
        group.grouping: place for place, group in enumerate(groups) if is_reference(audit, group)
    }

    definition = definition_of(audit)

    def rank(place: int) -> tuple[int, bool, float, int]:
        group = groups[place]
        reference = groups[references.get(group.grouping, place)]
        weight = short_of_screen(group, reference.approvals.value, definition)
        urgency = _URGENCY[rows[place].point.mark]
        return urgency, is_unknown(group.group), -weight, -group.n

    chosen: set[int] = set()
    for place in sorted(range(len(groups)), key=rank):
        with_it = chosen | {place, references.get(groups[place].grouping, place)}
        if len(with_it) <= MOST_ROWS:
            chosen = with_it
    return [rows[place] for place in sorted(chosen)]


def _left_out(groups: Sequence[Group], rows: Sequence[GroupRow]) -> str:
    others = len(groups) - len(rows)
    return f"The section on groups has {count(others, 'more group')}." if others else ""


def _drawn_values(rows: Sequence[GroupRow]) -> list[float]:
    values = [(row.point.value, row.point.low, row.point.high) for row in rows]
    return [value for triple in values for value in triple if value is not None]
