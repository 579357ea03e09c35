"""How far a group's rates in two audits move together, where the audits share rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.analyses.groups.results import Group
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.earlier import earlier_model
from evenhand.analyses.since.rates import earlier_twins
from evenhand.analyses.since.results import Overlap
from evenhand.stats.ratio_change import RatePair

# An estimate of some shared rows is discounted by this much, for its own error.
_DISCOUNT = 0.8
# Sizes that differ by less than this many of their square roots are closer than chance leaves them.
_CLOSE_SIZES = 0.1


def with_suspicions(overlap: Overlap, differences: Differences, today: Sequence[Group]) -> Overlap:
    """Add what the groups' counts suggest about rows that were not recognised."""
    if overlap.is_partly_matched:
        return overlap
    if _may_be_same(overlap, differences, today):
        return overlap.model_copy(update={"may_be_same": True})
    if overlap.kind == "unknown" and _may_be_included(differences, today):
        return overlap.model_copy(update={"may_be_included": True})
    return overlap


def _may_be_included(differences: Differences, today: Sequence[Group]) -> bool:
    """Whether there are more rows, and adding some to the last audit's could give every count."""
    has_grown = differences.context.population.size > differences.earlier.scope.rows
    return has_grown and _added_counts(differences, today) is not None


def _added_counts(
    differences: Differences, today: Sequence[Group]
) -> dict[tuple[str, str], Group] | None:
    """Today's counts less the earlier ones. None if added rows alone cannot give them."""
    twins = earlier_twins(differences.earlier.groups, today)
    least = differences.now.small_n.rows
    added = {}
    for group in today:
        key = (group.grouping, group.group)
        if key not in twins or group.is_probable or not differences.is_same_group(*key):
            continue
        rows = group.n - twins[key].n
        approved = (group.approved or 0) - (twins[key].approved or 0)
        if not 0 <= approved <= rows:
            return None
        added[key] = Group(
            grouping=group.grouping,
            group=group.group,
            n=rows,
            approved=approved,
            verdict="inconclusive" if rows >= least else "insufficient_n",
        )
    return added


def _may_be_same(overlap: Overlap, differences: Differences, today: Sequence[Group]) -> bool:
    """Whether rows that were not recognised could be the last audit's all the same."""
    if overlap.kind in ("same", "some"):
        return False
    earlier = differences.earlier
    twins = earlier_twins(earlier.groups, today)
    sizes = [
        (twins[one.grouping, one.group].n, one.n)
        for one in today
        if (one.grouping, one.group) in twins and differences.is_same_group(one.grouping, one.group)
    ]
    slack = _CLOSE_SIZES if overlap.kind == "unknown" else 0
    if sizes and all(abs(now - before) <= slack * math.sqrt(before) for before, now in sizes):
        return True
    if overlap.kind == "none":
        return False
    # With a sketch, it is today's file that lacks the columns to tell by. Without one, another
    # size is the only sign of other people that there can be.
    has_sketch = earlier.snapshot is not None and earlier.snapshot.sketch is not None
    return has_sketch or earlier.scope.rows == differences.context.population.size


class Bounds(NamedTuple):
    """A group's rates with the lowest correlation that they may have, and with the highest."""

    lowest: RatePair
    highest: RatePair
    # Whether the lowest is near enough to the truth to give the change an interval.
    has_interval: bool = True


