"""Typing, uploading and removing the rules of an audit."""

from collections.abc import Sequence

import streamlit as st

from evenhand.analyses.rules.formulas import Never, PairRule, Spec, Specification
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.typed import parse_rule
from evenhand.analyses.rules.words import rule_in_words
from evenhand.definition import definition_from
from evenhand.result import Audit
from evenhand.storage.files import read_file
from evenhand.text.wording import series
from pages.parts.results import shown_errors
from pages.parts.text import plain
from pages.parts.workspace import Workspace

_EFFECTS: dict[Never, str] = {
    "lowers_score": "never lowers the score",
    "raises_score": "never raises the score",
    "changes_score": "never changes the score",
    "changes_decision": "never changes the decision",
}


def edit_rules(workspace: Workspace, audit: Audit) -> None:
    name, specs = workspace.draft.get("specs"), tuple[Spec, ...]()
    with shown_errors():
        specs = read_specs(read_file(workspace.files / name), name) if name else ()
    st.header("Add a rule", anchor=False)
    typed, paired, uploaded = st.tabs(["About an outcome", "About a change", "From a file"])
    for tab, form in ((typed, _typed_rule), (paired, _pair_rule), (uploaded, _uploaded_rules)):
        with tab, shown_errors():
            new = form(audit, f"rule {len(specs) + 1}")
            for spec in new[:20]:
                st.info(plain(rule_in_words(spec)), icon=":material/gavel:")
            if st.button("Add and prove", form.__name__, type="primary", disabled=not new):
                kept = [spec for spec in specs if spec.name not in {one.name for one in new}]
                _prove(workspace, [*kept, *new])
    if specs:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            unwanted = st.multiselect(
                "Rules to remove", list(dict.fromkeys(spec.name for spec in specs)), width=400
            )
            if st.button("Remove", disabled=not unwanted):
                with shown_errors():
                    _prove(workspace, [spec for spec in specs if spec.name not in unwanted])
            st.download_button(
                "Download as Silas JSON",
                write_specs(specs),
                name,
                icon=":material/download:",
                on_click="ignore",
            )


def _prove(workspace: Workspace, specs: Sequence[Spec]) -> None:
    name = workspace.attach("specs.json", write_specs(specs).encode()) if specs else None
    with st.spinner("Checking the rules against the model"):
        workspace.audit_with(specs=name)
    st.rerun()


def _typed_rule(audit: Audit, default_name: str) -> Sequence[Spec]:
    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder=default_name, width=220).strip() or default_name
        outcome = st.selectbox("Whenever the outcome is", audit.scope.outcomes, width=220)
        text = st.text_input(
            "this must hold", placeholder='amount * 1.8 < income and purpose not in ("car")'
        )
    st.caption(
        "Use `and`, `or`, `not`, `xor`, `=>`, `in (...)`, comparisons and arithmetic. Put a name "
        f"with spaces between backticks. Features: {plain(series(audit.scope.features, limit=60))}."
    )
    if outcome is None:
        st.caption("A model that predicts a number has outcomes once it has a cut-off.")
    return (
        _as_saved(Specification(name, outcome, parse_rule(text, name)))
        if text.strip() and outcome
        else ()
    )


def _pair_rule(audit: Audit, default_name: str) -> Sequence[Spec]:
    names = list(
        dict.fromkeys([*audit.scope.features, *definition_from(audit.definition).protected])
    )
    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder=default_name, key="pair name", width=220).strip()
        feature = st.selectbox("A change to", names, None)
        never = st.selectbox("What it never does", list(_EFFECTS), format_func=_EFFECTS.__getitem__)
    text = st.text_input(
        "Only a change that makes this true (optional)",
        placeholder="age >= 62",
        help="Without it, lowering and raising speak of an increase.",
    )
    if feature is None:
        return ()
    name = name or default_name
    return _as_saved(
        PairRule(name, feature, never, parse_rule(text, name) if text.strip() else None)
    )


def _uploaded_rules(audit: Audit, default_name: str) -> Sequence[Spec]:
    upload = st.file_uploader("Specifications in Silas's JSON", ["json"], max_upload_size=5)
    return read_specs(upload.getvalue(), upload.name) if upload else ()


def _as_saved(spec: Spec) -> Sequence[Spec]:
    """By way of the file format, whose limits then apply to typed rules too."""
    return read_specs(write_specs([spec]).encode(), spec.name)
