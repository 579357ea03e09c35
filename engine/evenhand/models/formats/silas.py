"""Silas's forests: a model directory, a zip of one, or a lone tree file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, cause
from evenhand.records import Floats
from evenhand.storage.files import parse_json

SUMMARY, METADATA = "summary.json", "metadata.json"
_MAX_TREES = 20_000


@dataclass(frozen=True)
class SilasTree:
    """Lists by node, with the root first. A leaf's feature is -1."""

    features: list[int]
    # A threshold, or for each category whether it goes right.
    tests: list[Any]
    # The right child follows the left one.
    left: list[int]
    # By node and class, times the tree's weight.
    counts: Floats

    def counts_at(self, matrix: Floats) -> Floats:
        found, waiting = np.zeros(len(matrix), dtype=int), [(0, np.arange(len(matrix)))]
        while waiting:
            node, rows = waiting.pop()
            if self.features[node] < 0:
                found[rows] = node
            elif len(rows):
                values, test = matrix[rows, self.features[node]], self.tests[node]
                is_right = values > test if isinstance(test, float) else test[values.astype(int)]
                waiting += [
                    (self.left[node], rows[~is_right]),
                    (self.left[node] + 1, rows[is_right]),
                ]
        return self.counts[found]


@dataclass(frozen=True)
class SilasForest:
    classes_: tuple[str, ...]
    feature_names_in_: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    bounds: dict[str, tuple[float, float]]
    whole: frozenset[str]
    trees: tuple[SilasTree, ...]

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(np.take(self.classes_, self._totals(frame).argmax(axis=1)))

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        totals = self._totals(frame)
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))

    def _totals(self, frame: pd.DataFrame) -> Floats:
        matrix = np.column_stack([self._encoded(frame[name]) for name in self.feature_names_in_])
        if np.isnan(matrix).any():
            raise ValueError("a Silas model takes no NaN")
        return np.asarray(sum(tree.counts_at(matrix) for tree in self.trees))

    def _encoded(self, column: "pd.Series[Any]") -> Floats:
        if column.name not in self.categories:
            return column.to_numpy(float, na_value=np.nan)
        codes, values = pd.factorize(column)
        places = list(map(Vocabulary(self.categories[str(column.name)]).find, values))
        if None in places:
            raise ValueError(f"'{column.name}' holds an unknown category")
        return np.array([*places, np.nan], dtype=float)[codes]


def is_tree(content: Any) -> bool:
    return isinstance(content, dict) and bool(
        content.keys() & {"featureIndex", "aggregate", "value"}
    )


def read_forest(read: Callable[[str], bytes], name: str, lone_tree: Any = None) -> SilasForest:
    """`read` takes a path inside the model's directory."""
    summary, metadata = (
        parse_json(read(part), f"{part} in {name}") for part in (SUMMARY, METADATA)
    )
    try:
        if summary.get("type") not in ("ForestClassifier", "ValueForestClassifier"):
            raise InputError(
                f"{name} is a Silas {summary.get('type')}. Only classifiers are supported."
            )
        attributes = {attribute["name"]: attribute for attribute in metadata["attributes"]}
        sources = {
            entry["feature-name"]: entry["attribute-name"] for entry in metadata.get("features", ())
        }
        columns = {
            str(column): attributes[sources.get(column, column)] for column in summary["template"]
        }
        categories = {
            column: tuple(map(str, entry["values"]))
            for column, entry in columns.items()
            if entry["type"] == "nominal"
        }
        numbers = {column: entry for column, entry in columns.items() if column not in categories}
        classes = tuple(map(str, summary["output-labels"]))
        sizes = [len(categories.get(column, ())) for column in columns]
        listed = (
            [(1.0, lone_tree)]
            if lone_tree
            else [(float(entry.get("weight", 1)), str(entry["path"])) for entry in summary["trees"]]
        )
        if not 0 < len(listed) <= _MAX_TREES:
            raise ValueError(f"it must list 1 to {_MAX_TREES:,} trees")
        return SilasForest(
            classes,
            tuple(columns),
            categories,
            {
                column: (float(entry["bounds"]["min"]), float(entry["bounds"]["max"]))
                for column, entry in numbers.items()
                if "bounds" in entry
            },
            frozenset(
                column
                for column, entry in numbers.items()
                if str(entry.get("data-type")).startswith(("i", "u"))
            ),
            tuple(
                _tree(lone_tree or parse_json(read(source), source), weight, sizes, len(classes))
                for weight, source in listed
            ),
        )
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a whole Silas model ({cause(error)}).") from None


def _tree(root: Any, weight: float, sizes: Sequence[int], classes: int) -> SilasTree:
    nodes, features, tests, left, counts = [root], [], list[Any](), [], []
    for node in nodes:
        feature, count = node.get("featureIndex", -1), np.zeros(classes)
        features.append(feature)
        left.append(len(nodes))
        if "featureIndex" not in node:
            tests.append(None)
            count = (
                np.array(node["aggregate"], dtype=float)
                if "aggregate" in node
                else np.eye(classes)[range(classes).index(node["value"])]
            )
            if (
                count.shape != (classes,)
                or not (np.isfinite(weight * count) & (weight * count >= 0)).all()
            ):
                raise ValueError("a leaf needs one count for each class")
        else:
            size = sizes[range(len(sizes)).index(feature)]
            tests.append(
                np.array(node["partition"], dtype=bool) if size else float(node["threshold"])
            )
            if size and tests[-1].shape != (size,):
                raise ValueError("a partition needs one entry for each category")
            nodes += [node["left"], node["right"]]
        counts.append(weight * count)
    return SilasTree(features, tests, left, np.array(counts))
