"""Restating an ensemble's splits as sets of the user's own features' cells."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evenhand.exact.cell_sets import as_set
from evenhand.exact.form import (
    FARTHEST,
    MISSING_CELL,
    Cells,
    Domain,
    Head,
    Lowered,
    TreeSum,
    UnsupportedError,
)
from evenhand.exact.origins import Shape
from evenhand.exact.preprocessing import Preprocessing
from evenhand.exact.probing import columns_by_cell, find_cells
from evenhand.exact.splits import NEAR_ZERO, Ensemble, Split, SplitTree
from evenhand.exact.tree_building import TOO_LARGE, TreeBuilder, has_room_for
from evenhand.records import Floats

# Sums of multiples of this, such as whole votes, are exact in any order while they stay small.
_EXACT_UNIT = 2.0**-20
_MAX_EXACT_SUM = 2**30
# A threshold this large stands for infinity.
_ENDLESS = 1e300
# A deep forest repeats few of its splits, and their sets are large.
_SPLITS_REMEMBERED = 20_000


def lower_trees(
    ensemble: Ensemble, head: Head, preprocessing: Preprocessing, domains: Sequence[Domain]
) -> Lowered:
    if not has_room_for(sum(tree.leaf_count for tree in ensemble.trees), len(domains)):
        raise UnsupportedError(TOO_LARGE)
    view = _TreesView(ensemble, preprocessing)
    exhaustive = [view.needs_every_value(feature) for feature in range(len(domains))]
    cells = find_cells(preprocessing, domains, view.marks, exhaustive)
    values_by_column = view.values_by_column(cells)
    view.require_thresholds_in_reach(domains, values_by_column)
    rising = {
        column: values[1:].tolist()
        for column, values in values_by_column.items()
        if (values[1:-1] <= values[2:]).all() and not np.isnan(values[1:]).any()
    }

    @lru_cache(_SPLITS_REMEMBERED)
    def left_cells(split: Split) -> tuple[int, int]:
        """The split's feature, and the set of its cells that go left."""
        feature = preprocessing.columns[split.column].feature
        if feature is None:
            raise UnsupportedError("it splits on a column that is not in the data")
        values = values_by_column[split.column]
        if split.categories is not None or split.zero_is_missing or split.column not in rising:
            return feature, as_set(split.goes_left(values))
        # The first cells with a value go left, which bisection counts without trying each.
        count = bisect_right(rising[split.column], split.threshold)
        gap = float(values[MISSING_CELL])
        is_gap_left = split.missing_left if math.isnan(gap) else gap <= split.threshold
        return feature, ((1 << count) - 1) << 1 | bool(is_gap_left)

    builder = TreeBuilder(cells)
    leaf_values = []
    for number, tree in enumerate(ensemble.trees):
        leaves = _add_tree(builder, number, tree, left_cells)
        leaf_values.append(tree.values[leaves])
    body = TreeSum(builder.finish(), np.concatenate(leaf_values), rounding=np.empty(0))

    without_base = Lowered(cells, body, np.zeros(body.values.shape[1]), head)
    base = _base(without_base, ensemble, preprocessing)
    rounding = _rounding(body, base, head, ensemble)
    return Lowered(cells, replace(body, rounding=rounding), base, head)


class _TreesView:
    """The preprocessed columns as an ensemble's splits see them."""

    def __init__(self, ensemble: Ensemble, preprocessing: Preprocessing) -> None:
        self._preprocessing = preprocessing
        self._compares_in = ensemble.compares_in
        self._has_zero_band = ensemble.has_zero_band and not preprocessing.is_sparse
        splits = {split for tree in ensemble.trees for split in tree.splits if split is not None}
        self._thresholds = _thresholds_by_column(splits, ensemble.sparse_is_missing)
        self._categorical = {split.column for split in splits if split.categories is not None}

    def needs_every_value(self, feature: int) -> bool:
        """Whether two values can look alike to the trees while one between them does not."""
        if self._preprocessing.has_shape(feature, Shape.ARBITRARY):
            return True
        return not self._categorical.isdisjoint(self._preprocessing.columns_of(feature))

    def marks(self, feature: int, column_values: Floats) -> Floats:
        """A feature's columns, each smooth one reduced to the number of thresholds below it."""
        marks = self._as_compared(column_values)
        for index, column in enumerate(self._preprocessing.columns_of(feature)):
            shape = self._preprocessing.columns[column].shape
            if column in self._categorical or shape in (Shape.STEPPED, Shape.INDICATOR):
                continue
            passed = np.searchsorted(self._thresholds.get(column, []), marks[:, index])
            marks[:, index] = np.where(np.isnan(marks[:, index]), np.nan, passed)
        return marks

    def values_by_column(self, cells: Sequence[Cells]) -> dict[int, Floats]:
        """Each column's value in each of its feature's cells."""
        values = {}
        for feature, table in enumerate(columns_by_cell(self._preprocessing, cells)):
            for index, column in enumerate(self._preprocessing.columns_of(feature)):
                values[column] = self._as_compared(table[:, index])
        return values

    def require_thresholds_in_reach(
        self, domains: Sequence[Domain], values_by_column: dict[int, Floats]
    ) -> None:
        """Refuse a threshold that lies past every cell of a feature with no upper bound."""
        for column, thresholds in self._thresholds.items():
            feature = self._preprocessing.columns[column].feature
            if feature is None or domains[feature].high < FARTHEST:
                continue
            finite = thresholds[np.abs(thresholds) < _ENDLESS]
            reach = np.nanmax(np.abs(values_by_column[column]))
            if (np.abs(finite) > reach).any():
                raise UnsupportedError(f"it has thresholds beyond {FARTHEST:g}")

    def _as_compared(self, values: Floats) -> Floats:
        """The values as the library rounds them before it compares them."""
        if self._has_zero_band:
            values = np.where(np.abs(values) <= NEAR_ZERO, 0.0, values)
        with np.errstate(over="ignore"):
            return values.astype(self._compares_in).astype(float)


