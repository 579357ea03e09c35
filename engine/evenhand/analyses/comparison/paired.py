"""Differences between two models on the same rows, with intervals that use the pairing."""

import math

import numpy as np
from scipy.stats import norm, rankdata

from evenhand.analyses.comparison.results import Change
from evenhand.records import Bools, Estimate, Floats
from evenhand.stats import intervals
from evenhand.stats.intervals import RESAMPLES


def rate_draws(before: Bools, after: Bools, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Half a count in each cell keeps two models that happen to agree from looking identical."""
    cells = np.bincount(2 * before + after, minlength=4) + 0.5
    draws = rng.multinomial(len(before), cells / cells.sum(), RESAMPLES) / len(before)
    return draws[:, 2] + draws[:, 3], draws[:, 1] + draws[:, 3]


def change(
    measure: str,
    before: float | None,
    after: float | None,
    draws: Floats | None = None,
    rows: int | None = None,
    **names: str,
) -> Change:
    """`draws` are resampled differences; without them there is no interval."""
    difference = None
    if before is not None and after is not None:
        difference = Estimate(value=after - before, low=None, high=None, method="none")
        if draws is not None and np.isfinite(draws).any():
            difference = intervals.percentile(after - before, draws, "paired bootstrap")
    return Change(
        measure=measure, before=before, after=after, difference=difference, rows=rows, **names
    )


def rate_change(
    measure: str, before: Bools, after: Bools, rng: np.random.Generator, **names: str
) -> Change:
    if len(before) == 0:
        return change(measure, None, None, None, 0, **names)
    one, other = rate_draws(before, after, rng)
    return change(measure, before.mean(), after.mean(), other - one, len(before), **names)


def mean_change(
    measure: str, before: Floats, after: Floats, rng: np.random.Generator, **names: str
) -> Change:
    if len(before) == 0:
        return change(measure, None, None, None, 0, **names)
    return change(
        measure,
        before.mean(),
        after.mean(),
        intervals.resampled_means(after - before, rng),
        len(before),
        **names,
    )


def ratio(approved: Bools, group: Bools, reference: Bools) -> float | None:
    return (
        float(approved[group].mean() / approved[reference].mean())
        if group.any() and approved[reference].any()
        else None
    )


def ratio_change(
    before: Bools,
    after: Bools,
    members: Bools,
    reference: Bools,
    rng: np.random.Generator,
    **names: str,
) -> Change:
    """The change in a group's impact ratio, with its unadjusted test."""
    old = ratio(before, members, reference)
    new = ratio(after, members, reference)
    size = int(members.sum())
    if old is None or new is None:
        return change("impact_ratio", old, new, None, size, **names)
    tops, bottoms = (rate_draws(before[rows], after[rows], rng) for rows in (members, reference))
    with np.errstate(divide="ignore", invalid="ignore"):
        draws = tops[1] / bottoms[1] - tops[0] / bottoms[0]
    # There are too few draws to count a tail that many comparisons have made thin.
    error = draws[np.isfinite(draws)].std()
    p_value = float(2 * norm.sf(abs(new - old) / error)) if error > 0 else 1.0
    found = change("impact_ratio", old, new, draws, size, **names)
    return found.model_copy(update={"p_value": p_value})


def auroc_of(good: Bools, scores: Floats) -> float:
    return float(_placements(good, scores)[0].mean())


def auroc_change(good: Bools, before: Floats, after: Floats) -> Change:
    """DeLong's interval for two correlated curves."""
    if min(good.sum(), (~good).sum()) < 2:
        return change("auroc", None, None, rows=len(good))
    ones, others = _placements(good, before), _placements(good, after)
    variance = sum(
        (other - one).var(ddof=1) / len(one) for one, other in zip(ones, others, strict=True)
    )
    difference = intervals.normal(
        others[0].mean() - ones[0].mean(), math.sqrt(variance), "paired delong"
    )
    return Change(
        measure="auroc",
        before=ones[0].mean(),
        after=others[0].mean(),
        difference=difference,
        rows=len(good),
    )


def _placements(good: Bools, scores: Floats) -> list[Floats]:
    """For the good rows and then the bad: the share of the other side that each outscores."""
    ranks = rankdata(scores)
    return [(ranks[side] - rankdata(scores[side])) / (~side).sum() for side in (good, ~good)]
