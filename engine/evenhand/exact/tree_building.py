"""Laying out trees whose branches are sets of cells. A set is an integer with a bit a cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.exact.cell_sets import WORD_BYTES, as_words, word_count
from evenhand.exact.form import MISSING_CELL, NO_LEAF, Cells, Indices, Trees, UnsupportedError

# What the tests may take in memory, in bytes.
MAX_SIZE = 400_000_000
# Building takes nearly 2 kB of memory for each.
MAX_LEAVES = 1_000_000
TOO_LARGE = "its trees are too large to reason about exactly"
_INDEX_BYTES = 4
_MISSING = 1 << MISSING_CELL
# Stands for the mask that has every cell with a value.
_ANY_VALUE = ~_MISSING


class _Test(NamedTuple):
    """A set of one feature's cells: those of the mask that are missing, or in the run."""

    feature: int
    mask: int
    first: int
    last: int


class TreeBuilder:
    """Makes `Trees` of nodes that are added in pre-order."""

    def __init__(self, cells: Sequence[Cells]) -> None:
        self._cell_counts = [len(feature_cells) for feature_cells in cells]
        self._tests: list[_Test] = []
        self._numbers: dict[_Test, int] = {}
        self._nodes: list[tuple[int, int, int]] = []
        self._leaf_nodes: list[int] = []
        self._leaf_tests: list[tuple[int, ...]] = []
        self._leaf_trees: list[int] = []
        self._bytes = 0
        for feature, feature_cells in enumerate(cells):
            self.test(feature, feature_cells.everything)

    @property
    def anything(self) -> tuple[int, ...]:
        """The tests, by feature, that every row passes."""
        return tuple(range(len(self._cell_counts)))

    def test(self, feature: int, cells: int) -> int:
        """The number of the test that passes these cells of the feature. A new one is added."""
        test = _as_test(feature, cells)
        number = self._numbers.setdefault(test, len(self._tests))
        if number == len(self._tests):
            self._tests.append(test)
            if test.mask > 0:
                self._count_bytes(WORD_BYTES * word_count(self._cell_counts[feature]))
        return number

    def cells_of(self, test: int) -> int:
        """The set of cells that pass the test."""
        _, mask, first, last = self._tests[test]
        return _cells_in(mask, first, last)

    def add_node(self, test: int, earlier: int, depth: int) -> None:
        """Add a node behind `test`, which narrows the `earlier` test of the same feature."""
        self._nodes.append((test, earlier, depth))

    def make_leaf(self, tree: int, tests: tuple[int, ...]) -> None:
        """Make the last node a leaf, which a row reaches by passing each feature's test."""
        self._leaf_nodes.append(len(self._nodes) - 1)
        self._leaf_tests.append(tests)
        self._leaf_trees.append(tree)
        self._count_bytes(_INDEX_BYTES * len(tests))

    def finish(self) -> Trees:
        features, masks, firsts, lasts = zip(*self._tests, strict=True)
        words = []
        mask_starts: dict[tuple[int, int], int] = {}
        start = 0
        for feature, mask in dict.fromkeys(zip(features, masks, strict=True)):
            count = self._cell_counts[feature]
            words.append(as_words(mask & ((1 << count) - 1), count))
            mask_starts[feature, mask] = start
            start += len(words[-1])
        by_leaf = np.array(self._leaf_tests, dtype=np.int32)
        can_fail = by_leaf != np.arange(by_leaf.shape[1])
        node_test, node_earlier, node_depth = np.array(self._nodes, dtype=np.int32).T.copy()
        node_leaf = np.full(len(self._nodes), NO_LEAF, dtype=np.int32)
        node_leaf[self._leaf_nodes] = np.arange(len(self._leaf_nodes))
        return Trees(
            test_feature=np.array(features, dtype=np.int32),
            test_mask=np.array([mask_starts[key] for key in zip(features, masks, strict=True)]),
            mask_words=np.concatenate(words),
            test_first=np.array(firsts, dtype=np.int32),
            test_last=np.array(lasts, dtype=np.int32),
            node_test=node_test,
            node_earlier=node_earlier,
            node_depth=node_depth,
            node_skip=_skips(node_depth),
            node_leaf=node_leaf,
            leaf_tree=np.array(self._leaf_trees, dtype=np.int32),
            leaf_tests=by_leaf.T.copy(),
            path_start=np.r_[0, can_fail.sum(axis=1).cumsum()],
            path_tests=by_leaf[can_fail],
        )

    def _count_bytes(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_SIZE:
            raise UnsupportedError(TOO_LARGE)


def has_room_for(leaf_count: int, feature_count: int) -> bool:
    """Whether trees of this size may be built, which is known before any work on them."""
    return leaf_count <= MAX_LEAVES and _INDEX_BYTES * leaf_count * feature_count <= MAX_SIZE


def cell_set(trees: Trees, test: int) -> int:
    """The set of cells that pass a finished test."""
    first = int(trees.test_first[test])
    last = int(trees.test_last[test])
    words = trees.mask_words[trees.test_mask[test] :][: word_count(last + 1)]
    return _cells_in(int.from_bytes(words.tobytes(), "little"), first, last)


def _cells_in(mask: int, first: int, last: int) -> int:
    run = (2 << last) - (1 << first)
    return mask & (run | _MISSING)


def _as_test(feature: int, cells: int) -> _Test:
    """The test of a set. If no cell with a value passes, its run ends before it starts."""
    valued = cells & _ANY_VALUE
    if not valued:
        return _Test(feature, cells, MISSING_CELL + 1, MISSING_CELL)
    lowest = valued & -valued
    has_gaps = (valued + lowest) & valued
    mask = cells if has_gaps else _ANY_VALUE | (cells & _MISSING)
    return _Test(feature, mask, lowest.bit_length() - 1, valued.bit_length() - 1)


def _skips(node_depth: Indices) -> Indices:
    """Each node's next one that is no deeper, or else the number of nodes."""
    skips = np.full(len(node_depth), len(node_depth), dtype=np.int32)
    for depth in range(node_depth.max() + 1):
        no_deeper = np.flatnonzero(node_depth <= depth)
        nodes = no_deeper[:-1]
        following = no_deeper[1:]
        is_at_depth = node_depth[nodes] == depth
        skips[nodes[is_at_depth]] = following[is_at_depth]
    return skips
