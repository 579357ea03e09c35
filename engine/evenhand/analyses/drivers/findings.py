"""Findings about what carries a gap."""

from collections.abc import Iterator

from evenhand.analyses.drivers.results import ScoreGap
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.stats.significance import is_shown
from evenhand.text.wording import (
    amount,
    count,
    percent,
    series,
    with_interval,
)


def driver_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    """One finding for each grouping, about its widest gap."""
    for grouping in dict.fromkeys(gap.grouping for gap in audit.score_gaps):
        gaps = [gap for gap in audit.score_gaps if gap.grouping == grouping]
        shown = [gap for gap in gaps if is_shown(gap.gap, gap.adjusted_p_value)]
        candidates = shown or gaps
        widest = max(candidates, key=lambda gap: abs(gap.gap.value))
        yield about_the_model(_drivers(audit, widest, len(candidates)), audit)


def sides_in_words(gap: ScoreGap) -> str:
    """A closing clause on the rows that a gap rests on, where the audit has their numbers."""
    if gap.group_rows is None or gap.reference_rows is None:
        return ""
    return f", from {count(gap.group_rows, 'row')} against {gap.reference_rows:,}"


def _drivers(audit: Audit, gap: ScoreGap, gaps: int) -> Finding:
    own = [one for one in audit.drivers if (one.grouping, one.group) == (gap.grouping, gap.group)]
    leading = [
        (one.feature, one.share)
        for one in own[:3]
        if one.share and (one.share.low or 0) > 0 and is_shown(one.part, one.adjusted_p_value)
    ]
    size = (
        f"Its mean score differs from that of '{gap.reference}' by "
        f"{with_interval(gap.gap, amount)}, in {gap.unit}{sides_in_words(gap)}."
    )
    headline = f"the gap in score for '{gap.group}' is too uncertain to split among the features."
    shares = ""
    if not gap.is_adverse:
        headline = (
            f"'{gap.group}' does not score worse on average, so no feature's mean explains "
            "its lower approval rate."
        )
    elif leading and is_shown(gap.gap, gap.adjusted_p_value):
        headline = (
            f"{series([name for name, _ in leading])} "
            f"{'carry' if leading[1:] else 'carries'} the largest "
            f"{'parts' if leading[1:] else 'part'} of the gap for '{gap.group}'."
        )
        shares = (
            " Shares of it: "
            f"{'; '.join(f'{name} {with_interval(share, percent)}' for name, share in leading)}."
        )
    return Finding(
        id=f"drivers/{gap.grouping}/{gap.group}",
        level="note",
        section="drivers",
        about=f"{gap.grouping}: {gap.group}",
        headline=f"{gap.grouping}: {headline}",
        detail=size + shares + f" It is the widest of {gaps} gaps by {gap.grouping}." * (gaps > 1),
    )
