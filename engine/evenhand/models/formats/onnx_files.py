"""An ONNX graph as an estimator. It takes one input for each column, or one matrix of them all."""

from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.data.values import normalise_text
from evenhand.errors import InputError, optional_library
from evenhand.records import Floats

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(bool)": np.bool_,
}
# Nodes that hand a label on as it is.
_RESHAPING = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten")


class OnnxModel:
    def __init__(self, content: bytes, name: str) -> None:
        self._content, self._name = content, name
        onnx = optional_library("onnx", name)
        graph = onnx.load_from_string(content)
        helper = import_module("onnx.external_data_helper")
        if any(map(helper.uses_external_data, helper._get_all_tensors(graph))):
            raise InputError(f"{name} keeps its weights in other files. Export it as one file.")
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if len(inputs) > 1:
            self.feature_names_in_ = [entry.name for entry in inputs]
        elif len(inputs[0].shape) == 2 and isinstance(inputs[0].shape[1], int):
            self.n_features_in_ = inputs[0].shape[1]
        else:
            raise InputError(f"{name} does not take a table of a fixed number of columns.")

        is_text = [entry.type not in _TYPES for entry in inputs] * getattr(
            self, "n_features_in_", 1
        )
        self.text_inputs = np.flatnonzero(is_text).tolist()
        self.words = frozenset(
            normalise_text(word.decode())
            for node in graph.graph.node
            for part in node.attribute
            for word in part.strings
        )
        is_numbers = [
            entry.type.startswith("seq(map") or "float" in entry.type or "double" in entry.type
            for entry in outputs
        ]
        self._labels = is_numbers.index(False) if False in is_numbers else None
        self._scores = is_numbers.index(True) if True in is_numbers else None
        shape = [] if self._scores is None else outputs[self._scores].shape
        width = shape[1] if len(shape) == 2 and isinstance(shape[1], int) else 1
        self.is_regressor = self._labels is None and width == 1
        if self._labels is not None:
            classes = _classes_behind(graph.graph, outputs[self._labels].name)
            if not classes and self._scores is not None:
                classes = _classes_behind(graph.graph, outputs[self._scores].name)
        else:
            classes = _classes_behind(graph.graph, outputs[self._scores or 0].name)
            classes = classes or list(range(width) if width > 1 else ())
        if classes:
            self.classes_ = [
                value.decode() if isinstance(value, bytes) else value for value in classes
            ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def predict(self, rows: Any) -> NDArray[Any]:
        if self._labels is not None or self.is_regressor:
            return np.asarray(self._run(rows, self._labels or 0))
        return np.asarray(np.take(self.classes_, self._run_scores(rows).argmax(axis=1)))

    def infer_metadata(self, rows: Any) -> None:
        """Nothing in a graph says whether its scores are probabilities, but their values do."""
        if self._scores is not None and hasattr(self, "classes_"):
            scores = self._run_scores(rows)
            if (
                scores.shape[1:] == (len(self.classes_),)
                and scores.min() >= -1e-6
                and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
            ):
                self.predict_proba = self._run_scores

    @cached_property
    def _session(self) -> Any:
        runtime = optional_library("onnxruntime", self._name)
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        return runtime.InferenceSession(self._content, options, providers=["CPUExecutionProvider"])

    def _run_scores(self, rows: Any) -> Floats:
        scores = self._run(rows, self._scores or 0)
        return (
            pd.DataFrame(scores)[self.classes_].to_numpy(float)
            if isinstance(scores, list)
            else np.asarray(scores, dtype=float)
        )

    def _run(self, rows: Any, output: int) -> Any:
        inputs, frame = self._session.get_inputs(), pd.DataFrame(rows)
        parts = (
            [frame]
            if len(inputs) == 1
            else [frame.iloc[:, [place]] for place in range(len(inputs))]
        )
        feed = {
            entry.name: _tensor(part, entry.type).reshape(
                -1, *[part.shape[1]] * (len(entry.shape) > 1)
            )
            for entry, part in zip(inputs, parts, strict=True)
        }
        return self._session.run([self._session.get_outputs()[output].name], feed)[0]


def _classes_behind(graph: Any, output: str) -> list[Any]:
    """The classes of the node that makes an output. An ensemble's members state other ones."""
    onnx = import_module("onnx")
    makers = {name: node for node in graph.node for name in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    node = makers.get(output)
    while node is not None and node.op_type in _RESHAPING:
        node = makers.get(node.input[0])
    if node is None:
        return []
    if node.op_type in ("ArrayFeatureExtractor", "Gather") and node.input[0] in constants:
        return list(onnx.numpy_helper.to_array(constants[node.input[0]]).ravel().tolist())
    for part in node.attribute:
        if part.name.startswith("classlabels_") and (
            stated := onnx.helper.get_attribute_value(part)
        ):
            return list(stated)
    return []


def _tensor(cells: pd.DataFrame, kind: str) -> NDArray[Any]:
    if kind not in _TYPES:
        return cells.astype(object).fillna("").astype(str).to_numpy(object)
    numbers = cells.to_numpy(float, na_value=np.nan)
    if np.dtype(_TYPES[kind]).kind != "f" and not (numbers % 1 == 0).all():
        raise ValueError(f"'{cells.columns[0]}' must hold whole numbers, with none missing")
    return numbers.astype(_TYPES[kind])
