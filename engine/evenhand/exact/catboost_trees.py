"""Reading CatBoost's trees from its own dump.

A split on one category, whether one-hot or by a statistic, is not restated: CatBoost is asked.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.errors import cause
from evenhand.exact import heads
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.known import require_known_fields
from evenhand.exact.origins import Column, InnerStep, Shape
from evenhand.exact.parts import Parts
from evenhand.exact.splits import Ensemble, Split, SplitTree
from evenhand.models.formats.catboost_files import loss_of
from evenhand.records import Floats

_MODEL_FIELDS = {
    *("oblivious_trees", "trees", "features_info", "ctr_data", "model_info", "scale_and_bias"),
}
_FEATURE_FIELDS = {"float_features", "categorical_features", "ctrs"}
_PLAIN_LOSSES = {"RMSE", "MAE", "Quantile", "MAPE", "Huber", "Expectile", "Lq", "LogCosh"}
_LOGARITHMIC_LOSSES = {"Poisson", "Tweedie"}
# The library has an exponential function of its own, whose last digits may differ from NumPy's.
_NOISE = 1e-13


class _CategorySplit(NamedTuple):
    """A split on the category in one of the model's columns, and one place at which it stands."""

    position: int
    tree: int
    level: int


class _SplitColumns(InnerStep):
    """The model's numbers as they are, and then the side that each split on a category takes."""

    def __init__(self, model: Any, numbers: list[int], splits: list[_CategorySplit]) -> None:
        self._model = model
        self._numbers = numbers
        self._splits = splits

    def transform(self, rows: Any) -> Floats:
        table = pd.DataFrame(rows.toarray() if hasattr(rows, "toarray") else rows)
        numbers = table.iloc[:, self._numbers].to_numpy(float, na_value=np.nan)
        if not self._splits:
            return numbers
        categories = self._model.get_cat_feature_indices()
        pool = import_module("catboost").Pool(rows, cat_features=categories, thread_count=1)
        leaves = self._model.calc_leaf_indexes(pool, thread_count=1)
        # In a symmetric tree, each level gives one bit of the leaf's number.
        sides = [leaves[:, split.tree] >> split.level & 1 for split in self._splits]
        return np.column_stack([numbers, *sides])

    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        numbers = [columns[position] for position in self._numbers]
        sides = [columns[split.position].at_least(Shape.ARBITRARY) for split in self._splits]
        return numbers + sides


class _SplitReader:
    """Gives each of the dump's splits a column of `_SplitColumns`."""

    def __init__(self, features: dict[str, Any]) -> None:
        require_known_fields(features, _FEATURE_FIELDS)
        self._numbers = features.get("float_features", [])
        self.number_positions = [number["flat_feature_index"] for number in self._numbers]
        self.category_splits: list[_CategorySplit] = []
        self._columns: dict[int, int] = {}
        categories = features.get("categorical_features", [])
        self._positions = {one["feature_index"]: one["flat_feature_index"] for one in categories}
        # Splits are numbered through the numbers' borders, the one-hot values and the statistics.
        self._first_statistic = sum(len(number.get("borders") or ()) for number in self._numbers)
        self._first_statistic += sum(len(category.get("values", ())) for category in categories)
        self._statistics = [one for one in features.get("ctrs", []) for _ in one["borders"]]

    def of_number(self, split: dict[str, Any]) -> Split:
        if split["split_type"] != "FloatFeature":
            raise UnsupportedError("it splits on categories in trees that are not symmetric")
        column = split["float_feature_index"]
        missing_left = self._numbers[column]["nan_value_treatment"] != "AsTrue"
        return Split(column, float(np.float32(split["border"])), missing_left)

    def of_level(self, split: dict[str, Any], tree: int, level: int) -> Split:
        """The split at one level of a symmetric tree."""
        if split["split_type"] == "FloatFeature":
            return self.of_number(split)
        if split["split_index"] not in self._columns:
            self._columns[split["split_index"]] = len(self._numbers) + len(self.category_splits)
            position = self._positions[self._category_in(split)]
            self.category_splits.append(_CategorySplit(position, tree, level))
        return Split(self._columns[split["split_index"]], 0.5, missing_left=True)

    def _category_in(self, split: dict[str, Any]) -> int:
        if split["split_type"] == "OneHotFeature":
            return int(split["cat_feature_index"])
        if split["split_type"] != "OnlineCtr":
            raise UnsupportedError(f"it has splits of the kind {split['split_type']}")
        statistic = self._statistics[split["split_index"] - self._first_statistic]
        if split["border"] not in statistic["borders"]:
            raise UnsupportedError("its statistics of categories are not in the known order")
        element, *others = statistic["elements"]
        if others or element["combination_element"] != "cat_feature_value":
            raise UnsupportedError(
                "it splits on statistics of categories in combination with other features, which "
                "no test of one feature can restate (max_ctr_complexity=1 would allow a proof)"
            )
        return int(element["cat_feature_index"])


