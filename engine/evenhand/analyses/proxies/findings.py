"""Findings about protected attributes that reach the model."""

from collections.abc import Iterator, Sequence

from evenhand.analyses.proxies.notes import left_out_notes, untried_notes
from evenhand.analyses.proxies.results import NOTABLE_AUROC, DirectEffect, Invariance, Proxy
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.text import wording
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import amount, count, decimal, series, with_interval

SECTION = "proxy"
BY_CONSTRUCTION = "This holds by construction and is no evidence of fairness."
_SCALE = "on a scale (AUROC) where 0.5 is a guess and 1 is certainty"


def proxy_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    """Findings on direct use, then on proxies from the strongest, then on what is not read."""
    words = words_of(audit)
    for check in audit.invariance:
        if check.is_input:
            yield _direct_use(check, audit, words, check.attribute in definition.lawful_inputs)
    for check in audit.invariance:
        if check.near_copies and not check.is_input:
            yield _read_through_near_copies(
                check, words, check.attribute in definition.lawful_inputs
            )

    probed = [proxy for proxy in audit.proxy if proxy.auroc]
    weak = []
    for proxy in sorted(probed, key=lowest_plausible, reverse=True):
        if lowest_plausible(proxy) > NOTABLE_AUROC:
            yield _strong_proxy(proxy, words)
        else:
            weak.append(proxy)
    if weak:
        yield _weak_proxies(weak, words)

    unread = [check for check in audit.invariance if check.is_unread]
    if unread:
        yield _not_inputs(unread, words)


