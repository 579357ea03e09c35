"""The lowered form: raw scores from trees or from a sum, and a head that makes them answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evenhand.exact.cell_sets import WORD_BITS, Words, bit_of, cells_from, word_of
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inlined, inner, kernel, unsigned

Indices: TypeAlias = NDArray[np.int32]
MISSING_CELL = 0
NO_LEAF = -1
# Past this, libraries overflow. A domain that reaches it stands for all numbers beyond too.
FARTHEST = 1e30
_ROWS_A_BLOCK = 512
UNKNOWN_LINK = "its probabilities are not a known function of its score"


class UnsupportedError(Exception):
    """The model cannot be lowered. The message completes a sentence that ends in 'because'."""


@dataclass(frozen=True)
class Domain:
    """The values of one feature that the lowered form must be right about."""

    low: float
    high: float
    is_whole: bool
    has_missing: bool


@dataclass(frozen=True)
class Cells:
    """A feature's values in runs that the model treats alike. Cell 0 is the missing value.

    Cell c runs from starts[c - 1] to ends[c - 1], both included.
    """

    starts: Floats
    ends: Floats
    has_missing: bool
    # Whether the feature was tried value by value, so that nothing is known between the values.
    is_grid_only: bool = False

    def __len__(self) -> int:
        return len(self.starts) + 1

    @property
    def everything(self) -> int:
        """All the cells, as a set with one bit for each."""
        cells = (1 << len(self)) - 1
        return cells if self.has_missing else cells & ~(1 << MISSING_CELL)

    def locate(self, values: Floats) -> Ints:
        """The cell of each value."""
        cells = np.searchsorted(self.starts, values, side="right").clip(min=1)
        return np.where(np.isnan(values), MISSING_CELL, cells)


class Trees(NamedTuple):
    """An ensemble as tests, each a set of one feature's cells.

    The first tests are one for each feature: test f passes every cell of feature f.
    """

    test_feature: Indices
    # A test passes the cells of its mask, but of those with a value only `test_first` to
    # `test_last`. So runs of cells, which most tests are, share a mask and take next to no memory.
    # The mask's bits are mask_words[test_mask[t] :], as many words as its feature needs.
    test_mask: Ints
    mask_words: Words
    test_first: Indices
    test_last: Indices
    # Nodes are in pre-order, tree after tree. A row at a node's parent goes on to the node if it
    # passes `node_test`, which is a subset of `node_earlier`: the path's last test of that feature.
    node_test: Indices
    node_earlier: Indices
    node_depth: Indices
    # The next node that is not below this one.
    node_skip: Indices
    # The node's number among the leaves, or NO_LEAF.
    node_leaf: Indices
    leaf_tree: Indices
    # By feature and leaf, the test that a row must pass to reach the leaf.
    leaf_tests: Indices
    # A leaf's tests that a row can fail: path_tests[path_start[leaf] : path_start[leaf + 1]].
    path_start: Ints
    path_tests: Indices


@inner
def passes(trees: Trees, test: int, cell: int) -> bool:
    # Unlike `and`, `&` does not branch.
    index = unsigned(test)
    word = trees.mask_words[unsigned(trees.test_mask[index] + word_of(cell))]
    is_in_run = (trees.test_first[index] <= cell) & (cell <= trees.test_last[index])
    return bool(((word & bit_of(cell)) != 0) & (is_in_run | (cell == MISSING_CELL)))


@inner
def passing_word(trees: Trees, test: int, word: int) -> np.uint64:
    """One word of the set of cells that pass the test."""
    cells = cells_from(trees.test_first[test], word) & ~cells_from(trees.test_last[test] + 1, word)
    if word == word_of(MISSING_CELL):
        cells |= bit_of(MISSING_CELL)
    return np.uint64(cells & trees.mask_words[trees.test_mask[test] + word])


def passing_table(trees: Trees, tests: Indices, cells: Ints) -> Bools:
    """Whether each of one feature's cells passes each of its tests, by test and cell."""
    words = trees.mask_words[trees.test_mask[tests, None] + cells // WORD_BITS]
    is_in_mask = (words >> (cells % WORD_BITS).astype(np.uint64)) & 1 > 0
    is_in_run = (trees.test_first[tests, None] <= cells) & (cells <= trees.test_last[tests, None])
    return np.asarray(is_in_mask & (is_in_run | (cells == MISSING_CELL)))


@kernel
def _add_leaves(trees: Trees, values: Floats, cells: Ints, totals: Floats, visits: Ints) -> None:
    """Add the values of each row's leaves to its `totals`, and count each leaf's `visits`."""
    # A block of rows goes down one tree at a time, which then stays in the processor's cache.
    for block in range(0, len(cells), _ROWS_A_BLOCK):
        root = 0
        while root < len(trees.node_test):
            for row in range(block, min(block + _ROWS_A_BLOCK, len(cells))):
                leaf = _leaf_of(trees, root, cells[row])
                if leaf != NO_LEAF:
                    visits[leaf] += 1
                    for score in range(values.shape[1]):
                        totals[row, score] += values[leaf, score]
            root = trees.node_skip[root]


@inlined
def _leaf_of(trees: Trees, root: int, cells: Ints) -> int:
    """The leaf of one tree that a row lands in, or NO_LEAF for a row outside the domain."""
    node = root
    while node < trees.node_skip[root]:
        test = trees.node_test[unsigned(node)]
        if not passes(trees, test, cells[unsigned(trees.test_feature[unsigned(test)])]):
            node = trees.node_skip[node]
        elif trees.node_leaf[node] == NO_LEAF:
            node += 1
        else:
            return int(trees.node_leaf[node])
    return NO_LEAF


@dataclass(frozen=True)
class TreeSum:
    """Each tree adds the values of the leaf that the row lands in."""

    trees: Trees
    # By leaf and score.
    values: Floats
    # By leaf: the real model's rounding is within the sum of these over a row's leaves.
    rounding: Floats

    @property
    def tree_count(self) -> int:
        return int(self.trees.leaf_tree[-1]) + 1

    def totals(self, matrix: Floats, cells: Ints) -> Floats:
        """The sum over the trees, by row and score."""
        totals, _ = self.walk(cells)
        return totals

    def walk(self, cells: Ints) -> tuple[Floats, Ints]:
        """Each row's totals, and the number of rows in each leaf."""
        totals = np.zeros((len(cells), self.values.shape[1]))
        visits = np.zeros(len(self.values), dtype=np.int64)
        _add_leaves(self.trees, self.values, cells, totals, visits)
        return totals, visits

    def doubt(self, matrix: Floats) -> Floats:
        """The most by which each row's raw scores may differ from the real model's."""
        return np.full(len(matrix), self.rounding.max() * self.tree_count)


@dataclass(frozen=True)
class FeatureSum:
    """Each feature adds its table's entry for the cell, and its slope times the value."""

    tables: Sequence[Floats]
    slopes: Floats
    # The real model's rounding is within `precision` times the size of the sum's terms, which is
    # `fixed_size` and each |slope * value|.
    precision: float
    fixed_size: float

    def totals(self, matrix: Floats, cells: Ints) -> Floats:
        """The sum over the features, by row and score."""
        entries = sum(table[column] for table, column in zip(self.tables, cells.T, strict=True))
        return np.asarray(entries + np.nan_to_num(matrix) @ self.slopes)

    def doubt(self, matrix: Floats) -> Floats:
        """The most by which each row's raw scores may differ from the real model's."""
        sizes = np.abs(np.nan_to_num(matrix)) @ np.abs(self.slopes)
        return np.asarray(self.precision * (self.fixed_size + sizes.max(axis=1)))


@dataclass(frozen=True)
class Head:
    """From raw scores to the model's answers. With one score, every function here is monotone."""

    kind: Literal["value", "probabilities", "margins"]
    output: Callable[[Floats], Floats]
    # How far the real model's output may be from `output`'s, through rounding alone.
    noise: float = 0.0
    # With one score: the second class is predicted where this is above 0. With several, the
    # highest score's class is, and the first of those that tie.
    lead: Callable[[Floats], Floats] | None = None
    # Whether probabilities are the scores over a constant, as in a forest.
    is_average: bool = False
    # Whether they are the scores over their own sum.
    is_ratio: bool = False
    # Where the head magnifies the rounding of a probability inside it: the raw scores that this
    # rounding may stand for, at the lowest (-1) or the highest (1).
    blur: Callable[[Floats, float], Floats] | None = None
    # For a logistic head, the factor on the raw score.
    steepness: float | None = None

    def blurred(self, raw: Floats, direction: float) -> Floats:
        """The lowest (-1) or highest (1) raw scores that the head may confuse with `raw`."""
        return raw if self.blur is None else self.blur(raw, direction)


@dataclass(frozen=True)
class Lowered:
    """A model over the user's own features. Its answer is `head` of `base` plus `body`."""

    cells: Sequence[Cells]
    body: TreeSum | FeatureSum
    base: Floats
    head: Head

    def locate(self, matrix: Floats) -> Ints:
        """The cell of each value, by row and feature."""
        located = [cells.locate(column) for cells, column in zip(self.cells, matrix.T, strict=True)]
        return np.ascontiguousarray(np.transpose(located))

    def raw(self, matrix: Floats) -> Floats:
        """The scores that the head is given, by row and score."""
        return self.base + self.body.totals(matrix, self.locate(matrix))
