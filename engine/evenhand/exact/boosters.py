"""Reading LightGBM's and XGBoost's trees from their own dumps."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from evenhand.exact import heads
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.known import require_known_class, require_known_fields
from evenhand.exact.splits import Ensemble, Split, SplitTree, one_score

_LIGHTGBM_PLAIN = {"regression", "regression_l1", "huber", "fair", "quantile", "mape"}
_XGBOOST_PLAIN = {"squarederror", "absoluteerror", "pseudohubererror", "quantileerror"}
_LOGARITHMIC = {"poisson", "gamma", "tweedie"}
_LIGHTGBM_NODE_FIELDS = {
    *("split_feature", "threshold", "decision_type", "default_left", "missing_type"),
    *("left_child", "right_child", "split_index", "split_gain"),
    *("internal_value", "internal_weight", "internal_count"),
    *("leaf_value", "leaf_index", "leaf_weight", "leaf_count"),
}
_XGBOOST_MODEL_FIELDS = {"trees", "tree_info", "iteration_indptr", "gbtree_model_param", "cats"}
_XGBOOST_TREE_FIELDS = {
    *("left_children", "right_children", "split_indices", "split_conditions", "default_left"),
    *("split_type", "categories", "categories_nodes", "categories_segments", "categories_sizes"),
    *("id", "tree_param", "parents", "base_weights", "loss_changes", "sum_hessian"),
}


def read_lightgbm(model: Any) -> tuple[Ensemble, Head]:
    require_known_class(model.booster_)
    if getattr(model, "pred_early_stop", False):
        raise UnsupportedError("it stops adding trees once a row's margin is wide enough")
    dump = model.booster_.dump_model()
    scores, infos = dump["num_tree_per_iteration"], dump["tree_info"]
    weight = scores / len(infos) if dump["average_output"] else 1.0
    trees = [
        _lightgbm_tree(info["tree_structure"], place % scores, scores, weight)
        for place, info in enumerate(infos)
    ]
    objective, *options = dump.get("objective", "custom").split()
    if objective == "binary":
        head = heads.logistic(float(options[0].removeprefix("sigmoid:")))
    elif objective == "multiclass":
        head = heads.softmax()
    elif objective in _LOGARITHMIC or (objective in _LIGHTGBM_PLAIN and not options):
        head = heads.value(np.exp if objective in _LOGARITHMIC else None)
    else:
        raise UnsupportedError(f"its objective is {objective}")
    return Ensemble(trees, has_zero_band=True), head


def _lightgbm_tree(root: dict[str, Any], score: int, scores: int, weight: float) -> SplitTree:
    nodes, left, splits = [root], [], []
    for node in nodes:
        if "leaf_const" in node:
            raise UnsupportedError("its leaves hold linear models")
        require_known_fields(node, _LIGHTGBM_NODE_FIELDS)
        left.append(len(nodes))
        splits.append(_lightgbm_split(node) if "split_feature" in node else None)
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    values = one_score([weight * node.get("leaf_value", 0) for node in nodes], score, scores)
    return SplitTree(splits, left, [child + 1 for child in left], values)


def _lightgbm_split(node: dict[str, Any]) -> Split:
    column, threshold = node["split_feature"], node["threshold"]
    if node["decision_type"] == "==":
        return Split(column, 0.0, False, frozenset(map(int, str(threshold).split("||"))))
    if node["decision_type"] != "<=":
        raise UnsupportedError(f"it has splits of the kind {node['decision_type']}")
    if node["missing_type"] == "None":
        # With no missing value in training, one is read as 0.
        return Split(column, threshold, threshold >= 0)
    return Split(
        column, threshold, node["default_left"], zero_is_missing=node["missing_type"] == "Zero"
    )


def read_xgboost(model: Any) -> tuple[Ensemble, Head]:
    booster = model.get_booster()
    require_known_class(booster)
    learner = json.loads(booster.save_raw("json"))["learner"]
    if learner["gradient_booster"]["name"] != "gbtree":
        raise UnsupportedError(f"its booster is {learner['gradient_booster']['name']}")
    if model.missing is not None and not np.isnan(model.missing):
        raise UnsupportedError(f"it takes {model.missing} for a missing value")
    dump, best = learner["gradient_booster"]["model"], booster.attr("best_iteration")
    if "weight_drop" in dump:
        raise UnsupportedError("its booster is dart")
    require_known_fields(dump, _XGBOOST_MODEL_FIELDS)
    used = dump["iteration_indptr"][-1 if best is None else int(best) + 1]
    scores = max(int(learner["learner_model_param"]["num_class"]), 1)
    trees = [
        _xgboost_tree(tree, score, scores)
        for tree, score in zip(dump["trees"][:used], dump["tree_info"], strict=False)
    ]
    objective = learner["objective"]["name"]
    family, loss = objective.split(":")
    if objective == "binary:logistic":
        head = heads.logistic()
    elif family == "multi":
        head = heads.softmax()
    elif loss in _LOGARITHMIC | _XGBOOST_PLAIN or objective == "reg:logistic":
        head = heads.value(
            np.exp if loss in _LOGARITHMIC else expit if loss == "logistic" else None
        )
    else:
        raise UnsupportedError(f"its objective is {objective}")
    raw_scores = partial(model.predict, output_margin=True)
    ensemble = Ensemble(trees, np.float32, np.float32, raw_scores, sparse_is_missing=True)
    return ensemble, replace(head, noise=heads.SINGLE_NOISE)


def _xgboost_tree(tree: dict[str, Any], score: int, scores: int) -> SplitTree:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise UnsupportedError("its leaves hold several outputs")
    require_known_fields(tree, _XGBOOST_TREE_FIELDS)
    spans = zip(tree["categories_segments"], tree["categories_sizes"], strict=True)
    categories = {
        node: frozenset(tree["categories"][start : start + size])
        for node, (start, size) in zip(tree["categories_nodes"], spans, strict=True)
    }
    # One list holds the leaves' values and the splits' thresholds, at which XGBoost goes right.
    numbers = np.array(tree["split_conditions"], dtype=np.float32).astype(float)
    below = np.nextafter(numbers, -np.inf).tolist()
    splits = [
        None
        if tree["left_children"][node] < 0
        else Split(
            column,
            0.0 if node in categories else below[node],
            bool(tree["default_left"][node]),
            categories.get(node),
            True,
        )
        for node, column in enumerate(tree["split_indices"])
    ]
    values = one_score(numbers, score, scores)
    return SplitTree(splits, tree["left_children"], tree["right_children"], values)
