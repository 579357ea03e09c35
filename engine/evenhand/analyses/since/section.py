"""Charts and tables of the changes since the last audit."""

from collections.abc import Sequence

from evenhand.analyses.since.results import NOTABLE_DRIFT, Drift, GroupChange, SettingChange
from evenhand.analyses.since.words import SETTINGS, STATUSES, TITLE, SinceWords, signed
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Mark, Paragraph, Section, Table
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import capital, count, decimal, series

_MOST_DRIFTS = 12
_FINDING_STATUSES = {
    "new": "New",
    "worse": "Worse",
    "first_checked": "Not checked this way last time",
    "not_rechecked": "Could not be checked again",
    "not_clearly_better": "Milder or absent, but not clearly better",
    "better": "Better",
    "gone": "No longer found",
}


def since_blocks(told: SinceWords) -> list[Block]:
    """The chart of changes, and then the tables that have anything to say."""
    content = [
        change_chart(told),
        Paragraph(text=told.in_brief()),
        ratio_table(told),
        split_table(told),
        differences_table(told),
        findings_table(told),
        drift_block(told),
    ]
    return [block for block in content if block is not None]


def since_section(audit: Audit) -> Section | None:
    if audit.since is None:
        return None
    return Section(key="since", title=TITLE, blocks=tuple(since_blocks(SinceWords(audit))))


def _status(change: GroupChange, told: SinceWords) -> str:
    if change.needs_pairing:
        return "Needs the earlier model" if _can_be_paired(told) else "Cannot be told"
    if change.status == "better" and told.since.doubts_about(change.grouping):
        return "Better, but in doubt"
    return STATUSES[change.status]


def _can_be_paired(told: SinceWords) -> bool:
    return told.since.overlap.kind == "same" and told.since.model != "none"


def _mark(change: GroupChange) -> Mark:
    if change.status == "worse":
        return "flag"
    return "caution" if change.needs_pairing or change.leaves_reference_behind else "plain"


def change_chart(told: SinceWords) -> Chart | None:
    points = [
        blocks.point(
            capital(told.who(change)),
            change.change,
            signed,
            mark=_mark(change),
            remark=_status(change, told).lower(),
        )
        for change in told.since.compared
    ]
    if not points:
        return None
    return blocks.chart(
        "The change in each group's impact ratio",
        f"This audit less {told.last_audit}, against the same reference, with 95% intervals. A "
        "change is called worse or better only after allowing for the number of groups.",
        points,
        line=(0, "no change"),
    )


def ratio_table(told: SinceWords) -> Table | None:
    rows: list[list[Cell | str]] = []
    for change in told.since.compared:
        ratios = [
            Cell(text=decimal(side.ratio.value), detail=told.words.people(side.n))
            for side in (change.before, change.after)
            if side is not None
        ]
        against = f"against {told.reference(change)}"
        remark = f"could miss a fall of {decimal(change.detectable_fall or 0)}"
        if change.is_shown:
            remark = told.own_rate(change) if change.is_against_own_rate else ""
        rows.append(
            [
                Cell(text=capital(told.who(change)), detail=against),
                *ratios,
                blocks.estimate_cell(change.change, signed),
                wording.p_value(change.adjusted_p_value or 0),
                Cell(text=_status(change, told), detail=remark),
            ]
        )
    if not rows:
        return None
    now = "Added since" if told.since.is_of_added else "Now"
    columns = ["Group", "Then", now, "Change", "Adjusted p", "Result"]
    return blocks.table("Impact ratios, then and now", columns, rows, wide=(0, 5))


