"""How far a group's rates in two audits move together, where the audits share rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.groups.results import Group
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.earlier import earlier_model
from evenhand.analyses.since.results import Overlap
from evenhand.stats.ratio_change import RatePair

# An estimate of some shared rows is discounted by this much, for its own error.
_DISCOUNT = 0.8


@dataclass(frozen=True)
class Pairing:
    differences: Differences
    overlap: Overlap

    def bounds(self, pair: RatePair, group: Group) -> tuple[RatePair, RatePair]:
        """Return the pair with the lowest correlation that it may have, and with the highest."""
        highest = pair._replace(correlation=self._shared * pair.highest_correlation)
        if self._are_decisions_nested and not group.is_probable:
            discount = 1 if self.overlap.kind == "same" else _DISCOUNT
            known = pair._replace(correlation=discount * highest.correlation)
            return known, known
        observed = self._observed_correlation(pair, group)
        if observed is not None:
            known = pair._replace(correlation=min(observed, highest.correlation))
            return known, known
        return pair, highest

    @cached_property
    def _shared(self) -> float:
        """The correlation that the shared rows would give, were they all decided as before."""
        if self.overlap.kind == "same":
            return 1.0
        sizes = self.differences.earlier.scope.rows * self.differences.context.population.size
        return (self.overlap.rows or 0) / math.sqrt(sizes)

    @cached_property
    def _are_decisions_nested(self) -> bool:
        """Whether shared rows kept their scores, so that at most a cut-off moved over them."""
        differences = self.differences
        before = differences.before
        now = differences.now
        if before.decision or before.score or now.decision or now.score:
            # A record that was only added to. The same rows with another record were decided anew.
            is_same_record = (before.decision, before.score) == (now.decision, now.score)
            return is_same_record and self.overlap.kind == "some" and differences.model != "changed"
        return differences.model == "same" and not (before.out_of_fold or now.out_of_fold)

    def _observed_correlation(self, pair: RatePair, group: Group) -> float | None:
        """Pair the same rows one by one, if the earlier model gives the earlier audit's rate."""
        context = self.differences.context
        if self.overlap.kind != "same" or group.is_probable:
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
