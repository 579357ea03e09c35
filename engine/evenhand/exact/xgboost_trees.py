"""Reading XGBoost's trees from its own dump."""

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

_PLAIN_LOSSES = {"squarederror", "absoluteerror", "pseudohubererror", "quantileerror"}
_LOGARITHMIC_LOSSES = {"poisson", "gamma", "tweedie"}
_MODEL_FIELDS = {"trees", "tree_info", "iteration_indptr", "gbtree_model_param", "cats"}
_TREE_FIELDS = {
    *("left_children", "right_children", "split_indices", "split_conditions", "default_left"),
    *("split_type", "categories", "categories_nodes", "categories_segments", "categories_sizes"),
    *("id", "tree_param", "parents", "base_weights", "loss_changes", "sum_hessian"),
}


def read_xgboost(model: Any) -> tuple[Ensemble, Head]:
    booster = model.get_booster()
    require_known_class(booster)
    learner = json.loads(booster.save_raw("json"))["learner"]
    if learner["gradient_booster"]["name"] != "gbtree":
        raise UnsupportedError(f"its booster is {learner['gradient_booster']['name']}")
    if model.missing is not None and not np.isnan(model.missing):
        raise UnsupportedError(f"it takes {model.missing} for a missing value")
    dump = learner["gradient_booster"]["model"]
    if "weight_drop" in dump:
        raise UnsupportedError("its booster is dart")
    require_known_fields(dump, _MODEL_FIELDS)

    # After early stopping, predictions use the trees up to the best iteration.
    best_iteration = booster.attr("best_iteration")
    end = -1 if best_iteration is None else int(best_iteration) + 1
    tree_count = dump["iteration_indptr"][end]
    score_count = max(int(learner["learner_model_param"]["num_class"]), 1)
    trees = [
        _tree(tree, score, score_count)
        for tree, score in zip(dump["trees"][:tree_count], dump["tree_info"], strict=False)
    ]
    ensemble = Ensemble(
        trees,
        compares_in=np.float32,
        adds_in=np.float32,
        raw_scores=partial(model.predict, output_margin=True),
        sparse_is_missing=True,
    )
    head = _head(learner["objective"]["name"])
    return ensemble, replace(head, noise=heads.SINGLE_NOISE)


def _head(objective: str) -> Head:
    family, loss = objective.split(":")
    if objective == "binary:logistic":
        return heads.logistic()
    if family == "multi":
        return heads.softmax()
    if objective == "reg:logistic":
        return heads.value(expit)
    if loss in _LOGARITHMIC_LOSSES:
        return heads.value(np.exp)
    if loss in _PLAIN_LOSSES:
        return heads.value()
    raise UnsupportedError(f"its objective is {objective}")


def _tree(tree: dict[str, Any], score: int, score_count: int) -> SplitTree:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise UnsupportedError("its leaves hold several outputs")
    require_known_fields(tree, _TREE_FIELDS)
    categories = _categories_by_node(tree)
    # One list holds the leaves' values and the splits' thresholds, at which XGBoost goes right.
    numbers = np.array(tree["split_conditions"], dtype=np.float32).astype(float)
    last_on_left = np.nextafter(numbers, -np.inf).tolist()

    splits: list[Split | None] = []
    for node, column in enumerate(tree["split_indices"]):
        missing_left = bool(tree["default_left"][node])
        if tree["left_children"][node] < 0:
            splits.append(None)
        elif node in categories:
            splits.append(Split(column, 0.0, missing_left, categories[node], is_inverted=True))
        else:
            splits.append(Split(column, last_on_left[node], missing_left))
    values = one_score(numbers, score, score_count)
    return SplitTree(splits, tree["left_children"], tree["right_children"], values)


def _categories_by_node(tree: dict[str, Any]) -> dict[int, frozenset[int]]:
    """The categories that go right, at each node that splits by category."""
    spans = zip(
        tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
    )
    return {
        node: frozenset(tree["categories"][start : start + size]) for node, start, size in spans
    }
