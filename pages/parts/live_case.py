"""A row whose values can be edited, with the model's answer beside them."""

from itertools import cycle

import streamlit as st

from evenhand.result import Audit
from evenhand.text.wording import amount, percent
from evenhand.worker.case import Case, CaseField
from pages.parts.options import show_options, show_reasons
from pages.parts.progress import watched_answer
from pages.parts.text import plain
from pages.parts.workspace import Workspace


def show_live_case(workspace: Workspace, audit: Audit, row: int) -> None:
    def ask(edits: dict[str, str]) -> tuple[Case | None, str | None]:
        answer = watched_answer(
            workspace, "case", keys=workspace.audited_keys, row=row, edits=edits
        )
        case = Case.model_validate_json(answer.result) if answer.result else None
        return case, answer.error

    original, error = ask({})
    if original is None:
        _show_error_or_wait(error)
        return
    form, outcome = st.columns([5, 4], gap="medium")
    with form, st.container(border=True):
        edits = _edited_values(original, f"case/{workspace.revision}/{row}")
    case, error = ask(edits)
    with outcome:
        if case is not None:
            _show_decision(case, original)
            st.caption(plain(audit.scope.decision))
            if case.reasons is not None:
                show_reasons(case.reasons, None)
        if case is None or case.options is None:
            _show_error_or_wait(error)
        elif case.options:
            st.subheader("Options", anchor=False)
            show_options(audit, case.options)


def _edited_values(case: Case, key: str) -> dict[str, str]:
    """Show a field for each feature, and return the values that the user has changed."""
    edits = {}
    for field, column in zip(case.fields, cycle(st.columns(2))):
        with column:
            value = _edit(field, f"{key}/{field.name}")
        if value != field.value:
            edits[field.name] = value

    def undo_edits() -> None:
        st.session_state.update({f"{key}/{field.name}": field.value for field in case.fields})

    st.button(
        "Back to the row's own values",
        on_click=undo_edits,
        disabled=not edits,
        type="tertiary",
        icon=":material/undo:",
    )
    return edits


def _edit(field: CaseField, key: str) -> str:
    label = plain(field.name)
    if not field.choices:
        return st.text_input(label, field.value, key=key, help=f"In the data: {field.in_data}.")
    choices = list(field.choices)
    if not field.value:
        choices.append("")
    return st.selectbox(
        label,
        choices,
        choices.index(field.value),
        format_func=lambda choice: choice or "(missing)",
        key=key,
    )


def _show_decision(case: Case, original: Case) -> None:
    with st.container(border=True, horizontal=True, gap="large"):
        if case.decision:
            st.metric("Decision", plain(case.decision), width="content")
        if case.score and original.score:
            label, value = case.score
            _, before = original.score
            show = amount if label == "Prediction" else percent
            change = None if value == before else f"was {show(before)}"
            st.metric(
                label, show(value), change, delta_color="off", delta_arrow="off", width="content"
            )


def _show_error_or_wait(error: str | None) -> None:
    if error:
        st.error(plain(error), icon=":material/error:")
    else:
        st.info("Asking the model.", icon=":material/pending:")
