"""Findings about approvals and errors by group."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from evenhand.analyses.groups.count_words import effective_size_in_words, in_counts
from evenhand.analyses.groups.error_findings import error_findings, outcome_gaps
from evenhand.analyses.groups.probable_findings import (
    mean_in_words,
    probable_findings,
    probable_gaps,
)
from evenhand.analyses.groups.results import Group, GroupingSummary, ShownGap
from evenhand.analyses.groups.unknown_findings import bounds_sentence, unknown_note
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.settings.field_types import exact
from evenhand.settings.people import MISSING
from evenhand.stats.estimator import is_below_screen
from evenhand.stats.evidence import KnownRate, Share
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.text import wording
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import capital, count, in_prose, percent, series, with_interval

SECTION = "groups"
_GROUPS_IN_DETAIL = 4


def group_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    screen = exact(definition.screen)
    words = words_of(audit)
    yield from _single_group_findings(audit, screen, words)
    for summary in audit.groupings:
        groups = [group for group in audit.groups if group.grouping == summary.name]
        yield from _low_reference(summary, groups, screen, words)
        yield from _not_below_screen(summary, groups, screen, words)
        yield from unknown_note(groups, words)
    yield from error_findings(audit, definition)
    yield from probable_findings(audit, words)


def _single_group_findings(audit: Audit, screen: Fraction, words: Words) -> Iterator[Finding]:
    """At most one finding about each group's approvals, the lowest impact ratio first."""
    by_name = {(group.grouping, group.group): group for group in audit.groups}
    references = {(summary.name, summary.reference) for summary in audit.groupings}

    def peer(group: Group, label: str | None) -> Group:
        """The group with this label in the same grouping."""
        return by_name[group.grouping, str(label)]

    known = [group for group in audit.groups if group.group != MISSING]
    for group in sorted(known, key=_impact_ratio):
        is_different = group.adjusted_p_value is not None and group.adjusted_p_value < SIGNIFICANCE
        if group.verdict == "flagged":
            yield _below_screen(group, peer(group, group.compared_with), screen, words)
        elif group.flag is not None:
            is_reference = (group.grouping, group.group) in references
            other = peer(group, group.flag.against)
            yield _flag_in_counts(group, other, group.flag, screen, is_reference, words)
        elif group.below_screen:
            yield _below_screen(group, peer(group, group.compared_with), screen, words)
        elif not group.is_sufficient and is_different:
            yield _small_but_different(group, peer(group, group.compared_with), screen, words)
        elif group.denial_gap is not None:
            other = peer(group, group.denial_gap.against)
            yield _declined_more_often(group, other, group.denial_gap, screen, words)


def group_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What could not be assessed by group, and why."""
    if not definition.groups:
        text = "No groups were compared, since no protected column was chosen."
        yield NotAssessed(id="groups", section=SECTION, text=text)
        return
    words = words_of(audit)
    yield from probable_gaps(audit, definition, words)
    for summary in audit.groupings:
        small = [
            group
            for group in audit.groups
            if group.grouping == summary.name and not group.is_sufficient
        ]
        if small:
            text = _too_few_in_words(small, definition, words)
            yield NotAssessed(id=f"small-n/{summary.name}", section=SECTION, text=text)
        if summary.not_evaluable:
            text = sentence(
                f"no ratios of {words.terms.approval} rates were estimated by "
                f"{words.grouping(summary.name)}, since {retold(summary.not_evaluable, words)}"
            )
            yield NotAssessed(id=f"ratios/{summary.name}", section=SECTION, text=text)
    yield from outcome_gaps(audit, words)


def _too_few_in_words(small: Sequence[Group], definition: Definition, words: Words) -> str:
    sizes = {group.group: _size_in_words(group, definition) for group in small}
    if len(small) == 1:
        who = _who(small[0], words)
        return f"There are too few {who} for an estimate: {sizes[small[0].group]}."
    groups = [f"{_who(group, words)} ({sizes[group.group]})" for group in small]
    return f"These groups are too small for an estimate: {series(groups)}."


def _size_in_words(group: Group, definition: Definition) -> str:
    """The group's size, and the count of its rarer outcome if that is what falls short."""
    if group.effective_n is not None:
        is_short_of_outcomes = group.effective_n >= definition.small_n.rows
        lack = ", with too few of one outcome" if is_short_of_outcomes else ""
        return effective_size_in_words(group) + lack
    if group.n < definition.small_n.rows or group.good is None or group.bad is None:
        return f"only {group.n:,}"
    rarer = count(group.good, "favourable outcome")
    if group.bad <= group.good:
        rarer = count(group.bad, "unfavourable outcome")
    return f"{group.n:,}, with only {rarer}"


