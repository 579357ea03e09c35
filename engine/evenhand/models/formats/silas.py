"""Silas's forests: a model directory, a zip of one, or a lone tree file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, cause
from evenhand.records import Floats
from evenhand.storage.files import parse_json

SUMMARY = "summary.json"
METADATA = "metadata.json"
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
        """The class counts of the leaf that each row reaches."""
        leaves = np.zeros(len(matrix), dtype=int)
        waiting = [(0, np.arange(len(matrix)))]
        while waiting:
            node, rows = waiting.pop()
            feature = self.features[node]
            if feature < 0:
                leaves[rows] = node
            elif len(rows):
                values = matrix[rows, feature]
                test = self.tests[node]
                is_right = values > test if isinstance(test, float) else test[values.astype(int)]
                waiting.append((self.left[node], rows[~is_right]))
                waiting.append((self.left[node] + 1, rows[is_right]))
        return self.counts[leaves]


@dataclass(frozen=True)
class SilasForest:
    classes_: tuple[str, ...]
    feature_names_in_: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    bounds: dict[str, tuple[float, float]]
    # The columns that hold whole numbers.
    whole: frozenset[str]
    trees: tuple[SilasTree, ...]

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(np.take(self.classes_, self._totals(frame).argmax(axis=1)))

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        totals = self._totals(frame)
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))

    def _totals(self, frame: pd.DataFrame) -> Floats:
        """The counts of all trees added up, by row and class."""
        matrix = np.column_stack([self._encoded(frame[name]) for name in self.feature_names_in_])
        if np.isnan(matrix).any():
            raise ValueError("a Silas model takes no NaN")
        return np.asarray(sum(tree.counts_at(matrix) for tree in self.trees))

    def _encoded(self, column: "pd.Series[Any]") -> Floats:
        """The column as numbers, with each category replaced by its index."""
        if column.name not in self.categories:
            return column.to_numpy(float, na_value=np.nan)
        codes, values = pd.factorize(column)
        vocabulary = Vocabulary(self.categories[str(column.name)])
        indices = [vocabulary.find(value) for value in values]
        if None in indices:
            raise ValueError(f"'{column.name}' holds an unknown category")
        # A missing value has the code -1, which picks the last entry.
        return np.array([*indices, np.nan], dtype=float)[codes]


def is_tree(content: Any) -> bool:
    """Whether parsed JSON is a node of a Silas tree."""
    if not isinstance(content, dict):
        return False
    return any(key in content for key in ("featureIndex", "aggregate", "value"))


def read_forest(read: Callable[[str], bytes], name: str, lone_tree: Any = None) -> SilasForest:
    """The forest whose files `read` gives, by their paths inside the model's directory.

    A `lone_tree`, as parsed JSON, stands in for the trees that the summary lists.
    """
    summary = parse_json(read(SUMMARY), f"{SUMMARY} in {name}")
    metadata = parse_json(read(METADATA), f"{METADATA} in {name}")
    try:
        if summary.get("type") not in ("ForestClassifier", "ValueForestClassifier"):
            raise InputError(
                f"{name} is a Silas {summary.get('type')}. Only classifiers are supported."
            )
        return _forest(summary, metadata, read, lone_tree)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a whole Silas model ({cause(error)}).") from None


def _forest(
    summary: Any, metadata: Any, read: Callable[[str], bytes], lone_tree: Any
) -> SilasForest:
    attributes = _attributes_by_column(summary, metadata)
    categories = {}
    bounds = {}
    whole = set()
    for column, attribute in attributes.items():
        if attribute["type"] == "nominal":
            categories[column] = tuple(map(str, attribute["values"]))
            continue
        if "bounds" in attribute:
            bounds[column] = (float(attribute["bounds"]["min"]), float(attribute["bounds"]["max"]))
        # Silas names its integer types i32, u8 and so on.
        if str(attribute.get("data-type")).startswith(("i", "u")):
            whole.add(column)

    classes = tuple(map(str, summary["output-labels"]))
    category_counts = [len(categories.get(column, ())) for column in attributes]
    roots = [(lone_tree, 1.0)] if lone_tree else _weighted_roots(summary, read)
    return SilasForest(
        classes_=classes,
        feature_names_in_=tuple(attributes),
        categories=categories,
        bounds=bounds,
        whole=frozenset(whole),
        trees=tuple(_tree(root, weight, category_counts, len(classes)) for root, weight in roots),
    )


def _attributes_by_column(summary: Any, metadata: Any) -> dict[str, Any]:
    """What the metadata says of each column that the model takes, in the model's order."""
    attributes = {attribute["name"]: attribute for attribute in metadata["attributes"]}
    attribute_names = {
        feature["feature-name"]: feature["attribute-name"]
        for feature in metadata.get("features", ())
    }
    return {
        str(column): attributes[attribute_names.get(column, column)]
        for column in summary["template"]
    }


def _weighted_roots(summary: Any, read: Callable[[str], bytes]) -> Iterator[tuple[Any, float]]:
    """Each listed tree's parsed JSON and its weight, read one file at a time."""
    listed = [(float(entry.get("weight", 1)), str(entry["path"])) for entry in summary["trees"]]
    if not 0 < len(listed) <= _MAX_TREES:
        raise ValueError(f"it must list 1 to {_MAX_TREES:,} trees")
    for weight, path in listed:
        yield parse_json(read(path), path), weight


def _tree(root: Any, weight: float, category_counts: Sequence[int], class_count: int) -> SilasTree:
    """Nested nodes as lists, in breadth-first order. A numeric feature has no categories."""
    features = []
    tests: list[Any] = []
    left = []
    counts = []
    # The list grows while it is walked.
    nodes = [root]
    for node in nodes:
        features.append(node.get("featureIndex", -1))
        left.append(len(nodes))
        if "featureIndex" in node:
            tests.append(_split_test(node, category_counts))
            counts.append(np.zeros(class_count))
            nodes += [node["left"], node["right"]]
        else:
            tests.append(None)
            counts.append(_leaf_counts(node, weight, class_count))
    return SilasTree(features, tests, left, np.array(counts))


def _split_test(node: Any, category_counts: Sequence[int]) -> Any:
    """A split's threshold, or for each category whether it goes right."""
    feature = _checked_index(node["featureIndex"], len(category_counts))
    if category_counts[feature] == 0:
        return float(node["threshold"])
    goes_right = np.array(node["partition"], dtype=bool)
    if goes_right.shape != (category_counts[feature],):
        raise ValueError("a partition needs one entry for each category")
    return goes_right


def _leaf_counts(leaf: Any, weight: float, class_count: int) -> Floats:
    """A leaf's weighted count for each class. One that only names a class counts it once."""
    if "aggregate" in leaf:
        counts = weight * np.array(leaf["aggregate"], dtype=float)
    else:
        counts = weight * np.eye(class_count)[_checked_index(leaf["value"], class_count)]
    is_valid = np.isfinite(counts) & (counts >= 0)
    if counts.shape != (class_count,) or not is_valid.all():
        raise ValueError("a leaf needs one count for each class")
    return np.asarray(counts)


def _checked_index(value: Any, count: int) -> int:
    """The value as an index below `count`. Any other, even a negative one, is a ValueError."""
    return range(count).index(value)
