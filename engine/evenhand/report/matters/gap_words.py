"""The sentences of a gap in approvals: who, how large, how sure and how many people."""

from collections.abc import Sequence

from evenhand.analyses.groups.count_words import in_counts, rate_in_words
from evenhand.analyses.groups.results import Group
from evenhand.records import Estimate
from evenhand.report.matters.gaps import Gap
from evenhand.stats.evidence import KnownRate, Share
from evenhand.text import wording
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import count

# The most groups that are named beside the main one.
_MOST_NAMED = 3


def people_in(group: Group, words: Words) -> str:
    return words.group(group.grouping, group.group)


def gap_claim(gap: Gap, words: Words) -> str:
    """Who is behind whom, as a sentence without its full stop."""
    terms = words.terms
    who = people_in(gap.group, words)
    other = people_in(gap.other, words)
    if gap.is_in_declines:
        return f"{who} are {terms.declined} more often than {other}"
    if not gap.is_shown:
        return f"{who} may be {terms.approved} less often than {other}"
    return f"{who} are {terms.approved} {'far less' if gap.is_far else 'less'} often than {other}"


def gap_size(gap: Gap, words: Words, screen: float) -> list[str]:
    """The two rates, their ratio, whether chance could explain it, and the people affected."""
    terms = words.terms
    shares = (gap.group.approvals, gap.other.approvals)
    decided = terms.approved
    if gap.is_in_declines:
        shares = (shares[0].complement, shares[1].complement)
        decided = terms.declined
    rates = f"{_rate(shares[0], gap.group)} are {decided}, against {_rate(shares[1], gap.other)}"
    sentences = [sentence(f"{rates}{_ratio_clause(gap, screen)}")]
    people = words.people(gap.group.n)
    if gap.group.is_probable:
        people = f"an expected {people}"
    if gap.is_shown:
        fewer = count(gap.shortfall, f"fewer {terms.approval}")
        about = "" if gap.group.rate is None else "about "
        sentences.append(f"That is {about}{fewer} among {people}, too many for chance.")
    else:
        sentences.append(f"Among {people}, that could be chance.")
    return sentences


def _rate(share: Share | KnownRate, group: Group) -> str:
    """A rate, or only its counts where the group is too small for an estimate."""
    return rate_in_words(group, share) if group.is_sufficient else in_counts(group, share)


def _ratio(gap: Gap) -> Estimate | None:
    """The ratio of the two groups' rates, where the audit estimated it."""
    if gap.other.group != gap.group.compared_with:
        return None
    metrics = gap.group.metrics
    return metrics.denial_ratio if gap.is_in_declines else metrics.impact_ratio


def _ratio_clause(gap: Gap, screen: float) -> str:
    ratio = _ratio(gap)
    if ratio is None:
        return f", which is below the {screen:.4g} screen" if gap.is_flagged else ""
    show = wording.beside(1 / screen if gap.is_in_declines else screen)
    figure = wording.with_span(ratio, show)
    if gap.is_in_declines:
        return f", which is {figure} times as often"
    return f", a ratio of {figure}, below the {screen:.4g} screen"


def others_behind(main: Gap, others: Sequence[Gap], words: Words) -> list[str]:
    """Sentences that name further groups whose gaps are more than chance, the lowest first."""
    shown = sorted((gap for gap in others if gap.is_shown), key=_quotient)
    names = [_with_figure(gap, main, words) for gap in shown if gap.group != main.other]
    if len(names) > _MOST_NAMED:
        named = names[: _MOST_NAMED - 1]
        names = [*named, count(len(names) - len(named), "other group")]
    sentences = [sentence(f"{wording.series(names)} are also behind")] if names else []
    for gap in shown:
        if gap.group == main.other:
            who, ahead = people_in(gap.group, words), people_in(gap.other, words)
            sentences.append(sentence(f"{who} are themselves behind {ahead}"))
    return sentences


def _quotient(gap: Gap) -> float:
    return gap.group.approvals.value / gap.other.approvals.value


def _with_figure(gap: Gap, main: Gap, words: Words) -> str:
    """A group's people, with its ratio where that is against the same group as the main gap's."""
    who = people_in(gap.group, words)
    ratio = _ratio(gap)
    if ratio is None or gap.other != main.other:
        return who
    figure = wording.decimal(ratio.value)
    if gap.is_in_declines:
        return f"{who} ({words.terms.declined} {figure} times as often)"
    return f"{who} ({figure})"


def lowest_within(main: Gap, crossed: Sequence[Gap], words: Words) -> list[str]:
    """A sentence on the flagged part of the main group whose rate is most surely low."""
    within = [
        gap.group
        for gap in crossed
        if gap.is_flagged and gap.group.metrics.approval_rate and main.group in gap.parts
        if gap.group.approvals.exact < main.group.approvals.exact
    ]
    if not within or main.is_in_declines:
        return []
    lowest = min(within, key=_highest_plausible_rate)
    return [
        f"For {people_in(lowest, words)} the rate is {rate_in_words(lowest, lowest.approvals)}."
    ]


def _highest_plausible_rate(group: Group) -> float:
    rate = group.metrics.approval_rate
    return 1.0 if rate is None or rate.high is None else rate.high
