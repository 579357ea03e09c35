"""A beam search for the conjunction of conditions that departs most from what is expected.

One sparse product sums the rows of a segment by every bin of every feature. Running totals then
give the sums of every range, and of every set of the most promising categories.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from evenhand.analyses.weak_spots.binning import (
    BINS,
    MISSING_BIN,
    RARE_BIN,
    BinnedFeature,
    Segment,
    Term,
)
from evenhand.analyses.weak_spots.results import MOST_CONDITIONS
from evenhand.records import Bools, Floats, Ints

_BEAM_WIDTH = 10
# By its number of conditions, the size that a segment in the beam needs to take the remaining ones.
_ROOM_TO_NARROW = (5, 2, 1)
# So many of the last beam are refined, and then the best segment so far, so many times.
_REFINED = 3
_MOST_REFINEMENTS = 3
_MOST_CATEGORIES = 6
# A segment's gain is half its squared z score, less these: about the log of the choices made.
_COST_OF_CONDITION = 5.0
_COST_OF_SECOND_END = 1.5
_COST_OF_FURTHER_CATEGORY = 0.5
# A little under 0, since a doubtful segment costs only one more test.
_LEAST_GAIN = -1.0


class Departure(NamedTuple):
    """How far each of some segments lies from what is expected."""

    z: Floats
    # The rows, as a multiple of the fewest that a segment may have.
    size: Floats
    is_large: Bools


@dataclass(frozen=True)
class Objective:
    """What a search looks for."""

    # The rows that take part, and for all rows the quantities to sum, one to a column.
    is_counted: Bools
    quantities: Floats
    # Takes the sums, with the quantities along the first axis.
    departure: Callable[[Floats], Departure]
    # Takes the sums of single categories, and marks those that a condition may name.
    can_name: Callable[[Floats], Bools] = lambda sums: sums[0] > 0


class Candidate(NamedTuple):
    gain: float
    segment: Segment


class SearchTable:
    """The binned rows to be searched, and the conditions that each feature offers."""

    def __init__(self, features: Sequence[BinnedFeature], bins: Sequence[Ints]) -> None:
        self.features = features
        self.bins = np.array(bins, dtype=np.uint8)
        width, rows = self.bins.shape
        columns = (self.bins.T + BINS * np.arange(width, dtype=np.int32)).ravel()
        row_starts = np.arange(rows + 1, dtype=np.int32) * width
        self._one_hot = csr_array(
            (np.ones(len(columns)), columns, row_starts), shape=(rows, width * BINS)
        )
        self.is_category = np.array([binned.feature.is_category for binned in features])
        # A run is a start and an end among a feature's bins, once categories are ranked.
        runs = [_runs(binned) for binned in features]
        self.first_run = np.cumsum([0, *map(len, runs)])
        self.run_feature = np.repeat(np.arange(width), np.diff(self.first_run))
        self.run_start, self.run_end = np.concatenate(runs).T
        self.run_cost = np.array(
            [
                _cost(binned, start, end)
                for binned, own in zip(features, runs, strict=True)
                for start, end in own
            ]
        )

    def rows_in(self, segment: Segment) -> Bools:
        is_inside = np.ones(self.bins.shape[1], dtype=bool)
        for term in segment:
            is_wanted = np.zeros(BINS, dtype=bool)
            is_wanted[list(term.bins)] = True
            is_inside &= is_wanted.take(self.bins[term.feature])
        return is_inside

    def sums_by_bin(self, is_inside: Bools, quantities: Floats) -> Floats:
        """Sum some rows' quantities. The axes are the quantity, the feature and the bin."""
        rows = np.flatnonzero(is_inside)
        sums = self._one_hot[rows].T @ quantities[rows]
        return np.asarray(sums.T.reshape(-1, len(self.features), BINS))


def _runs(binned: BinnedFeature) -> list[tuple[int, int]]:
    count = binned.bin_count
    if binned.feature.is_category:
        return [(0, end) for end in range(1, _MOST_CATEGORIES + 1)]
    ranges = [pair for pair in combinations(range(count + 1), 2) if pair != (0, count)]
    return [*ranges, (MISSING_BIN, MISSING_BIN + 1)]


