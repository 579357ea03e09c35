"""Charts and tables of the proxy audit and the invariance check."""

from evenhand.findings.proxies import BY_CONSTRUCTION, NOTABLE_AUROC
from evenhand.proxy.results import Proxy
from evenhand.report import blocks
from evenhand.report.blocks import Block, Cell, Chart, Heading, Paragraph, Point, Section, Table
from evenhand.result import Audit
from evenhand.wording import count, decimal, series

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
            "caution" if proxy.auroc and (proxy.auroc.low or 0) > NOTABLE_AUROC else "plain",
        )
        for proxy in audit.proxy
    ]
    caption = f"{AUROC_MEANING} Lines are 95% intervals; a triangle's lies above {NOTABLE_AUROC}."
    title = "How well the permitted features predict each attribute"
    return blocks.chart(title, caption, points, include=(0.4, 1), line=_GUESS)


def proxy_table(audit: Audit) -> Table:
    rows: list[list[Cell | str]] = [
        [
            proxy.attribute,
            f"{proxy.rows:,}" if proxy.auroc else "",
            blocks.estimate_cell(proxy.auroc, decimal, "not evaluable"),
            blocks.estimate_cell(proxy.boosted_auroc, decimal, "not evaluable"),
            proxy.not_evaluable
            or ", ".join(f"{e.feature} {decimal(e.auroc)}" for e in proxy.features[:3]),
        ]
        for proxy in audit.proxy
    ]
    notes = [
        f"For {proxy.attribute}, {series([repr(name) for name in proxy.left_out])} had too few "
        "rows to take part."
        for proxy in audit.proxy
        if proxy.left_out
    ]
    if any(proxy.is_sampled for proxy in audit.proxy):
        notes.append(
            f"These use a sample of the {count(audit.scope.rows, 'row')}, stratified by group and "
            "weighted back; the intervals include its error."
        )
    columns = ["Attribute", "Rows", "AUROC, logistic", "AUROC, boosted trees", "Strongest alone"]
    return blocks.table("Proxy audit", columns, rows, wide=(4,), note=" ".join(notes))


def feature_chart(proxy: Proxy, limit: int = 15) -> Chart:
    points = [
        Point(label=entry.feature, text=decimal(entry.auroc), value=entry.auroc)
        for entry in proxy.features[:limit]
    ]
    caption = "Each feature's own AUROC. A strong proxy is not always what causes a gap."
    title = f"Features that carry {proxy.attribute}"
    return blocks.chart(title, caption, points, include=(0.4, 1), line=_GUESS)


def invariance_table(audit: Audit) -> Table:
    def changed(number: int | None) -> str:
        return "not given by the model" if number is None else f"{number:,}"

    extras = [
        key
        for key in ("bands", "reasons")
        if any(getattr(check, f"{key}_changed") is not None for check in audit.invariance)
    ]
    rows = [
        [
            check.attribute,
            "yes" if check.is_input else "no",
            f"{check.rows:,}",
            *(
                changed(getattr(check, f"{key}_changed"))
                + f" of {check.reasons_rows}" * (key == "reasons")
                if check.is_input
                else "0, by construction"
                for key in ("scores", "decisions", *extras)
            ),
        ]
        for check in audit.invariance
    ]
    note = "Each row is given the attribute's other values, with all else the same."
    if not all(check.is_input for check in audit.invariance):
        note += f" Where it is not an input, nothing can change. {BY_CONSTRUCTION}"
    columns = [
        "Attribute",
        "Model input",
        "Rows",
        "Scores changed",
        "Decisions changed",
        *(f"{key.capitalize()} changed" for key in extras),
    ]
    return blocks.table("Invariance", columns, rows, note=note)


def proxy_section(audit: Audit) -> Section | None:
    content: list[Block] = []
    if audit.proxy:
        lead = (
            "Leaving a column out of a model does not remove its information, if others carry it."
        )
        content += [Paragraph(text=lead), proxy_chart(audit), proxy_table(audit)]
    if audit.invariance:
        content += [Heading(text="Direct use"), invariance_table(audit)]
    return Section(key="proxy", title="Proxies", blocks=tuple(content)) if content else None
