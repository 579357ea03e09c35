"""Reading a Silas forest, whose categories arrive as their positions in its metadata."""

from typing import Any

import numpy as np

from evenhand.exact import heads
from evenhand.exact.form import Head
from evenhand.exact.splits import Ensemble, Split, SplitTree
from evenhand.models.formats.silas import SilasForest


def read_silas(forest: SilasForest) -> tuple[Ensemble, Head]:
    ensemble = Ensemble([_tree(tree) for tree in forest.trees])
    # With one vote a tree the total is a constant, which makes ties at a cut-off exact.
    if all(_has_one_vote(tree) for tree in forest.trees):
        return ensemble, heads.average(len(forest.trees), is_classifier=True)
    return ensemble, heads.ratio()


def _tree(tree: Any) -> SplitTree:
    splits = list(map(_split, tree.features, tree.tests))
    right = [child + 1 for child in tree.left]
    return SplitTree(splits, tree.left, right, tree.counts)


def _has_one_vote(tree: Any) -> bool:
    """Whether the counts in each of the tree's leaves add up to 1."""
    is_leaf = np.less(tree.features, 0)
    return bool(np.all(tree.counts[is_leaf].sum(axis=1) == 1))


def _split(feature: int, test: Any) -> Split | None:
    """The split of a test, which is a threshold or else marks the categories that go right."""
    if feature < 0:
        return None
    if isinstance(test, float):
        return Split(feature, test, missing_left=False)
    categories = frozenset(np.flatnonzero(~test).tolist())
    return Split(feature, 0.0, missing_left=False, categories=categories)