def _impact_ratio(group: Group) -> float:
    return group.metrics.impact_ratio.value if group.metrics.impact_ratio else 1.0


def _who(group: Group, words: Words) -> str:
    return words.group(group.grouping, group.group)


def _shares_in_words(group: Group, other: Group, words: Words, of_declines: bool = False) -> str:
    """The sentence that gives both groups' approvals, or declines, in counts."""
    own, others = group.approvals, other.approvals
    decided = words.terms.approved
    if of_declines:
        own, others = own.complement, others.complement
        decided = words.terms.declined
    return (
        f"Among {_who(group, words)}, {_in_counts(group, own)} were {decided}, against "
        f"{_in_counts(other, others)} among {_who(other, words)}."
    )


def _in_counts(group: Group, rate: Share | KnownRate) -> str:
    counts = in_counts(group, rate)
    return f"{counts} ({percent(rate.value)})" if isinstance(rate, Share) else counts


def _test_name(group: Group) -> str:
    return "an exact test" if group.rate is None else "a test"


def _the_screen(screen: Fraction) -> str:
    return f"the {wording.significant(float(screen), 6)} screen"


def _p_clause(adjusted_p_value: float | None) -> str:
    return f"adjusted {wording.p_clause(adjusted_p_value or 0)}"


def _finding(kind: str, level: Level, group: Group, headline: str, detail: str) -> Finding:
    return Finding(
        id=f"{kind}/{group.grouping}/{group.group}",
        level=level,
        section=SECTION,
        headline=sentence(headline),
        detail=detail,
        about=group.grouping,
    )


def _below_screen(group: Group, reference: Group, screen: Fraction, words: Words) -> Finding:
    """A flag for a ratio below the screen, or a caution where chance could explain it."""
    ratio = group.metrics.impact_ratio
    assert ratio is not None
    terms = words.terms
    who, other = _who(group, words), _who(reference, words)
    show = wording.beside(float(screen))
    detail = (
        f"{_shares_in_words(group, reference, words)} The ratio of {with_interval(ratio, show)} "
        f"is below {_the_screen(screen)}"
    )
    if group.verdict == "flagged":
        times = in_prose(show(ratio.value))
        headline = f"{who} are {terms.approved} {times} times as often as {other}"
        shortfall = count(group.shortfall or 0, f"more {terms.approval}")
        detail += (
            f", and chance is an unlikely cause ({_p_clause(group.adjusted_p_value)}). "
            f"It would take {'' if group.rate is None else 'about '}{shortfall} to close the gap."
        )
        detail += bounds_sentence(group, float(screen), words)
        return _finding("impact", "flag", group, headline, _with_mean(detail, group, screen))
    headline = f"the data cannot settle whether {who} are {terms.approved} less often than {other}"
    detail += (
        f", but chance could explain it ({_p_clause(group.adjusted_p_value)}). About "
        f"{group.rows_to_settle:,} {terms.people} in this group, at the same rates, would "
        "settle it."
    )
    detail += bounds_sentence(group, float(screen), words)
    return _finding("impact", "caution", group, headline, _with_mean(detail, group, screen))


def _with_mean(text: str, group: Group, screen: Fraction) -> str:
    """The text, and after it a probable group's ratio by the other method."""
    return f"{text} {mean_in_words(group, wording.beside(float(screen)))}".strip()


def _flag_in_counts(
    group: Group, other: Group, flag: ShownGap, screen: Fraction, is_reference: bool, words: Words
) -> Finding:
    """The flag of a group that has no impact ratio against `other`."""
    who, others = _who(group, words), _who(other, words)
    claim = f"{words.terms.approved} less often than {others}"
    detail = (
        f"{_shares_in_words(group, other, words)} That is below {_the_screen(screen)}, and "
        f"by {_test_name(group)} chance is an unlikely cause ({_p_clause(flag.adjusted_p_value)})."
    )
    if is_reference:
        headline = f"the reference group, {who}, is itself {claim}"
        detail += " Ratios against this reference understate the gaps."
        return _finding("low-reference", "flag", group, headline, detail)
    if not group.is_sufficient:
        headline = f"{who} are too few for an estimate, yet are {claim}"
        return _finding("small-but-different", "flag", group, headline, detail)
    detail += f" No ratio is given, since there are too few {others} for an estimate."
    return _finding("impact", "flag", group, f"{who} are {claim}", detail)


