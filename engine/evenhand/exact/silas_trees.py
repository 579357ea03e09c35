"""Reading a Silas forest, whose categories arrive as their positions in its metadata."""

from typing import Any

import numpy as np

from evenhand.exact import heads
from evenhand.exact.form import Head
from evenhand.exact.splits import Ensemble, Split, SplitTree
from evenhand.models.formats.silas import SilasForest


def read_silas(forest: SilasForest) -> tuple[Ensemble, Head]:
    trees = [
        SplitTree(
            list(map(_split, tree.features, tree.tests)),
            tree.left,
            [child + 1 for child in tree.left],
            tree.counts,
        )
        for tree in forest.trees
    ]
    sizes = [np.unique(tree.counts[np.less(tree.features, 0)].sum(axis=1)) for tree in forest.trees]
    # With one vote a tree the total is a constant, which makes ties at a cut-off exact.
    if all(size.tolist() == [1] for size in sizes):
        return Ensemble(trees), heads.average(len(trees), is_classifier=True)
    return Ensemble(trees), Head(
        "probabilities", lambda raw: raw / raw.sum(axis=1, keepdims=True), is_ratio=True
    )


def _split(feature: int, test: Any) -> Split | None:
    if feature < 0:
        return None
    if isinstance(test, float):
        return Split(feature, test, False)
    return Split(feature, 0.0, False, frozenset(np.flatnonzero(~test).tolist()))
