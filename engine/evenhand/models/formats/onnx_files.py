"""An ONNX graph as an estimator. It takes one input for each column, or one matrix of them all."""

from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from evenhand.errors import InputError, optional_library
from evenhand.models.formats.onnx_categories import listed_categories
from evenhand.records import Floats
from evenhand.text.normalising import normalise_text

_NUMBER_TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(bool)": np.bool_,
}
# Nodes that hand a label on as it is.
_RESHAPING = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten")
_ONLY_FATAL_ERRORS = 4


class OnnxModel:
    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self._name = name
        self._gives_probabilities = False
        model = optional_library("onnx", name).load_from_string(content)
        helper = import_module("onnx.external_data_helper")
        if any(map(helper.uses_external_data, helper._get_all_tensors(model))):
            raise InputError(f"{name} keeps its weights in other files. Export it as one file.")
        self._describe_inputs(model.graph)
        self._describe_outputs(model.graph)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def predict(self, rows: Any) -> NDArray[Any]:
        if self.label_output is not None:
            return np.asarray(self._run(rows, self.label_output))
        if self.is_regressor:
            return np.asarray(self._run(rows, self.score_output))
        return np.asarray(np.take(self.classes_, self._scores(rows).argmax(axis=1)))

    @available_if(lambda self: self._gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, rows: Any) -> Floats:
        return self._scores(rows)

    def infer_metadata(self, rows: Any) -> None:
        """Offer `predict_proba` if the scores are probabilities, which only their values show."""
        if self.score_output is None or not hasattr(self, "classes_"):
            return
        scores = self._scores(rows)
        if scores.shape[1:] != (len(self.classes_),):
            return
        if scores.min() >= -1e-6 and np.allclose(scores.sum(axis=1), 1, atol=1e-3):
            self._gives_probabilities = True

    def feed(self, rows: Any) -> dict[str, NDArray[Any]]:
        """The rows as the graph's inputs, by name and in their order."""
        inputs = self._session.get_inputs()
        frame = pd.DataFrame(rows)
        feed = {}
        for position, entry in enumerate(inputs):
            cells = frame if len(inputs) == 1 else frame.iloc[:, [position]]
            tensor = _tensor(cells, entry.type)
            feed[entry.name] = tensor if len(entry.shape) > 1 else tensor.ravel()
        return feed

    def _describe_inputs(self, graph: Any) -> None:
        """Set the columns' names or number, which of them are text, and their categories."""
        inputs = self._session.get_inputs()
        if len(inputs) > 1:
            self.feature_names_in_ = [entry.name for entry in inputs]
            column_types = [entry.type for entry in inputs]
            positions = {entry.name: [position] for position, entry in enumerate(inputs)}
        else:
            width = _fixed_width(inputs[0])
            if width is None:
                raise InputError(
                    f"{self._name} does not take a table of a fixed number of columns."
                )
            self.n_features_in_ = width
            column_types = [inputs[0].type] * width
            positions = {inputs[0].name: list(range(width))}
        self.text_inputs = [
            position for position, kind in enumerate(column_types) if kind not in _NUMBER_TYPES
        ]
        self.categories = listed_categories(graph, positions, self.text_inputs)
        # Every text in the graph. The categories that it knows are among them.
        self.words = frozenset(
            normalise_text(word.decode())
            for node in graph.node
            for attribute in node.attribute
            for word in attribute.strings
        )

    def _describe_outputs(self, graph: Any) -> None:
        """Set which outputs hold the labels and the scores, and the classes if there are any."""
        outputs = self._session.get_outputs()
        labels = next((entry for entry in outputs if not _holds_scores(entry)), None)
        scores = next((entry for entry in outputs if _holds_scores(entry)), None)
        self.label_output: str | None = None if labels is None else labels.name
        self.score_output: str | None = None if scores is None else scores.name

        classes = _classes_behind(graph, self.label_output)
        if not classes:
            classes = _classes_behind(graph, self.score_output)
        self.is_regressor = False
        if labels is None:
            width = _fixed_width(scores)
            if width is None or width == 1:
                self.is_regressor = True
            elif not classes:
                classes = list(range(width))
        if classes:
            self.classes_ = [
                value.decode() if isinstance(value, bytes) else value for value in classes
            ]

    @cached_property
    def _session(self) -> Any:
        return open_session(self.content, self._name)

    def _scores(self, rows: Any) -> Floats:
        scores = self._run(rows, self.score_output)
        if isinstance(scores, list):
            # Each row is a mapping from class to score.
            return pd.DataFrame(scores)[self.classes_].to_numpy(float)
        return np.asarray(scores, dtype=float)

    def _run(self, rows: Any, output: str | None) -> Any:
        """The values of the graph's output of that name."""
        return self._session.run([output], self.feed(rows))[0]


def open_session(content: bytes, name: str) -> Any:
    runtime = optional_library("onnxruntime", name)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL_ERRORS
    return runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def _fixed_width(entry: Any) -> int | None:
    """The number of columns of an input or output, if it is a table and states that."""
    if len(entry.shape) == 2 and isinstance(entry.shape[1], int):
        return entry.shape[1]
    return None


def _holds_scores(output: Any) -> bool:
    kind = str(output.type)
    return kind.startswith("seq(map") or "float" in kind or "double" in kind


def _classes_behind(graph: Any, output: str | None) -> list[Any]:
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
    for attribute in node.attribute:
        if attribute.name.startswith("classlabels_"):
            stated = onnx.helper.get_attribute_value(attribute)
            if stated:
                return list(stated)
    return []


def _tensor(cells: pd.DataFrame, kind: str) -> NDArray[Any]:
    """The cells as an array of the ONNX type `kind`."""
    if kind not in _NUMBER_TYPES:
        return cells.astype(object).fillna("").astype(str).to_numpy(object)
    numbers = cells.to_numpy(float, na_value=np.nan)
    if np.dtype(_NUMBER_TYPES[kind]).kind != "f" and not (numbers % 1 == 0).all():
        raise ValueError(f"'{cells.columns[0]}' must hold whole numbers, with none missing")
    tensor: NDArray[Any] = numbers.astype(_NUMBER_TYPES[kind])
    if tensor.dtype.kind == "i" and (tensor != numbers).any():
        raise ValueError(f"'{cells.columns[0]}' holds numbers too large for its type")
    return tensor
