"""YAML that people write, checked against a pydantic model with errors that say where."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evenhand.errors import InputError, suggestion

Shape = TypeVar("Shape", bound=BaseModel)
MAX_BYTES = 1_000_000


class _TextLoader(yaml.SafeLoader):
    """Keeps every scalar but null as text, so `no`, `01` and `1.0` stay as they were typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key '{key.value}' stands twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _kind in ("bool", "int", "float", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def parse_yaml(content: bytes, name: str) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{name} is over {MAX_BYTES // 10**6} MB. Check that it is the right file."
        )
    try:
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{name}{line} is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{name} cannot be read as YAML. Save it as plain UTF-8 text.") from None


def validated(shape: type[Shape], content: object, name: str) -> Shape:
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(shape, problem) for problem in error.errors()[:5])
        raise InputError(f"{name}: {' '.join(problems)}") from None


def _explain(shape: type[BaseModel], problem: ErrorDetails) -> str:
    path = problem["loc"]
    if problem["type"] == "extra_forbidden":
        inside = f" under {_place(path[:-1])}" if path[:-1] else ""
        return f"Unknown key '{path[-1]}'{inside}. {suggestion(path[-1], _keys(shape, path[:-1]))}"
    if problem["type"] == "missing":
        return f"{_place(path)} is required."
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] in ("model_type", "dict_type"):
        message = "Expected keys with values, as in 'name: value'."
    else:
        message = f"{problem['msg'].replace('tuple', 'list')}"
        message += f", not '{problem['input']}'." if isinstance(problem["input"], str) else "."
    return f"{_place(path)}: {message}" if path else message


def _place(path: Sequence[int | str]) -> str:
    return " > ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in path)


def _keys(shape: type[BaseModel], path: Sequence[int | str]) -> list[str]:
    """The keys that are valid at `path`."""
    for part in path:
        if isinstance(part, str) and part in shape.model_fields:
            shape = _model_in(shape.model_fields[part].annotation) or shape
    return list(shape.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
