"""Building a suite in a form, or uploading one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from evenhand.analyses.policy.suite_files import TYPES, Suite, build_test, read_suite
from evenhand.definition import definition_from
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
    name, suite = workspace.draft.get("suite"), Suite("Policy", ())
    with shown_errors():
        suite = read_suite(read_file(workspace.files / name), name) if name else suite
    st.header("Add a test", anchor=False)
    form, upload = st.tabs(["In a form", "From a file"])
    with form, shown_errors():
        entry = _test_form(workspace)
        if st.button("Add and run", type="primary"):
            _run(workspace, replace(suite, tests=(*suite.tests, build_test(entry, "The new test"))))
    with upload, shown_errors():
        file = st.file_uploader("A suite in modeltest's YAML", ["yaml", "yml"], max_upload_size=1)
        if st.button("Run this suite instead", type="primary", disabled=file is None) and file:
            _run(workspace, read_suite(file.getvalue(), file.name))
        st.caption("Drift tests need the training data, which goes under More settings on Set up.")
    if suite.tests:
        with st.container(horizontal=True, vertical_alignment="bottom"), shown_errors():
            labels = [
                f"{number}. {type(test).__name__}"
                for number, test in enumerate(suite.tests, start=1)
            ]
            unwanted = st.multiselect("Tests to remove", labels, width=400)
            st.download_button(
                "Download the suite",
                suite.to_yaml(),
                name,
                icon=":material/download:",
                on_click="ignore",
            )
            if st.button("Remove", disabled=not unwanted):
                _run(
                    workspace,
                    replace(
                        suite,
                        tests=tuple(
                            test
                            for test, label in zip(suite.tests, labels, strict=True)
                            if label not in unwanted
                        ),
                    ),
                )


def _run(workspace: Workspace, suite: Suite) -> None:
    workspace.audit_with(
        suite=workspace.attach("suite.yaml", suite.to_yaml().encode()) if suite.tests else None
    )
    st.rerun()


def _test_form(workspace: Workspace) -> dict[str, Any]:
    kind = st.selectbox("Type", list(TYPES), width=320)
    st.markdown(plain(TYPES[kind].__doc__ or ""))
    columns = workspace.preview.names if workspace.preview else []
    groupings = (
        [group.title for group in definition_from(workspace.audit.definition).groups]
        if workspace.audit
        else []
    )
    with st.container(horizontal=True):
        params = {
            name: _parameter(
                kind,
                name,
                field,
                list(dict.fromkeys([*groupings, *columns])) if name.endswith("_col") else columns,
            )
            for name, field in TYPES[kind].model_fields.items()
            if name not in _NOT_ASKED
        }
    return {"type": kind, "params": {name: value for name, value in params.items() if value}}


def _parameter(kind: str, name: str, field: FieldInfo, columns: Sequence[str]) -> Any:
    common: dict[str, Any] = {
        "key": f"test/{kind}/{name}",
        "help": _MEANINGS.get(name),
        "width": 190,
    }
    label, default = plain(name), None if field.is_required() else field.default
    if name.endswith("_col"):
        return st.selectbox(
            label,
            columns,
            None if field.default is None else 0,
            placeholder="Every grouping",
            **common,
        )
    if get_origin(field.annotation) is tuple:
        return st.multiselect(label, columns, key=common["key"], width=400)
    if get_origin(field.annotation) is Literal:
        return st.selectbox(label, get_args(field.annotation), **common)
    return st.text_input(label, "" if default is None else spell(default), **common).strip()
