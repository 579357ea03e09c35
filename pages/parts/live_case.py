"""A row whose values can be edited, with the model's answer beside them."""

import streamlit as st

from evenhand.result import Audit
from evenhand.text.wording import amount, percent
from evenhand.worker.case import Case
from pages.parts.options import show_options, show_reasons
from pages.parts.progress import watched_answer
from pages.parts.text import plain
from pages.parts.workspace import Workspace


def show_live_case(workspace: Workspace, audit: Audit, row: int) -> None:
    def ask(edits: dict[str, str]) -> tuple[Case | None, str | None]:
        answer = watched_answer(
            workspace, "case", keys=workspace.audited_keys, row=row, edits=edits
        )
        return Case.model_validate_json(answer.result) if answer.result else None, answer.error

    original, error = ask({})
    if original is None:
        _show_absence(error)
        return
    form, outcome = st.columns([5, 4], gap="medium")
    with form, st.container(border=True):
        edits = _edited_values(original, f"case/{workspace.revision}/{row}")
    case, error = ask(edits)
    with outcome:
        if case is not None:
            _show_decision(case, original)
            st.caption(plain(audit.scope.decision))
        if case is not None and case.reasons is not None:
            show_reasons(case.reasons, None)
        if case is None or case.options is None:
            _show_absence(error)
        elif case.options:
            st.subheader("Options", anchor=False)
            show_options(audit, case.options)


def _edited_values(case: Case, key: str) -> dict[str, str]:
    edits, columns = {}, st.columns(2)
    for place, field in enumerate(case.fields):
        column, label, own_key = columns[place % 2], plain(field.name), f"{key}/{field.name}"
        if field.choices:
            choices = [*field.choices, *[""] * (not field.value)]
            value = column.selectbox(
                label,
                choices,
                choices.index(field.value),
                lambda choice: choice or "(missing)",
                own_key,
            )
        else:
            value = column.text_input(
                label, field.value, key=own_key, help=f"In the data: {field.in_data}."
            )
        if value != field.value:
            edits[field.name] = value

    def forget() -> None:
        st.session_state.update({f"{key}/{field.name}": field.value for field in case.fields})

    st.button(
        "Back to the row's own values",
        on_click=forget,
        disabled=not edits,
        type="tertiary",
        icon=":material/undo:",
    )
    return edits


def _show_decision(case: Case, original: Case) -> None:
    with st.container(border=True, horizontal=True, gap="large"):
        if case.decision:
            st.metric("Decision", plain(case.decision), width="content")
        if case.score and original.score:
            (label, value), before = case.score, original.score[1]
            show = amount if label == "Prediction" else percent
            change = None if value == before else f"was {show(before)}"
            st.metric(label, show(value), change, "off", delta_arrow="off", width="content")


def _show_absence(error: str | None) -> None:
    if error:
        st.error(plain(error), icon=":material/error:")
    else:
        st.info("Asking the model.", icon=":material/pending:")
