"""Charts and tables of the proxy audit and the invariance check."""

from evenhand.analyses.groups.section import INSUFFICIENT
from evenhand.analyses.proxies.findings import BY_CONSTRUCTION, lowest_plausible
from evenhand.analyses.proxies.notes import left_out_notes, untried_notes
from evenhand.analyses.proxies.results import NOTABLE_AUROC, DirectEffect, Invariance, Proxy
from evenhand.result import Audit, words_of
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
            "caution" if _is_notable(proxy) else "plain",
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


def _is_notable(proxy: Proxy) -> bool:
    return proxy.auroc is not None and lowest_plausible(proxy) > NOTABLE_AUROC


def _given_away(proxy: Proxy) -> str:
    """The highest figure for one group, where it is beyond chance."""
    sure = [exposure.auroc for exposure in proxy.exposures if exposure.low > NOTABLE_AUROC]
    return f"(one group {decimal(max(sure))})" if sure else ""


def proxy_table(audit: Audit) -> Table:
    has_exposures = any(proxy.exposures for proxy in audit.proxy)
    rows = []
    for proxy in audit.proxy:
        row: list[Cell | str] = [
            proxy.attribute,
            f"{proxy.rows:,}" if proxy.auroc else "",
            blocks.estimate_cell(proxy.auroc, decimal, "not evaluable"),
            blocks.estimate_cell(proxy.boosted_auroc, decimal, "not evaluable"),
        ]
        if has_exposures:
            row.append(_most_exposed(proxy))
        row.append(proxy.not_evaluable or _strongest_features(proxy))
        rows.append(row)
    notes = [note for proxy in audit.proxy for note in left_out_notes(proxy, words_of(audit))]
    if any(proxy.is_sampled for proxy in audit.proxy):
        notes.append(
            f"These use a sample of the {count(audit.scope.rows, 'row')}, stratified by group and "
            "weighted back; the intervals include its error."
        )
    if has_exposures:
        notes.append(
            "Above two groups, AUROC is a mean over them. The easiest group is the highest of "
            "many figures, so its lower bound allows for that choice."
        )
    columns = ["Attribute", "Rows", "AUROC, logistic", "AUROC, boosted trees"]
    if has_exposures:
        columns.append("Easiest group")
    columns.append("Strongest alone")
    wide = tuple(range(4, len(columns)))
    return blocks.table("Proxy audit", columns, rows, wide=wide, note=" ".join(notes))


def _strongest_features(proxy: Proxy) -> str:
    return ", ".join(f"{entry.feature} {decimal(entry.auroc)}" for entry in proxy.features[:3])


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
    rows = []
    for check in audit.invariance:
        changes = [_changes_in_words(check, key) for key in keys]
        rows.append([check.attribute, _input_in_words(check), f"{check.rows:,}", *changes])
    notes = ["Each row is given the attribute's other values, with all else the same."]
    if any(check.rows < audit.scope.rows for check in audit.invariance):
        notes.append(f"The rows are a sample of the {audit.scope.rows:,}.")
    for check in audit.invariance:
        notes += untried_notes(check, words_of(audit))
        if check.not_evaluable:
            notes.append(f"For {check.attribute}, {check.not_evaluable}.")
    if any(_input_in_words(check) == "no" for check in audit.invariance):
        notes.append(f"Where it is not an input, nothing can change. {BY_CONSTRUCTION}")
    columns = ["Attribute", "Model input", "Rows"]
    columns += [f"{key.capitalize()} changed" for key in keys]
    return blocks.table("Invariance", columns, rows, note=" ".join(notes))


def _input_in_words(check: Invariance) -> str:
    """Answer whether the attribute is an input of the model."""
    if check.is_input:
        return "yes"
    if check.not_evaluable:
        return "unknown"
    return "not in any trial" if check.is_unread_by_trial else "no"


def _changes_in_words(check: Invariance, key: str) -> str:
    """How many of the scores, decisions, bands or reasons changed, or why that is not known."""
    number = getattr(check, f"{key}_changed")
    if check.not_evaluable:
        return "not evaluable"
    if _input_in_words(check) == "no":
        return "0, by construction"
    if number is None:
        return "not tried" if key == "reasons" else "not given by the model"
    return f"{number:,} of {check.reasons_rows}" if key == "reasons" else f"{number:,}"


def direct_use_tables(audit: Audit) -> list[Table]:
    """The invariance table, and the size of any change that it shows."""
    effects = [effect for check in audit.invariance for effect in check.effects]
    tables = [invariance_table(audit)]
    if effects:
        tables.append(_effect_table(effects))
    return tables


def _effect_table(effects: list[DirectEffect]) -> Table:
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
    return blocks.table("Size of direct use", columns, rows, note=note)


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
