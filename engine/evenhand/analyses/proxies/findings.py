"""Findings about protected attributes that reach the model."""

from collections.abc import Iterator, Sequence

from evenhand.analyses.proxies.notes import left_out_notes, untried_notes
from evenhand.analyses.proxies.results import NOTABLE_AUROC, DirectEffect, Invariance, Proxy
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit
from evenhand.text import wording
from evenhand.text.wording import amount, count, decimal, series, with_interval

SECTION = "proxy"
BY_CONSTRUCTION = "This holds by construction and is no evidence of fairness."


def proxy_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    yield from (_direct_use(check, audit) for check in audit.invariance if check.is_input)
    for check in audit.invariance:
        if check.near_copies and not check.is_input:
            yield _read_through_near_copies(check)
    probed = sorted(
        (proxy for proxy in audit.proxy if proxy.auroc), key=lowest_plausible, reverse=True
    )
    yield from (_carried(proxy) for proxy in probed if lowest_plausible(proxy) > NOTABLE_AUROC)
    weak = [proxy for proxy in probed if lowest_plausible(proxy) <= NOTABLE_AUROC]
    if weak:
        figures = [f"{p.attribute} {with_interval(p.auroc, decimal)}" for p in weak if p.auroc]
        yield Finding(
            id="weak-proxies",
            level="note",
            section=SECTION,
            headline=f"No strong proxy was shown for {series([p.attribute for p in weak])}.",
            detail=f"AUROC, where 0.5 is a guess and 1 is certainty: {'; '.join(figures)}."
            + "".join(f" {note}" for proxy in weak for note in left_out_notes(proxy)),
        )
    absent = [check for check in audit.invariance if not (check.is_input or check.not_evaluable)]
    if absent:
        yield _not_inputs(absent)


def proxy_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    if not definition.protected:
        yield NotAssessed(
            id="proxy", section=SECTION, text="Proxies: no protected column was chosen."
        )
    for reason in dict.fromkeys(filter(None, (proxy.not_evaluable for proxy in audit.proxy))):
        names = [proxy.attribute for proxy in audit.proxy if proxy.not_evaluable == reason]
        text = f"Proxies for {series(names)}: {reason}."
        yield NotAssessed(id=f"proxy/{names[0]}", section=SECTION, text=text)
    for check in audit.invariance:
        if check.not_evaluable:
            text = f"Whether {check.attribute} changes a decision: {check.not_evaluable}."
            yield NotAssessed(id=f"invariance/{check.attribute}", section=SECTION, text=text)
    if audit.scope.model is None and definition.protected:
        text = "Whether protected attributes change a decision: there is no model to ask."
        yield NotAssessed(id="invariance", section=SECTION, text=text)


def lowest_plausible(proxy: Proxy) -> float:
    """The highest lower bound of an AUROC, of either probe, in the mean or for one group."""
    means = [estimate.low or 0 for estimate in (proxy.auroc, proxy.boosted_auroc) if estimate]
    if proxy.classes == 2 and (proxy.exposures or proxy.not_singled_out):
        # One of the two is small, and then the mean's own interval is too narrow.
        means = []
    return max([*means, *(exposure.low for exposure in proxy.exposures)], default=0)


def _carried(proxy: Proxy) -> Finding:
    assert proxy.auroc is not None
    assert proxy.boosted_auroc is not None
    strongest = [f"{entry.feature} ({decimal(entry.auroc)})" for entry in proxy.features[:3]]
    exposed = ""
    if proxy.exposures:
        surest = max(proxy.exposures, key=lambda exposure: exposure.low)
        by_trees = " with boosted trees" if surest.probe == "boosted" else ""
        exposed = f" For '{surest.group}' against the rest it is {decimal(surest.auroc)}{by_trees}."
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


