"""Findings about approvals and errors by group."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from evenhand.analyses.groups.error_findings import error_findings, outcome_gaps
from evenhand.analyses.groups.results import Group, GroupingSummary, ShownGap
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.settings.field_types import exact
from evenhand.settings.people import MISSING
from evenhand.stats.estimator import is_below_screen
from evenhand.stats.evidence import Share
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.text import wording
from evenhand.text.wording import count, percent, series, with_interval

SECTION = "groups"
_GROUPS_IN_DETAIL = 4


def group_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    screen = exact(definition.screen)
    yield from _single_group_findings(audit, screen)
    for summary in audit.groupings:
        groups = [group for group in audit.groups if group.grouping == summary.name]
        yield from _low_reference(summary, groups, screen)
        yield from _not_below_screen(summary, groups, screen)
    yield from error_findings(audit, definition)


def _single_group_findings(audit: Audit, screen: Fraction) -> Iterator[Finding]:
    """At most one finding about each group's approvals, the lowest impact ratio first."""
    by_name = {(group.grouping, group.group): group for group in audit.groups}
    references = {(summary.name, summary.reference) for summary in audit.groupings}

    def peer(group: Group, label: str | None) -> Group:
        """The group with this label in the same grouping."""
        return by_name[group.grouping, str(label)]

    for group in sorted(audit.groups, key=_impact_ratio):
        is_different = group.adjusted_p_value is not None and group.adjusted_p_value < SIGNIFICANCE
        if group.verdict == "flagged":
            yield _below_screen(group, peer(group, group.compared_with), screen)
        elif group.flag is not None:
            is_reference = (group.grouping, group.group) in references
            other = peer(group, group.flag.against)
            yield _flag_in_counts(group, other, group.flag, screen, is_reference)
        elif group.below_screen:
            yield _below_screen(group, peer(group, group.compared_with), screen)
        elif not group.is_sufficient and is_different:
            yield _small_but_different(group, peer(group, group.compared_with), screen)
        elif group.denial_gap is not None:
            other = peer(group, group.denial_gap.against)
            yield _declined_more_often(group, other, group.denial_gap, screen)


def group_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What could not be assessed by group, and why."""
    if not definition.groups:
        yield NotAssessed(
            id="groups", section=SECTION, text="Groups: no protected column was chosen."
        )
        return
    for summary in audit.groupings:
        small = [
            f"'{group.group}' ({_size_in_words(group, definition)})"
            for group in audit.groups
            if group.grouping == summary.name and not group.is_sufficient
        ]
        if small:
            text = f"In {summary.name}, too small to estimate: {series(small)}."
            yield NotAssessed(id=f"small-n/{summary.name}", section=SECTION, text=text)
        if summary.not_evaluable:
            text = f"Impact ratios for {summary.name}: {summary.not_evaluable}."
            yield NotAssessed(id=f"ratios/{summary.name}", section=SECTION, text=text)
    yield from outcome_gaps(audit, definition)


def _size_in_words(group: Group, definition: Definition) -> str:
    """The group's rows, and the count of its rarer outcome if that is what falls short."""
    if group.n < definition.small_n.rows or group.good is None or group.bad is None:
        return count(group.n, "row")
    rarer = count(group.good, "favourable outcome")
    if group.bad <= group.good:
        rarer = count(group.bad, "unfavourable outcome")
    return f"{count(group.n, 'row')}, with {rarer}"


def _impact_ratio(group: Group) -> float:
    return group.metrics.impact_ratio.value if group.metrics.impact_ratio else 1.0


def _in_counts(share: Share) -> str:
    return f"{share.events:,} of {share.rows:,} ({percent(share.value)})"


def _approvals_in_words(group: Group, other: Group) -> str:
    return f"{_in_counts(group.approvals)} were approved, against {_in_counts(other.approvals)}."


def _p_clause(adjusted_p_value: float | None) -> str:
    return f"adjusted {wording.p_clause(adjusted_p_value or 0)}"


def _finding(kind: str, level: Level, group: Group, headline: str, detail: str) -> Finding:
    return Finding(
        id=f"{kind}/{group.grouping}/{group.group}",
        level=level,
        section=SECTION,
        headline=f"{group.grouping}: {headline}",
        detail=detail,
        about=group.grouping,
    )


def _below_screen(group: Group, reference: Group, screen: Fraction) -> Finding:
    """A flag for a ratio below the screen, or a caution where chance could explain it."""
    ratio = group.metrics.impact_ratio
    assert ratio is not None
    show = wording.beside(float(screen))
    detail = (
        f"{_approvals_in_words(group, reference)} The ratio of {with_interval(ratio, show)} "
        f"is below the {float(screen):g} screen"
    )
    if group.verdict == "flagged":
        headline = (
            f"'{group.group}' is approved {show(ratio.value)} times as often as "
            f"'{reference.group}'."
        )
        detail += (
            f", and chance is an unlikely cause ({_p_clause(group.adjusted_p_value)}). "
            f"{count(group.shortfall or 0, 'more approval')} would close the gap."
        )
        return _finding("impact", "flag", group, headline, detail)
    headline = (
        f"the data cannot settle whether '{group.group}' is approved less often than "
        f"'{reference.group}'."
    )
    detail += (
        f", but chance could explain it ({_p_clause(group.adjusted_p_value)}). About "
        f"{group.rows_to_settle:,} rows in this group, at the same rates, would settle it."
    )
    return _finding("impact", "caution", group, headline, detail)


