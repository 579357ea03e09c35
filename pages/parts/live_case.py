"""A row whose values can be edited, with the model's answer beside them."""

from itertools import cycle

import streamlit as st

from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, percent, row_in_words, series
from evenhand.worker.case import Case, CaseField
from evenhand.worker.client import Job
from pages.parts import tab
from pages.parts.options import show_options, show_reasons
from pages.parts.progress import answer_to
from pages.parts.text import plain, plain_label
from pages.work.audits import AuditInputs
from pages.work.workspace import Workspace

_RESETS = "case resets"


def show_live_case(workspace: Workspace, audit: Audit, inputs: AuditInputs, row: int | str) -> None:
    job = answer_to(workspace, "case", inputs, row=row, edits={})
    original = _case_in(job)
    if original is None:
        _show_state(workspace, job)
        return
    words = words_of(audit)
    form, outcome = st.columns([5, 4], gap="medium")
    with form, st.container(border=True):
        edits = _edited_values(original, words)
    job = answer_to(workspace, "case", inputs, row=row, edits=edits)
    # Read first, so that a job that has ended is shown with its last result.
    has_ended = job.ended.is_set()
    case = _case_in(job)
    with outcome:
        st.caption(plain(_values_in_words(original, edits, words)))
        if case is not None:
            _show_decision(case, original)
            st.caption(plain(audit.scope.decision))
            if case.reasons is not None:
                show_reasons(audit, case.reasons, None, case.are_reasons_settled)
            if case.options:
                st.subheader("Options", anchor=False)
                show_options(audit, case.options, case.unlisted_categories)
        if not (has_ended and job.is_complete):
            _show_state(workspace, job)


def _case_in(job: Job) -> Case | None:
    return Case.model_validate_json(job.result) if job.result else None


def _values_in_words(case: Case, edits: dict[str, str], words: Words) -> str:
    row = row_in_words(case.row, case.id)
    if not edits:
        return f"For {row}, with its own values"
    changes = [
        f"{words.column(name)} {words.value(value or 'missing')}" for name, value in edits.items()
    ]
    return f"For {row}, but with {series(changes, limit=len(changes))}"


def _edited_values(case: Case, words: Words) -> dict[str, str]:
    """Show a field for each feature, and return the values that the user has changed."""
    # Going back makes new fields. Setting the old ones would race with what the browser sends.
    resets = st.session_state.get(_RESETS, 0)
    edits = {}
    for field, column in zip(case.fields, cycle(st.columns(2))):
        with column:
            value = _edit(field, f"case/{resets}/{case.row}/{field.name}/{field.value}", words)
        if value != field.value:
            edits[field.name] = value
    st.button(
        "Back to the row's own values",
        "case back",
        on_click=st.session_state.update,
        args=({_RESETS: resets + 1},),
        type="tertiary",
        icon=":material/undo:",
    )
    return edits


def _edit(field: CaseField, key: str, words: Words) -> str:
    label = plain_label(capital(words.column(field.name)))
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


def _show_state(workspace: Workspace, job: Job) -> None:
    """Show why there is no whole answer."""
    if job.error is not None:
        tab.show_error(job.error.in_form)
    elif job.is_cancelled:
        st.info("That was cancelled.", icon=":material/info:")
    else:
        st.info("Asking the model.", icon=":material/pending:")
        return
    st.button("Ask again", on_click=workspace.jobs.forget, args=("case",))