def _not_inputs(checks: Sequence[Invariance]) -> Finding:
    names = [check.attribute for check in checks]
    by_trial = [check.attribute for check in checks if check.is_unread_by_trial]
    sentences = [f"Changing {'them' if names[1:] else 'it'} changes no score or decision."]
    if by_trial:
        sentences.append(
            f"For {series(by_trial)} that rests on trials of {count(checks[0].rows, 'row')}, and "
            "other rows could still be affected. It is no evidence of fairness."
        )
    else:
        sentences.append(BY_CONSTRUCTION)
    sentences += [note for check in checks for note in untried_notes(check)]
    return Finding(
        id="not-inputs",
        level="note",
        section=SECTION,
        headline=f"The model {'was not seen to' if by_trial else 'does not'} read "
        f"{series(names, conjunction='or')}.",
        detail=" ".join(sentences),
    )


def _read_through_near_copies(check: Invariance) -> Finding:
    return Finding(
        id=f"near-copy/{check.attribute}",
        level="caution",
        section=SECTION,
        headline=f"{check.attribute} reaches the model through {series(check.near_copies)}.",
        detail=" ".join([f"Its effect is unknown: {check.not_evaluable}.", *untried_notes(check)]),
    )


def _direct_use(check: Invariance, audit: Audit) -> Finding:
    rows = count(check.rows, "row")
    if check.rows < audit.scope.rows:
        rows = f"a sample of {check.rows:,} of the {audit.scope.rows:,} rows"
    tried = f"Giving {rows} each of {count(check.values_tried, 'value')}"
    if check.has_effect:
        headline = f"The model uses {check.attribute} directly."
        sentences = [f"{tried} of it, with all else the same, changed {_changed(check)}."]
        if check.effects:
            sentences = [*_effect_in_words(max(check.effects, key=_size)), *sentences]
    elif check.not_evaluable:
        headline = f"{check.attribute} is an input of the model, and its effect is unknown."
        sentences = [f"It could not be tried in full: {check.not_evaluable}."]
    else:
        headline = f"{check.attribute} is an input of the model, though it changed nothing here."
        sentences = [f"{tried} changed no score or decision. Other rows could still be affected."]
    if audit.reconciliation is not None and audit.reconciliation.differing:
        sentences += whose_decisions(audit)
    return Finding(
        id=f"direct-use/{check.attribute}",
        level="flag" if check.has_effect else "caution",
        section=SECTION,
        headline=headline,
        detail=" ".join([*sentences, *untried_notes(check)]),
    )


def _changed(check: Invariance) -> str:
    numbers = {"decision": check.decisions_changed, "score": check.scores_changed}
    return series(
        [
            f"the {what} of {number:,} ({wording.percent(number / check.rows)})"
            for what, number in numbers.items()
            if number
        ]
    )


def _size(effect: DirectEffect) -> tuple[float, int]:
    change = abs(effect.score_change.value) if effect.score_change else 0.0
    return change, (effect.gained or 0) + (effect.lost or 0)


def _effect_in_words(effect: DirectEffect) -> list[str]:
    reference = f"'{effect.reference}'"
    if effect.value != effect.reference:
        reference += f" ({effect.value})"
    sentences = []
    if effect.score_change and effect.score_change.value and effect.mean_score is not None:
        change = effect.score_change.value
        size = f"{100 * abs(change):.1f} points"
        if effect.score == "prediction":
            size = amount(abs(change))
            otherwise = effect.mean_score + change
            if min(effect.mean_score, otherwise) > 0:
                size += f" ({wording.percent(abs(change) / otherwise)})"
        sentences.append(
            f"The mean {effect.score} for the {count(effect.rows, 'row')} of '{effect.group}' is "
            f"{size} {'lower' if change > 0 else 'higher'} than it would be as {reference}, with "
            "all else the same."
        )
    if effect.gained is not None:
        sentences.append(
            f"As {reference}, {effect.gained:,} of the {count(effect.rows, 'row')} of "
            f"'{effect.group}' would gain the model's approval and {effect.lost:,} would lose it."
        )
    return sentences
