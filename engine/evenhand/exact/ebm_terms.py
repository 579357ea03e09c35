"""Reading an explainable boosting machine: a table of scores for each feature, and for some pairs.

Without pairs it is a sum over the features. With them, each table becomes a tree over bin numbers.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.exact import heads
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.origins import Column, InnerStep, Shape
from evenhand.exact.parts import Linear, Parts
from evenhand.exact.splits import Ensemble, Split, SplitTree
from evenhand.records import Floats

# The library has an exponential function of its own, whose last digits may differ from NumPy's.
_NOISE = 1e-13


class _BinNumbers(InnerStep):
    """The bin of each feature, as the model's own code finds it. Pairs have coarser bins."""

    def __init__(self, model: Any) -> None:
        self.model = model
        # The number of bins, by the number of features in a term and then by feature.
        self._sizes: dict[int, dict[int, int]] = {}
        for features, scores in zip(model.term_features_, model.term_scores_, strict=True):
            sizes = self._sizes.setdefault(len(features), {})
            sizes.update(zip(features, scores.shape, strict=False))
        # What each of the step's columns is for.
        self.keys = [(order, feature) for order, sizes in self._sizes.items() for feature in sizes]

    def transform(self, rows: Any) -> Floats:
        return np.hstack([self._numbering(order).eval_terms(rows) for order in self._sizes])

    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        return [self.origin(feature, sample, columns, Shape.STEPPED) for _, feature in self.keys]

    def origin(self, feature: int, sample: Any, columns: Sequence[Column], shape: Shape) -> Column:
        """The origin of a column that follows a feature's bins: in this shape, for a number."""
        names = list(self.model.feature_names_in_)
        if len(columns) != len(names):
            raise UnsupportedError("it is sent other columns than it was fitted on")
        position = feature
        if isinstance(sample, pd.DataFrame) and set(names) == set(sample.columns):
            position = list(sample.columns).index(names[feature])
        is_number = self.model.feature_types_in_[feature] == "continuous"
        return columns[position].at_least(shape if is_number else Shape.ARBITRARY)

    def _numbering(self, order: int) -> Any:
        """A copy of the model that scores each bin, of terms of this order, with its own number."""
        sizes = self._sizes[order]
        numbering = copy(self.model)
        numbering.bins_ = [levels[:order][-1:] for levels in self.model.bins_]
        numbering.term_features_ = [(feature,) for feature in sizes]
        numbering.term_scores_ = [np.arange(size, dtype=float) for size in sizes.values()]
        numbering.intercept_ = 0.0
        return numbering


class _TermScores(InnerStep):
    """The bin numbers, which tell the bins apart, and after them each term's scores."""

    def __init__(self, bins: _BinNumbers, score_count: int) -> None:
        self._bins = bins
        self._score_count = score_count

    def transform(self, rows: Any) -> Floats:
        scores = self._bins.model.eval_terms(rows)
        return np.hstack([self._bins.transform(rows), scores.reshape(len(scores), -1)])

    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        outputs = self._bins.origins(sample, columns)
        for (feature,) in self._bins.model.term_features_:
            origin = self._bins.origin(feature, sample, columns, Shape.INDICATOR)
            outputs += [origin] * self._score_count
        return outputs


def read_ebm(model: Any) -> Parts:
    head = replace(_head(model), noise=_NOISE)
    intercepts = np.atleast_1d(model.intercept_).astype(float)
    bins = _BinNumbers(model)
    if all(len(features) == 1 for features in model.term_features_):
        for_bins = np.zeros((len(bins.keys), len(intercepts)))
        for_terms = np.tile(np.eye(len(intercepts)), (len(model.term_features_), 1))
        linear = Linear(np.vstack([for_bins, for_terms]), intercepts, is_single_precision=False)
        return Parts((_TermScores(bins, len(intercepts)),), linear, head)

    trees = []
    for features, scores in zip(model.term_features_, model.term_scores_, strict=True):
        columns = [bins.keys.index((len(features), feature)) for feature in features]
        table = scores.reshape(*scores.shape[: len(features)], -1)
        trees.append(_TableTree(table, columns).tree())
    return Parts((bins,), Ensemble(trees, base=intercepts), head)


def _head(model: Any) -> Head:
    class_count = len(getattr(model, "classes_", ()))
    if model.link_ == "logit" and class_count == 2:
        return heads.logistic()
    if model.link_ == "mlogit":
        return heads.softmax()
    if model.link_ in ("identity", "log"):
        return heads.value(np.exp if model.link_ == "log" else None)
    raise UnsupportedError(f"its link is {model.link_}")


class _TableTree:
    """A table as a balanced tree, which halves one axis after another. Equal bins share a leaf."""

    def __init__(self, table: Floats, columns: Sequence[int]) -> None:
        """The table has an axis for each column, and a last one for the scores."""
        self._columns = columns
        self._no_scores = np.zeros(table.shape[-1])
        self._splits: list[Split | None] = []
        self._left: list[int] = []
        self._right: list[int] = []
        self._values: list[Floats] = []
        self._add_table(table)

    def tree(self) -> SplitTree:
        return SplitTree(self._splits, self._left, self._right, np.array(self._values))

    def _add_table(self, table: Floats) -> int:
        """Add the nodes for what is left of the table, and return the first."""
        if table.ndim == 1:
            return self._add_node(None, table)
        differs = (table[1:] != table[:-1]).reshape(len(table) - 1, -1).any(axis=1)
        return self._add_runs(table, [0, *(np.flatnonzero(differs) + 1).tolist()])

    def _add_runs(self, table: Floats, starts: list[int]) -> int:
        """Add the nodes for the runs of equal bins that start at these places on the first axis."""
        if len(starts) == 1:
            return self._add_table(table[starts[0]])
        half = len(starts) // 2
        column = self._columns[1 - table.ndim]
        node = self._add_node(Split(column, starts[half] - 1, missing_left=True), self._no_scores)
        self._left[node] = self._add_runs(table, starts[:half])
        self._right[node] = self._add_runs(table, starts[half:])
        return node

    def _add_node(self, split: Split | None, values: Floats) -> int:
        self._splits.append(split)
        self._values.append(values)
        self._left.append(-1)
        self._right.append(-1)
        return len(self._splits) - 1
