"""Following the columns through the nodes that come before an ONNX graph's trees or sum."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.exact.form import UnsupportedError
from evenhand.exact.onnx_graphs import Graph, Node, Tensors
from evenhand.exact.origins import Column, InnerStep, Shape
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.records import Floats

# These only pick and rearrange values.
_MOVING = {
    *("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"),
    *("Concat", "Gather", "ArrayFeatureExtractor", "Slice", "Split"),
}
_ARITHMETIC = {"Add", "Sub", "Mul", "Div"}
_COMPARISONS = {"Less", "LessOrEqual", "Greater", "GreaterOrEqual"}
# These give each value from those at the same place in their inputs.
_ELEMENTWISE = {
    *_ARITHMETIC,
    *_COMPARISONS,
    *("Cast", "Scaler", "Imputer", "Binarizer", "LabelEncoder", "CategoryMapper"),
    *("Abs", "Neg", "Log", "Exp", "Sqrt", "Pow", "Floor", "Ceil", "Round", "Clip", "Min", "Max"),
    *("Equal", "IsNaN", "Not", "And", "Or", "Where"),
}
_REDUCING = {"ArgMax", "ArgMin", "ReduceSum", "ReduceMax"}
# The sample has this many rows, so that its first axis is not taken for a narrow table's other.
_ROWS = 101


class GraphColumns(InnerStep):
    """The part of a graph that leads to one tensor, which the runtime itself computes."""

    def __init__(self, model: OnnxModel, graph: Graph, tensor: str) -> None:
        self._model = model
        self._graph = graph
        self._tensor = tensor
        self._nodes = graph.leading_to(tensor)
        self._zeros = [node.outputs[0] for node in self._nodes if _makes_zeros(node, graph)]
        self._session: Any = None

    def transform(self, rows: Any) -> Floats:
        feed = self._model.feed(rows)
        if self._session is None:
            self._session = self._graph.session(self._nodes, feed, [self._tensor, *self._zeros])
        table, *zeros = self._session.run(None, feed)
        if any(tensor.any() for tensor in zeros):
            # They count as constants, which a missing or infinite value times 0 is not.
            raise UnsupportedError("its graph lets a missing value in one column change others")
        # Trees compare whole numbers in single precision.
        rounded = table if table.dtype == np.float64 else table.astype(np.float32)
        return np.asarray(rounded, dtype=float).reshape(len(rows), -1)

    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        feed = self._model.feed(pd.DataFrame(sample).iloc[[0] * _ROWS])
        values = {**self._graph.constants, **feed}
        made = [name for node in self._nodes for name in node.outputs]
        if made:
            session = self._graph.session(self._nodes, feed, made)
            values.update(zip(made, session.run(None, feed), strict=True))
        tracer = _Tracer(self._graph, values)
        tracer.start(feed, columns)
        for node in self._nodes:
            tracer.follow(node)
        return list(tracer.origins[self._tensor].ravel())


class _Tracer:
    """Gives each tensor that holds rows the origins of one row's values, in that row's shape."""

    def __init__(self, graph: Graph, values: Tensors) -> None:
        self._graph = graph
        self._values = values
        self.origins: dict[str, NDArray[Any]] = {}

    def start(self, feed: Tensors, columns: Sequence[Column]) -> None:
        shares = np.split(np.array(columns, dtype=object), len(feed))
        for (name, tensor), share in zip(feed.items(), shares, strict=True):
            if tensor.dtype.kind not in "if":
                share = np.array([column.at_least(Shape.ARBITRARY) for column in share])
            self.origins[name] = share.reshape(tensor.shape[1:])

    def follow(self, node: Node) -> None:
        if any(self._values[name].shape[:1] != (_ROWS,) for name in node.outputs):
            raise _unreadable(node)
        name = node.outputs[0]
        shape = self._values[name].shape[1:]
        if node.kind in _MOVING:
            self._move(node)
        elif node.kind in _ELEMENTWISE:
            self.origins[name] = self._elementwise(node, shape)
        elif node.kind == "OneHotEncoder":
            encoded = [_joined(node, [column]) for column in self.origins[node.inputs[0]].flat]
            self.origins[name] = np.repeat(np.array(encoded), shape[-1]).reshape(shape)
        elif node.kind in _REDUCING:
            joined = _joined(node, list(self.origins[node.inputs[0]].flat))
            self.origins[name] = np.full(shape, joined, dtype=object)
        else:
            raise _unreadable(node)

    def _move(self, node: Node) -> None:
        """Run the node on a number for each value, to see where each one goes."""
        tables = node.inputs if node.kind == "Concat" else node.inputs[:1]
        if [name for name in node.inputs if name in self.origins] != tables:
            raise _unreadable(node)
        columns: list[Column] = []
        feed = {}
        for name in dict.fromkeys(tables):
            origins = self.origins[name]
            places = len(columns) + np.arange(origins.size, dtype=np.int64)
            numbers = places * _ROWS + np.arange(_ROWS)[:, None]
            feed[name] = numbers.reshape(_ROWS, *origins.shape)
            columns += origins.flat
        moved = self._graph.session([node], feed, node.outputs).run(None, feed)
        for name, numbers in zip(node.outputs, moved, strict=True):
            places, rows = np.divmod(numbers.reshape(_ROWS, -1), _ROWS)
            if (rows != np.arange(_ROWS)[:, None]).any() or (places != places[0]).any():
                raise _unreadable(node)
            self.origins[name] = np.array(columns)[places[0]].reshape(numbers.shape[1:])

    def _elementwise(self, node: Node, shape: tuple[int, ...]) -> NDArray[Any]:
        operands = [self._operand(node, name, shape) for name in node.inputs]
        kinds = {self._values[name].dtype.kind for name in node.inputs}
        is_numeric = kinds <= set("if")
        gives_floats = self._values[node.outputs[0]].dtype in (np.float32, np.float64)
        outputs = []
        for place, arguments in enumerate(zip(*operands, strict=True)):
            columns = [argument for argument in arguments if isinstance(argument, Column)]
            known = None
            if len(columns) == 1 and is_numeric and node.kind in _COMPARISONS:
                known = columns[0].cut_at(float(cut) for cut in arguments if cut is not columns[0])
            elif _makes_zeros(node, self._graph) and columns[0].shape == Shape.AFFINE:
                known = Column.constant(0.0)
            elif len(columns) == 1 and is_numeric and gives_floats:
                known = _along_line(node, arguments, columns[0], place)
            outputs.append(known or _joined(node, columns))
        return np.array(outputs).reshape(shape)

    def _operand(self, node: Node, name: str, shape: tuple[int, ...]) -> list[Any]:
        """For each of a row's results, the column or the constant that this input gives."""
        if name not in self.origins:
            return list(np.broadcast_to(self._values[name], (1, *shape)).flat)
        if self.origins[name].ndim != len(shape):
            # Broadcasting would spread the rows along another axis.
            raise _unreadable(node)
        return list(np.broadcast_to(self.origins[name], shape).flat)