def read_catboost(model: Any) -> Parts:
    head = replace(_head(model), noise=_NOISE)
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise UnsupportedError("it reads free text or embeddings")
    dump = _dump(model)
    require_known_fields(dump, _MODEL_FIELDS)
    scale, biases = dump["scale_and_bias"]
    reader = _SplitReader(dump["features_info"])
    trees = [_nested_tree(root, reader) for root in dump.get("trees", ())]
    for number, tree in enumerate(dump.get("oblivious_trees", ())):
        trees.append(_symmetric_tree(tree, number, reader))
    trees = [replace(tree, values=scale * tree.values) for tree in trees]
    base = np.broadcast_to(biases or 0, trees[0].values.shape[1]).astype(float)
    step = _SplitColumns(model, reader.number_positions, reader.category_splits)
    return Parts((step,), Ensemble(trees, compares_in=np.float32, base=base), head)


def _dump(model: Any) -> Any:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        try:
            model.save_model(str(path), format="json")
        except import_module("catboost").CatBoostError as error:
            raise UnsupportedError(
                f"CatBoost cannot write its trees out ({cause(error)})"
            ) from None
        return json.loads(path.read_bytes())


def _head(model: Any) -> Head:
    loss = loss_of(model)
    kind = type(model).__name__
    if kind == "CatBoostClassifier" and loss in ("Logloss", "CrossEntropy"):
        return _two_classes(model.get_probability_threshold())
    if kind == "CatBoostClassifier" and loss == "MultiClass":
        return heads.softmax()
    if kind == "CatBoostRegressor" and loss in _PLAIN_LOSSES:
        return heads.value()
    if kind == "CatBoostRegressor" and loss in _LOGARITHMIC_LOSSES:
        return heads.value(np.exp)
    raise UnsupportedError(f"its loss is {loss}")


def _two_classes(threshold: float) -> Head:
    """The second class is predicted above a probability that is saved with the model."""
    log_odds = np.log(threshold / (1 - threshold))
    return replace(heads.logistic(), lead=lambda raw: raw[:, 0] - log_odds)


def _symmetric_tree(tree: dict[str, Any], number: int, reader: _SplitReader) -> SplitTree:
    """A tree with one split a level, laid out as a heap. The last level decides the highest bit."""
    levels = [
        reader.of_level(split, number, level) for level, split in enumerate(tree["splits"] or ())
    ]
    splits: list[Split | None] = []
    for depth, split in enumerate(reversed(levels)):
        splits += [split] * 2**depth
    leaves = np.reshape(tree["leaf_values"], (2 ** len(levels), -1))
    values = np.vstack([np.zeros((len(splits), leaves.shape[1])), leaves])
    splits += [None] * len(leaves)
    left = range(1, 2 * len(splits), 2)
    right = range(2, 2 * len(splits) + 1, 2)
    return SplitTree(splits, left, right, values)


def _nested_tree(root: dict[str, Any], reader: _SplitReader) -> SplitTree:
    # The list grows as it is read, so nodes are numbered breadth first.
    nodes = [root]
    left = []
    for node in nodes:
        left.append(len(nodes))
        nodes += [node[side] for side in ("left", "right") if side in node]
    splits = [reader.of_number(node["split"]) if "split" in node else None for node in nodes]
    values = np.zeros((len(nodes), np.size(nodes[-1]["value"])))
    for index, node in enumerate(nodes):
        values[index] = node.get("value", 0)
    return SplitTree(splits, left, [child + 1 for child in left], values)
