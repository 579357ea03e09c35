"""Finding the trees or the sum in an ONNX graph, by going back from its outputs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.exact import heads
from evenhand.exact.form import UNKNOWN_LINK, Head, UnsupportedError
from evenhand.exact.onnx_columns import GraphColumns
from evenhand.exact.onnx_graphs import Graph, Node
from evenhand.exact.onnx_trees import numbers_in, read_trees
from evenhand.exact.parts import Linear, Parts
from evenhand.exact.splits import Ensemble
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.records import Floats

_TREES = ("TreeEnsembleClassifier", "TreeEnsembleRegressor")
_SUMS = ("LinearClassifier", "LinearRegressor")
_UNCHANGING = ("Identity", "Reshape", "ZipMap")
# Links as nodes, under the names that they have as a node's `post_transform`.
_LINKS = {"Sigmoid": b"LOGISTIC", "Softmax": b"SOFTMAX", "Exp": b"EXP"}
_NO_LINK = b"NONE"
# ONNX's numbers for float and double, and for those with int32 and int64.
_FLOAT_TYPES = (1, 11)
_NUMBER_TYPES = (*_FLOAT_TYPES, 6, 7)


class _Scoring(NamedTuple):
    """The node that gives the raw scores, and what is then done to them."""

    core: Node
    link: bytes
    # Whether the scores are at last divided by their sum.
    is_normalised: bool


def read_onnx(model: OnnxModel) -> Parts:
    if model.score_output is None or not (model.is_regressor or hasattr(model, "predict_proba")):
        raise UnsupportedError("its graph gives no probabilities")
    graph = Graph(model)
    scoring = _scoring(graph, model.score_output)
    if model.label_output is not None:
        _require_label_from(scoring.core, graph, model.label_output)
    class_count = len(getattr(model, "classes_", ()))
    core: Ensemble | Linear
    if scoring.core.kind in _TREES:
        tensor = scoring.core.inputs[0]
        core, head = _read_ensemble(scoring, class_count)
    else:
        tensor, weights, intercepts = _weights(graph, scoring.core)
        core, head = _read_sum(weights, intercepts, scoring, class_count)
    head = replace(head, noise=heads.SINGLE_NOISE)
    return Parts((GraphColumns(model, graph, tensor),), core, head)


def _scoring(graph: Graph, output: str) -> _Scoring:
    node = _source(graph, output, _FLOAT_TYPES)
    is_normalised = _is_normalising(graph, node)
    if is_normalised:
        node = _source(graph, node.inputs[0], _FLOAT_TYPES)
    links = []
    if node.kind in _LINKS and node.attributes.get("axis", 1) in (1, -1):
        links.append(_LINKS[node.kind])
        node = _source(graph, node.inputs[0], _FLOAT_TYPES)
    if node.kind not in (*_TREES, *_SUMS, "Add"):
        raise _unknown_ending(node)
    if node.attributes.get("post_transform", _NO_LINK) != _NO_LINK:
        links.append(node.attributes["post_transform"])
    if len(links) > 1:
        raise UnsupportedError(UNKNOWN_LINK)
    return _Scoring(node, links[0] if links else _NO_LINK, is_normalised)


def _source(graph: Graph, name: str, harmless_types: tuple[int, ...]) -> Node:
    """The node that a tensor's values come from, past those that only hand them on."""
    node = graph.maker(name)
    is_harmless_cast = node.kind == "Cast" and node.attributes["to"] in harmless_types
    factor = graph.constants.get(node.inputs[-1], 0) if node.kind == "Mul" else 0
    if node.kind in _UNCHANGING or is_harmless_cast or np.all(factor == 1):
        return _source(graph, node.inputs[0], harmless_types)
    return node


def _is_normalising(graph: Graph, node: Node) -> bool:
    """Whether the node divides each row by its sum, by itself or with the two nodes before it."""
    if node.kind != "Div" or node.inputs[1] in graph.constants:
        return node.kind == "Normalizer" and node.attributes.get("norm") == b"L1"
    total = graph.maker(node.inputs[1])
    if total.kind != "ReduceSum":
        return False
    axes = total.attributes.get("axes", graph.constants.get(total.inputs[-1], ()))
    sizes = graph.maker(total.inputs[0])
    return np.array_equal(axes, [1]) and sizes.kind == "Abs" and sizes.inputs == node.inputs[:1]


