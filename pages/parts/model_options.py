"""Ways to reach and run a model, and what it needs that its file does not record."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from evenhand.definition import Definition
from evenhand.errors import InputError
from evenhand.models.loading import may_run_code
from evenhand.settings.model_options import HostedOptions, is_address
from evenhand.storage.yaml_files import problems_in
from evenhand.text.wording import spell
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.permissions import refusal_of
from pages.work import actions
from pages.work.frozen import only
from pages.work.trust import untrusted
from pages.work.workspace import Workspace

_ROUNDS = {"best": "Up to the best one", "all": "All of them"}


def show_ways_to_run_model(workspace: Workspace) -> None:
    with st.popover("Hosted model", type="tertiary"), tab.shown_errors():
        _ask_for_address()
    model = workspace.draft.file_at("model")
    if model is None or workspace.draft.sample_files:
        return
    if may_run_code(model):
        with st.popover("Another Python", type="tertiary"), tab.shown_errors():
            _ask_for_interpreter(workspace)
    with st.popover("Model options", type="tertiary"), tab.shown_errors():
        _ask_for_options(workspace, model)


def _ask_for_address() -> None:
    if refusal := refusal_of("hosted"):
        raise InputError(refusal)
    with st.form("hosted", border=False):
        address = st.text_input("Address", placeholder="https://models.example/predict").strip()
        header = st.text_input("A header to send (optional)", placeholder="Authorization").strip()
        variable = st.text_input("The environment variable that holds its value").strip()
        batch = st.number_input("Rows in a request", 1, value=HostedOptions().batch)
        st.caption("Your data's rows, and changed copies of them, are sent to this address.")
        is_submitted = st.form_submit_button("Use this model", type="primary")
    if is_submitted:
        if not is_address(address):
            raise InputError("The address must start with https:// or http://.")
        options = {"batch": batch, "headers": {header: variable} if header else {}}
        _require_valid({"hosted": options})
        tab.act("hosted", actions.use_address, address, options)
        st.rerun()


def _ask_for_interpreter(workspace: Workspace) -> None:
    if refusal := refusal_of("python"):
        raise InputError(refusal)
    current = workspace.draft.answers.get("python") or ""
    bound = Bound("python", current)
    st.text_input(
        "Full path of the interpreter",
        current,
        key=bound.key,
        help="For a model from other library versions. It then runs there, as a black box.",
        on_change=bound.on_change(partial(tab.act, "python", actions.use_interpreter)),
    )


def _ask_for_options(workspace: Workspace, model: str) -> None:
    draft = workspace.draft
    saved = only(draft.answers, ("categories", "booster", "modules"))
    with st.form(Bound("model options", saved).key, border=False):
        options = {
            "categories": _category_levels(saved.get("categories", {})),
            "booster": _booster(saved.get("booster", {})),
        }
        upload = None
        if may_run_code(model) and not untrusted(draft):
            meaning = "A file that defines the model's own classes. Its code is run."
            upload = st.file_uploader("A Python module that it needs", ["py"], help=meaning)
        is_submitted = st.form_submit_button("Use these options", type="primary")
    if is_submitted:
        _require_valid(options)
        module = (upload.name, upload.getvalue()) if upload else None
        tab.act("model options", actions.use_model_options, options, module)
        if tab.refusal_at("model options") is None:
            st.rerun()
    tab.show_refusal("model options")


def _require_valid(keys: Mapping[str, Any]) -> None:
    for problem in problems_in(Definition, keys):
        raise problem


def _category_levels(saved: Mapping[str, Any]) -> Mapping[str, Any]:
    """Ask for each category's levels, in the order that the model was trained with."""
    lines = [f"{column}: {', '.join(map(spell, levels))}" for column, levels in saved.items()]
    shown = "\n".join(lines)
    typed = st.text_area(
        "Categories, one column a line",
        shown,
        placeholder="grade: A, B, C",
        help="Only where the model asks for them. Give the levels in the order of training.",
    )
    if typed == shown:
        # Levels from a settings file may hold commas.
        return saved
    categories = {}
    for line in typed.splitlines():
        if line.strip():
            column, _, levels = line.partition(":")
            categories[column.strip()] = _parse_levels(levels)
    return categories


def _parse_levels(typed: str) -> list[Any]:
    """Parse `A, B` or `[A, B]`. The levels are numbers if all are written as plain integers."""
    typed = typed.strip()
    if typed.startswith("[") and typed.endswith("]"):
        typed = typed[1:-1]
    levels = [level.strip() for level in typed.split(",") if level.strip()]
    are_whole = all(level.removeprefix("-").isdecimal() for level in levels)
    if are_whole and all(str(int(level)) == level for level in levels):
        return [int(level) for level in levels]
    return levels


def _booster(saved: Mapping[str, Any]) -> dict[str, Any]:
    rounds = st.selectbox(
        "Rounds of a booster that was stopped early",
        list(_ROUNDS),
        list(_ROUNDS).index(saved.get("rounds", "best")),
        format_func=_ROUNDS.__getitem__,
        help="XGBoost's classifier and regressor stop at the best. Its Booster uses all.",
    )
    missing = st.number_input(
        "The number that a saved XGBoost booster takes as missing",
        value=saved.get("missing"),
        format="%g",
        placeholder="None",
        help="Its file does not record the 'missing' that it was trained with, such as -999.",
    )
    return {"rounds": rounds, "missing": missing}
