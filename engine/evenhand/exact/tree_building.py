"""Laying out trees whose branches are sets of cells. A set is an integer with a bit a cell."""

from collections.abc import Sequence

import numpy as np

from evenhand.exact.form import Cells, Trees, UnsupportedError, Words
from evenhand.records import Bools

# What the tests may take in memory, in bytes.
MAX_SIZE = 400_000_000


def as_set(members: Bools) -> int:
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def as_words(cells: int, size: int) -> Words:
    """A set out of `size` cells, as the kernels hold it."""
    return np.frombuffer(cells.to_bytes(8 * word_count(size), "little"), dtype="<u8")


def word_count(size: int) -> int:
    return (size + 63) // 64


class TreeBuilder:
    """Takes nodes in pre-order."""

    def __init__(self, cells: Sequence[Cells]) -> None:
        self._sizes = [len(one) for one in cells]
        self.sets = [one.everything for one in cells]
        self._features = list(range(len(cells)))
        self._numbers = {key: at for at, key in enumerate(enumerate(self.sets))}
        self._nodes: list[tuple[int, int, int, int]] = []
        self._leaf_tests: list[tuple[int, ...]] = []
        self._leaf_trees: list[int] = []
        self._bytes = 0

    @property
    def anything(self) -> tuple[int, ...]:
        """The tests, by feature, that every row passes."""
        return tuple(range(len(self._sizes)))

    def test(self, feature: int, cells: int) -> int:
        number = self._numbers.setdefault((feature, cells), len(self.sets))
        if number == len(self.sets):
            self.sets.append(cells)
            self._features.append(feature)
            self._grow(8 * word_count(self._sizes[feature]))
        return number

    def add_node(self, test: int, earlier: int, depth: int) -> None:
        self._nodes.append((test, earlier, depth, -1))

    def make_leaf(self, tree: int, tests: tuple[int, ...]) -> None:
        """The node added last is a leaf."""
        self._nodes[-1] = (*self._nodes[-1][:3], len(self._leaf_tests))
        self._leaf_tests.append(tests)
        self._leaf_trees.append(tree)
        self._grow(4 * len(tests))

    def finish(self) -> Trees:
        words = [
            as_words(s, self._sizes[f]) for f, s in zip(self._features, self.sets, strict=True)
        ]
        test, earlier, depth, leaf = np.array(self._nodes, dtype=np.int32).T.copy()
        skip = np.full(len(depth), len(depth), dtype=np.int32)
        for level in range(depth.max() + 1):
            level_or_higher = np.flatnonzero(depth <= level)
            is_here = depth[level_or_higher[:-1]] == level
            skip[level_or_higher[:-1][is_here]] = level_or_higher[1:][is_here]
        return Trees(
            test_feature=np.array(self._features, dtype=np.int32),
            test_start=np.cumsum([0, *map(len, words)]),
            test_words=np.concatenate(words),
            node_test=test,
            node_earlier=earlier,
            node_depth=depth,
            node_skip=skip,
            node_leaf=leaf,
            leaf_tree=np.array(self._leaf_trees, dtype=np.int32),
            leaf_tests=np.array(self._leaf_tests, dtype=np.int32).T.copy(),
        )

    def _grow(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_SIZE:
            raise UnsupportedError("its trees are too large to reason about exactly")
