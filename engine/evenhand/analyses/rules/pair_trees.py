"""An ensemble walked by two rows at once, which differ in one feature.

Each leaf stands for a leaf of either row, so a bound on it is a bound on their difference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evenhand.analyses.rules.budget import SearchBudget
from evenhand.exact.form import Cells, Trees
from evenhand.exact.tree_building import TreeBuilder
from evenhand.records import Ints


@dataclass(frozen=True)
class PairTrees:
    # The second row's value is a further feature, after the others.
    trees: Trees
    # By leaf, the original's leaf for each row. Both are -1 where the two cannot differ.
    first: Ints
    second: Ints


def pair_trees(
    trees: Trees, cells: Sequence[Cells], place: int, hunt: SearchBudget, needs_levels: bool
) -> PairTrees:
    """Unless the scores' levels matter, a branch that never asks about the feature is one leaf."""
    builder, twin, pairs = TreeBuilder([*cells, cells[place]]), len(cells), []
    sets = [
        int.from_bytes(trees.test_words[a:b].tobytes(), "little")
        for a, b in pairwise(trees.test_start)
    ]
    features = trees.test_feature[trees.node_test]
    asked_before = np.r_[0, np.cumsum(features == place)].tolist()
    feature_of, test_of, skip, leaf = (
        part.tolist() for part in (features, trees.node_test, trees.node_skip, trees.node_leaf)
    )

    def branches(first: int, second: int) -> Iterator[tuple[int, int, int, int]]:
        """The next nodes, and the feature and cells that lead to them."""
        is_second = leaf[first] >= 0 or second < first < skip[second]
        node = second if is_second else first
        child = node + 1
        while child < skip[node]:
            feature, taken = feature_of[child], sets[test_of[child]]
            if is_second:
                yield first, child, twin if feature == place else feature, taken
            else:
                yield (
                    child,
                    child if first == second and feature != place else second,
                    feature,
                    taken,
                )
            child = skip[child]

    for number, root in enumerate(np.flatnonzero(trees.node_depth == 0).tolist()):
        waiting = [(root, root, builder.anything, 0, 0, 0)]
        while waiting:
            first, second, tests, test, earlier, depth = waiting.pop()
            hunt.seconds_left()
            builder.add_node(test, earlier, depth)
            is_alike = first == second and asked_before[skip[first]] == asked_before[first + 1]
            if (is_alike and not needs_levels) or min(leaf[first], leaf[second]) >= 0:
                builder.make_leaf(number, tests)
                pairs.append((leaf[first], leaf[second]))
                continue
            for one, other, feature, taken in branches(first, second):
                if reached := builder.sets[tests[feature]] & taken:
                    test = builder.test(feature, reached)
                    narrowed = (*tests[:feature], test, *tests[feature + 1 :])
                    waiting.append((one, other, narrowed, test, tests[feature], depth + 1))
    return PairTrees(builder.finish(), *np.array(pairs).T)
