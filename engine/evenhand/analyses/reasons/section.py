"""Charts and tables of the reasons for declines."""

from collections.abc import Callable, Sequence

from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.analyses.reasons.results import GroupReasons, Reason, ReasonSummary
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.result import Audit, definition_of, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Chart, Paragraph, Section, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, percent

NO_REASON = "is no worse than a typical one in anything, and so has no reason to be given"
UNSETTLED = (
    "These reasons are not settled. They are estimated from a sample, and are so close that a "
    "larger one could put another first or name a different one."
)


def meaning_in_words(words: Words) -> str:
    terms = words.terms
    return (
        f"A reason is something that counted against a {terms.declined} {terms.person}, compared "
        "with a typical one. It is not advice on what to change: that is the counterfactual."
    )


def reason_titles(audit: Audit) -> Callable[[str], str]:
    """How reasons are printed: a text as the analyst wrote it, and a column by its name."""
    texts = definition_of(audit).reason_texts
    words = words_of(audit)
    return lambda name: name if name in texts else capital(words.column(name))


def coverage_in_words(summary: ReasonSummary, words: Words) -> str:
    """Say how many of the declined had their reasons worked out."""
    terms = words.terms
    declined = f"{words.people(summary.declined)} whom the model {terms.declines}"
    text = f"Up to four reasons were worked out for each of the {declined}."
    if summary.explained < summary.declined:
        text = (
            f"Reasons were worked out for a weighted sample of {summary.explained:,} of the "
            f"{declined}."
        )
    if summary.without_reason:
        text += (
            f" For {summary.without_reason:,} of them there is no reason to give: they are no "
            "worse than typical in anything, but the cut-off asks for more than typical."
        )
    if summary.unsettled:
        text += (
            f" For {summary.unsettled:,} of them the reasons are not settled: they are estimated, "
            "and so close that a larger sample could put another first or name a different one. "
            "These are marked in the list of reasons."
        )
    if summary.listed is not None:
        text += f" Any list of single reasons holds only the first {summary.listed:,}."
    if not summary.shares:
        text += " That is too few to give frequencies."
    return text


def reason_chart(audit: Audit, summary: ReasonSummary, limit: int = 10) -> Chart:
    words = words_of(audit)
    terms = words.terms
    title_of = reason_titles(audit)
    points = [
        blocks.point(title_of(name), share, percent)
        for name, share in list(summary.shares.items())[:limit]
        if share.value
    ]
    caption = (
        f"The share of {terms.declined} {terms.people} who have it among their reasons, from "
        f"{_explained(summary, words)}. Lines are 95% intervals."
    )
    return blocks.chart("The most frequent reasons", caption, points, as_percent=True, bars=True)


def reason_group_chart(audit: Audit, summary: ReasonSummary, grouping: str, reason: str) -> Chart:
    words = words_of(audit)
    terms = words.terms
    points = [
        blocks.point(
            f"{words.group_label(group.group)} ({_explained(group, words)})",
            group.shares.get(reason),
            percent,
            _absence(group, words),
        )
        for group in summary.groups
        if group.grouping == grouping
    ]
    caption = (
        f"The share of each group's {terms.declined} {terms.people} who have this reason. Lines "
        "are 95% intervals."
    )
    title = f"{reason_titles(audit)(reason)}, as a reason, by {words.grouping(grouping)}"
    return blocks.chart(title, caption, points, as_percent=True)


def reason_tables(audit: Audit, summary: ReasonSummary, grouping: str) -> list[Table]:
    groups = [group for group in summary.groups if group.grouping == grouping]
    tables = [_frequency_table(audit, groups, grouping)]
    if any(group.bands for group in groups):
        tables.append(_band_table(groups, grouping, words_of(audit)))
    return tables


def _frequency_table(audit: Audit, groups: Sequence[GroupReasons], grouping: str) -> Table:
    words = words_of(audit)
    title_of = reason_titles(audit)
    rows = [
        [
            words.group_label(group.group),
            f"{group.declined:,}",
            f"{group.explained:,}",
            _most_frequent(group, title_of) or _absence(group, words),
        ]
        for group in groups
    ]
    columns = ["Group", capital(words.terms.declined), "Explained", "Most frequent reasons"]
    return blocks.table(f"Reasons by {words.grouping(grouping)}", columns, rows, wide=(3,))


def _most_frequent(group: GroupReasons, title_of: Callable[[str], str]) -> str:
    leading = list(group.shares.items())[:4]
    return "; ".join(
        f"{title_of(name)} {percent(share.value)}" for name, share in leading if share.value
    )


def _band_table(groups: Sequence[GroupReasons], grouping: str, words: Words) -> Table:
    bands = next(list(group.bands) for group in groups if group.bands)
    rows = []
    for group in groups:
        size = "" if group.rows is None else f"{group.rows:,}"
        shares = [percent(group.bands[band]) if group.bands else TOO_FEW for band in bands]
        rows.append([words.group_label(group.group), size, *shares])
    return blocks.table(
        f"Score bands by {words.grouping(grouping)}",
        ["Group", capital(words.terms.people), *map(capital, bands)],
        rows,
        note=f"The share of all of each group's {words.terms.people} in each band.",
    )


def reasons_in_words(audit: Audit, reasons: Sequence[Reason]) -> list[str]:
    """One person's reasons: each a text of the analyst's, or a column with its value."""
    texts = definition_of(audit).reason_texts
    words = words_of(audit)
    lines = []
    for reason in reasons:
        if reason.feature in texts:
            lines.append(reason.feature)
        else:
            value = words.value(wording.cell(reason.value))
            lines.append(f"{capital(words.column(reason.feature))} is {value}")
    return lines


def reasons_section(audit: Audit) -> Section | None:
    summary = audit.reason_summary
    if summary is None:
        return None
    words = words_of(audit)
    lead = " ".join([meaning_in_words(words), *whose_decisions(audit)])
    content: list[Block] = [Paragraph(text=lead)]
    if summary.shares:
        content.append(reason_chart(audit, summary, limit=6))
    sentences = [coverage_in_words(summary, words)]
    if left_out := rows_left_out_in_words(audit, f"each {words.terms.person}'s own reasons"):
        sentences.append(left_out)
    content.append(Paragraph(text=" ".join(sentences)))
    for grouping in dict.fromkeys(group.grouping for group in summary.groups):
        content += reason_tables(audit, summary, grouping)
    return Section(key="reasons", title="Reasons", blocks=tuple(content))


def _explained(reasons: ReasonSummary | GroupReasons, words: Words) -> str:
    """The declined people whom shares rest on."""
    declined = f"{reasons.declined:,} {words.terms.declined}"
    if reasons.explained < reasons.declined:
        return f"{reasons.explained:,} of {declined}"
    return declined


def _absence(group: GroupReasons, words: Words) -> str:
    return TOO_FEW if group.declined else f"none {words.terms.declined}"
