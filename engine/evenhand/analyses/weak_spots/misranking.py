"""Finding a range of scores whose people do worse than people with worse scores.

A segment that has its scores to itself, such as one given a fallback score, has no others with the
same scores to be set against. Order alone is tested, so the scale of the scores does not matter.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from evenhand.analyses.weak_spots.beam import Departure, Objective, SearchTable, best_segment
from evenhand.analyses.weak_spots.binning import rows_in
from evenhand.analyses.weak_spots.questions import TINY, Halves
from evenhand.analyses.weak_spots.results import LEAST_EXCESS, SMALLEST_SHARE, Condition, Misranking
from evenhand.records import Bools, Floats, Ints

_BANDS = 25
# Stricter than usual, since this test stands outside the segments' adjustment.
_SIGNIFICANCE = 0.005
# A segment describes a range if the rows in both are this share of the rows in either.
_LEAST_OVERLAP = 0.8


@dataclass(frozen=True)
class Ranking:
    """The scores and outcomes of all the rows."""

    halves: Halves
    is_counted: Bools
    # As the reader knows them, and turned so that higher is worse.
    scores: Floats
    badness: Floats
    is_bad: Bools

    def misranking(self, table: SearchTable, frame: pd.DataFrame) -> Misranking | None:
        """Choose a range and the worse scores next to it on one half, and test on the other."""
        halves = self.halves
        searching = halves.searching[self.is_counted[halves.searching]]
        shares = np.arange(1, _BANDS) / _BANDS
        quantiles = np.unique(np.quantile(self.badness[searching], shares, method="lower"))
        # A score that many share gets a band to itself.
        values, counts = np.unique(self.badness[searching], return_counts=True)
        common = values[counts >= len(searching) / _BANDS]
        edges = np.union1d(quantiles, np.nextafter(common, -np.inf))
        bands = np.searchsorted(edges, self.badness)
        band_count = len(edges) + 1
        # Each is the first band of a range, the first of the worse scores, and the end of those.
        cuts = np.array(list(combinations(range(band_count + 1), 3)))
        best = cuts[[self._evidence(searching, bands, band_count, cuts).argmax()]]
        confirming = halves.confirming(self.is_counted).rows
        p_value = float(ndtr(-self._evidence(confirming, bands, band_count, best)[0]))
        if p_value >= _SIGNIFICANCE:
            return None

        start, middle, end = best[0]
        is_inside = self.is_counted & (bands >= start) & (bands < middle)
        is_next = self.is_counted & (bands >= middle) & (bands < end)
        return Misranking(
            lowest=float(self.scores[is_inside].min()),
            highest=float(self.scores[is_inside].max()),
            n=int(is_inside.sum()),
            confirming_rows=len(halves.confirming(is_inside)),
            observed=self._bad_rate(is_inside),
            compared_rows=len(halves.confirming(is_next)),
            compared_rate=self._bad_rate(is_next),
            p_value=p_value,
            conditions=self._description(is_inside, table, frame),
        )

    def _evidence(self, rows: Ints, bands: Ints, band_count: int, cuts: Ints) -> Floats:
        """For each cut, the z score by which the range does worse. 0 if small or mild."""
        weights = self.halves.weights[rows]
        quantities = (weights, weights**2, weights * self.is_bad[rows])
        sums = np.array([np.bincount(bands[rows], one, band_count) for one in quantities])
        running = np.pad(sums.cumsum(axis=1), ((0, 0), (1, 0)))
        # The last axis holds the range and the worse scores.
        weight, squared_weight, bad = np.diff(running[:, cuts], axis=2)
        effective_rows = weight**2 / np.maximum(squared_weight, TINY)
        rates = bad / np.maximum(weight, TINY)
        pooled = bad.sum(axis=1) / np.maximum(weight.sum(axis=1), TINY)
        deviation = np.sqrt(np.maximum(pooled * (1 - pooled), TINY))
        excess = rates[:, 0] - rates[:, 1]
        z = excess / deviation / np.sqrt((1 / np.maximum(effective_rows, 1)).sum(axis=1))
        is_sizeable = effective_rows.min(axis=1) >= self.halves.fewest
        is_sizeable &= weight.min(axis=1) >= SMALLEST_SHARE * weights.sum()
        return np.where(is_sizeable & (excess >= LEAST_EXCESS * deviation), z, 0)

    def _bad_rate(self, is_member: Bools) -> float:
        members = self.halves.confirming(is_member)
        return float(np.average(self.is_bad[members.rows], weights=members.row_weights))

    def _description(
        self, is_inside: Bools, table: SearchTable, frame: pd.DataFrame
    ) -> tuple[Condition, ...]:
        """The conditions of a segment that holds nearly the same rows. Empty if none does."""
        is_used = self.is_counted[self.halves.searching]
        marker = is_inside[self.halves.searching]
        standardised = (marker - marker[is_used].mean()) / marker[is_used].std()
        quantities = np.column_stack([is_used, is_used * standardised])

        def departure(sums: Floats) -> Departure:
            count, excess = sums
            z = excess / np.sqrt(np.maximum(count, 1))
            return Departure(z, count / self.halves.fewest, excess > 0)

        found = best_segment(table, Objective(is_used, quantities, departure))
        if found is None:
            return ()
        is_described = self.is_counted & rows_in(found.segment, table.features, frame)
        if np.sum(is_described & is_inside) < _LEAST_OVERLAP * np.sum(is_described | is_inside):
            return ()
        return tuple(table.features[term.feature].condition(term.bins) for term in found.segment)
