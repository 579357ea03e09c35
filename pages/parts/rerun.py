"""Buttons that change the draft from a result page, and run the audit again."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from evenhand.errors import InputError
from pages.parts import tab
from pages.parts.text import plain
from pages.work.changes import PendingChanges
from pages.work.checks import Edit
from pages.work.workspace import Workspace


def rerun_button(
    label: str,
    key: str,
    action: str,
    edit: Edit,
    on_done: Callable[[], object] | None = None,
    **style: Any,
) -> None:
    """A button that audits the edited draft. `action` is what undo calls the edit.

    It is never disabled for want of input, since a click may come with the last keystroke.
    If the run would take in other changes too, the first click only has `show_problem` say so.
    """
    workspace = tab.current_workspace()
    known = tab.known_audit(workspace)

    def run() -> None:
        agreed = st.session_state.get(f"{key}/told of")
        with st.spinner("Checking this against the model"):
            tab.act(key, Workspace.audit_with, action, edit, known, agreed)
        if tab.refusal_at(key) is None:
            st.session_state.pop(f"{key}/told of", None)
            tab.forget_known_audit()
            if on_done is not None:
                on_done()
            tab.draw_again()

    tab.button(label, key, run, disabled=workspace.is_auditing, **style)


def refusing(message: str) -> Edit:
    """An edit for a button whose form is not filled in yet."""

    def edit(_: object) -> Any:
        raise InputError(message)

    return edit


def early_problem(workspace: Workspace, edit: Edit) -> InputError | None:
    """What would keep the edit from running, as far as that is known yet."""
    try:
        check = workspace.early_check(edit(workspace.draft))
    except InputError as error:
        return error
    return check.error if check else None


def show_problem(key: str, problem: InputError | None, entered: object) -> None:
    """Show what is known to be wrong with what was entered, or else why the button refused it."""
    refusal = tab.refusal_at(key)
    refused = st.session_state.setdefault(f"{key}/refused", {})
    if refusal is not None and refused.setdefault(refusal, entered) != entered:
        refusal = None
    error = problem or refusal
    if isinstance(error, PendingChanges):
        st.warning(plain(error.in_form), icon=":material/history:")
        st.session_state[f"{key}/told of"] = error.inputs
    elif error is not None:
        tab.show_error(error.in_form)