def _declined_more_often(
    group: Group, other: Group, gap: ShownGap, screen: Fraction, words: Words
) -> Finding:
    terms = words.terms
    ratio = group.metrics.denial_ratio if other.group == group.compared_with else None
    show = wording.beside(float(1 / screen))
    how_often = "more often than"
    size = ""
    if ratio is not None:
        how_often = f"{in_prose(show(ratio.value))} times as often as"
        size = f" of {with_interval(ratio, show)}"
    return _finding(
        "denial",
        "caution",
        group,
        f"{_who(group, words)} are {terms.declined} {how_often} {_who(other, words)}",
        f"{_shares_in_words(group, other, words, of_declines=True)} The ratio{size} is above "
        f"{wording.significant(float(1 / screen), 3)}, and chance is an unlikely cause "
        f"({_p_clause(gap.adjusted_p_value)}). The ratio of {terms.approval}s is not below the "
        f"screen, but it understates a gap in {terms.decline}s where most of the reference group "
        f"are {terms.approved}.",
    )


def _small_but_different(group: Group, other: Group, screen: Fraction, words: Words) -> Finding:
    """The finding about a group too small for an estimate that an exact test still tells apart."""
    is_lower = group.approvals.exact < other.approvals.exact
    hides_a_gap = is_below_screen(other.approvals, group.approvals, screen)
    others = _who(other, words)
    detail = (
        f"{_shares_in_words(group, other, words)} {capital(_test_name(group))} finds a "
        f"difference in spite of the group's size ({_p_clause(group.adjusted_p_value)})."
    )
    if hides_a_gap:
        detail += (
            f" Against this group, {others} are below the screen, so ratios against them "
            "understate the gaps, and every group with a lower rate is further behind. The next "
            "step is to find out why this group does so well."
        )
    return _finding(
        "small-but-different",
        "caution" if is_lower or hides_a_gap else "note",
        group,
        f"{_who(group, words)} are too few for an estimate, yet are {words.terms.approved} "
        f"{'less' if is_lower else 'more'} often than {others}",
        detail,
    )


def _low_reference(
    summary: GroupingSummary, groups: Sequence[Group], screen: Fraction, words: Words
) -> Iterator[Finding]:
    """Disclose a reference that is below the screen against another group, perhaps by chance."""
    rated = [group for group in groups if group.metrics.approval_rate and group.group != MISSING]
    reference = next((group for group in rated if group.group == summary.reference), None)
    if reference is None or reference.flag is not None:
        return
    highest = max(rated, key=lambda group: group.approvals.exact)
    if is_below_screen(reference.approvals, highest.approvals, screen):
        yield _finding(
            "low-reference",
            "note",
            reference,
            f"the data cannot settle whether the reference group, {_who(reference, words)}, is "
            f"itself {words.terms.approved} less often than {_who(highest, words)}",
            f"{_shares_in_words(reference, highest, words)} That is below the screen, but chance "
            f"could explain it ({_p_clause(highest.adjusted_p_value)}). Ratios against this "
            "reference look better than they would against the highest group.",
        )


def _not_below_screen(
    summary: GroupingSummary, groups: Sequence[Group], screen: Fraction, words: Words
) -> Iterator[Finding]:
    """One note for the groups that are clear, and one for those that may be."""
    others = [
        group for group in groups if not (group.below_screen or group.flag or group.denial_gap)
    ]
    claims = {
        "inconclusive": f"at or above {_the_screen(screen)}, but not certainly",
        "clear": f"clear of {_the_screen(screen)}",
    }
    for verdict, claim in claims.items():
        members = [group for group in others if group.verdict == verdict]
        if not members:
            continue
        names = words.groups(summary.name, [group.group for group in members], _GROUPS_IN_DETAIL)
        reference = words.group(summary.name, str(summary.reference))
        ratios = [
            _ratio_in_words(group, reference, screen, words)
            for group in members[:_GROUPS_IN_DETAIL]
            if group.metrics.impact_ratio
        ]
        yield Finding(
            id=f"{verdict}/{summary.name}",
            level="note",
            section=SECTION,
            about=summary.name,
            headline=f"Against {reference}, {names} are {claim}.",
            detail=" ".join(ratios),
        )


def _ratio_in_words(group: Group, reference: str, screen: Fraction, words: Words) -> str:
    ratio = group.metrics.impact_ratio
    assert ratio is not None
    show = wording.beside(float(screen))
    text = sentence(
        f"{_who(group, words)} are {words.terms.approved} {in_prose(show(ratio.value))} times as "
        f"often as {reference} (95% interval {wording.span(ratio, show)})"
    )
    if group.rows_to_settle:
        text += f" About {words.people(group.rows_to_settle)} in this group would settle it."
    return _with_mean(text, group, screen) + bounds_sentence(group, float(screen), words)
