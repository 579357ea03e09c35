"""The set-up form, and the button that runs the audit."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand.errors import InputError
from pages.parts import tab
from pages.parts.fields import show_fields
from pages.parts.grids import show_constraints, show_names
from pages.parts.text import plain
from pages.work import actions
from pages.work.form.questions import Form, Part
from pages.work.workspace import Workspace


def show_settings(workspace: Workspace, form: Form) -> None:
    _add_workers_error(workspace, form)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Confirm the settings", anchor=False, width="stretch")
        tab.button(
            "Run the audit",
            "run",
            lambda: tab.act("run", _run, form),
            type="primary",
            icon=":material/play_arrow:",
        )
    with st.container():
        _show_problems(form)

    decision, people = st.columns(2, border=True)
    with decision:
        st.subheader("The decision", anchor=False)
        show_fields(form, form.fields_in("decision"))
    with people:
        st.subheader("The people", anchor=False)
        show_fields(form, form.fields_in("people"))
    with folded(
        form, "population", "Rows to keep, ids, and unknown or merged groups", "filter_alt"
    ):
        show_fields(form, form.fields_in("population"))
    sample_fields = form.fields_in("sample")
    # An answer here changes every figure, so it is never out of sight when the form is first seen.
    is_in_use = any(entry.value for entry in sample_fields)
    with folded(form, "sample", "Probable groups and sample weights", "scale", is_in_use):
        show_fields(form, sample_fields)
    with folded(form, "like", "Like for like", "balance", form.used["wants_like_for_like"]):
        show_fields(form, form.fields_in("like"))
    if search_fields := form.fields_in("search"):
        with folded(form, "search", "Counterfactuals and constraints", "alt_route"):
            show_constraints(form)
            show_fields(form, search_fields)
    with folded(form, "wording", "Names in the report", "edit_note"):
        show_names(form)
    with folded(form, "more", "More settings", "settings"):
        show_fields(form, form.fields_in("more"))


def folded(form: Form, part: Part, label: str, icon: str, opens: bool = False) -> DeltaGenerator:
    """An expander that opens when one of its fields has a problem, and does not shut by itself."""
    key = f"has opened/{part}"
    paths = {entry.question.path for entry in form.fields if entry.part == part} - {()}
    if opens or paths & form.problems.keys():
        st.session_state[key] = True
    return st.expander(label, st.session_state.get(key, False), icon=f":material/{icon}:")


def _add_workers_error(workspace: Workspace, form: Form) -> None:
    """Put beside its field what a check or a run of these very settings found wrong."""
    check = workspace.early_check(workspace.draft)
    error = check.error if check else None
    run = workspace.last_run
    if error is None and run is not None and run.inputs == workspace.inputs:
        error = run.job.error
    if error is not None:
        form.problems.setdefault(form.path_for(error), error.in_form)


def _run(workspace: Workspace, form: Form) -> None:
    if not tab.has_seen(workspace):
        raise InputError(
            "The settings were changed in another tab. Look them over, and then run the audit."
        )
    # A problem with no field may have been passing, such as a lost connection.
    if any(form.problems):
        raise InputError("The audit cannot run until this is mended.")
    workspace.run_audit()
    tab.go_to("findings.py")


def _show_problems(form: Form) -> None:
    """List what keeps the audit from running."""
    tab.show_refusal("run")
    if not form.problems:
        return
    problems = form.problems_in_brief()
    st.warning("  \n".join(map(plain, problems)), icon=":material/edit:")
    if form.has_misfits:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "Your settings are kept, and fit again with the files that they were made for.",
                width="content",
            )
            arguments = ("guess", actions.guess_again)
            st.button("Start from guesses instead", on_click=tab.act, args=arguments)
