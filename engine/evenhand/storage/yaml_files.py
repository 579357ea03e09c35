"""YAML that people write, checked against a pydantic model with errors that say where."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evenhand.errors import InputError, suggestion
from evenhand.storage.form_words import sentence_for, setting_of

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
    """Parse YAML with every scalar as text. `name` is the file that an error names."""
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
    """Build `shape` from `content`, or raise InputError with the first few problems."""
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        sentences = [_explain(shape, problem) for problem in error.errors()[:5]]
        distinct = dict.fromkeys(sentences)
        raise InputError(f"{name}: {' '.join(distinct)}") from None


def problems_in(shape: type[BaseModel], content: object) -> list[InputError]:
    """List all that keeps `content` from being a `shape`, each with the key at fault."""
    try:
        shape.model_validate(content)
    except ValidationError as error:
        return [
            InputError(
                _explain(shape, problem),
                setting=setting_of(problem, content),
                in_form=sentence_for(problem),
            )
            for problem in error.errors()
        ]
    return []


def _explain(shape: type[BaseModel], problem: ErrorDetails) -> str:
    """One of pydantic's errors in plain words, with the path of its key."""
    path = problem["loc"]
    if problem["type"] == "extra_forbidden":
        *parents, key = path
        inside = f" under {_path_in_words(parents)}" if parents else ""
        hint = suggestion(key, _valid_keys(shape, parents))
        return f"Unknown key '{key}'{inside}. {hint}"
    if problem["type"] == "missing":
        return f"{_path_in_words(path)} is required."
    message = _why_invalid(problem)
    return f"{_path_in_words(path)}: {message}" if path else message


def _why_invalid(problem: ErrorDetails) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] in ("model_type", "dict_type"):
        return "Expected keys with values, as in 'name: value'."
    expected = problem["msg"].replace("tuple", "list")
    if isinstance(problem["input"], str):
        return f"{expected}, not '{problem['input']}'."
    return f"{expected}."


def _path_in_words(path: Sequence[int | str]) -> str:
    return " > ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in path)


def _valid_keys(shape: type[BaseModel], path: Sequence[int | str]) -> list[str]:
    """The keys that are valid at `path`."""
    for part in path:
        if isinstance(part, str) and part in shape.model_fields:
            shape = _model_in(shape.model_fields[part].annotation) or shape
    return list(shape.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """The first pydantic model inside an annotation such as `tuple[Model, ...] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    for argument in get_args(annotation):
        if model := _model_in(argument):
            return model
    return None
