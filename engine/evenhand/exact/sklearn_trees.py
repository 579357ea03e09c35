"""Reading scikit-learn's trees, forests and boosted models."""

from typing import Any

import numpy as np

from evenhand.exact.form import UnsupportedError
from evenhand.exact.known import require_known_class, require_known_fields
from evenhand.exact.splits import Ensemble, Split, SplitTree, one_score
from evenhand.records import Floats

_NODE_FIELDS = {
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples", "split_kind", "left_cat_bitset"),
}
_HISTOGRAM_NODE_FIELDS = {
    *("left", "right", "feature_idx", "num_threshold", "missing_go_to_left", "is_leaf", "value"),
    *("is_categorical", "bitset_idx", "count", "gain", "depth", "bin_threshold"),
}
_NUMERIC_SPLIT = 0


def read_forest(model: Any) -> Ensemble:
    """Read a forest, or a lone tree as a forest of one."""
    members = getattr(model, "estimators_", [model])
    trees = [_classic_tree(member, member.tree_.value[:, 0]) for member in members]
    return Ensemble(trees, compares_in=np.float32)


def read_gradient_boosting(model: Any) -> Ensemble:
    if model.init not in (None, "zero"):
        raise UnsupportedError("its boosting starts from another model's predictions")
    trees = []
    for stage in model.estimators_:
        for score, member in enumerate(stage):
            values = model.learning_rate * member.tree_.value[:, 0, 0]
            trees.append(_classic_tree(member, one_score(values, score, len(stage))))
    raw_scores = getattr(model, "decision_function", model.predict)
    return Ensemble(trees, compares_in=np.float32, raw_scores=raw_scores)


def read_histogram_boosting(model: Any) -> Ensemble:
    bitsets, bitset_of_column = model._bin_mapper.make_known_categories_bitsets()
    trees = []
    for stage in model._predictors:
        for score, tree in enumerate(stage):
            require_known_class(tree)
            nodes = tree.nodes
            require_known_fields(nodes.dtype.names, _HISTOGRAM_NODE_FIELDS)
            splits = [_histogram_split(node, tree, bitsets, bitset_of_column) for node in nodes]
            values = one_score(nodes["value"], score, len(stage))
            trees.append(SplitTree(splits, nodes["left"].tolist(), nodes["right"].tolist(), values))
    return Ensemble(trees, raw_scores=model._raw_predict, steps=[model._preprocessor])


def _classic_tree(member: Any, values: Floats) -> SplitTree:
    """Read a decision tree, as forests and plain gradient boosting hold them."""
    require_known_class(member)
    tree = member.tree_
    nodes = tree.__getstate__()["nodes"]
    require_known_fields(nodes.dtype.names, _NODE_FIELDS)
    if _takes_categories(member, nodes):
        raise UnsupportedError(
            "its trees take categories natively (encoding them in a pipeline would allow a proof)"
        )
    if getattr(tree, "n_outputs", 1) != 1:
        raise UnsupportedError("it predicts several outputs")
    columns = tree.feature.tolist()
    thresholds = tree.threshold.tolist()
    missing_sides = tree.missing_go_to_left.tolist()
    splits = [
        None if column < 0 else Split(column, threshold, bool(missing_left))
        for column, threshold, missing_left in zip(columns, thresholds, missing_sides, strict=True)
    ]
    return SplitTree(splits, tree.children_left.tolist(), tree.children_right.tolist(), values)


def _takes_categories(member: Any, nodes: Any) -> bool:
    if getattr(member, "is_categorical_", None) is not None:
        return True
    if "split_kind" not in nodes.dtype.names:
        return False
    split_kinds = nodes["split_kind"][member.tree_.feature >= 0]
    return bool(np.any(split_kinds != _NUMERIC_SPLIT))


def _histogram_split(node: Any, tree: Any, bitsets: Any, bitset_of_column: Any) -> Split | None:
    """Read a node's split. `bitsets` hold the categories that the model knows."""
    if node["is_leaf"]:
        return None
    column = int(node["feature_idx"])
    missing_left = bool(node["missing_go_to_left"])
    if not node["is_categorical"]:
        return Split(column, float(node["num_threshold"]), missing_left)
    # A category that the model does not know goes the way of a missing value, so the split lists
    # those that go the other way.
    left = _members(tree.raw_left_cat_bitsets[node["bitset_idx"]])
    if not missing_left:
        return Split(column, 0.0, missing_left, left)
    known = _members(bitsets[bitset_of_column[column]])
    return Split(column, 0.0, missing_left, known - left, is_inverted=True)


def _members(bitset: Any) -> frozenset[int]:
    bits = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())
