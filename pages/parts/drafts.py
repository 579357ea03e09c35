"""Drafts: the keys of an audit definition, as far as the set-up form has them."""

from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from evenhand.definition import definition_from
from evenhand.storage.yaml_files import parse_yaml
from evenhand.worker.preview import Preview

Draft: TypeAlias = dict[str, Any]

# These name files, addresses and programs, so an uploaded definition may not set them.
OUTSIDE_KEYS = ("data", "model", "python", "hosted", "suite", "specs", "train_data", "compare")
# All that the worker needs to load the data and the model.
LOADING_KEYS = ("data", "model", "read", "python", "hosted", "booster", "categories")
# These never outlast the choice of another model.
MODEL_SOURCE_KEYS = ("python", "hosted", "classes")
# These go with the model that they were given for. Given before any model, they await the first.
MODEL_OPTIONS = ("booster", "categories")
# The form for data alone has no fields for these, but the next model should find them.
MODEL_SETTINGS = (
    "favourable",
    "order",
    "decline_above",
    "approve_from",
    "out_of_fold",
    "counterfactuals",
    "specs",
)


def only(draft: Mapping[str, Any], keys: Collection[str]) -> Draft:
    """A copy with none but these keys."""
    return {key: draft[key] for key in keys if key in draft}


def without(draft: Mapping[str, Any], keys: Collection[str]) -> Draft:
    """A copy without these keys."""
    return {key: value for key, value in draft.items() if key not in keys}


def from_upload(content: bytes, name: str) -> Draft:
    """The settings of an uploaded definition, without its files, addresses and programs."""
    definition = definition_from(parse_yaml(content, name), name)
    draft = without(definition.as_keys(), OUTSIDE_KEYS)
    draft["counterfactuals"] = draft.get("counterfactuals", {}) | {"explain": None}
    return draft


def fitted_to(draft: Draft, preview: Preview) -> Draft:
    """A copy without the settings that do not suit new files, so that guesses can replace them."""
    unsuited = []
    groups = draft.get("groups", [])
    if not any(group.get("column") in preview.names for group in groups):
        unsuited.append("groups")
    for key in ("label", "decision", "score"):
        if draft.get(key) is None:
            unsuited.append(key)
        elif draft[key] not in preview.names:
            unsuited += [key, "favourable", "favourable_label"]
    if preview.model is not None and preview.model.inputs:
        unsuited.append("inputs")
    return without(draft, unsuited)
