"""The definition that a command's options and its `--settings` file make together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError
from evenhand.settings.subject import CUT_OFF_KEYS
from evenhand.storage.files import read_file
from evenhand.storage.yaml_files import parse_yaml

_READING_KEYS = {
    "read",
    "where",
    "id",
    "inputs",
    "classes",
    "python",
    "hosted",
    "booster",
    "categories",
    "features",
}
_CUT_OFF_KEYS = set(CUT_OFF_KEYS)


def with_settings(keys: Mapping[str, Any], path: Path | None) -> Definition:
    """Join a command's options with what a definition says about reading and deciding."""
    if path is None:
        return definition_from(keys, "Options")
    options = {key: value for key, value in keys.items() if value not in (None, [])}
    saved = definition_from(parse_yaml(read_file(path), path.name), path.name)
    taken = saved.model_dump(include=_READING_KEYS | _decision_keys(saved, options))
    if saved.python and (path.parent / saved.python).is_file():
        taken["python"] = path.parent / saved.python
    return definition_from(taken | options, "Options")


def _decision_keys(saved: Definition, options: Mapping[str, Any]) -> set[str]:
    """The keys of the definition's decision rule that no option replaces."""
    if saved.model is None and (saved.decision or saved.score):
        # Its rule speaks of recorded columns, and not of any model.
        return set()
    keys: set[str] = set()
    if "favourable" not in options:
        keys |= {"favourable", "order"}
    if _CUT_OFF_KEYS & options.keys():
        return keys
    if saved.score is None:
        return keys | _CUT_OFF_KEYS
    if "data" not in options:
        raise InputError(
            f"The definition's cut-off is on the column '{saved.score}'. Give --data, or a cut-off "
            "on the model's own output."
        )
    return keys | _CUT_OFF_KEYS | {"score"}