def _makes_zeros(node: Node, graph: Graph) -> bool:
    """Whether it multiplies by 0, which is how an exporter gets a constant for every row."""
    return node.kind == "Mul" and not np.any(graph.constants.get(node.inputs[1], 1))


def _along_line(node: Node, arguments: Sequence[Any], column: Column, place: int) -> Column | None:
    """The column after a node that keeps it on a line; None for any other node."""
    attributes = node.attributes
    if node.kind == "Cast":
        return column
    if node.kind == "Imputer" and np.isnan(attributes.get("replaced_value_float", 0)):
        return column
    if node.kind == "Scaler":
        scale = np.take(attributes["scale"], place, mode="wrap")
        offset = np.take(attributes["offset"], place, mode="wrap")
        return column.along_line(scale, -offset * scale)
    if node.kind not in _ARITHMETIC:
        return None
    is_first = arguments[0] is column
    constant = float(arguments[1] if is_first else arguments[0])
    if not np.isfinite(constant):
        return None
    if node.kind == "Add":
        return column.along_line(1, constant)
    if node.kind == "Sub":
        return column.along_line(1, -constant) if is_first else column.along_line(-1, constant)
    if node.kind == "Mul":
        return column.along_line(constant, 0)
    return column.along_line(1 / constant, 0) if is_first and constant else None


def _joined(node: Node, columns: Sequence[Column]) -> Column:
    """The origin of any function of these columns, which must come from one feature."""
    varying = [column for column in columns if not column.is_constant]
    if len({column.feature for column in varying}) != 1:
        raise UnsupportedError(f"the step {node.kind} in its graph combines several columns")
    if all(column.shape == Shape.BINNED for column in varying):
        cuts = {cut for column in varying for cut in column.cuts}
        return replace(varying[0], cuts=tuple(cuts))
    return Column(varying[0].feature, Shape.ARBITRARY)


def _unreadable(node: Node) -> UnsupportedError:
    return UnsupportedError(f"the step {node.kind} in its graph may combine several columns")
