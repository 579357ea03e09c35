"""Restating an ensemble's splits as sets of the user's own features' cells."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from evenhand.exact.cell_sets import as_set
from evenhand.exact.columns import Shape
from evenhand.exact.form import FARTHEST, Cells, Domain, Head, Lowered, TreeSum, UnsupportedError
from evenhand.exact.probing import Preprocessing, columns_by_cell, find_cells, is_shaped
from evenhand.exact.splits import NEAR_ZERO, Ensemble, Split
from evenhand.exact.tree_building import TreeBuilder
from evenhand.records import Floats

# Sums of multiples of this, such as whole votes, are exact in any order.
_EXACT_UNIT = 2.0**-20


def lower_trees(
    ensemble: Ensemble, head: Head, preprocessing: Preprocessing, domains: Sequence[Domain]
) -> Lowered:
    has_zero_band = ensemble.has_zero_band and not preprocessing.is_sparse

    def as_compared(values: Floats) -> Floats:
        if has_zero_band:
            values = np.where(np.abs(values) <= NEAR_ZERO, 0.0, values)
        with np.errstate(over="ignore"):
            return values.astype(ensemble.compares_in).astype(float)

    splits = {split for tree in ensemble.trees for split in tree.splits if split}
    thresholds, categorical = _landmarks(splits, ensemble.sparse_is_missing)

    def signature(feature: int, rows: Floats) -> Floats:
        marks = as_compared(rows)
        for at, column in enumerate(preprocessing.columns_of(feature)):
            is_stepped = preprocessing.columns[column].shape in (Shape.STEPPED, Shape.INDICATOR)
            if column not in categorical and not is_stepped:
                passed = np.searchsorted(thresholds.get(column, []), marks[:, at])
                marks[:, at] = np.where(np.isnan(marks[:, at]), np.nan, passed)
        return marks

    exhaustive = [
        is_shaped(preprocessing, feature, Shape.ARBITRARY)
        or not categorical.isdisjoint(preprocessing.columns_of(feature))
        for feature in range(len(domains))
    ]
    cells = find_cells(preprocessing, domains, signature, exhaustive)
    by_column = {
        column: as_compared(table[:, at])
        for feature, table in enumerate(columns_by_cell(preprocessing, cells))
        for at, column in enumerate(preprocessing.columns_of(feature))
    }

    for column, marks in thresholds.items():
        feature, seen = preprocessing.columns[column].feature, by_column.get(column)
        if feature is not None and seen is not None and domains[feature].high >= FARTHEST:
            finite = marks[np.abs(marks) < 1e300]
            if (np.abs(finite) > np.nanmax(np.abs(seen))).any():
                raise UnsupportedError(f"it has thresholds beyond {FARTHEST:g}")

    @cache
    def left_of(split: Split) -> tuple[int, int]:
        feature = preprocessing.columns[split.column].feature
        if feature is None:
            raise UnsupportedError("it splits on a column that is not in the data")
        return feature, as_set(split.goes_left(by_column[split.column]))

    body = _build(ensemble, cells, left_of)
    lowered = Lowered(cells, body, np.zeros(body.values.shape[1]), head)
    if ensemble.raw_scores is None:
        return _with_rounding(lowered, ensemble)
    row = preprocessing.sample[:1]
    outer_steps = preprocessing.steps[: len(preprocessing.steps) - len(ensemble.steps)]
    real = np.ravel(ensemble.raw_scores(preprocessing.transform(row, outer_steps)))
    return _with_rounding(Lowered(cells, body, real - lowered.raw(row)[0], head), ensemble)


def _landmarks(splits: set[Split], sparse_is_missing: bool) -> tuple[dict[int, Floats], set[int]]:
    """Each column's thresholds in order, and the columns that are split by category."""
    found: dict[int, set[float]] = defaultdict(set)
    for split in splits:
        found[split.column].add(split.threshold)
        if split.zero_is_missing or sparse_is_missing:
            found[split.column] |= {np.nextafter(-NEAR_ZERO, -1), NEAR_ZERO}
    categorical = {split.column for split in splits if split.categories is not None}
    return {column: np.sort(list(values)) for column, values in found.items()}, categorical


def _build(
    ensemble: Ensemble, cells: Sequence[Cells], left_of: Callable[[Split], tuple[int, int]]
) -> TreeSum:
    builder, values = TreeBuilder(cells), []
    for number, tree in enumerate(ensemble.trees):
        waiting, leaves = [(0, builder.anything, 0, 0, 0)], []
        while waiting:
            node, tests, test, earlier, depth = waiting.pop()
            builder.add_node(test, earlier, depth)
            split = tree.splits[node]
            if split is None:
                builder.make_leaf(number, tests)
                leaves.append(node)
                continue
            feature, left = left_of(split)
            earlier = tests[feature]
            for child, side in ((tree.right[node], ~left), (tree.left[node], left)):
                # A branch that no value of the domain takes is left out.
                if reached := builder.sets[earlier] & side:
                    test = builder.test(feature, reached)
                    narrowed = (*tests[:feature], test, *tests[feature + 1 :])
                    waiting.append((child, narrowed, test, earlier, depth + 1))
        values.append(tree.values[leaves])
    return TreeSum(builder.finish(), np.concatenate(values), np.empty(0))


def _with_rounding(lowered: Lowered, ensemble: Ensemble) -> Lowered:
    """Each addition, here and in the real model, errs by at most an epsilon of the running sum."""
    body = lowered.body
    assert isinstance(body, TreeSum)
    largest = np.zeros((len(ensemble.trees), body.values.shape[1]))
    np.maximum.at(largest, body.trees.leaf_tree, np.abs(body.values))
    size = (largest.sum(axis=0) + np.abs(lowered.base)).max()
    rounding = np.full(len(body.values), 2 * float(np.finfo(ensemble.adds_in).eps) * size)
    if lowered.head.is_average or lowered.head.is_ratio:
        # Votes often tie exactly, and only a row with some inexact leaf is in any doubt.
        is_exact = (body.values % _EXACT_UNIT == 0).all(axis=1) & (size < 2**30)
        rounding = np.where(is_exact, 0, rounding * (len(ensemble.trees) - 1))
    return Lowered(
        lowered.cells, TreeSum(body.trees, body.values, rounding), lowered.base, lowered.head
    )
