"""Charts and tables of the reasons for declines."""

from collections.abc import Sequence

from evenhand.analyses.groups.section import INSUFFICIENT
from evenhand.analyses.reasons.results import GroupReasons, Reason, ReasonSummary
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Chart, Paragraph, Section, Table
from evenhand.text.wording import count, percent

MEANING = (
    "A reason is a feature that counted against a declined row, compared with a typical one. "
    "It is not advice on what to change: that is the counterfactual."
)


NO_REASON = "is no worse than a typical row in any feature, and so has no reason to give"


def coverage_in_words(summary: ReasonSummary) -> str:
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
    return text + " That is too few to give frequencies." * (not summary.shares)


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
            f"{one.group} ({_explained(one)})",
            one.shares.get(feature),
            percent,
            _absence(one),
        )
        for one in summary.groups
        if one.grouping == grouping
    ]
    caption = (
        "The share of each group's declined rows that have this reason. Lines are 95% intervals."
    )
    return blocks.chart(f"{feature} as a reason, by {grouping}", caption, points, as_percent=True)


def reason_tables(summary: ReasonSummary, grouping: str) -> list[Table]:
    groups = [one for one in summary.groups if one.grouping == grouping]
    rows = [
        [
            one.group,
            f"{one.declined:,}",
            f"{one.explained:,}",
            ", ".join(
                f"{name} {percent(share.value)}"
                for name, share in list(one.shares.items())[:4]
                if share.value
            )
            or _absence(one),
        ]
        for one in groups
    ]
    tables = [
        blocks.table(
            f"Reasons by {grouping}",
            ["Group", "Declined", "Explained", "Most frequent reasons"],
            rows,
            wide=(3,),
        )
    ]
    if bands := next((list(one.bands) for one in groups if one.bands), None):
        rows = [
            [
                one.group,
                "" if one.rows is None else f"{one.rows:,}",
                *(percent(one.bands[band]) if one.bands else INSUFFICIENT for band in bands),
            ]
            for one in groups
        ]
        tables.append(
            blocks.table(
                f"Score bands by {grouping}",
                ["Group", "Rows", *bands],
                rows,
                note="The share of all of each group's rows in each band.",
            )
        )
    return tables


def reasons_in_words(reasons: Sequence[Reason]) -> list[str]:
    return [f"{reason.feature} is {wording.cell(reason.value)}" for reason in reasons]


def reasons_section(audit: Audit) -> Section | None:
    summary = audit.reason_summary
    if summary is None:
        return None
    tables = [
        table
        for name in dict.fromkeys(one.grouping for one in summary.groups)
        for table in reason_tables(summary, name)
    ]
    lead = Paragraph(text=" ".join([MEANING, coverage_in_words(summary), *whose_decisions(audit)]))
    return Section(
        key="reasons",
        title="Reasons",
        blocks=(lead, *[reason_chart(summary, 6)] * bool(summary.shares), *tables),
    )


def _explained(reasons: ReasonSummary | GroupReasons) -> str:
    """The declined rows that shares rest on."""
    if reasons.explained < reasons.declined:
        return f"{reasons.explained:,} of {reasons.declined:,} declined"
    return f"{reasons.declined:,} declined"


def _absence(group: GroupReasons) -> str:
    return "none declined" if not group.declined else INSUFFICIENT
