"""Reading LightGBM's trees from its own dump."""

from typing import Any

import numpy as np

from evenhand.exact import heads
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.known import require_known_class, require_known_fields
from evenhand.exact.splits import Ensemble, Split, SplitTree, one_score

_PLAIN_OBJECTIVES = {"regression", "regression_l1", "huber", "fair", "quantile", "mape"}
_LOGARITHMIC_OBJECTIVES = {"poisson", "gamma", "tweedie"}
_NODE_FIELDS = {
    *("split_feature", "threshold", "decision_type", "default_left", "missing_type"),
    *("left_child", "right_child", "split_index", "split_gain"),
    *("internal_value", "internal_weight", "internal_count"),
    *("leaf_value", "leaf_index", "leaf_weight", "leaf_count"),
}


def read_lightgbm(model: Any) -> tuple[Ensemble, Head]:
    require_known_class(model.booster_)
    if getattr(model, "pred_early_stop", False):
        raise UnsupportedError("it stops adding trees once a row's margin is wide enough")
    dump = model.booster_.dump_model()
    score_count = dump["num_tree_per_iteration"]
    roots = [tree["tree_structure"] for tree in dump["tree_info"]]
    weight = score_count / len(roots) if dump["average_output"] else 1.0
    trees = [
        _tree(root, index % score_count, score_count, weight) for index, root in enumerate(roots)
    ]
    return Ensemble(trees, has_zero_band=True), _head(dump.get("objective", "custom"))


def _head(description: str) -> Head:
    """The head of an objective that is given with its options, such as 'binary sigmoid:1'."""
    objective, *options = description.split()
    if objective == "binary":
        steepness = float(options[0].removeprefix("sigmoid:"))
        return heads.logistic(steepness)
    if objective == "multiclass":
        return heads.softmax()
    if objective in _LOGARITHMIC_OBJECTIVES:
        return heads.value(np.exp)
    if objective in _PLAIN_OBJECTIVES and not options:
        return heads.value()
    raise UnsupportedError(f"its objective is {objective}")


def _tree(root: dict[str, Any], score: int, score_count: int, weight: float) -> SplitTree:
    # The list grows as it is read, so nodes are numbered breadth first.
    nodes = [root]
    left = []
    splits = []
    for node in nodes:
        if "leaf_const" in node:
            raise UnsupportedError("its leaves hold linear models")
        require_known_fields(node, _NODE_FIELDS)
        left.append(len(nodes))
        splits.append(_split(node) if "split_feature" in node else None)
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    right = [child + 1 for child in left]
    values = [weight * node.get("leaf_value", 0) for node in nodes]
    return SplitTree(splits, left, right, one_score(values, score, score_count))


def _split(node: dict[str, Any]) -> Split:
    column = node["split_feature"]
    threshold = node["threshold"]
    if node["decision_type"] == "==":
        categories = frozenset(int(code) for code in str(threshold).split("||"))
        return Split(column, 0.0, missing_left=False, categories=categories)
    if node["decision_type"] != "<=":
        raise UnsupportedError(f"it has splits of the kind {node['decision_type']}")
    if node["missing_type"] == "None":
        # With no missing value in training, one is read as 0.
        return Split(column, threshold, missing_left=threshold >= 0)
    zero_is_missing = node["missing_type"] == "Zero"
    return Split(column, threshold, node["default_left"], zero_is_missing=zero_is_missing)
