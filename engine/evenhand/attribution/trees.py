"""Exact Shapley values of a sum of trees, and the work that they take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from evenhand.attribution.leaves import (
    MOST_TESTS,
    Leaves,
    add_by_pairs,
    add_by_tables,
    patterns_of,
)
from evenhand.exact.form import Cells, Indices, Trees, UnsupportedError
from evenhand.records import Floats, Ints

# Called with the steps done and the steps in all.
Progress: TypeAlias = Callable[[int, int], None]
# Work is counted in steps. One step is one test of one leaf, for one row.
_STEPS_A_BACKGROUND_TEST = 0.6
_STEPS_A_TABLE_ENTRY = 7
_STEPS_A_PAIR = 2
_STEPS_TO_SORT_A_PATTERN = 20
_STEPS_TO_START_PAIRS = 100_000
# Tables for more tests than this take too much memory.
_DEEPEST_TABLE = 22
# Up to this depth a table is so small that the patterns which occur are not worth counting.
_DEEPEST_UNCOUNTED = 16
_ENTRIES_AT_ONCE = 2**16
_PATTERNS_AT_ONCE = 2**18


def cells_by_feature(cells: Sequence[Cells], rows: Floats) -> Indices:
    """The cell of each value, by feature and row."""
    located = np.empty((len(cells), len(rows)), dtype=np.int32)
    for feature, feature_cells in enumerate(cells):
        located[feature] = feature_cells.locate(rows[:, feature])
    return located


@dataclass(frozen=True)
class TreeParts:
    """Divides a sum of trees among the features, against a background."""

    trees: Trees
    # By leaf, on the scale that is attributed.
    values: Floats
    cells: Sequence[Cells]
    # The background's cells, by feature and row.
    background: Indices

    def __call__(self, rows: Floats, progress: Progress) -> Floats:
        """The Shapley values by row and feature."""
        row_count = len(rows)
        cells = cells_by_feature(self.cells, rows)
        parts = np.zeros(cells.shape)
        by_tables, by_pairs = self._work_by_leaf(row_count)
        work = np.minimum(by_tables, by_pairs)
        total = work.sum()
        done = 0.0
        reported = -1
        for add, is_chosen in (
            (add_by_tables, by_tables <= by_pairs),
            (add_by_pairs, by_tables > by_pairs),
        ):
            for places, leaves in self._batches(np.flatnonzero(is_chosen), row_count):
                patterns = patterns_of(self.trees, leaves, cells)
                background = patterns_of(self.trees, leaves, self.background)
                add(leaves, patterns, background, parts)
                done += work[places].sum()
                if (percent := round(100 * done / total)) > reported:
                    reported = percent
                    progress(percent, 100)
        return parts.T

    def work(self, row_count: int) -> float:
        """The steps that this many rows take."""
        return float(np.minimum(*self._work_by_leaf(row_count)).sum())

    def least_work(self, row_count: int) -> float:
        """The steps of `work` that are known without a look at any row."""
        return float(self._depths.sum()) * self._steps_a_test(row_count)

    def _steps_a_test(self, row_count: int) -> float:
        return row_count + _STEPS_A_BACKGROUND_TEST * int(self.background.shape[1])

    def _work_by_leaf(self, row_count: int) -> tuple[Floats, Floats]:
        """The steps that each leaf takes by tables, and by pairs."""
        depths = self._depths
        background_count = self.background.shape[1]
        either_way = depths * self._steps_a_test(row_count)
        entries = np.where(depths <= _DEEPEST_TABLE, 2.0**depths, np.inf)
        # The rows are taken to show new patterns no faster than the background does.
        row_patterns = self._pattern_counts * max(row_count / background_count, 1)
        pairs = self._pattern_counts * np.minimum(row_patterns, row_count)
        sorting = _STEPS_TO_SORT_A_PATTERN * (row_count + background_count)
        by_pairs = _STEPS_TO_START_PAIRS + sorting + _STEPS_A_PAIR * pairs
        return either_way + _STEPS_A_TABLE_ENTRY * entries, either_way + by_pairs

    @cached_property
    def _leaves(self) -> Ints:
        """The leaves that matter: those with a value and a test. Others index these by place."""
        return np.flatnonzero((self.values != 0) & (self._test_counts > 0))

    @cached_property
    def _depths(self) -> Ints:
        depths = self._test_counts[self._leaves]
        if depths.max(initial=0) > MOST_TESTS:
            raise UnsupportedError(f"one of its leaves depends on more than {MOST_TESTS} inputs")
        return depths

    @cached_property
    def _test_counts(self) -> Ints:
        counts = np.zeros(len(self.values), dtype=np.int64)
        for feature, tests in enumerate(self.trees.leaf_tests):
            counts += tests != feature
        return counts

    @cached_property
    def _pattern_counts(self) -> Floats:
        """By leaf, the background's distinct patterns. For a shallow leaf, the most possible."""
        counts = np.minimum(2.0**self._depths, self.background.shape[1])
        deep = np.flatnonzero(self._depths > _DEEPEST_UNCOUNTED)
        for places, leaves in self._batches(deep, 0):
            patterns = np.sort(patterns_of(self.trees, leaves, self.background), axis=1)
            counts[places] = 1 + np.count_nonzero(np.diff(patterns, axis=1), axis=1)
        return np.asarray(counts)

    def _batches(self, places: Ints, row_count: int) -> Iterator[tuple[Ints, Leaves]]:
        """These leaves in batches of one depth, each small enough for the processor's cache."""
        depths = self._depths[places]
        most = _PATTERNS_AT_ONCE // (row_count + self.background.shape[1])
        for depth in np.unique(depths).tolist():
            at_depth = places[depths == depth]
            size = max(min(most, _ENTRIES_AT_ONCE >> depth), 1)
            tests, features, values = self._of_one_depth(self._leaves[at_depth], depth)
            for start in range(0, len(at_depth), size):
                some = slice(start, start + size)
                yield at_depth[some], Leaves(tests[some], features[some], values[some])

    def _of_one_depth(self, leaves: Ints, depth: int) -> Leaves:
        by_feature = self.trees.leaf_tests[:, leaves].T
        is_tested = by_feature != np.arange(by_feature.shape[1])
        tests = by_feature[is_tested].reshape(-1, depth)
        return Leaves(tests, self.trees.test_feature[tests], self.values[leaves])
