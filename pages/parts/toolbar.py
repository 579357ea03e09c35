"""Undo, redo and saving the work, at the head of every page."""

import streamlit as st

from evenhand.errors import InputError
from pages.parts import tab
from pages.parts.downloads import download_button
from pages.parts.text import plain
from pages.work import actions
from pages.work.workspace import Workspace

SAVED_WORK_MEANING = (
    "One zip with the settings, rules, policy tests, responses and finished audit. Open it on Set "
    "up to go on. With the model and the data in it, `evenhand audit audit.yaml --out report` "
    "repeats the audit from the unpacked folder."
)


def show_toolbar(workspace: Workspace) -> None:
    history = workspace.history
    with st.container(horizontal=True, horizontal_alignment="right", key="toolbar"):
        for label, step in (("Undo", history.undoable), ("Redo", history.redoable)):
            st.button(
                label,
                label,
                help=f"{label} {plain(step.action)}" if step else f"Nothing to {label.lower()}",
                on_click=tab.act,
                args=("history", _move, label),
                type="tertiary",
                icon=f":material/{label.lower()}:",
                disabled=step is None,
            )
        is_empty = workspace.draft.is_empty
        with st.popover("Save work", type="tertiary", icon=":material/save:", disabled=is_empty):
            offer_saved_work(workspace)


def _move(workspace: Workspace, label: str) -> None:
    """Undo or redo a step. After another tab's change, the first click only says which."""
    history = workspace.history
    step = history.undoable if label == "Undo" else history.redoable
    if step is None:
        return
    known = tab.known_steps(workspace)
    if step.id not in known or not tab.has_seen(workspace):
        known.add(step.id)
        raise InputError(
            f"The work was changed in another tab. Click again to {label.lower()} {step.action}."
        )
    if label == "Undo":
        history.undo()
    else:
        history.redo()


def offer_saved_work(workspace: Workspace) -> None:
    st.markdown(SAVED_WORK_MEANING, width=420)
    with_model = st.checkbox("Include the model", key="save/model")
    meaning = "The data describes real people. Keep the zip as safely as the data itself."
    with_data = st.checkbox("Include the data", key="save/data", help=meaning)
    problem = actions.problem_with_saving(workspace)
    with st.container():
        if problem:
            st.warning(plain(problem), icon=":material/edit:", width=420)
    download_button(
        "Download the zip",
        "evenhand-work.zip",
        lambda: actions.saved_work(workspace, with_model, with_data),
        type="primary",
        disabled=problem is not None,
    )
