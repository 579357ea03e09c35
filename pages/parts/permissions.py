"""What visitors may do. On loopback the visitor is the operator; elsewhere the operator decides."""

import os
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import streamlit as st

from evenhand.cli import LOOPBACK
from evenhand.models.loading import may_run_code
from evenhand.settings.model_options import is_address

Ability: TypeAlias = Literal["pickle", "hosted", "python"]
HEADER_PREFIX = "EVENHAND_HEADER_"
_NAMES: dict[Ability, str] = {
    "pickle": "load pickled models, which can run any code",
    "hosted": "call hosted models",
    "python": "start other interpreters",
}


def is_local() -> bool:
    return st.get_option("server.address") in LOOPBACK


def refusal_of(ability: Ability) -> str | None:
    """Why visitors may not do this, or None if they may."""
    allowed = os.environ.get("EVENHAND_ALLOW", "").replace(",", " ").split()
    if is_local() or ability in allowed:
        return None
    return (
        f"This dashboard can be reached from other machines, so it does not {_NAMES[ability]}. "
        f"Run Evenhand on your own machine, or ask its operator to add '{ability}' to "
        "EVENHAND_ALLOW."
    )


def refusal_for(keys: Mapping[str, Any]) -> str | None:
    """Why these settings may not go to the worker, if they may not."""
    models = [name for name in (keys.get("model"), *keys.get("compare", ())) if name]
    needs: dict[Ability, bool] = {
        "pickle": any(map(may_run_code, models)),
        "hosted": any(map(is_address, models)),
        "python": bool(keys.get("python")),
    }
    for ability, is_needed in needs.items():
        refusal = refusal_of(ability)
        if is_needed and refusal:
            return refusal
    hosted = keys.get("hosted") or {}
    variables = hosted.get("headers", {}).values()
    if not is_local() and not all(variable.startswith(HEADER_PREFIX) for variable in variables):
        return (
            f"Here a header can come only from a variable whose name starts with {HEADER_PREFIX}."
        )
    return None
