"""Findings about what carries a gap."""

from collections.abc import Iterator

from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit, words_of
from evenhand.stats.significance import is_shown
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import amount, percent, series, with_interval


def driver_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    """One finding for each grouping, about its widest gap."""
    for grouping in dict.fromkeys(gap.grouping for gap in audit.score_gaps):
        gaps = [gap for gap in audit.score_gaps if gap.grouping == grouping]
        shown = [gap for gap in gaps if is_shown(gap.gap, gap.adjusted_p_value)]
        candidates = shown or gaps
        widest = max(candidates, key=lambda gap: abs(gap.gap.value))
        yield about_the_model(_gap_finding(audit, widest, len(candidates)), audit)


def sides_in_words(gap: ScoreGap, words: Words) -> str:
    """A closing clause on the people that a gap rests on, where the audit has their numbers."""
    if gap.group_rows is None or gap.reference_rows is None:
        return ""
    return f", from {words.people(gap.group_rows)} against {gap.reference_rows:,}"


def drivers_of(audit: Audit, gap: ScoreGap) -> list[Driver]:
    return [
        driver
        for driver in audit.drivers
        if driver.grouping == gap.grouping and driver.group == gap.group
    ]


def leading_drivers(audit: Audit, gap: ScoreGap) -> list[Driver]:
    """Up to three drivers that surely add to a sure and adverse gap, the largest first.

    An uncertain driver may be larger than any of them.
    """
    if not gap.is_adverse or not is_shown(gap.gap, gap.adjusted_p_value):
        return []
    return [driver for driver in drivers_of(audit, gap) if _surely_adds(driver)][:3]


def _surely_adds(driver: Driver) -> bool:
    if driver.share is None or (driver.share.low or 0) <= 0:
        return False
    return is_shown(driver.part, driver.adjusted_p_value)


def has_larger_unsure_part(audit: Audit, gap: ScoreGap, named: list[Driver]) -> bool:
    """Whether a driver that is too uncertain to name is larger than one of those named."""
    return named != drivers_of(audit, gap)[: len(named)]


def _gap_finding(audit: Audit, gap: ScoreGap, gap_count: int) -> Finding:
    """The finding about a gap that is the widest of `gap_count` in its grouping."""
    words = words_of(audit)
    who = words.group(gap.grouping, gap.group)
    drivers = leading_drivers(audit, gap)
    leading = [(one.feature, one.share) for one in drivers if one.share]
    score = words.prediction if gap.unit == "prediction" else "score"
    unit = "" if gap.unit == "prediction" else f", in {retold(gap.unit, words)}"
    detail = (
        f"The average {score} of {who} differs from that of "
        f"{words.group(gap.grouping, gap.reference)} by {with_interval(gap.gap, amount)}{unit}"
        f"{sides_in_words(gap, words)}."
    )
    if not gap.is_adverse:
        headline = (
            f"{who} do not score worse on average, so no input's average explains their lower "
            f"{words.terms.approval} rate"
        )
    elif leading:
        claim = "carry the largest parts" if len(leading) > 1 else "carries the largest part"
        is_outweighed = has_larger_unsure_part(audit, gap, drivers)
        if is_outweighed:
            claim = "carry parts" if len(leading) > 1 else "carries part"
        features = words.columns([feature for feature, _ in leading])
        headline = f"{features} {claim} of the gap for {who}"
        shares = [
            f"{words.column(feature)} carries {with_interval(share, percent)}"
            for feature, share in leading
        ]
        detail += f" Of that gap, {series(shares)}."
        if sum(share.value for _, share in leading) > 1:
            detail += " That is over 100% because other inputs work the other way."
        if is_outweighed:
            detail += " Another input may carry more, but its part is uncertain."
    else:
        headline = f"the gap in score for {who} is too uncertain to split among the inputs"
    if gap_count > 1:
        detail += f" It is the widest of {gap_count} gaps by {words.grouping(gap.grouping)}."
    return Finding(
        id=f"drivers/{gap.grouping}/{gap.group}",
        level="note",
        section="drivers",
        about=f"{gap.grouping}: {gap.group}",
        headline=sentence(headline),
        detail=detail,
    )
