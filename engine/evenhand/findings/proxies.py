"""Findings about protected attributes that reach the model."""

from collections.abc import Iterator

from evenhand import wording
from evenhand.definition import Definition
from evenhand.proxy.results import Invariance, Proxy
from evenhand.result import Audit, Finding, Gap
from evenhand.wording import count, decimal, series, with_interval

SECTION = "proxy"
# An AUROC whose whole interval is above this is worth a reviewer's attention.
NOTABLE_AUROC = 0.6
BY_CONSTRUCTION = "This holds by construction and is no evidence of fairness."


def proxy_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    yield from (_direct_use(check) for check in audit.invariance if check.is_input)
    probed = sorted(
        (proxy for proxy in audit.proxy if proxy.auroc), key=_lowest_plausible, reverse=True
    )
    yield from (_carried(proxy) for proxy in probed if _lowest_plausible(proxy) > NOTABLE_AUROC)
    weak = [proxy for proxy in probed if _lowest_plausible(proxy) <= NOTABLE_AUROC]
    if weak:
        figures = [f"{p.attribute} {with_interval(p.auroc, decimal)}" for p in weak if p.auroc]
        yield Finding(
            id="weak-proxies",
            level="note",
            section=SECTION,
            headline=f"No strong proxy was shown for {series([p.attribute for p in weak])}.",
            detail=f"AUROC, where 0.5 is a guess and 1 is certainty: {'; '.join(figures)}.",
        )
    absent = [check.attribute for check in audit.invariance if not check.is_input]
    if absent:
        yield Finding(
            id="not-inputs",
            level="note",
            section=SECTION,
            headline=f"The model does not read {series(absent, conjunction='or')}.",
            detail=f"Changing {'them' if absent[1:] else 'it'} changes no score or decision. "
            + BY_CONSTRUCTION,
        )


def proxy_gaps(audit: Audit, definition: Definition) -> Iterator[Gap]:
    if not definition.protected:
        yield Gap(id="proxy", section=SECTION, text="Proxies: no protected column was chosen.")
    for reason in dict.fromkeys(filter(None, (proxy.not_evaluable for proxy in audit.proxy))):
        names = [proxy.attribute for proxy in audit.proxy if proxy.not_evaluable == reason]
        text = f"Proxies for {series(names)}: {reason}."
        yield Gap(id=f"proxy/{names[0]}", section=SECTION, text=text)
    if audit.scope.model is None and definition.protected:
        text = "Whether protected attributes change a decision: there is no model to ask."
        yield Gap(id="invariance", section=SECTION, text=text)


def _lowest_plausible(proxy: Proxy) -> float:
    estimates = (proxy.auroc, proxy.boosted_auroc, proxy.most_exposed_auroc)
    return max(estimate.low or 0 for estimate in estimates if estimate)


def _carried(proxy: Proxy) -> Finding:
    assert proxy.auroc is not None
    assert proxy.boosted_auroc is not None
    strongest = [f"{entry.feature} ({decimal(entry.auroc)})" for entry in proxy.features[:3]]
    exposed = ""
    if proxy.most_exposed_auroc:
        exposed = (
            f" For '{proxy.most_exposed}' against the rest it is "
            f"{decimal(proxy.most_exposed_auroc.value)}."
        )
    return Finding(
        id=f"proxy/{proxy.attribute}",
        level="caution",
        section=SECTION,
        about=proxy.attribute,
        headline=f"{proxy.attribute} can be inferred from the permitted features.",
        detail=f"Over {count(proxy.rows, 'row')} they predict it with an AUROC of "
        f"{with_interval(proxy.auroc, decimal)}, or {decimal(proxy.boosted_auroc.value)} with "
        f"boosted trees; 0.5 is a guess.{exposed} Strongest alone: {series(strongest)}.",
    )


def _direct_use(check: Invariance) -> Finding:
    changed = [
        f"the {what} of {number:,} ({wording.percent(number / check.rows)})"
        for what, number in (("decision", check.decisions_changed), ("score", check.scores_changed))
        if number
    ]
    tried = f"Giving {count(check.rows, 'row')} each of {count(check.values_tried, 'value')}"
    if not changed:
        return Finding(
            id=f"direct-use/{check.attribute}",
            level="caution",
            section=SECTION,
            headline=f"{check.attribute} is an input of the model, though it changed nothing here.",
            detail=f"{tried} changed no score or decision. Other rows could still be affected.",
        )
    return Finding(
        id=f"direct-use/{check.attribute}",
        level="flag",
        section=SECTION,
        headline=f"The model uses {check.attribute} directly.",
        detail=f"{tried} of it, with all else the same, changed {series(changed)}.",
    )