def _thresholds_by_column(splits: set[Split], sparse_is_missing: bool) -> dict[int, Floats]:
    """Each column's thresholds in order, with one on each side of a 0 that counts as missing."""
    thresholds: dict[int, set[float]] = defaultdict(set)
    for split in splits:
        thresholds[split.column].add(split.threshold)
        if split.zero_is_missing or sparse_is_missing:
            thresholds[split.column] |= {np.nextafter(-NEAR_ZERO, -1), NEAR_ZERO}
    return {column: np.sort(list(values)) for column, values in thresholds.items()}


class _Branch(NamedTuple):
    """A node of a library's tree that waits to be added."""

    node: int
    # By feature, the test that a row passes on its way here.
    tests: tuple[int, ...]
    # The last of those tests, and the one that it narrowed.
    test: int
    earlier: int
    depth: int


def _add_tree(
    builder: TreeBuilder,
    number: int,
    tree: SplitTree,
    left_cells: Callable[[Split], tuple[int, int]],
) -> list[int]:
    """Add the nodes that some row of the domain reaches. Return the leaves among them."""
    leaves = []
    waiting = [_Branch(node=0, tests=builder.anything, test=0, earlier=0, depth=0)]
    while waiting:
        node, tests, test, earlier, depth = waiting.pop()
        builder.add_node(test, earlier, depth)
        split = tree.splits[node]
        if split is None:
            builder.make_leaf(number, tests)
            leaves.append(node)
            continue
        feature, left = left_cells(split)
        arriving = builder.cells_of(tests[feature])
        for child, side in ((tree.right[node], ~left), (tree.left[node], left)):
            if arriving & side:
                child_test = builder.test(feature, arriving & side)
                child_tests = (*tests[:feature], child_test, *tests[feature + 1 :])
                waiting.append(_Branch(child, child_tests, child_test, tests[feature], depth + 1))
    return leaves


def _base(without_base: Lowered, ensemble: Ensemble, preprocessing: Preprocessing) -> Floats:
    """The constant that the model adds to its trees, as one row's real scores show it."""
    if ensemble.base is not None:
        return ensemble.base
    if ensemble.raw_scores is None:
        return without_base.base
    row = preprocessing.sample[:1]
    outer_steps = preprocessing.steps[: len(preprocessing.steps) - len(ensemble.steps)]
    real_scores = np.ravel(ensemble.raw_scores(preprocessing.transform(row, outer_steps)))
    return np.asarray(real_scores - without_base.raw(row)[0])


def _rounding(body: TreeSum, base: Floats, head: Head, ensemble: Ensemble) -> Floats:
    """A bound on the rounding that comes with each leaf.

    Each addition, here and in the real model, errs by at most an epsilon of the running sum.
    """
    largest_by_tree = np.zeros((len(ensemble.trees), body.values.shape[1]))
    np.maximum.at(largest_by_tree, body.trees.leaf_tree, np.abs(body.values))
    largest_sum = (largest_by_tree.sum(axis=0) + np.abs(base)).max()
    epsilon = float(np.finfo(ensemble.adds_in).eps)
    rounding = np.full(len(body.values), 2 * epsilon * largest_sum)
    if not (head.is_average or head.is_ratio) or ensemble.adds_in is not np.float64:
        return rounding
    # Votes often tie exactly, and only a row with some inexact leaf is in any doubt.
    is_exact = (body.values % _EXACT_UNIT == 0).all(axis=1) & (largest_sum < _MAX_EXACT_SUM)
    additions = len(ensemble.trees) - 1
    return np.where(is_exact, 0, rounding * additions)
