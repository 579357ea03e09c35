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
    """Findings on direct use, then on proxies from the strongest, then on what is not read."""
    for check in audit.invariance:
        if check.is_input:
            yield _direct_use(check, audit)
    for check in audit.invariance:
        if check.near_copies and not check.is_input:
            yield _read_through_near_copies(check)

    probed = [proxy for proxy in audit.proxy if proxy.auroc]
    weak = []
    for proxy in sorted(probed, key=lowest_plausible, reverse=True):
        if lowest_plausible(proxy) > NOTABLE_AUROC:
            yield _strong_proxy(proxy)
        else:
            weak.append(proxy)
    if weak:
        yield _weak_proxies(weak)

    unread = [check for check in audit.invariance if check.is_unread]
    if unread:
        yield _not_inputs(unread)


def proxy_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What the proxy audit and the invariance check could not assess, and why."""
    if not definition.protected:
        text = "Proxies: no protected column was chosen."
        yield NotAssessed(id="proxy", section=SECTION, text=text)
    attributes_by_reason: dict[str, list[str]] = {}
    for proxy in audit.proxy:
        if proxy.not_evaluable:
            attributes_by_reason.setdefault(proxy.not_evaluable, []).append(proxy.attribute)
    for reason, attributes in attributes_by_reason.items():
        text = f"Proxies for {series(attributes)}: {reason}."
        yield NotAssessed(id=f"proxy/{attributes[0]}", section=SECTION, text=text)
    for check in audit.invariance:
        if check.not_evaluable:
            text = f"Whether {check.attribute} changes a decision: {check.not_evaluable}."
            yield NotAssessed(id=f"invariance/{check.attribute}", section=SECTION, text=text)
    if audit.scope.model is None and definition.protected:
        text = "Whether protected attributes change a decision: there is no model to ask."
        yield NotAssessed(id="invariance", section=SECTION, text=text)


def lowest_plausible(proxy: Proxy) -> float:
    """The highest lower bound of an AUROC, of either probe, in the mean or for one group."""
    bounds = [exposure.low for exposure in proxy.exposures]
    # Where one of two groups is small, the mean's own interval is too narrow.
    is_one_of_two_small = proxy.classes == 2 and (proxy.exposures or proxy.not_singled_out)
    if not is_one_of_two_small:
        bounds += [mean.low or 0 for mean in (proxy.auroc, proxy.boosted_auroc) if mean]
    return max(bounds, default=0)


def _strong_proxy(proxy: Proxy) -> Finding:
    assert proxy.auroc is not None
    assert proxy.boosted_auroc is not None
    sentences = [
        f"Over {count(proxy.rows, 'row')} they predict it with an AUROC of "
        f"{with_interval(proxy.auroc, decimal)}, or {decimal(proxy.boosted_auroc.value)} with "
        "boosted trees; 0.5 is a guess."
    ]
    if proxy.exposures:
        surest = max(proxy.exposures, key=lambda exposure: exposure.low)
        by_trees = " with boosted trees" if surest.probe == "boosted" else ""
        sentences.append(
            f"For '{surest.group}' against the rest it is {decimal(surest.auroc)}{by_trees}."
        )
    strongest = [f"{entry.feature} ({decimal(entry.auroc)})" for entry in proxy.features[:3]]
    sentences.append(f"Strongest alone: {series(strongest)}.")
    return Finding(
        id=f"proxy/{proxy.attribute}",
        level="caution",
        section=SECTION,
        about=proxy.attribute,
        headline=f"{proxy.attribute} can be inferred from the permitted features.",
        detail=" ".join(sentences),
    )


def _weak_proxies(proxies: Sequence[Proxy]) -> Finding:
    attributes = [proxy.attribute for proxy in proxies]
    figures = [
        f"{proxy.attribute} {with_interval(proxy.auroc, decimal)}"
        for proxy in proxies
        if proxy.auroc
    ]
    sentences = [f"AUROC, where 0.5 is a guess and 1 is certainty: {'; '.join(figures)}."]
    for proxy in proxies:
        sentences += left_out_notes(proxy)
    return Finding(
        id="weak-proxies",
        level="note",
        section=SECTION,
        headline=f"No strong proxy was shown for {series(attributes)}.",
        detail=" ".join(sentences),
    )


def _not_inputs(checks: Sequence[Invariance]) -> Finding:
    attributes = [check.attribute for check in checks]
    by_trial = [check.attribute for check in checks if check.is_unread_by_trial]
    pronoun = "it" if len(attributes) == 1 else "them"
    sentences = [f"Changing {pronoun} changes no score or decision."]
    if by_trial:
        does_not = "was not seen to"
        sentences.append(
            f"For {series(by_trial)} that rests on trials of {count(checks[0].rows, 'row')}, and "
            "other rows could still be affected. It is no evidence of fairness."
        )
    else:
        does_not = "does not"
        sentences.append(BY_CONSTRUCTION)
    for check in checks:
        sentences += untried_notes(check)
    return Finding(
        id="not-inputs",
        level="note",
        section=SECTION,
        headline=f"The model {does_not} read {series(attributes, conjunction='or')}.",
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
        sentences = []
        if check.effects:
            largest = max(check.effects, key=_effect_size)
            sentences += _effect_in_words(largest)
        sentences.append(f"{tried} of it, with all else the same, changed {_changed(check)}.")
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
    """A phrase such as "the decision of 12 (4.0%) and the score of 300 (100.0%)"."""
    rows_changed = {"decision": check.decisions_changed, "score": check.scores_changed}
    phrases = [
        f"the {what} of {rows:,} ({wording.percent(rows / check.rows)})"
        for what, rows in rows_changed.items()
        if rows
    ]
    return series(phrases)


def _effect_size(effect: DirectEffect) -> tuple[float, int]:
    """A sort key: the size of the change in score, then the approvals that change."""
    score_change = abs(effect.score_change.value) if effect.score_change else 0.0
    approvals_changed = (effect.gained or 0) + (effect.lost or 0)
    return score_change, approvals_changed


def _effect_in_words(effect: DirectEffect) -> list[str]:
    """Sentences on the group's change in score and in approvals, for whichever are known."""
    members = f"the {count(effect.rows, 'row')} of '{effect.group}'"
    reference = f"'{effect.reference}'"
    if effect.value != effect.reference:
        reference += f" ({effect.value})"
    sentences = []
    change = effect.score_change.value if effect.score_change else 0.0
    if change and effect.mean_score is not None:
        if effect.score == "prediction":
            size = _prediction_change(effect.mean_score, change)
        else:
            size = f"{100 * abs(change):.1f} points"
        direction = "lower" if change > 0 else "higher"
        sentences.append(
            f"The mean {effect.score} for {members} is {size} {direction} than it would be as "
            f"{reference}, with all else the same."
        )
    if effect.gained is not None:
        sentences.append(
            f"As {reference}, {effect.gained:,} of {members} would gain the model's approval and "
            f"{effect.lost:,} would lose it."
        )
    return sentences


def _prediction_change(mean: float, change: float) -> str:
    """The size of the change, and its share of the new mean where both means are positive."""
    size = amount(abs(change))
    new_mean = mean + change
    if min(mean, new_mean) > 0:
        size += f" ({wording.percent(abs(change) / new_mean)})"
    return size
