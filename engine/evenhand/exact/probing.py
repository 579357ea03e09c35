"""Finding each feature's cells by running the fitted preprocessing over its values.

Asking the real steps, and not restating their arithmetic, keeps every rounding as it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.data.schema import Feature
from evenhand.exact.form import FARTHEST, Cells, Domain, UnsupportedError
from evenhand.exact.ladder import between
from evenhand.exact.preprocessing import Preprocessing
from evenhand.records import Floats, Ints

# A feature that must be tried at every value may have this many.
MAX_GRID = 5_000_000
_FIRST_PROBES = 512


@dataclass
class _Probes:
    """The values at which one feature has been tried, in order, and a row of marks for each."""

    feature: Feature
    domain: Domain
    is_exhaustive: bool
    values: Floats
    marks: Floats

    def midpoints(self) -> Floats:
        """A value to try between each two neighbours whose marks differ, where one fits."""
        if self.feature.is_category or self.is_exhaustive:
            return np.empty(0)
        changes = self._changes()
        low = self.values[changes]
        high = self.values[changes + 1]
        middle = between(low, high, self.domain.is_whole)
        return middle[(low < middle) & (middle < high)]

    def add(self, values: Floats, marks: Floats) -> None:
        """Take in new probes, and keep only the two ends and the two sides of each change."""
        self.values = np.concatenate([self.values, values])
        self.marks = np.concatenate([self.marks, marks])
        self._select(np.argsort(self.values, kind="stable"))
        changes = self._changes()
        is_kept = np.zeros(len(self.values), dtype=bool)
        is_kept[np.r_[0, changes, changes + 1, -1]] = True
        self._select(np.flatnonzero(is_kept))

    def cells(self) -> Cells:
        """The runs of values with equal marks. Each category is a cell of its own."""
        cuts = np.arange(len(self.values) - 1) if self.feature.is_category else self._changes()
        starts = np.r_[self.values[:1], self.values[cuts + 1]]
        ends = np.r_[self.values[cuts], self.values[-1:]]
        return Cells(starts, ends, self.domain.has_missing, is_grid_only=self.is_exhaustive)

    def _select(self, indices: Ints) -> None:
        self.values = self.values[indices]
        self.marks = self.marks[indices]

    def _changes(self) -> Ints:
        """The index of each value whose marks differ from those of the next."""
        before = self.marks[:-1]
        after = self.marks[1:]
        is_same = (before == after) | (np.isnan(before) & np.isnan(after))
        return np.flatnonzero(~is_same.all(axis=1))


def find_cells(
    preprocessing: Preprocessing,
    domains: Sequence[Domain],
    marks_of: Callable[[int, Floats], Floats],
    exhaustive: Sequence[bool],
) -> list[Cells]:
    """Cut each feature wherever its marks change, which bisection finds.

    `marks_of` takes a feature and its columns at some values, and keeps what the model can tell
    apart. Unless a feature is `exhaustive`, and so tried at every value, equal marks at two values
    must mean that nothing changes between them, or else a known cut must lie there.
    """
    features = preprocessing.schema.features
    first_values = [
        _first_values(preprocessing, index, domains[index], exhaustive[index])
        for index in range(len(features))
    ]
    all_probes = []
    for index, columns in enumerate(preprocessing.probe(first_values)):
        marks = marks_of(index, columns)
        all_probes.append(
            _Probes(features[index], domains[index], exhaustive[index], first_values[index], marks)
        )

    while True:
        midpoints = [probes.midpoints() for probes in all_probes]
        if all(len(values) == 0 for values in midpoints):
            return [probes.cells() for probes in all_probes]
        for index, columns in enumerate(preprocessing.probe(midpoints)):
            if len(columns):
                all_probes[index].add(midpoints[index], marks_of(index, columns))


def columns_by_cell(preprocessing: Preprocessing, cells: Sequence[Cells]) -> list[Floats]:
    """Each feature's columns in each cell. Without a missing value, cell 0 copies cell 1."""
    values = []
    for feature_cells in cells:
        first_value = [np.nan] if feature_cells.has_missing else feature_cells.starts[:1]
        values.append(np.r_[first_value, feature_cells.starts])
    return preprocessing.probe(values)


def _first_values(
    preprocessing: Preprocessing, index: int, domain: Domain, is_exhaustive: bool
) -> Floats:
    """The values at which a feature is tried before any bisection."""
    feature = preprocessing.schema.features[index]
    if feature.is_category:
        return np.arange(len(feature.categories), dtype=float)
    if is_exhaustive:
        return _every_value(feature, domain, preprocessing.sample[:, index])
    # Any values would do beside the ends; an even spread saves rounds of bisection.
    spread = np.linspace(domain.low, domain.high, _FIRST_PROBES)
    if domain.is_whole:
        spread = spread.round()
    beside_cuts = _beside(preprocessing.cuts_of(index), domain.is_whole)
    values = np.r_[spread, beside_cuts, domain.low, domain.high, 0]
    return np.unique(values.clip(domain.low, domain.high))


def _beside(cuts: Floats, is_whole: bool) -> Floats:
    """Each cut and its neighbours, so that no bin and no special code goes untried."""
    values = [np.floor(cuts) - 1, np.floor(cuts), np.ceil(cuts), np.ceil(cuts) + 1]
    # A column of single precision is rounded on its way to the model.
    for precision in (np.float32, np.float64):
        rounded = cuts.clip(-FARTHEST, FARTHEST).astype(precision)
        values += [np.nextafter(rounded, -np.inf), rounded, np.nextafter(rounded, np.inf)]
    beside = np.concatenate(values, dtype=float)
    return beside[beside % 1 == 0] if is_whole else beside


def _every_value(feature: Feature, domain: Domain, seen: Floats) -> Floats:
    """The feature's grid, and any values in `seen` that lie off it."""
    divisor = 10.0 ** max(feature.decimals, 0)
    step = 10.0 ** max(-feature.decimals, 0)
    first = np.floor(domain.low * divisor / step)
    last = np.ceil(domain.high * divisor / step)
    if last - first > MAX_GRID:
        raise UnsupportedError(
            f"'{feature.name}' passes through a curved or custom step and has too many values to "
            "try them all"
        )
    grid = np.arange(first, last + 1) * step / divisor
    values = np.union1d(grid, seen[~np.isnan(seen)])
    return values[(domain.low <= values) & (values <= domain.high)]