def split_table(told: SinceWords) -> Table | None:
    """The two parts of each change, where the model or its cut-off may have changed."""
    rows: list[list[Cell | str]] = [
        [
            capital(told.who(change)),
            signed(change.change.value),
            blocks.estimate_cell(change.split.model, signed),
            signed(change.split.applicants),
        ]
        for change in told.since.compared
        if change.split is not None and change.change is not None
    ]
    if not rows or (told.since.model == "same" and told.since.is_same_cut_off):
        return None
    people = told.words.terms.people
    note = (
        f"The first part sets the earlier model and cut-off beside today's, on today's {people}. "
        "The second is the rest, and holds the chance differences between two samples."
    )
    return blocks.table(
        "Where each change comes from",
        ["Group", "Change", f"From {told.changed_part}", f"From the {people}"],
        rows,
        note=" ".join([note, *told.split_caveats()]),
    )


def differences_table(told: SinceWords) -> Table:
    since = told.since
    words = told.words
    settings = list(dict.fromkeys(map(_setting_in_words, since.settings)))
    changed = f"These differ: {series(settings, limit=len(settings))}."
    sizes = f"{since.rows:,} then, and {told.audit.scope.rows:,} now."
    period = f", for {since.period}" if since.period else ""
    rows = [
        ["Last audit", f"Run on {since.date}{period}."],
        [capital(words.terms.people), f"{sizes} {told.overlap}"],
        ["Model", told.model],
        ["Cut-off", told.cut_off],
        ["Other settings", changed if settings else "They are the same."],
    ]
    return blocks.table("The two audits", ["Part", "What changed"], rows, wide=(1,))


def _setting_in_words(change: SettingChange) -> str:
    name = SETTINGS.get(change.key, f"the {change.key.replace('_', ' ')}")
    if change.key in SETTINGS or change.before is None or change.after is None:
        return name
    return f"{name} (from {change.before} to {change.after})"


def findings_table(told: SinceWords) -> Table | Paragraph:
    since = told.since
    standing = ""
    if since.standing_findings:
        standing = (
            f"Both audits have {count(since.standing_findings, 'finding')} at the same level."
        )
    if not since.findings:
        return Paragraph(text=f"No flag or point to look into is new or gone. {standing}".strip())
    chance = "the ratio's change is within chance"
    rows: list[list[Cell | str]] = [
        [Cell(text=label, detail=chance if change.is_within_chance else ""), change.headline]
        for status, label in _FINDING_STATUSES.items()
        for change in since.findings
        if change.status == status
    ]
    note = (
        f"{standing} A finding can come or go by chance, or with the number of "
        f"{told.words.terms.people}, and only the changes in ratios are tested. One that is no "
        "longer made is in the last audit's words."
    )
    return blocks.table("Findings that differ", ["Status", "Finding"], rows, (1,), note.strip())


def drift_block(told: SinceWords) -> Table | Paragraph | None:
    drifts = told.since.drift
    if not drifts:
        return None
    shown = sorted((drift for drift in drifts if drift.is_shown), key=lambda drift: -drift.index)
    groups = {(drift.grouping, drift.group) for drift in drifts if drift.group is not None}
    measured = f"It was measured for everyone, and for {count(len(groups), 'larger group')}."
    if not shown:
        return Paragraph(text=f"No clear drift was found in scores or features. {measured}")
    note = (
        f"Listed where the stability index is {NOTABLE_DRIFT} or more, and beyond chance. From "
        f"0.25 a shift is usually called large. {measured}"
    )
    if len(shown) > _MOST_DRIFTS:
        note += f" The exported table has {len(shown) - _MOST_DRIFTS:,} more."
    return drift_table("What has moved", shown[:_MOST_DRIFTS], told, note)


def drift_table(title: str, drifts: Sequence[Drift], told: SinceWords, note: str = "") -> Table:
    rows = [
        [
            capital(told.words.group(drift.grouping, drift.group))
            if drift.grouping is not None and drift.group is not None
            else "Everyone",
            sentence(
                told.move(drift) if drift.is_shown else f"{told.column(drift)}: no clear move"
            ),
            decimal(drift.index),
            wording.p_value(drift.adjusted_p_value),
        ]
        for drift in drifts
    ]
    columns = ["Among", "Move", "Stability index", "Adjusted p"]
    return blocks.table(title, columns, rows, wide=(0, 1), note=note)
