"""Laying out trees whose branches are sets of cells. A set is an integer with a bit a cell."""

from collections.abc import Sequence

import numpy as np

from evenhand.exact.cell_sets import WORD_BYTES, as_words, word_count
from evenhand.exact.form import NO_LEAF, Cells, Indices, Trees, UnsupportedError

# What the tests may take in memory, in bytes.
MAX_SIZE = 400_000_000
_INDEX_BYTES = 4


class TreeBuilder:
    """Makes `Trees` of nodes that are added in pre-order."""

    def __init__(self, cells: Sequence[Cells]) -> None:
        self._cell_counts = [len(feature_cells) for feature_cells in cells]
        # By test: the cells that pass it, and their feature.
        self.sets = [feature_cells.everything for feature_cells in cells]
        self._features = list(range(len(cells)))
        self._tests = {(feature, self.sets[feature]): feature for feature in self._features}
        self._nodes: list[tuple[int, int, int]] = []
        self._leaf_nodes: list[int] = []
        self._leaf_tests: list[tuple[int, ...]] = []
        self._leaf_trees: list[int] = []
        self._bytes = 0

    @property
    def anything(self) -> tuple[int, ...]:
        """The tests, by feature, that every row passes."""
        return tuple(range(len(self._cell_counts)))

    def test(self, feature: int, cells: int) -> int:
        """The number of the test that passes these cells of the feature. A new one is added."""
        next_test = len(self.sets)
        test = self._tests.setdefault((feature, cells), next_test)
        if test == next_test:
            self.sets.append(cells)
            self._features.append(feature)
            self._count_bytes(WORD_BYTES * word_count(self._cell_counts[feature]))
        return test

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
        words = [
            as_words(cells, self._cell_counts[feature])
            for feature, cells in zip(self._features, self.sets, strict=True)
        ]
        node_test, node_earlier, node_depth = np.array(self._nodes, dtype=np.int32).T.copy()
        node_leaf = np.full(len(self._nodes), NO_LEAF, dtype=np.int32)
        node_leaf[self._leaf_nodes] = np.arange(len(self._leaf_nodes))
        return Trees(
            test_feature=np.array(self._features, dtype=np.int32),
            test_start=np.cumsum([0, *map(len, words)]),
            test_words=np.concatenate(words),
            node_test=node_test,
            node_earlier=node_earlier,
            node_depth=node_depth,
            node_skip=_skips(node_depth),
            node_leaf=node_leaf,
            leaf_tree=np.array(self._leaf_trees, dtype=np.int32),
            leaf_tests=np.array(self._leaf_tests, dtype=np.int32).T.copy(),
        )

    def _count_bytes(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_SIZE:
            raise UnsupportedError("its trees are too large to reason about exactly")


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
