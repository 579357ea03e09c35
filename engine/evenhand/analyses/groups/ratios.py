"""The impact ratio and the denial ratio, with their intervals."""

from evenhand.analyses.groups.verdicts import Approvals, declines
from evenhand.records import Estimate
from evenhand.stats import intervals
from evenhand.stats.intervals import RESAMPLES
from evenhand.stats.randomness import stream


def impact_ratio(group: Approvals, reference: Approvals, seed: int) -> Estimate:
    """The group's approval rate over the reference's, which must not be 0.

    The resamples follow from the counts and the seed alone. So the interval, and the verdict that
    rests on it, is the same whatever the groups are called and whichever analysis asks.
    """
    if intervals.is_rare(*group) or intervals.is_rare(*reference):
        return intervals.mover(group, reference)
    rng = stream(seed, "ratio", *group, *reference)
    top, bottom = (
        rng.binomial(rows, events / rows, RESAMPLES) / rows for events, rows in (group, reference)
    )
    value = (group[0] * reference[1]) / (group[1] * reference[0])
    return intervals.percentile(value, top[bottom > 0] / bottom[bottom > 0])


def denial_ratio(group: Approvals, reference: Approvals, seed: int) -> Estimate | None:
    """The group's decline rate over the reference's; None where the reference has no declines."""
    if declines(reference)[0] == 0:
        return None
    return impact_ratio(declines(group), declines(reference), seed)
