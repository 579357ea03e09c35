"""The categories that an ONNX graph's encoders list, found by following its columns to them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

# For each tensor that holds columns unchanged, their positions among the model's columns.
Carried: TypeAlias = Mapping[str, list[int]]

_KEEPING_ORDER = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
# The attributes in which each encoder lists what it takes.
_LISTS = {
    "OneHotEncoder": ("cats_strings", "cats_int64s"),
    "LabelEncoder": ("keys_strings", "keys_int64s", "keys_floats"),
    "CategoryMapper": ("cats_strings",),
}


def listed_categories(
    graph: Any, inputs: Carried, text_positions: Collection[int]
) -> dict[int, list[Any]]:
    """By position, the categories of each column that is used by encoders and nothing else."""
    onnx = import_module("onnx")
    constants = {tensor.name: tensor for tensor in graph.initializer}
    carried = dict(inputs)
    listed: dict[int, list[Any]] = defaultdict(list)
    used_otherwise: set[int] = set()
    for node in graph.node:
        arriving = [position for name in node.input for position in carried.get(name, ())]
        if not arriving:
            continue
        attributes = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
        keys = [key for name in _LISTS.get(node.op_type, ()) for key in attributes.get(name, ())]
        leaving = _handed_on(node, attributes, carried, constants)
        if leaving is not None:
            carried[node.output[0]] = leaving
        elif node.op_type == "LabelEncoder" and len(keys) == 1:
            # This is how an imputer looks for its mark of a missing value.
            continue
        elif keys and all((one in text_positions) == _is_text(keys) for one in arriving):
            for position in arriving:
                listed[position] += [key.decode() for key in keys] if _is_text(keys) else keys
        else:
            used_otherwise.update(arriving)
    return {
        # The graph is sent a missing text as an empty one.
        position: [key for key in dict.fromkeys(keys) if key != ""]
        for position, keys in listed.items()
        if position not in used_otherwise
    }


def _is_text(keys: list[Any]) -> bool:
    return isinstance(keys[0], bytes)


def _handed_on(
    node: Any, attributes: Mapping[str, Any], carried: Carried, constants: Mapping[str, Any]
) -> list[int] | None:
    """The columns in the output of a node that only picks or joins them; None for any other."""
    kind = node.op_type
    tables = [carried[name] for name in node.input if name in carried]
    is_along_rows = attributes.get("axis") in (1, -1)
    if kind == "Concat" and is_along_rows and len(tables) == len(node.input):
        return [position for table in tables for position in table]
    if len(tables) > 1:
        return None
    if kind == "Where":
        # An imputer fills the gaps and leaves the rest.
        return None if node.input[0] in carried else tables[0]
    if node.input[0] not in carried:
        return None
    if kind in _KEEPING_ORDER:
        return tables[0]
    picks = kind == "ArrayFeatureExtractor" or (kind == "Gather" and is_along_rows)
    if picks and node.input[1] in constants:
        indices = import_module("onnx").numpy_helper.to_array(constants[node.input[1]])
        return [int(one) for one in np.take(tables[0], indices.ravel(), mode="wrap")]
    return None
