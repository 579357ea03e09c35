"""Buttons that change the draft from a result page, and run the audit again."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from evenhand.errors import InputError
from pages.parts import tab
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
    """

    def run() -> None:
        with st.spinner("Checking this against the model"):
            tab.act(key, Workspace.audit_with, action, edit)
        if tab.refusal_at(key) is None:
            if on_done is not None:
                on_done()
            tab.draw_again()

    is_auditing = tab.current_workspace().is_auditing
    tab.button(label, key, run, disabled=is_auditing, **style)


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
    if error := problem or refusal:
        tab.show_error(error.in_form)