@dataclass(frozen=True)
class Pairing:
    differences: Differences
    overlap: Overlap
    today: Sequence[Group]

    def bounds(self, pair: RatePair, group: Group) -> Bounds:
        if self.overlap.kind != "same":
            return self._partial_bounds(pair, group)
        highest = pair._replace(correlation=pair.highest_correlation)
        if self._keeps_scores and not group.is_probable:
            return Bounds(highest, highest)
        observed = self._observed_correlation(pair, group)
        if observed is not None:
            known = pair._replace(correlation=min(observed, highest.correlation))
            return Bounds(known, known)
        return Bounds(pair, highest, has_interval=False)

    def _partial_bounds(self, pair: RatePair, group: Group) -> Bounds:
        """The bounds where only some rows are shared, or where it is not known how many are."""
        # The rows that differ could account for the whole change.
        correlation = self._shared
        if correlation == 1:
            correlation = pair.highest_correlation
        elif self._has_no_new_rows and not self._keeps_scores:
            correlation = max(correlation, pair.highest_correlation)
        highest = pair._replace(correlation=correlation)
        if self.overlap.kind != "some":
            return Bounds(pair, highest)
        if self._keeps_scores and not group.is_probable:
            lowest = _DISCOUNT * self._shared * pair.highest_correlation
            return Bounds(pair._replace(correlation=lowest), highest)
        return Bounds(pair, highest, has_interval=False)

    @cached_property
    def added(self) -> dict[tuple[str, str], Group]:
        """The known groups among the rows that were added to the last audit's, as a difference.

        Empty unless all the earlier rows are here, and are decided as they were.
        """
        if not self.overlap.is_intact or not self._keeps_scores or self.differences.now.weight:
            return {}
        return self._count_differences or {}

    @property
    def has_unconfirmed_rows(self) -> bool:
        """Whether rows were added to earlier ones, a few of which may have changed or gone.

        Those few would count against the added rows, among which they can be many.
        """
        now = self.differences.now
        is_decided_alike = self.differences.is_same_cut_off and now.approve_above != "median"
        if self.overlap.kind != "some" or self.overlap.is_intact:
            return False
        earlier_rows, rows = self._sizes
        shared = self.overlap.rows or 0
        # A moving window drops about as many rows as it adds.
        drops_few = earlier_rows - shared < (rows - shared) / 2
        if not (self._has_grown or drops_few):
            return False
        return bool(now.decision) or (self._keeps_scores and is_decided_alike)

    @cached_property
    def _count_differences(self) -> dict[tuple[str, str], Group] | None:
        return _added_counts(self.differences, self.today)

    @property
    def _sizes(self) -> tuple[int, int]:
        return self.differences.earlier.scope.rows, self.differences.context.population.size

    @property
    def _has_grown(self) -> bool:
        before, now = self._sizes
        return self.overlap.is_contained and now > before

    @property
    def _has_no_new_rows(self) -> bool:
        return self.overlap.is_contained and not self._has_grown

    @cached_property
    def _shared(self) -> float:
        """The correlation that the shared rows would give, were they all decided as before."""
        rows = self.overlap.rows or min(self._sizes)
        return rows / math.sqrt(math.prod(self._sizes))

    @cached_property
    def _keeps_scores(self) -> bool:
        """Whether shared rows kept their scores, so that at most a cut-off moved over them."""
        differences = self.differences
        before = differences.before
        now = differences.now
        if differences.changed_basis:
            return False
        if not (before.decision or before.score or now.decision or now.score):
            return differences.model == "same" and not now.out_of_fold
        # A record that was added to. One with no new rows can differ only by being decided anew.
        if (before.decision, before.score) != (now.decision, now.score):
            return False
        if self.overlap.kind != "some" or self._has_no_new_rows:
            return False
        if self._has_grown and now.decision:
            return self._count_differences is not None
        return differences.model != "changed"

    def _observed_correlation(self, pair: RatePair, group: Group) -> float | None:
        """Pair the same rows one by one, if the earlier model gives the earlier audit's rate."""
        context = self.differences.context
        if group.is_probable:
            return None
        model = earlier_model(context)
        if model is None or context.decisions.approved is None:
            return None
        members = context.population.members(group.grouping, group.group)
        weights = members.row_weights
        before = model.approved[members.rows] - pair.before.value
        after = context.decisions.approved[members.rows] - pair.after.value
        if abs(np.average(before, weights=weights)) > 1e-9:
            return None
        before = before * weights
        after = after * weights
        scale = math.sqrt((before @ before) * (after @ after))
        return float(before @ after / scale) if scale else 0.0
