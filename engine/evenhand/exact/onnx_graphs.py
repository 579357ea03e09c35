"""An ONNX graph's nodes and constants, and running some of its nodes by themselves."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from evenhand.exact.form import UnsupportedError
from evenhand.models.formats.onnx_files import OnnxModel, open_session

Tensors: TypeAlias = Mapping[str, NDArray[Any]]

# An operator of any other domain may mean anything, whatever its name.
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


class Node(NamedTuple):
    kind: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]
    proto: Any


class Graph:
    def __init__(self, model: OnnxModel) -> None:
        self._onnx = import_module("onnx")
        self._proto = self._onnx.load_from_string(model.content)
        graph = self._proto.graph
        self.nodes = [self._read(node) for node in graph.node]
        self.constants = {tensor.name: self._array(tensor) for tensor in graph.initializer}
        for node in self.nodes:
            if node.kind == "Constant" and "value" in node.attributes:
                self.constants[node.outputs[0]] = node.attributes["value"]
        self._makers = {name: node for node in self.nodes for name in node.outputs}

    def maker(self, name: str) -> Node:
        """The node that gives the tensor."""
        if name not in self._makers:
            raise UnsupportedError("its graph holds neither trees nor a weighted sum")
        return self._makers[name]

    def leading_to(self, name: str) -> list[Node]:
        """The nodes that the tensor depends on, in the order in which they run."""
        needed = {name}
        nodes = []
        for node in reversed(self.nodes):
            if needed.difference(self.constants).intersection(node.outputs):
                nodes.append(node)
                needed.update(node.inputs)
        return nodes[::-1]

    def session(self, nodes: Sequence[Node], feed: Tensors, outputs: Sequence[str]) -> Any:
        """A runtime for these nodes alone, which takes tensors of the types in `feed`."""
        helper = self._onnx.helper
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
            for name, value in feed.items()
        ]
        used = {name for node in nodes for name in node.inputs}
        constants = [
            self._onnx.numpy_helper.from_array(value, name)
            for name, value in self.constants.items()
            if name in used
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        part = helper.make_graph([node.proto for node in nodes], "part", inputs, results, constants)
        model = helper.make_model(
            part, opset_imports=self._proto.opset_import, ir_version=max(self._proto.ir_version, 4)
        )
        return open_session(model.SerializeToString(), "The model")

    def _read(self, node: Any) -> Node:
        attributes = {}
        for attribute in node.attribute:
            value = self._onnx.helper.get_attribute_value(attribute)
            is_tensor = isinstance(value, self._onnx.TensorProto)
            attributes[attribute.name] = self._array(value) if is_tensor else value
        is_standard = node.domain in _STANDARD_DOMAINS
        kind = node.op_type if is_standard else f"{node.domain}.{node.op_type}"
        # An optional input that is left out has an empty name.
        inputs = [name for name in node.input if name]
        return Node(kind, inputs, list(node.output), attributes, node)

    def _array(self, tensor: Any) -> Any:
        return self._onnx.numpy_helper.to_array(tensor)
