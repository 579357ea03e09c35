"""Findings about approvals and errors by group."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from evenhand import wording
from evenhand.definition import Definition
from evenhand.groups.grouping import MISSING
from evenhand.groups.results import Group, GroupingSummary
from evenhand.groups.verdicts import SIGNIFICANCE, is_below_screen
from evenhand.records import Estimate
from evenhand.result import Audit, Finding, Gap, Level
from evenhand.setting_types import exact
from evenhand.wording import count, percent, series, with_interval

SECTION = "groups"
# For each metric that is compared between groups: what a high value means, and its format.
_CONTRASTS = {
    "false_positive_rate": ("good applicants are declined more often", percent),
    "false_negative_rate": ("bad applicants are approved more often", percent),
    "calibration_gap": (
        "the model's estimate of risk runs higher against outcomes",
        wording.points,
    ),
    "mean_prediction": ("predictions are higher", wording.amount),
    "mean_error": ("predictions run higher against outcomes", wording.amount),
    "error_rate": ("the predicted class is wrong more often", percent),
}


def group_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    screen = exact(definition.screen)
    by_name = {(group.grouping, group.group): group for group in audit.groups}
    compared = [group for group in audit.groups if group.compared_with is not None]
    for group in sorted(compared, key=_ratio):
        other = by_name[group.grouping, str(group.compared_with)]
        if group.verdict == "flagged" or (group.verdict == "inconclusive" and group.below_screen):
            yield _below_screen(group, other, screen)
        elif group.verdict == "insufficient_n" and (group.adjusted_p_value or 0) < SIGNIFICANCE:
            yield _small_but_different(group, other, screen)
    for summary in audit.groupings:
        groups = [group for group in audit.groups if group.grouping == summary.name]
        yield from _low_reference(summary, groups, screen)
        yield from _unsettled(summary, groups, screen)
        yield from _contrasts(summary, groups)


def group_gaps(audit: Audit, definition: Definition) -> Iterator[Gap]:
    if not definition.groups:
        yield Gap(id="groups", section=SECTION, text="Groups: no protected column was chosen.")
        return
    for summary in audit.groupings:
        small = [
            f"'{group.group}' ({_size(group, definition)})"
            for group in audit.groups
            if group.grouping == summary.name and group.verdict == "insufficient_n"
        ]
        if small:
            text = f"In {summary.name}, too small to estimate: {series(small)}."
            yield Gap(id=f"small-n/{summary.name}", section=SECTION, text=text)
        if summary.not_evaluable:
            text = f"Impact ratios for {summary.name}: {summary.not_evaluable}."
            yield Gap(id=f"ratios/{summary.name}", section=SECTION, text=text)
    rows, labelled = audit.scope.rows, audit.scope.labelled
    if labelled is None:
        text = "Errors, calibration and cost: no column says what really happened."
        yield Gap(id="labels", section=SECTION, text=text)
    elif labelled < rows:
        text = f"Errors, calibration and cost for {count(rows - labelled, 'row')} with no label."
        yield Gap(id="labels", section=SECTION, text=text)
    has_rates = any(group.metrics.expected_cost for group in audit.groups)
    has_gaps = any(group.metrics.calibration_gap for group in audit.groups)
    if has_rates and not has_gaps and audit.scope.task == "classification":
        text = "Calibration: the decisions come with no probabilities."
        yield Gap(id="calibration", section=SECTION, text=text)


def _size(group: Group, definition: Definition) -> str:
    if group.n < definition.small_n.rows or group.good is None or group.bad is None:
        return count(group.n, "row")
    rarer = f"{group.bad} bad" if group.bad <= group.good else f"{group.good} good"
    return f"{count(group.n, 'row')}, only {rarer}"


def _ratio(group: Group) -> float:
    return group.metrics.impact_ratio.value if group.metrics.impact_ratio else 1.0


def _approvals(group: Group) -> tuple[int, int]:
    return group.approved or 0, group.n


def _approved(group: Group) -> str:
    return f"{group.approved:,} of {group.n:,} ({percent((group.approved or 0) / group.n)})"


def _finding(kind: str, level: Level, group: Group, headline: str, detail: str) -> Finding:
    identity = f"{kind}/{group.grouping}/{group.group}"
    headline = f"{group.grouping}: {headline}"
    return Finding(
        id=identity,
        level=level,
        section=SECTION,
        headline=headline,
        detail=detail,
        about=group.grouping,
    )


def _below_screen(group: Group, reference: Group, screen: Fraction) -> Finding:
    ratio, show = group.metrics.impact_ratio, wording.beside(float(screen))
    assert ratio is not None
    headline = (
        f"'{group.group}' is approved {show(ratio.value)} times as often as '{reference.group}'."
    )
    detail = (
        f"{_approved(group)} were approved, against {_approved(reference)}. The ratio (95% "
        f"interval {wording.span(ratio, show)}) is below the {float(screen):g} screen"
    )
    chance = f"adjusted {wording.p_clause(group.adjusted_p_value or 0)}"
    if group.verdict == "flagged":
        detail += (
            f", and chance is an unlikely cause ({chance}). "
            f"{count(group.shortfall or 0, 'more approval')} would close the gap."
        )
        return _finding("impact", "flag", group, headline, detail)
    detail += (
        f", but chance could explain it ({chance}). About {group.rows_to_settle:,} rows in this "
        "group, at the same rates, would settle it."
    )
    return _finding("impact", "caution", group, headline, detail)


def _small_but_different(group: Group, other: Group, screen: Fraction) -> Finding:
    is_lower = Fraction(*_approvals(group)) < Fraction(*_approvals(other))
    hides_a_gap = is_below_screen(_approvals(other), _approvals(group), screen)
    caveat = (
        f" Against it '{other.group}' is below the screen, so ratios against '{other.group}' "
        "understate the gaps."
    )
    return _finding(
        "small-but-different",
        "caution" if is_lower or hides_a_gap else "note",
        group,
        f"'{group.group}' has insufficient n, yet is approved "
        f"{'less' if is_lower else 'more'} often than '{other.group}'.",
        f"{group.approved:,} of {group.n:,} were approved, against {other.approved:,} of "
        f"{other.n:,}. An exact test finds a difference in spite of the size (adjusted "
        f"{wording.p_clause(group.adjusted_p_value or 0)}).{caveat if hides_a_gap else ''}",
    )


def _low_reference(
    summary: GroupingSummary, groups: Sequence[Group], screen: Fraction
) -> Iterator[Finding]:
    rated = [group for group in groups if group.metrics.approval_rate and group.group != MISSING]
    reference = next((group for group in rated if group.group == summary.reference), None)
    if reference is None:
        return
    highest = max(rated, key=lambda group: Fraction(*_approvals(group)))
    if is_below_screen(_approvals(reference), _approvals(highest), screen):
        yield _finding(
            "low-reference",
            "caution",
            reference,
            f"the reference group '{reference.group}' is itself below the screen against "
            f"'{highest.group}'.",
            f"{_approved(reference)} were approved, against {_approved(highest)}. Ratios against "
            "this reference look better than they would against the highest group.",
        )


def _unsettled(
    summary: GroupingSummary, groups: Sequence[Group], screen: Fraction
) -> Iterator[Finding]:
    show = wording.beside(float(screen))
    for verdict, claim in (
        ("inconclusive", f"at or above the {float(screen):g} screen, but not certainly"),
        ("clear", f"clear of the {float(screen):g} screen against '{summary.reference}'"),
    ):
        chosen = [group for group in groups if group.verdict == verdict and not group.below_screen]
        ratios = [
            f"'{group.group}' {with_interval(group.metrics.impact_ratio, show)}"
            + (f", settled by about {group.rows_to_settle:,} rows" if group.rows_to_settle else "")
            for group in chosen[:4]
            if group.metrics.impact_ratio
        ]
        if chosen:
            names = series([f"'{group.group}'" for group in chosen], limit=4)
            yield Finding(
                id=f"{verdict}/{summary.name}",
                level="note",
                section=SECTION,
                about=summary.name,
                headline=f"{summary.name}: {names} {'are' if chosen[1:] else 'is'} {claim}.",
                detail=f"Impact ratio against '{summary.reference}': {'; '.join(ratios)}.",
            )


def _contrasts(summary: GroupingSummary, groups: Sequence[Group]) -> Iterator[Finding]:
    """For each metric, the two groups furthest apart, if even their intervals do not meet."""
    for metric, (meaning, show) in _CONTRASTS.items():
        measured: list[tuple[Group, Estimate]] = [
            (group, estimate) for group in groups if (estimate := getattr(group.metrics, metric))
        ]
        if len(measured) < 2:
            continue
        high, above = max(measured, key=lambda pair: pair[1].low or 0)
        low, below = min(measured, key=lambda pair: pair[1].high or 0)
        if (above.low or 0) > (below.high or 0):
            yield Finding(
                id=f"{metric.replace('_', '-')}/{summary.name}",
                level="caution",
                section=SECTION,
                about=summary.name,
                headline=f"{summary.name}: {meaning} in '{high.group}' than in '{low.group}'.",
                detail=f"{_counted(high, metric)}{with_interval(above, show)}, against "
                f"{_counted(low, metric)}{with_interval(below, show)}.",
            )


def _counted(group: Group, metric: str) -> str:
    if metric == "false_positive_rate":
        return f"{group.false_positives:,} of {group.good:,}, or "
    if metric == "false_negative_rate":
        return f"{group.false_negatives:,} of {group.bad:,}, or "
    return f"{count(group.n, 'row')} at "
