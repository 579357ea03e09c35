"""What a model needs to be read correctly, and its file does not record."""

from typing import Any

import streamlit as st

from evenhand.definition import definition_from
from evenhand.models.loading import may_run_code
from evenhand.text.wording import spell
from pages.parts.results import shown_errors
from pages.parts.workspace import Workspace

_ROUNDS = {"best": "Up to the best one", "all": "All of them"}


def show_model_options(workspace: Workspace) -> None:
    with st.popover("Model options", type="tertiary"), shown_errors():
        with st.form(f"model-options/{workspace.revision}", border=False):
            keys = {
                "categories": _category_levels(workspace.draft.get("categories", {})),
                "booster": _booster(workspace.draft.get("booster", {})),
            }
            module = None
            if workspace.is_model_trusted and may_run_code(workspace.draft["model"]):
                meaning = "A file that defines the model's own classes. Its code is run."
                module = st.file_uploader("A Python module that it needs", ["py"], help=meaning)
            is_submitted = st.form_submit_button("Use these options", type="primary")
        if is_submitted:
            # Raises InputError before the draft has changed.
            definition_from(keys, "Model options")
            workspace.draft |= keys
            if module is not None:
                workspace.add_module(module.name, module.getvalue())
            workspace.read_files()
            st.rerun()


def _category_levels(saved: dict[str, list[Any]]) -> dict[str, list[Any]]:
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


def _booster(saved: dict[str, Any]) -> dict[str, Any]:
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
