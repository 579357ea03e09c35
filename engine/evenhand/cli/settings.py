"""The definition that a command's options and its `--settings` file make together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.definition import Definition, definition_from
from evenhand.files import read_file
from evenhand.yaml_files import parse_yaml


def with_settings(keys: Mapping[str, Any], path: Path | None) -> Definition:
    """A command's options, and what a definition says about reading the model and the data."""
    if path is None:
        return definition_from(keys, "Options")
    given = definition_from(parse_yaml(read_file(path), path.name), path.name)
    taken = given.model_dump(include={"read", "inputs", "classes", "python", "hosted", "features"})
    if given.python and (path.parent / given.python).is_file():
        taken["python"] = path.parent / given.python
    return definition_from({**taken, **keys}, "Options")