def _flag_in_counts(
    group: Group, other: Group, flag: ShownGap, screen: Fraction, is_reference: bool
) -> Finding:
    """The flag of a group that has no impact ratio against `other`."""
    detail = (
        f"{_approvals_in_words(group, other)} That is below the {float(screen):g} screen, and "
        f"by an exact test chance is an unlikely cause ({_p_clause(flag.adjusted_p_value)})."
    )
    if is_reference:
        headline = (
            f"the reference group '{group.group}' is itself below the screen against "
            f"'{other.group}'."
        )
        detail += " Ratios against this reference understate the gaps."
        return _finding("low-reference", "flag", group, headline, detail)
    if not group.is_sufficient:
        headline = (
            f"'{group.group}' has insufficient n, yet is approved less often than '{other.group}'."
        )
        return _finding("small-but-different", "flag", group, headline, detail)
    headline = f"'{group.group}' is approved less often than '{other.group}'."
    detail += f" No ratio is estimated against '{other.group}', which has insufficient n."
    return _finding("impact", "flag", group, headline, detail)


def _declined_more_often(group: Group, other: Group, gap: ShownGap, screen: Fraction) -> Finding:
    ratio = group.metrics.denial_ratio if other.group == group.compared_with else None
    show = wording.beside(float(1 / screen))
    how_often = "more often than"
    size = ""
    if ratio is not None:
        how_often = f"{show(ratio.value)} times as often as"
        size = f" of {with_interval(ratio, show)}"
    return _finding(
        "denial",
        "caution",
        group,
        f"'{group.group}' is declined {how_often} '{other.group}'.",
        f"{_in_counts(group.approvals.complement)} were declined, against "
        f"{_in_counts(other.approvals.complement)}. The denial ratio{size} is above "
        f"{float(1 / screen):.3g}, and chance is an unlikely cause "
        f"({_p_clause(gap.adjusted_p_value)}). The impact ratio is not below the screen, but it "
        "understates a gap in declines where the reference is mostly approved.",
    )


def _small_but_different(group: Group, other: Group, screen: Fraction) -> Finding:
    """The finding about a group with insufficient n that an exact test still tells apart."""
    is_lower = group.approvals.exact < other.approvals.exact
    hides_a_gap = is_below_screen(other.approvals, group.approvals, screen)
    detail = (
        f"{_approvals_in_words(group, other)} An exact test finds a difference in spite of the "
        f"size ({_p_clause(group.adjusted_p_value)})."
    )
    if hides_a_gap:
        detail += (
            f" Against it '{other.group}' is below the screen, so ratios against '{other.group}' "
            "understate the gaps."
        )
    return _finding(
        "small-but-different",
        "caution" if is_lower or hides_a_gap else "note",
        group,
        f"'{group.group}' has insufficient n, yet is approved "
        f"{'less' if is_lower else 'more'} often than '{other.group}'.",
        detail,
    )


def _low_reference(
    summary: GroupingSummary, groups: Sequence[Group], screen: Fraction
) -> Iterator[Finding]:
    """Disclose a reference that is below the screen against another group, perhaps by chance."""
    rated = [group for group in groups if group.metrics.approval_rate and group.group != MISSING]
    reference = next((group for group in rated if group.group == summary.reference), None)
    if reference is None or reference.flag is not None:
        return
    highest = max(rated, key=lambda group: Fraction(*group.approvals))
    if is_below_screen(reference.approvals, highest.approvals, screen):
        yield _finding(
            "low-reference",
            "note",
            reference,
            f"the data cannot settle whether the reference group '{reference.group}' is itself "
            f"approved less often than '{highest.group}'.",
            f"{_approvals_in_words(reference, highest)} That is below the screen, but chance "
            f"could explain it ({_p_clause(highest.adjusted_p_value)}). Ratios against this "
            "reference look better than they would against the highest group.",
        )


def _not_below_screen(
    summary: GroupingSummary, groups: Sequence[Group], screen: Fraction
) -> Iterator[Finding]:
    """One note for the groups that are clear, and one for those that may be."""
    others = [
        group for group in groups if not (group.below_screen or group.flag or group.denial_gap)
    ]
    claims = {
        "inconclusive": f"at or above the {float(screen):g} screen, but not certainly",
        "clear": f"clear of the {float(screen):g} screen against '{summary.reference}'",
    }
    for verdict, claim in claims.items():
        members = [group for group in others if group.verdict == verdict]
        if not members:
            continue
        names = series([f"'{group.group}'" for group in members], limit=_GROUPS_IN_DETAIL)
        verb = "are" if len(members) > 1 else "is"
        ratios = [
            _ratio_in_words(group, screen)
            for group in members[:_GROUPS_IN_DETAIL]
            if group.metrics.impact_ratio
        ]
        yield Finding(
            id=f"{verdict}/{summary.name}",
            level="note",
            section=SECTION,
            about=summary.name,
            headline=f"{summary.name}: {names} {verb} {claim}.",
            detail=f"Impact ratio against '{summary.reference}': {'; '.join(ratios)}.",
        )


def _ratio_in_words(group: Group, screen: Fraction) -> str:
    ratio = group.metrics.impact_ratio
    assert ratio is not None
    text = f"'{group.group}' {with_interval(ratio, wording.beside(float(screen)))}"
    if group.rows_to_settle:
        text += f", which needs about {group.rows_to_settle:,} rows"
    return text
