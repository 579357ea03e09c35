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
    members = getattr(model, "estimators_", [model])
    return Ensemble([_classic(tree, tree.tree_.value[:, 0]) for tree in members], np.float32)


def read_gradient_boosting(model: Any) -> Ensemble:
    if model.init not in (None, "zero"):
        raise UnsupportedError("its boosting starts from another model's predictions")
    scores = model.estimators_.shape[1]
    trees = [
        _classic(tree, one_score(model.learning_rate * tree.tree_.value[:, 0, 0], at, scores))
        for stage in model.estimators_
        for at, tree in enumerate(stage)
    ]
    return Ensemble(
        trees, np.float32, raw_scores=getattr(model, "decision_function", model.predict)
    )


def read_histogram_boosting(model: Any) -> Ensemble:
    known, places = model._bin_mapper.make_known_categories_bitsets()
    trees = []
    for stage in model._predictors:
        for score, tree in enumerate(stage):
            require_known_class(tree)
            require_known_fields(tree.nodes.dtype.names, _HISTOGRAM_NODE_FIELDS)
            splits = [_histogram_split(node, tree, known, places) for node in tree.nodes]
            values = one_score(tree.nodes["value"], score, len(stage))
            trees.append(
                SplitTree(splits, tree.nodes["left"].tolist(), tree.nodes["right"].tolist(), values)
            )
    return Ensemble(trees, raw_scores=model._raw_predict, steps=[model._preprocessor])


def _classic(member: Any, values: Floats) -> SplitTree:
    require_known_class(member)
    tree = member.tree_
    nodes = tree.__getstate__()["nodes"]
    require_known_fields(nodes.dtype.names, _NODE_FIELDS)
    has_other_splits = "split_kind" in nodes.dtype.names and np.any(
        nodes["split_kind"][tree.feature >= 0] != _NUMERIC_SPLIT
    )
    if has_other_splits or getattr(member, "is_categorical_", None) is not None:
        raise UnsupportedError(
            "its trees take categories natively (encoding them in a pipeline would allow a proof)"
        )
    if getattr(tree, "n_outputs", 1) != 1:
        raise UnsupportedError("it predicts several outputs")
    parts = (tree.feature.tolist(), tree.threshold.tolist(), tree.missing_go_to_left.tolist())
    splits = [
        None if column < 0 else Split(column, threshold, bool(missing_left))
        for column, threshold, missing_left in zip(*parts, strict=True)
    ]
    return SplitTree(splits, tree.children_left.tolist(), tree.children_right.tolist(), values)


def _histogram_split(node: Any, tree: Any, known: Any, places: Any) -> Split | None:
    if node["is_leaf"]:
        return None
    column, missing_left = int(node["feature_idx"]), bool(node["missing_go_to_left"])
    if not node["is_categorical"]:
        return Split(column, float(node["num_threshold"]), missing_left)
    left = _members(tree.raw_left_cat_bitsets[node["bitset_idx"]])
    # A category that the model does not know goes the way of a missing value.
    listed = _members(known[places[column]]) - left if missing_left else left
    return Split(column, 0.0, missing_left, listed, is_inverted=missing_left)


def _members(bitset: Any) -> frozenset[int]:
    bits = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())
