"""Building a suite in a form, or uploading one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from evenhand.analyses.policy.suite_files import TYPES, Suite, build_test, read_suite
from evenhand.result import definition_of
from evenhand.storage.files import read_file
from evenhand.text.wording import spell
from pages.parts.results import shown_errors
from pages.parts.text import plain
from pages.parts.workspace import Workspace

_MEANINGS = {
    "pos_label": "The class that counts as positive. By default the audit's favourable one.",
    "min_n": "Groups with fewer rows than this are left out.",
    "protected_col": "A grouping of the audit, or any column.",
}
# A suite that is built here uses the audit's own groupings and rules.
_NOT_ASKED = ("bands", "specs")


def edit_suite(workspace: Workspace) -> None:
    """Show the two ways to add tests, and the way to remove or download them."""
    file_name = workspace.draft.get("suite")
    suite = Suite("Policy", ())
    if file_name:
        with shown_errors():
            suite = read_suite(read_file(workspace.files / file_name), file_name)
    st.header("Add a test", anchor=False)
    form, upload = st.tabs(["In a form", "From a file"])
    with form, shown_errors():
        entry = _test_form(workspace)
        if st.button("Add and run", type="primary"):
            test = build_test(entry, "The new test")
            _run(workspace, replace(suite, tests=(*suite.tests, test)))
    with upload, shown_errors():
        file = st.file_uploader("A suite in modeltest's YAML", ["yaml", "yml"], max_upload_size=1)
        if st.button("Run this suite instead", type="primary", disabled=file is None) and file:
            _run(workspace, read_suite(file.getvalue(), file.name))
        st.caption("Drift tests need the training data, which goes under More settings on Set up.")
    if suite.tests:
        with st.container(horizontal=True, vertical_alignment="bottom"), shown_errors():
            _offer_to_remove(workspace, suite, file_name)


def _offer_to_remove(workspace: Workspace, suite: Suite, file_name: str | None) -> None:
    tests = {
        f"{number}. {type(test).__name__}": test for number, test in enumerate(suite.tests, start=1)
    }
    unwanted = st.multiselect("Tests to remove", list(tests), width=400)
    st.download_button(
        "Download the suite",
        suite.to_yaml(),
        file_name,
        icon=":material/download:",
        on_click="ignore",
    )
    if st.button("Remove", disabled=not unwanted):
        kept = tuple(test for label, test in tests.items() if label not in unwanted)
        _run(workspace, replace(suite, tests=kept))


def _run(workspace: Workspace, suite: Suite) -> None:
    """Audit again with exactly this suite."""
    name = workspace.attach("suite.yaml", suite.to_yaml().encode()) if suite.tests else None
    workspace.audit_with(suite=name)
    st.rerun()


def _test_form(workspace: Workspace) -> dict[str, Any]:
    """Ask for a type of test and its parameters, and return them as an entry of a suite."""
    kind = st.selectbox("Type", list(TYPES), width=320)
    st.markdown(plain(TYPES[kind].__doc__ or ""))
    columns = workspace.preview.names if workspace.preview else []
    groupings = []
    if workspace.audit:
        groupings = [group.title for group in definition_of(workspace.audit).groups]
    groupings_and_columns = list(dict.fromkeys([*groupings, *columns]))

    params = {}
    with st.container(horizontal=True):
        for name, field in TYPES[kind].model_fields.items():
            if name in _NOT_ASKED:
                continue
            choices = groupings_and_columns if name.endswith("_col") else columns
            if value := _parameter(kind, name, field, choices):
                params[name] = value
    return {"type": kind, "params": params}


def _parameter(kind: str, name: str, field: FieldInfo, columns: Sequence[str]) -> Any:
    """Ask for one parameter of a test, with the widget that suits its type."""
    common: dict[str, Any] = {
        "key": f"test/{kind}/{name}",
        "help": _MEANINGS.get(name),
        "width": 190,
    }
    label = plain(name)
    default = None if field.is_required() else field.default
    if name.endswith("_col"):
        return st.selectbox(
            label,
            columns,
            index=None if field.default is None else 0,
            placeholder="Every grouping",
            **common,
        )
    if get_origin(field.annotation) is tuple:
        return st.multiselect(label, columns, key=common["key"], width=400)
    if get_origin(field.annotation) is Literal:
        return st.selectbox(label, get_args(field.annotation), **common)
    return st.text_input(label, "" if default is None else spell(default), **common).strip()
