"""The definition that a command's options and its `--settings` file make together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError
from evenhand.storage.files import read_file
from evenhand.storage.yaml_files import parse_yaml

_READING = {"read", "inputs", "classes", "python", "hosted", "booster", "categories", "features"}
_CUT_OFFS = {"decline_above", "approve_from"}


def with_settings(keys: Mapping[str, Any], path: Path | None) -> Definition:
    """A command's options, and what a definition says about reading the files and deciding."""
    if path is None:
        return definition_from(keys, "Options")
    options = {key: value for key, value in keys.items() if value not in (None, [])}
    given = definition_from(parse_yaml(read_file(path), path.name), path.name)
    taken = given.model_dump(include=_READING | _decision_keys(given, options))
    if given.python and (path.parent / given.python).is_file():
        taken["python"] = path.parent / given.python
    return definition_from(taken | options, "Options")


def _decision_keys(given: Definition, options: Mapping[str, Any]) -> set[str]:
    """The keys of the definition's decision rule that no option replaces."""
    if given.model is None and (given.decision or given.score):
        # Its rule speaks of recorded columns, and not of any model.
        return set()
    keys = set() if "favourable" in options else {"favourable", "order"}
    if _CUT_OFFS & options.keys():
        return keys
    if given.score is None:
        return keys | _CUT_OFFS
    if "data" not in options:
        raise InputError(
            f"The definition's cut-off is on the column '{given.score}'. Give --data, or a cut-off "
            "on the model's own output."
        )
    return keys | _CUT_OFFS | {"score"}
