"""Tests of the two factors of each group's burden against those of its reference."""

from collections.abc import Sequence

from evenhand.analyses.counterfactuals.results import Burden
from evenhand.analyses.counterfactuals.scores import DeclinedDistances
from evenhand.analyses.groups.contrasts import Mean, Share, contrast
from evenhand.analyses.groups.results import Contrast, GroupingSummary
from evenhand.subject.grouping import Grouping

# A mean distance over fewer searched rows than this is not tested.
FEWEST_SEARCHED = 10


def burden_contrasts(
    burdens: Sequence[Burden],
    declined_distances: DeclinedDistances,
    grouping: Grouping,
    summary: GroupingSummary,
) -> list[Contrast]:
    """Contrast the share declined, their mean distance, and their share with no way out."""
    shares = {}
    distances = {}
    stuck = {}
    for entry in burdens:
        if entry.grouping != grouping.name or entry.burden is None:
            continue
        shares[entry.group] = Share(entry.declined, entry.n)
        if entry.searched >= FEWEST_SEARCHED:
            stuck[entry.group] = Share(entry.without_counterfactual, entry.searched)
            members = grouping.members(entry.group)[declined_distances.rows]
            distances[entry.group] = Mean.of(
                declined_distances.distance[members], declined_distances.weights[members]
            )
    if declined_distances.declined.all():
        shares = {}
    if not any(share.events for share in stuck.values()):
        stuck = {}
    return [
        *contrast(summary, "declined_share", shares),
        *contrast(summary, "distance", distances),
        *contrast(summary, "no_way_out", stuck),
    ]
