"""What visitors may do. On loopback the visitor is the operator; elsewhere the operator decides."""

import os

import streamlit as st

from evenhand.cli import LOOPBACK
from pages.work.draft import Draft
from pages.work.trust import Ability, header_variables, risks_of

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


def refusal_for(draft: Draft) -> str | None:
    """Why this draft may not go to the worker, if it may not."""
    # A sample's pickles were made here.
    own_models = {draft.files[name] for name in draft.sample_models}
    for risk in risks_of(draft):
        if risk.identity not in own_models and (refusal := refusal_of(risk.ability)):
            return refusal
    variables = header_variables(draft)
    if not is_local() and not all(variable.startswith(HEADER_PREFIX) for variable in variables):
        return (
            f"Here a header can come only from a variable whose name starts with {HEADER_PREFIX}."
        )
    return None
