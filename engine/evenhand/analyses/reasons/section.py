"""Charts and tables of the reasons for declines."""

from collections.abc import Sequence

from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.analyses.reasons.results import GroupReasons, Reason, ReasonSummary
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Chart, Paragraph, Section, Table
from evenhand.text.wording import count, percent

MEANING = (
    "A reason is a feature that counted against a declined row, compared with a typical one. "
    "It is not advice on what to change: that is the counterfactual."
)
NO_REASON = "is no worse than a typical row in any feature, and so has no reason to give"


def coverage_in_words(summary: ReasonSummary) -> str:
    """Say how many of the declined rows had their reasons worked out."""
    text = f"Up to four were worked out for each of the {count(summary.declined, 'declined row')}."
    if summary.explained < summary.declined:
        text = (
            f"They were worked out for a weighted sample of {summary.explained:,} of the "
            f"{summary.declined:,} declined rows."
        )
    if summary.without_reason:
        text += (
            f" Each of {summary.without_reason:,} of them {NO_REASON}: the cut-off asks for "
            "more than typical."
        )
    if not summary.shares:
        text += " That is too few to give frequencies."
    return text


def reason_chart(summary: ReasonSummary, limit: int = 10) -> Chart:
    points = [
        blocks.point(name, share, percent)
        for name, share in list(summary.shares.items())[:limit]
        if share.value
    ]
    caption = (
        f"The share of declined rows that have it among their reasons, from {_explained(summary)}. "
        "Lines are 95% intervals."
    )
    return blocks.chart("The most frequent reasons", caption, points, as_percent=True, bars=True)


def reason_group_chart(summary: ReasonSummary, grouping: str, feature: str) -> Chart:
    points = [
        blocks.point(
            f"{group.group} ({_explained(group)})",
            group.shares.get(feature),
            percent,
            _absence(group),
        )
        for group in summary.groups
        if group.grouping == grouping
    ]
    caption = (
        "The share of each group's declined rows that have this reason. Lines are 95% intervals."
    )
    return blocks.chart(f"{feature} as a reason, by {grouping}", caption, points, as_percent=True)


def reason_tables(summary: ReasonSummary, grouping: str) -> list[Table]:
    groups = [group for group in summary.groups if group.grouping == grouping]
    tables = [_frequency_table(groups, grouping)]
    if any(group.bands for group in groups):
        tables.append(_band_table(groups, grouping))
    return tables


def _frequency_table(groups: Sequence[GroupReasons], grouping: str) -> Table:
    rows = [
        [group.group, f"{group.declined:,}", f"{group.explained:,}", _most_frequent(group)]
        for group in groups
    ]
    columns = ["Group", "Declined", "Explained", "Most frequent reasons"]
    return blocks.table(f"Reasons by {grouping}", columns, rows, wide=(3,))


def _most_frequent(group: GroupReasons) -> str:
    leading = list(group.shares.items())[:4]
    reasons = [f"{name} {percent(share.value)}" for name, share in leading if share.value]
    return ", ".join(reasons) or _absence(group)


def _band_table(groups: Sequence[GroupReasons], grouping: str) -> Table:
    bands = next(list(group.bands) for group in groups if group.bands)
    rows = []
    for group in groups:
        size = "" if group.rows is None else f"{group.rows:,}"
        shares = [percent(group.bands[band]) if group.bands else TOO_FEW for band in bands]
        rows.append([group.group, size, *shares])
    note = "The share of all of each group's rows in each band."
    return blocks.table(f"Score bands by {grouping}", ["Group", "Rows", *bands], rows, note=note)


def reasons_in_words(reasons: Sequence[Reason]) -> list[str]:
    return [f"{reason.feature} is {wording.cell(reason.value)}" for reason in reasons]


def reasons_section(audit: Audit) -> Section | None:
    summary = audit.reason_summary
    if summary is None:
        return None
    sentences = [MEANING, coverage_in_words(summary), *whose_decisions(audit)]
    if left_out := rows_left_out_in_words(audit, "each row's own reasons"):
        sentences.append(left_out)
    content: list[Block] = [Paragraph(text=" ".join(sentences))]
    if summary.shares:
        content.append(reason_chart(summary, limit=6))
    for grouping in dict.fromkeys(group.grouping for group in summary.groups):
        content += reason_tables(summary, grouping)
    return Section(key="reasons", title="Reasons", blocks=tuple(content))


def _explained(reasons: ReasonSummary | GroupReasons) -> str:
    """The declined rows that shares rest on."""
    if reasons.explained < reasons.declined:
        return f"{reasons.explained:,} of {reasons.declined:,} declined"
    return f"{reasons.declined:,} declined"


def _absence(group: GroupReasons) -> str:
    return "none declined" if not group.declined else TOO_FEW
