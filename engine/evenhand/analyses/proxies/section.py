"""Charts and tables of the proxy audit and the invariance check."""

from evenhand.analyses.groups.section import INSUFFICIENT
from evenhand.analyses.proxies.findings import BY_CONSTRUCTION, lowest_plausible
from evenhand.analyses.proxies.notes import left_out_notes, untried_notes
from evenhand.analyses.proxies.results import NOTABLE_AUROC, Invariance, Proxy
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Heading, Paragraph, Point, Section, Table
from evenhand.text.wording import amount, count, decimal, signed

AUROC_MEANING = (
    "AUROC says how well the permitted features tell an attribute's groups apart: 0.5 is a guess "
    "and 1 is certainty."
)
_GUESS = (0.5, "a guess")


def proxy_chart(audit: Audit) -> Chart:
    points = [
        blocks.point(
            proxy.attribute,
            proxy.auroc,
            decimal,
            "not evaluable",
            "caution" if proxy.auroc and lowest_plausible(proxy) > NOTABLE_AUROC else "plain",
            remark=_given_away(proxy),
        )
        for proxy in audit.proxy
    ]
    caption = (
        f"{AUROC_MEANING} Lines are the logistic probe's 95% intervals. A triangle means that "
        f"either probe is surely above {NOTABLE_AUROC}, in the mean or for one group."
    )
    title = "How well the permitted features predict each attribute"
    return blocks.chart(title, caption, points, include=(0.4, 1), line=_GUESS)


def _given_away(proxy: Proxy) -> str:
    """The highest figure for one group, where it is beyond chance."""
    sure = [one.auroc for one in proxy.exposures if one.low > NOTABLE_AUROC]
    return f"(one group {decimal(max(sure))})" if sure else ""


def proxy_table(audit: Audit) -> Table:
    rows: list[list[Cell | str]] = [
        [
            proxy.attribute,
            f"{proxy.rows:,}" if proxy.auroc else "",
            blocks.estimate_cell(proxy.auroc, decimal, "not evaluable"),
            blocks.estimate_cell(proxy.boosted_auroc, decimal, "not evaluable"),
            _most_exposed(proxy),
            proxy.not_evaluable
            or ", ".join(f"{e.feature} {decimal(e.auroc)}" for e in proxy.features[:3]),
        ]
        for proxy in audit.proxy
    ]
    notes = [note for proxy in audit.proxy for note in left_out_notes(proxy)]
    if any(proxy.is_sampled for proxy in audit.proxy):
        notes.append(
            f"These use a sample of the {count(audit.scope.rows, 'row')}, stratified by group and "
            "weighted back; the intervals include its error."
        )
    if any(proxy.exposures for proxy in audit.proxy):
        notes.append(
            "Above two groups, AUROC is a mean over them. The easiest group is the highest of "
            "many figures, so its lower bound allows for that choice."
        )
    columns = [
        "Attribute",
        "Rows",
        "AUROC, logistic",
        "AUROC, boosted trees",
        "Easiest group",
        "Strongest alone",
    ]
    if not any(map(_most_exposed, audit.proxy)):
        del columns[4]
        rows = [[*row[:4], *row[5:]] for row in rows]
    wide = tuple(range(4, len(columns)))
    return blocks.table("Proxy audit", columns, rows, wide=wide, note=" ".join(notes))


def _most_exposed(proxy: Proxy) -> str:
    if not proxy.exposures:
        return ""
    highest = proxy.exposures[0]
    return f"{highest.group} {decimal(highest.auroc)} (at least {decimal(highest.low)})"


def feature_chart(proxy: Proxy, limit: int = 15) -> Chart:
    points = [
        Point(label=entry.feature, text=decimal(entry.auroc), value=entry.auroc)
        for entry in proxy.features[:limit]
    ]
    caption = (
        f"Each feature's own AUROC, over {count(proxy.rows, 'row')}. A strong proxy is not always "
        "what causes a gap."
    )
    title = f"Features that carry {proxy.attribute}"
    return blocks.chart(title, caption, points, include=(0.4, 1), line=_GUESS)


def invariance_table(audit: Audit) -> Table:
    keys = ["scores", "decisions"]
    for key in ("bands", "reasons"):
        if any(getattr(check, f"{key}_changed") is not None for check in audit.invariance):
            keys.append(key)
    rows = [
        [check.attribute, _is_input(check), f"{check.rows:,}", *(_changed(check, k) for k in keys)]
        for check in audit.invariance
    ]
    notes = ["Each row is given the attribute's other values, with all else the same."]
    if any(check.rows < audit.scope.rows for check in audit.invariance):
        notes.append(f"The rows are a sample of the {audit.scope.rows:,}.")
    for check in audit.invariance:
        notes += untried_notes(check)
        if check.not_evaluable:
            notes.append(f"For {check.attribute}, {check.not_evaluable}.")
    if any(_is_input(check) == "no" for check in audit.invariance):
        notes.append(f"Where it is not an input, nothing can change. {BY_CONSTRUCTION}")
    columns = ["Attribute", "Model input", "Rows", *(f"{k.capitalize()} changed" for k in keys)]
    return blocks.table("Invariance", columns, rows, note=" ".join(notes))


def _is_input(check: Invariance) -> str:
    if check.is_input:
        return "yes"
    if check.not_evaluable:
        return "unknown"
    return "not in any trial" if check.is_unread_by_trial else "no"


def _changed(check: Invariance, key: str) -> str:
    number = getattr(check, f"{key}_changed")
    if check.not_evaluable:
        return "not evaluable"
    if _is_input(check) == "no":
        return "0, by construction"
    if number is None:
        return "not tried" if key == "reasons" else "not given by the model"
    return f"{number:,} of {check.reasons_rows}" if key == "reasons" else f"{number:,}"


def direct_use_tables(audit: Audit) -> list[Table]:
    """The invariance table, and the size of any change that it shows."""
    effects = [effect for check in audit.invariance for effect in check.effects]
    if not effects:
        return [invariance_table(audit)]
    columns = ["Group", "Given", "Rows"]
    rows: list[list[Cell | str]] = [
        [f"{effect.grouping}: {effect.group}", effect.value, f"{effect.rows:,}"]
        for effect in effects
    ]
    if any(effect.score_change for effect in effects):
        columns.append(f"Mean change in {effects[0].score}")
        show = signed(amount) if effects[0].score == "prediction" else wording.points
        for row, effect in zip(rows, effects, strict=True):
            row.append(blocks.estimate_cell(effect.score_change, show, INSUFFICIENT))
    if effects[0].gained is not None:
        columns += ["Gain approval", "Lose it"]
        for row, effect in zip(rows, effects, strict=True):
            row += [f"{effect.gained:,}", f"{effect.lost:,}"]
    note = (
        "What the model does when a group is given its reference's value, with all else the same. "
        "A band's value is its median. Without a reference, the largest group stands in."
    )
    return [invariance_table(audit), blocks.table("Size of direct use", columns, rows, note=note)]


def proxy_section(audit: Audit) -> Section | None:
    content: list[Block] = []
    if audit.proxy:
        lead = (
            "Leaving a column out of a model does not remove its information, if others carry it."
        )
        content += [Paragraph(text=lead), proxy_chart(audit), proxy_table(audit)]
    if audit.invariance:
        content += [Heading(text="Direct use"), *direct_use_tables(audit)]
    return Section(key="proxy", title="Proxies", blocks=tuple(content)) if content else None
