"""The search for the nearest cut-off that closes a gap, in finer steps than the curves'."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from evenhand.analyses.cut_offs.results import ClosingCutOff, RatioCurve
from evenhand.analyses.cut_offs.scale import Scale, bad_rates, costs, has_ratios, rates_by_threshold
from evenhand.definition import Definition
from evenhand.records import Bools, Floats
from evenhand.settings.field_types import exact
from evenhand.stats.estimator import OWN_RATIO, estimate_ratio, is_below_screen
from evenhand.stats.evidence import Metric, observe
from evenhand.subject.population import GroupedEvidence, Population

# Neighbouring cut-offs lie about one in this many rows apart.
_STEPS = 200
# Any gap closes once everyone is approved, so a cut-off that approves more than this is no remedy.
_NEARLY_EVERYONE = 0.95
# Nor is one that keeps less than this share of today's approvals.
_HARDLY_ANYONE = 0.1


@dataclass(frozen=True)
class ClosingSearch:
    scale: Scale
    # Today's decisions, by row.
    approved: Bools
    population: Population
    definition: Definition
    # Whether the outcomes can say what a cut-off costs.
    is_priced: bool

    def with_closings(self, curves: Sequence[RatioCurve]) -> list[RatioCurve]:
        """Search for each of one grouping's curves whose group is now below the screen."""
        if not curves:
            return []
        name = curves[0].grouping
        (now,) = rates_by_threshold(self._today, self.population, name)
        labels = now.grouping.labels
        behind = [label for index, label in enumerate(labels) if self._is_behind(now, index)]
        if not behind:
            return list(curves)
        points = rates_by_threshold(self._fine, self.population, name)
        searched = []
        for curve in curves:
            if curve.group in behind:
                closing = self._closing(points, labels.index(curve.group))
                curve = curve.model_copy(update={"was_searched": True, "closing": closing})
            searched.append(curve)
        return searched

    @cached_property
    def _fine(self) -> Scale:
        quantiles = np.unique(np.quantile(self.scale.scores, np.linspace(0, 1, _STEPS + 1)))
        between = [_roundest_between(low, high) for low, high in pairwise(quantiles.tolist())]
        return replace(self.scale, grid=np.union1d(self.scale.grid, between))

    @cached_property
    def _today(self) -> Scale:
        """Today's decisions as a scale with one threshold, since they may follow no cut-off."""
        cut_off = replace(self.scale.cut_off, key="approve_from", threshold=1)
        return Scale(self.approved.astype(float), "", cut_off, np.empty(0))

    @cached_property
    def _rate_now(self) -> float:
        return observe(Metric(self.approved), self.population.everyone).value

    @cached_property
    def _rates(self) -> Floats:
        return np.array([rate.value for rate in self._fine.approvals(self.population.everyone)])

    @cached_property
    def _nearest_first(self) -> list[int]:
        """The positions of the thresholds that could be a remedy, from the nearest."""
        thresholds = self._fine.thresholds
        start = self.scale.own_threshold
        if start is None:
            start = thresholds[np.abs(self._rates - self._rate_now).argmin()]
        order = np.argsort(np.abs(thresholds - start), kind="stable").tolist()
        lowest = _HARDLY_ANYONE * self._rate_now
        return [index for index in order if lowest <= self._rates[index] <= _NEARLY_EVERYONE]

    def _is_behind(self, point: GroupedEvidence, group: int) -> bool:
        if point.reference is None or not has_ratios(point):
            return False
        screen = exact(self.definition.screen)
        return is_below_screen(point.evidence[group], point.evidence[point.reference], screen)

    def _closing(self, points: Sequence[GroupedEvidence], group: int) -> ClosingCutOff | None:
        for index in self._nearest_first:
            if has_ratios(points[index]) and not self._is_behind(points[index], group):
                return self._described(index, points[index], group)
        return None

    def _described(self, index: int, point: GroupedEvidence, group: int) -> ClosingCutOff:
        reference = point.reference
        assert reference is not None
        seed = self.definition.seed
        ratio = estimate_ratio(point.evidence[group], point.evidence[reference], seed)
        assert ratio is not None
        bad_rate, cost = self._prices[index]
        bad_rate_now, cost_now = self._prices_now
        return ClosingCutOff(
            cut_off=self._fine.thresholds[index],
            ratio=OWN_RATIO if group == reference else ratio,
            reference=point.grouping.labels[reference],
            approval_rate=self._rates[index],
            approval_rate_now=self._rate_now,
            bad_rate=bad_rate,
            bad_rate_now=bad_rate_now,
            cost=cost,
            cost_now=cost_now,
        )

    @cached_property
    def _prices(self) -> list[tuple[float | None, float | None]]:
        return self._prices_on(self._fine)

    @cached_property
    def _prices_now(self) -> tuple[float | None, float | None]:
        return self._prices_on(self._today)[0]

    def _prices_on(self, scale: Scale) -> list[tuple[float | None, float | None]]:
        """The bad rate and the cost at each threshold, or None where they are unknown."""
        found = costs(scale, self.population, self.definition.costs) if self.is_priced else None
        if found is None:
            return [(None, None)] * len(scale.thresholds)
        return list(zip(bad_rates(scale, self.population), found, strict=True))


def _roundest_between(low: float, high: float) -> float:
    """A number with few digits between two others, which so gives no row's score away."""
    middle = (low + high) / 2
    finest = 1 - math.floor(math.log10(high - low))
    rounded = (round(middle, decimals) for decimals in range(finest - 2, finest + 1))
    return next((number for number in rounded if low < number < high), middle)
