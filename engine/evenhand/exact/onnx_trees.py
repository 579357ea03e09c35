"""Reading the trees of an ONNX `TreeEnsembleClassifier` or `TreeEnsembleRegressor`."""

from collections import defaultdict
from typing import Any

import numpy as np

from evenhand.exact.form import UnsupportedError
from evenhand.exact.known import require_known_fields
from evenhand.exact.onnx_graphs import Node
from evenhand.exact.splits import Split, SplitTree
from evenhand.records import Floats

_NUMBER_LISTS = ("nodes_values", "nodes_hitrates", "class_weights", "target_weights", "base_values")
_FIELDS = {
    *_NUMBER_LISTS,
    *(f"{name}_as_tensor" for name in _NUMBER_LISTS),
    *("nodes_treeids", "nodes_nodeids", "nodes_featureids", "nodes_modes"),
    *("nodes_truenodeids", "nodes_falsenodeids", "nodes_missing_value_tracks_true"),
    *("class_treeids", "class_nodeids", "class_ids", "classlabels_int64s", "classlabels_strings"),
    *("target_treeids", "target_nodeids", "target_ids", "n_targets"),
    *("post_transform", "aggregate_function"),
}
# In these, a row for which the test is false has the lower value.
_TRUE_ON_THE_RIGHT = (b"BRANCH_GT", b"BRANCH_GTE")


def numbers_in(node: Node, name: str) -> Floats:
    """One of the node's lists of numbers, in either of the precisions that it may be kept in."""
    stored = node.attributes.get(f"{name}_as_tensor", node.attributes.get(name, ()))
    return np.asarray(stored, dtype=float)


def read_trees(node: Node) -> list[SplitTree]:
    """The trees, with a score for each class or target that any leaf gives a weight."""
    attributes = node.attributes
    require_known_fields(attributes, _FIELDS)
    if attributes.get("aggregate_function", b"SUM") != b"SUM":
        raise UnsupportedError("its trees are not added up")
    members = defaultdict(list)
    for index, tree in enumerate(attributes["nodes_treeids"]):
        members[tree].append(index)
    keys = zip(attributes["nodes_treeids"], attributes["nodes_nodeids"], strict=True)
    index_of = {key: index for index, key in enumerate(keys)}
    weights = _weights(node, index_of)
    thresholds = numbers_in(node, "nodes_values").tolist()
    trees = [_tree(attributes, indices, thresholds, weights) for indices in members.values()]
    _require_every_score(trees)
    return [SplitTree(one.splits, one.left, one.right, np.nan_to_num(one.values)) for one in trees]


def _weights(node: Node, index_of: dict[tuple[int, int], int]) -> Floats:
    """The weights by node and score, with NaN where there is none."""
    prefix = "class" if node.kind == "TreeEnsembleClassifier" else "target"
    attributes = node.attributes
    keys = zip(attributes[f"{prefix}_treeids"], attributes[f"{prefix}_nodeids"], strict=True)
    leaves = [index_of[key] for key in keys]
    _, scores = np.unique(attributes[f"{prefix}_ids"], return_inverse=True)
    weights = np.full((len(index_of), scores.max() + 1), np.nan)
    weights[leaves, scores] = numbers_in(node, f"{prefix}_weights")
    if np.isfinite(weights).sum() != len(leaves):
        raise UnsupportedError("its leaves hold repeated or infinite weights")
    return weights


def _require_every_score(trees: list[SplitTree]) -> None:
    """Refuse trees that can leave a class with no score, which the runtime does not take for 0."""
    is_given = np.zeros(trees[0].values.shape[1], dtype=bool)
    for tree in trees:
        is_leaf = [split is None for split in tree.splits]
        is_given |= np.isfinite(tree.values[is_leaf]).all(axis=0)
    if not is_given.all():
        raise UnsupportedError("its trees give some classes no score")


def _tree(
    attributes: dict[str, Any], indices: list[int], thresholds: list[float], weights: Floats
) -> SplitTree:
    """The tree whose nodes stand at these places in the lists. The first is its root."""
    number_of = {attributes["nodes_nodeids"][index]: own for own, index in enumerate(indices)}
    splits: list[Split | None] = []
    left = []
    right = []
    for index in indices:
        mode = attributes["nodes_modes"][index]
        sides = [attributes["nodes_truenodeids"][index], attributes["nodes_falsenodeids"][index]]
        if mode in _TRUE_ON_THE_RIGHT:
            sides.reverse()
        splits.append(None if mode == b"LEAF" else _split(attributes, index, thresholds[index]))
        left.append(number_of.get(sides[0], -1))
        right.append(number_of.get(sides[1], -1))
    return SplitTree(splits, left, right, weights[indices])


def _split(attributes: dict[str, Any], index: int, threshold: float) -> Split:
    mode = attributes["nodes_modes"][index]
    column = attributes["nodes_featureids"][index]
    tracks = attributes.get("nodes_missing_value_tracks_true")
    missing_is_true = bool(tracks and tracks[index])
    missing_left = missing_is_true != (mode in _TRUE_ON_THE_RIGHT)
    if mode in (b"BRANCH_LEQ", b"BRANCH_GT"):
        return Split(column, threshold, missing_left)
    if mode in (b"BRANCH_LT", b"BRANCH_GTE"):
        return Split(column, float(np.nextafter(threshold, -np.inf)), missing_left)
    if mode == b"BRANCH_EQ" and threshold.is_integer():
        return Split(column, 0.0, missing_left, frozenset([int(threshold)]), truncates=False)
    raise UnsupportedError(f"it has splits of the kind {mode.decode()}")
