"""Holm's adjustment over a family of gaps, and each gap's verdict."""

from collections import Counter
from collections.abc import Callable, Sequence

from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.results import Disparity, Recheck
from evenhand.analyses.groups.results import Verdict
from evenhand.stats.significance import SIGNIFICANCE, comparisons, holm

# Takes a gap and whether it is significant. Gives its verdict, and whether the reference is behind.
Judge = Callable[[Disparity, bool], tuple[Verdict, bool]]


def judged(
    gaps: Sequence[Disparity],
    without_far: Sequence[Disparity],
    groupings: Sequence[Compared],
    judge: Judge,
    leans_against: Callable[[Disparity], bool],
) -> list[Disparity]:
    """Give each gap its verdict. None is clear against its recheck, or against the fit on both.

    `without_far` has the gaps that were measured again without far values. `leans_against` tells
    whether a gap's figure counts against the group, though it may be short of a flag.
    """
    results = _in_turn(gaps, groupings, judge)
    if again := {gap.key: gap for gap in without_far}:
        rechecks = _in_turn([again.get(gap.key, gap) for gap in gaps], groupings, judge)
        results = [
            _with_recheck(gap, recheck) if gap.key in again else gap
            for gap, recheck in zip(results, rechecks, strict=True)
        ]
    contradicted = {
        (gap.grouping, gap.group, gap.outcome)
        for gap in results
        if gap.basis == "both" and gap.difference is not None
        if gap.verdict == "flagged" or gap.is_reversed or gap.is_hidden_by_far or leans_against(gap)
    }
    for position, gap in enumerate(results):
        is_open = gap.basis in ("controls", "within") and gap.verdict != "flagged"
        if is_open and (gap.grouping, gap.group, gap.outcome) in contradicted:
            results[position] = _doubted(gap).model_copy(update={"is_contradicted": True})
    return results


def _with_recheck(gap: Disparity, again: Disparity) -> Disparity:
    if gap.difference is None and again.difference is None:
        return gap
    recheck = Recheck(
        difference=again.difference, verdict=again.verdict, is_reversed=again.is_reversed
    )
    gap = gap.model_copy(update={"without_far": recheck})
    return _doubted(gap) if gap.is_unclear_without_far else gap


def _doubted(gap: Disparity) -> Disparity:
    return gap.model_copy(update={"verdict": "inconclusive"}) if gap.verdict == "clear" else gap


def _in_turn(
    gaps: Sequence[Disparity], groupings: Sequence[Compared], judge: Judge
) -> list[Disparity]:
    """Judge the fits on both in the whole family, and the others as if those were not made.

    So the further check can take no flag away.
    """
    apart = _as_family([gap for gap in gaps if gap.basis != "both"], groupings, judge)
    by_key = {gap.key: gap for gap in apart}
    return [by_key.get(gap.key, gap) for gap in _as_family(gaps, groupings, judge)]


def _as_family(
    gaps: Sequence[Disparity], groupings: Sequence[Compared], judge: Judge
) -> list[Disparity]:
    """Adjust the gaps' tests as one family, and give each its verdict."""
    is_named = {one.grouping.name: one.grouping.reference is not None for one in groupings}
    p_values = {at: gap.p_value for at, gap in enumerate(gaps) if gap.p_value is not None}
    tested = Counter((gaps[at].grouping, gaps[at].outcome, gaps[at].basis) for at in p_values)
    size = sum(comparisons(others, is_named[key[0]]) for key, others in tested.items())
    adjusted = dict(zip(p_values, holm(list(p_values.values()), size), strict=True))
    results = []
    for position, gap in enumerate(gaps):
        if position in adjusted:
            verdict, is_ahead = judge(gap, adjusted[position] < SIGNIFICANCE)
            update = {
                "adjusted_p_value": adjusted[position],
                "verdict": "inconclusive"
                if verdict == "clear" and gap.leaves_out_many
                else verdict,
                "is_reversed": is_ahead and not is_named[gap.grouping],
            }
            gap = gap.model_copy(update=update)
        elif gap.obstacle is not None and gap.obstacle.cause == "few_rows":
            gap = gap.model_copy(update={"verdict": "insufficient_n"})
        results.append(gap)
    return results


def approval_verdict(gap: Disparity, is_significant: bool, screen: float) -> tuple[Verdict, bool]:
    """Flag an adverse gap that is significant. One is clear only if its interval is, too."""
    assert gap.difference is not None
    # Pooled over strata, the test is of the odds, which can point the other way.
    is_adverse = gap.odds_ratio.value < 1 if gap.odds_ratio else gap.difference.value < 0
    if is_significant and is_adverse:
        return "flagged", False
    is_clear = (
        gap.ratio is not None
        and (gap.ratio.low or 0) >= screen
        and (gap.difference.high or 0) >= 0
        and not _is_declined_past_screen(gap.difference.value, gap.ratio.value, screen)
        and not gap.strata_behind
    )
    return "clear" if is_clear else "inconclusive", is_significant


def leans_against_approval(gap: Disparity, screen: float) -> bool:
    """Whether a gap's whole interval is adverse, or its ratio is below the screen."""
    assert gap.difference is not None
    return (gap.difference.high or 0) < 0 or (gap.ratio is not None and gap.ratio.value < screen)


def _is_declined_past_screen(difference: float, ratio: float, screen: float) -> bool:
    """Whether the denial ratio is above 1 / screen, which a ratio near 1 can hide."""
    if difference >= 0 or ratio >= 1:
        return False
    reference_declined = 1 - difference / (ratio - 1)
    return reference_declined < screen * (reference_declined - difference)