def proxy_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What the proxy audit and the invariance check could not assess, and why."""
    words = words_of(audit)
    if not definition.protected:
        text = "No proxies were sought, since no protected column was chosen."
        yield NotAssessed(id="proxy", section=SECTION, text=text)
    attributes_by_reason: dict[str, list[str]] = {}
    for proxy in audit.proxy:
        if proxy.not_evaluable:
            attributes_by_reason.setdefault(proxy.not_evaluable, []).append(proxy.attribute)
    for reason, attributes in attributes_by_reason.items():
        names = series([words.grouping(name) for name in attributes], conjunction="or")
        text = f"No proxies were sought for {names}, since {retold(reason, words)}."
        yield NotAssessed(id=f"proxy/{attributes[0]}", section=SECTION, text=text)
    for check in audit.invariance:
        if check.not_evaluable:
            text = (
                f"Whether {words.column(check.attribute)} changes a decision is not known, since "
                f"{retold(check.not_evaluable, words)}."
            )
            yield NotAssessed(id=f"invariance/{check.attribute}", section=SECTION, text=text)
    if audit.scope.model is None and definition.protected:
        text = "Direct use of protected columns was not tested, since there is no model to ask."
        yield NotAssessed(id="invariance", section=SECTION, text=text)


def lowest_plausible(proxy: Proxy) -> float:
    """The highest lower bound of an AUROC, of either probe, in the mean or for one group."""
    bounds = [exposure.low for exposure in proxy.exposures]
    # Where one of two groups is small, the mean's own interval is too narrow.
    is_one_of_two_small = proxy.classes == 2 and (proxy.exposures or proxy.not_singled_out)
    if not is_one_of_two_small:
        bounds += [mean.low or 0 for mean in (proxy.auroc, proxy.boosted_auroc) if mean]
    return max(bounds, default=0)


def _strong_proxy(proxy: Proxy, words: Words) -> Finding:
    assert proxy.auroc is not None
    assert proxy.boosted_auroc is not None
    attribute = words.grouping(proxy.attribute)
    sentences = [
        f"Among {words.people(proxy.rows)}, the permitted inputs predict {attribute} at "
        f"{with_interval(proxy.auroc, decimal)}, {_SCALE}.",
        f"A second method, boosted trees, reaches {decimal(proxy.boosted_auroc.value)}.",
    ]
    if proxy.exposures:
        surest = max(proxy.exposures, key=lambda exposure: exposure.low)
        by_trees = " with boosted trees" if surest.probe == "boosted" else ""
        sentences.append(
            f"For {words.group(proxy.attribute, surest.group)} against the rest, the figure is "
            f"{decimal(surest.auroc)}{by_trees}."
        )
    strongest = [
        f"{words.column(entry.feature)} ({decimal(entry.auroc)})" for entry in proxy.features[:3]
    ]
    sentences.append(f"Taken one at a time, most is revealed by {series(strongest)}.")
    return Finding(
        id=f"proxy/{proxy.attribute}",
        level="caution",
        section=SECTION,
        about=proxy.attribute,
        headline=f"The permitted inputs give away {attribute}, at least in part.",
        detail=" ".join(sentences),
    )


def _weak_proxies(proxies: Sequence[Proxy], words: Words) -> Finding:
    attributes = [words.grouping(proxy.attribute) for proxy in proxies]
    figures = [
        f"{words.grouping(proxy.attribute)} at {with_interval(proxy.auroc, decimal)}"
        for proxy in proxies
        if proxy.auroc
    ]
    sentences = [f"The permitted inputs predict {series(figures, len(figures))}, {_SCALE}."]
    for proxy in proxies:
        sentences += left_out_notes(proxy, words)
    return Finding(
        id="weak-proxies",
        level="note",
        section=SECTION,
        headline=f"No strong proxy was shown for {series(attributes, conjunction='or')}.",
        detail=" ".join(sentences),
    )


def _not_inputs(checks: Sequence[Invariance], words: Words) -> Finding:
    attributes = words.columns([check.attribute for check in checks], conjunction="or")
    by_trial = [check.attribute for check in checks if check.is_unread_by_trial]
    sentences = [f"Changing {attributes} changes no score or decision."]
    if by_trial:
        does_not = "was not seen to"
        sentences.append(
            f"For {words.columns(by_trial)} that rests on trials of "
            f"{words.people(checks[0].rows)}, and others could still be affected. It is no "
            "evidence of fairness."
        )
    else:
        does_not = "does not"
        sentences.append(BY_CONSTRUCTION)
    for check in checks:
        sentences += untried_notes(check, words)
    return Finding(
        id="not-inputs",
        level="note",
        section=SECTION,
        headline=f"The model {does_not} read {attributes}.",
        detail=" ".join(sentences),
    )


def _read_through_near_copies(check: Invariance, words: Words, is_lawful: bool) -> Finding:
    attribute = words.column(check.attribute)
    return Finding(
        id=f"near-copy/{check.attribute}",
        level="note" if is_lawful else "caution",
        section=SECTION,
        headline=sentence(
            f"{attribute} reaches the model through {words.columns(check.near_copies)}"
        ),
        detail=" ".join([_why_unknown(check, words), *untried_notes(check, words)]),
    )


def _why_unknown(check: Invariance, words: Words) -> str:
    reason = retold(check.not_evaluable or "", words)
    return f"The effect of {words.column(check.attribute)} could not be tried in full: {reason}."


def _direct_use(check: Invariance, audit: Audit, words: Words, is_lawful: bool) -> Finding:
    attribute = words.column(check.attribute)
    people = words.people(check.rows)
    if check.rows < audit.scope.rows:
        people = f"a sample of {check.rows:,} of the {words.people(audit.scope.rows)}"
    tried = (
        f"Trying {count(check.values_tried, 'value')} of {attribute} on {people}, with all else "
        "the same, changed"
    )
    if check.has_effect:
        headline = f"The model uses {attribute} directly."
        sentences = []
        if check.effects:
            largest = max(check.effects, key=_effect_size)
            sentences += _effect_in_words(largest, words)
        sentences.append(f"{tried} {_changed(check)}.")
    elif check.not_evaluable:
        headline = f"The model is given {attribute}, and its effect is unknown."
        sentences = [_why_unknown(check, words)]
    else:
        headline = f"The model is given {attribute}, though it changed nothing here."
        sentences = [f"{tried} no score or decision. Others could still be affected."]
    if audit.reconciliation is not None and audit.reconciliation.differing:
        sentences += whose_decisions(audit)
    sentences += untried_notes(check, words)
    level: Level = "flag" if check.has_effect else "caution"
    if is_lawful:
        level = "note"
        sentences.append(
            f"The analyst marked {attribute} as a lawful input, so its use is not flagged. Whether "
            "it is lawful was not checked."
        )
    else:
        sentences.append(f"The next step is to remove {attribute}, or show that its use is lawful.")
    return Finding(
        id=f"direct-use/{check.attribute}",
        level=level,
        section=SECTION,
        headline=headline,
        detail=" ".join(sentences),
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


def _effect_in_words(effect: DirectEffect, words: Words) -> list[str]:
    """Sentences on the group's change in score and in approvals, for whichever are known."""
    members = words.group(effect.grouping, effect.group)
    reference = words.group(effect.grouping, effect.reference)
    if effect.value != effect.reference:
        reference += f" (taken as {words.value(effect.value)})"
    sentences = []
    change = effect.score_change.value if effect.score_change else 0.0
    if change and effect.mean_score is not None:
        if effect.score == "prediction":
            score = words.prediction
            size = _prediction_change(effect.mean_score, change)
        else:
            score = f"probability of {words.terms.approval}"
            size = f"{100 * abs(change):.1f} points"
        direction = "lower" if change > 0 else "higher"
        sentences.append(
            f"For the {effect.rows:,} {members}, the average {score} is {size} {direction} than if "
            f"they were {reference}, with all else the same."
        )
    if effect.gained is not None:
        whom = "them" if sentences else f"the {effect.rows:,} {members}"
        sentences.append(
            f"As {reference}, {effect.gained:,} of {whom} would go from {words.terms.declined} to "
            f"{words.terms.approved}, and {effect.lost:,} the other way."
        )
    return sentences


def _prediction_change(mean: float, change: float) -> str:
    """The size of the change, and its share of the new mean where both means are positive."""
    size = amount(abs(change))
    new_mean = mean + change
    if min(mean, new_mean) > 0:
        size += f" ({wording.percent(abs(change) / new_mean)})"
    return size