def _require_label_from(core: Node, graph: Graph, output: str) -> None:
    """Refuse a class that is anything but the core's own, or that of its highest score."""
    node = _source(graph, output, _NUMBER_TYPES)
    if node.kind == "ArrayFeatureExtractor" and node.inputs[0] in graph.constants:
        node = _source(graph, node.inputs[1], _NUMBER_TYPES)
    by_row = node.attributes.get("axis") in (1, -1)
    takes_highest = (
        node.kind == "ArgMax" and by_row and not node.attributes.get("select_last_index")
    )
    if takes_highest and core.kind == "Add":
        node = graph.maker(node.inputs[0])
    elif not node.kind.endswith("Classifier"):
        raise _unknown_ending(node)
    if node is not core:
        raise _unknown_ending(node)


def _weights(graph: Graph, core: Node) -> tuple[str, Floats, Floats]:
    """The tensor that is weighed, the weights by column and score, and the intercepts."""
    if core.kind in _SUMS:
        intercepts = numbers_in(core, "intercepts")
        weights = numbers_in(core, "coefficients").reshape(len(intercepts), -1).T
        return core.inputs[0], weights, intercepts
    product = graph.maker(core.inputs[0])
    if product.kind != "MatMul" or not {product.inputs[1], core.inputs[1]} <= set(graph.constants):
        raise _unknown_ending(core)
    weights = graph.constants[product.inputs[1]].astype(float)
    weights = weights.reshape(len(weights), -1)
    intercepts = np.broadcast_to(graph.constants[core.inputs[1]].ravel(), weights.shape[1])
    return product.inputs[0], weights, intercepts.astype(float)


def _read_sum(
    weights: Floats, intercepts: Floats, scoring: _Scoring, class_count: int
) -> tuple[Linear, Head]:
    if len(intercepts) != max(class_count, 1):
        raise UnsupportedError(UNKNOWN_LINK)
    if class_count == 2 and scoring.link == b"LOGISTIC":
        _require_mirrored(np.vstack([weights, intercepts]))
        return Linear(weights[:, 1:], intercepts[1:], is_single_precision=True), heads.logistic()
    return Linear(weights, intercepts, is_single_precision=True), _head(scoring, class_count)


def _read_ensemble(scoring: _Scoring, class_count: int) -> tuple[Ensemble, Head]:
    trees = read_trees(scoring.core)
    values = np.vstack([tree.values for tree in trees])
    base = numbers_in(scoring.core, "base_values")
    if class_count == 2:
        head = _two_class_head(values, base, scoring)
        trees = [replace(tree, values=tree.values[:, -1:]) for tree in trees]
    elif values.shape[1] != max(class_count, 1):
        raise UnsupportedError(UNKNOWN_LINK)
    elif class_count and scoring.link == _NO_LINK and not scoring.is_normalised:
        head = heads.average(1, is_classifier=True)
    else:
        head = _head(scoring, class_count)
    score_count = trees[0].values.shape[1]
    if len(base) not in (0, score_count):
        raise UnsupportedError(UNKNOWN_LINK)
    base = base if len(base) else np.zeros(score_count)
    return Ensemble(trees, adds_in=np.float32, base=base), head


def _two_class_head(values: Floats, base: Floats, scoring: _Scoring) -> Head:
    """The runtime takes the second class from a half if no weight is negative, and else from 0.

    That is so whatever the link, so only trees whose link agrees with it are read.
    """
    if scoring.core.kind != "TreeEnsembleClassifier":
        raise UnsupportedError(UNKNOWN_LINK)
    if values.shape[1] == 2:
        _require_mirrored(values)
    has_two_scores_and_base = values.shape[1] == 2 and len(base) > 0
    is_signed = bool((values < 0).any())
    if scoring.link == b"LOGISTIC" and is_signed and not has_two_scores_and_base:
        return heads.logistic()
    if scoring.link == _NO_LINK and not is_signed and not scoring.is_normalised:
        return heads.share(np.positive)
    raise UnsupportedError(UNKNOWN_LINK)


def _head(scoring: _Scoring, class_count: int) -> Head:
    if class_count and scoring.link == b"SOFTMAX":
        return heads.softmax()
    if not class_count and not scoring.is_normalised and scoring.link in (_NO_LINK, b"EXP"):
        return heads.value(np.exp if scoring.link == b"EXP" else None)
    raise UnsupportedError(UNKNOWN_LINK)


def _require_mirrored(table: Floats) -> None:
    """Refuse two classes' scores unless each is the other's negative."""
    if not np.array_equal(table[:, 0], -table[:, 1]):
        raise UnsupportedError(UNKNOWN_LINK)


def _unknown_ending(node: Node) -> UnsupportedError:
    return UnsupportedError(
        f"its graph ends in the step {node.kind}, and not in known trees or a weighted sum"
    )