def _cost(binned: BinnedFeature, start: int, end: int) -> float:
    if binned.feature.is_category:
        return _COST_OF_CONDITION + _COST_OF_FURTHER_CATEGORY * (end - start - 1)
    has_two_ends = start > 0 and end < binned.bin_count
    return _COST_OF_CONDITION + (_COST_OF_SECOND_END if has_two_ends else 0)


def best_segment(table: SearchTable, objective: Objective) -> Candidate | None:
    """Find the segment of highest gain whose departure is large. None if chance explains it."""
    search = _Search(table, objective)
    beam: list[Segment] = [()]
    for _ in range(MOST_CONDITIONS):
        children = {child.segment: child for parent in beam for child in search.extend(parent)}
        ranked = sorted(children.values(), reverse=True)
        beam = [child.segment for child in ranked[:_BEAM_WIDTH]]
    # An early condition was chosen without the later ones, so each is chosen again given the rest.
    for segment in beam[:_REFINED]:
        search.refine(segment)
    for _ in range(_MOST_REFINEMENTS):
        search.refine(search.best.segment)
    return search.best if search.best.gain > _LEAST_GAIN else None


class _Search:
    def __init__(self, table: SearchTable, objective: Objective) -> None:
        self.table = table
        self.objective = objective
        self.best = Candidate(-np.inf, ())
        self._extended: set[Segment] = set()

    def extend(self, parent: Segment) -> list[Candidate]:
        """Try every further condition, and return the best of each of the best features."""
        if parent in self._extended:
            return []
        self._extended.add(parent)
        table = self.table
        order, departure = self._departures(parent)
        parent_cost = sum(
            _cost(table.features[term.feature], term.bins[0], term.bins[0] + len(term.bins))
            for term in parent
        )
        gains = departure.z * np.abs(departure.z) / 2 - table.run_cost - parent_cost
        gains[departure.size < 1] = -np.inf
        for term in parent:
            gains[table.first_run[term.feature] : table.first_run[term.feature + 1]] = -np.inf

        def candidate(run: int) -> Candidate:
            feature = int(table.run_feature[run])
            bins = order[feature, table.run_start[run] : table.run_end[run]]
            term = Term(feature, tuple(sorted(bins.tolist())))
            return Candidate(float(gains[run]), tuple(sorted([*parent, term])))

        large_gains = np.where(departure.is_large, gains, -np.inf)
        if large_gains.max() > self.best.gain:
            self.best = candidate(int(large_gains.argmax()))
        gains[departure.size < _ROOM_TO_NARROW[len(parent)]] = -np.inf
        by_feature = np.maximum.reduceat(gains, table.first_run[:-1])
        children = []
        for feature in np.argsort(-by_feature, kind="stable")[:_BEAM_WIDTH]:
            if np.isfinite(by_feature[feature]):
                first, last = table.first_run[feature : feature + 2]
                children.append(candidate(first + gains[first:last].argmax()))
        return children

    def refine(self, segment: Segment) -> None:
        """Try every other condition in place of each of the segment's."""
        for size in range(1, MOST_CONDITIONS):
            for parent in combinations(segment, size):
                self.extend(parent)

    def _departures(self, parent: Segment) -> tuple[Ints, Departure]:
        """Each feature's order of bins, and the departure of each run within the parent."""
        table = self.table
        objective = self.objective
        is_inside = table.rows_in(parent) & objective.is_counted
        sums = table.sums_by_bin(is_inside, objective.quantities)
        # A category that may not be named counts as empty, and is ranked last.
        sums[:, :, RARE_BIN] = 0
        of_categories = sums[:, table.is_category]
        can_name = objective.can_name(of_categories)
        sums[:, table.is_category] = of_categories * can_name
        promise = np.where(can_name, objective.departure(of_categories).z, -np.inf)
        order = np.tile(np.arange(BINS), (len(table.features), 1))
        order[table.is_category] = np.argsort(-promise, axis=1, kind="stable")
        totals = np.zeros((*sums.shape[:2], BINS + 1))
        totals[:, :, 1:] = np.take_along_axis(sums, order[None], axis=2).cumsum(axis=2)
        flat = totals.reshape(len(sums), -1)
        offsets = table.run_feature * (BINS + 1)
        up_to_end = flat.take(offsets + table.run_end, axis=1)
        up_to_start = flat.take(offsets + table.run_start, axis=1)
        return order, objective.departure(up_to_end - up_to_start)
