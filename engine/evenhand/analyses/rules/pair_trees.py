"""An ensemble walked by two rows at once, which differ in one feature.

Each leaf stands for a leaf of either row, so a bound on it is a bound on their difference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.rules.budget import SearchBudget
from evenhand.exact.form import Cells, Trees
from evenhand.exact.tree_building import TreeBuilder, cell_set
from evenhand.records import Ints


@dataclass(frozen=True)
class PairTrees:
    # The second row's value is a further feature, after the others.
    trees: Trees
    # By leaf, the original's leaf for each row. Both are -1 where the two cannot differ.
    first_leaves: Ints
    second_leaves: Ints


def pair_cells(cells: Sequence[Cells], index: int) -> list[Cells]:
    """The cells for each column of a pair, in which the feature at `index` changes."""
    return [*cells, cells[index]]


def pair_trees(
    trees: Trees, cells: Sequence[Cells], index: int, budget: SearchBudget, needs_scores: bool
) -> PairTrees:
    """The trees for pairs in which the feature at `index` changes.

    Unless the scores themselves are needed, rather than their difference, a branch that never
    asks about the feature becomes one leaf.
    """
    walk = _PairWalk(trees, index, after_index=len(cells))
    builder = TreeBuilder(pair_cells(cells, index))
    leaves = []
    roots = np.flatnonzero(trees.node_depth == 0).tolist()
    for tree, root in enumerate(roots):
        # Each row's node, the tests so far by feature, the last test, the one it narrows, depth.
        waiting = [(root, root, builder.anything, 0, 0, 0)]
        while waiting:
            first, second, tests, test, earlier_test, depth = waiting.pop()
            budget.check_time()
            builder.add_node(test, earlier_test, depth)
            are_leaves = walk.leaf[first] >= 0 and walk.leaf[second] >= 0
            if are_leaves or (not needs_scores and walk.stay_together(first, second)):
                builder.make_leaf(tree, tests)
                leaves.append((walk.leaf[first], walk.leaf[second]))
                continue
            for next_first, next_second, feature, branch_cells in walk.branches(first, second):
                earlier_test = tests[feature]
                reached_cells = builder.cells_of(earlier_test) & branch_cells
                if not reached_cells:
                    continue
                test = builder.test(feature, reached_cells)
                narrowed = (*tests[:feature], test, *tests[feature + 1 :])
                waiting.append((next_first, next_second, narrowed, test, earlier_test, depth + 1))
    first_leaves, second_leaves = np.array(leaves).T
    return PairTrees(builder.finish(), first_leaves, second_leaves)


class _PairWalk:
    """Steps two rows down a tree. It holds the nodes as lists, which are quicker to index."""

    def __init__(self, trees: Trees, index: int, after_index: int) -> None:
        self._index = index
        self._after_index = after_index
        # By test, its cells as an integer with a bit for each.
        self._cells = [cell_set(trees, test) for test in range(len(trees.test_feature))]
        # The rest are by node.
        features = trees.test_feature[trees.node_test]
        self.leaf: list[int] = trees.node_leaf.tolist()
        self._feature: list[int] = features.tolist()
        self._test: list[int] = trees.node_test.tolist()
        self._skip: list[int] = trees.node_skip.tolist()
        # How many earlier nodes ask about the feature that changes.
        self._asked_before: list[int] = np.r_[0, np.cumsum(features == index)].tolist()

    def stay_together(self, first: int, second: int) -> bool:
        """Whether both rows are at one node, below which nothing asks about the feature."""
        if first != second:
            return False
        return self._asked_before[self._skip[first]] == self._asked_before[first + 1]

    def branches(self, first: int, second: int) -> Iterator[tuple[int, int, int, int]]:
        """Each branch, as the rows' next nodes and the feature and cells that lead there."""
        skip = self._skip
        # The second row moves once the first is at a leaf, or to catch up with it.
        moves_second = self.leaf[first] >= 0 or second < first < skip[second]
        node = second if moves_second else first
        child = node + 1
        while child < skip[node]:
            feature = self._feature[child]
            cells = self._cells[self._test[child]]
            is_changed = feature == self._index
            if moves_second:
                yield first, child, self._after_index if is_changed else feature, cells
            elif first == second and not is_changed:
                yield child, child, feature, cells
            else:
                yield child, second, feature, cells
            child = skip[child]
