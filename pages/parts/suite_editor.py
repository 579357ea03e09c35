"""Building a suite in a form, or uploading one."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from evenhand.analyses.policy.base import PolicyTest
from evenhand.analyses.policy.suite_files import TYPES, Suite, read_suite
from evenhand.errors import InputError
from evenhand.result import Audit, definition_of
from evenhand.storage.yaml_files import problems_in
from evenhand.text.wording import spell
from pages.parts import tab
from pages.parts.bound import kept_as
from pages.parts.downloads import download_button
from pages.parts.rerun import early_problem, refusing, rerun_button, show_problem
from pages.parts.text import plain
from pages.work import checks
from pages.work.draft import Draft
from pages.work.workspace import Workspace

# A suite that is built here uses the audit's own groupings and rules.
_NOT_ASKED = ("bands", "specs")
_FIELD_WIDTH = 230


def edit_suite(workspace: Workspace, audit: Audit) -> None:
    """Show the two ways to add tests, and the way to remove or download them."""
    suite = None
    with st.container(), tab.shown_errors():
        suite = checks.suite_in(workspace.draft, workspace.uploads)
    st.header("Add a test", anchor=False)
    form, upload = st.tabs(["In a form", "From a file"])
    with form:
        _offer_to_add(workspace, audit)
    with upload:
        _offer_to_upload(workspace)
    if suite is not None and suite.tests:
        _offer_to_remove(workspace, suite)


def _offer_to_add(workspace: Workspace, audit: Audit) -> None:
    test, problem = _test_form(workspace, audit)
    edit = refusing("Mend the marked field first.")
    if test is not None:
        edit = checks.adding_test(test, workspace.uploads)
        problem = early_problem(workspace, edit)
    rerun_button("Add and run", "add test", "adding a policy test", edit, type="primary")
    show_problem("add test", problem, test)


def _offer_to_upload(workspace: Workspace) -> None:
    file = st.file_uploader("A suite in modeltest's YAML", ["yaml", "yml"], max_upload_size=1)

    def edit(draft: Draft) -> Draft:
        if file is None:
            raise InputError("Upload the suite first.")
        return checks.with_suite(draft, read_suite(file.getvalue(), file.name), workspace.uploads)

    problem = early_problem(workspace, edit) if file else None
    rerun_button(
        "Run this suite instead",
        "replace suite",
        "replacing the policy tests",
        edit,
        type="primary",
    )
    show_problem("replace suite", problem, file)
    st.caption("Drift tests need the training data, which goes under More settings on Set up.")


def _offer_to_remove(workspace: Workspace, suite: Suite) -> None:
    by_words = {_test_in_words(test): test for test in suite.tests}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Tests to remove", list(by_words), width=400)
        edit = refusing("Choose the tests to remove.")
        if chosen:
            edit = checks.removing_tests([by_words[words] for words in chosen], workspace.uploads)
        rerun_button("Remove", "remove tests", "removing policy tests", edit)
        download_button("Download the suite", workspace.draft.answers["suite"], suite.to_yaml)
    show_problem("remove tests", None, chosen)


def _test_in_words(test: PolicyTest) -> str:
    """The test's title with every parameter that was given, so that no two read alike."""
    fields = type(test).model_fields
    given = test.model_dump(mode="json", exclude_unset=True)
    parameters = [f"{fields[name].title}: {value}" for name, value in given.items()]
    return "; ".join([test.title, *parameters])


def _test_form(workspace: Workspace, audit: Audit) -> tuple[PolicyTest | None, InputError | None]:
    """Ask for a test. Return it, or else any problem that stands beside no field."""
    kind = st.selectbox(
        "Type",
        list(TYPES),
        format_func=lambda name: TYPES[name].title,
        width=360,
        **kept_as("test/type"),
    )
    shape = TYPES[kind]
    st.markdown(plain(shape.__doc__ or ""))
    preview = workspace.preview
    columns = preview.names if preview else []
    groupings = [group.title for group in definition_of(audit).groups]
    groupings_and_columns = list(dict.fromkeys([*groupings, *columns]))

    params = {}
    places = {}
    with st.container(horizontal=True):
        for name, field in shape.model_fields.items():
            if name in _NOT_ASKED:
                continue
            choices = groupings_and_columns if name.endswith("_col") else columns
            places[name] = st.container(width=_FIELD_WIDTH)
            with places[name]:
                value = _parameter(f"test/{kind}/{name}", name, field, choices)
            if value:
                params[name] = value

    problems = problems_in(shape, params)
    unplaced = None
    for problem in problems:
        if problem.setting and problem.setting[0] in places:
            places[problem.setting[0]].markdown(f":red[:material/error:] {plain(problem.in_form)}")
        else:
            unplaced = problem
    return (None if problems else shape.model_validate(params)), unplaced


def _parameter(key: str, name: str, field: FieldInfo, columns: Sequence[str]) -> Any:
    """Ask for one parameter of a test, with the widget that suits its type."""
    common: dict[str, Any] = {"label": field.title, "help": field.description, **kept_as(key)}
    if name.endswith("_col"):
        index = None if field.default is None else 0
        return st.selectbox(options=columns, index=index, placeholder="Every grouping", **common)
    if get_origin(field.annotation) is tuple:
        return st.multiselect(options=columns, **common)
    if get_origin(field.annotation) is Literal:
        return st.selectbox(options=get_args(field.annotation), **common)
    default = None if field.is_required() else field.default
    return st.text_input(value="" if default is None else spell(default), **common).strip()
