"""Typing, uploading and removing the rules of an audit."""

from collections.abc import Sequence

import streamlit as st

from evenhand.analyses.rules.formulas import Never, OutcomeRule, PairRule, Rule
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.rule_text import rule_in_words
from evenhand.analyses.rules.typed import parse_rule
from evenhand.result import Audit, definition_of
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
    """Show the three ways to add rules, and the way to remove or download them."""
    file_name = workspace.draft.get("specs")
    specs: Sequence[Rule] = ()
    if file_name:
        with shown_errors():
            specs = read_specs(read_file(workspace.files / file_name), file_name)
    default_name = f"rule {len(specs) + 1}"

    st.header("Add a rule", anchor=False)
    typed, paired, uploaded = st.tabs(["About an outcome", "About a change", "From a file"])
    with typed, shown_errors():
        _offer_to_add(workspace, specs, _typed_rule(audit, default_name), "add typed rule")
    with paired, shown_errors():
        _offer_to_add(workspace, specs, _pair_rule(audit, default_name), "add pair rule")
    with uploaded, shown_errors():
        _offer_to_add(workspace, specs, _uploaded_rules(), "add uploaded rules")
    if specs:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _offer_to_remove(workspace, specs)
            st.download_button(
                "Download as Silas JSON",
                write_specs(specs),
                file_name,
                icon=":material/download:",
                on_click="ignore",
            )


def _offer_to_add(
    workspace: Workspace, specs: Sequence[Rule], new: Sequence[Rule], key: str
) -> None:
    """Read the new rules back in words. Once added, each replaces any rule of its name."""
    for spec in new[:20]:
        st.info(plain(rule_in_words(spec)), icon=":material/gavel:")
    if st.button("Add and prove", key, type="primary", disabled=not new):
        new_names = {spec.name for spec in new}
        kept = [spec for spec in specs if spec.name not in new_names]
        _prove(workspace, [*kept, *new])


def _offer_to_remove(workspace: Workspace, specs: Sequence[Rule]) -> None:
    names = list(dict.fromkeys(spec.name for spec in specs))
    unwanted = st.multiselect("Rules to remove", names, width=400)
    if st.button("Remove", disabled=not unwanted):
        with shown_errors():
            _prove(workspace, [spec for spec in specs if spec.name not in unwanted])


def _prove(workspace: Workspace, specs: Sequence[Rule]) -> None:
    """Audit again with exactly these rules."""
    name = workspace.attach("specs.json", write_specs(specs).encode()) if specs else None
    with st.spinner("Checking the rules against the model"):
        workspace.audit_with(specs=name)
    st.rerun()


def _typed_rule(audit: Audit, default_name: str) -> Sequence[Rule]:
    """Ask for a rule about an outcome. Return it alone, or nothing while it is unfinished."""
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
    if not text.strip() or not outcome:
        return ()
    return _as_saved(OutcomeRule(name, outcome, parse_rule(text, name)))


def _pair_rule(audit: Audit, default_name: str) -> Sequence[Rule]:
    """Ask for a rule about a change. Return it alone, or nothing while it is unfinished."""
    protected = definition_of(audit).protected
    names = list(dict.fromkeys([*audit.scope.features, *protected]))
    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder=default_name, key="pair name", width=220).strip()
        feature = st.selectbox("A change to", names, index=None)
        never = st.selectbox("What it never does", list(_EFFECTS), format_func=_EFFECTS.__getitem__)
    text = st.text_input(
        "Only a change that makes this true (optional)",
        placeholder="age >= 62",
        help="Without it, lowering and raising speak of an increase.",
    )
    if feature is None:
        return ()
    name = name or default_name
    condition = parse_rule(text, name) if text.strip() else None
    return _as_saved(PairRule(name, feature, never, condition))


def _uploaded_rules() -> Sequence[Rule]:
    upload = st.file_uploader("Specifications in Silas's JSON", ["json"], max_upload_size=5)
    return read_specs(upload.getvalue(), upload.name) if upload else ()


def _as_saved(spec: Rule) -> Sequence[Rule]:
    """The rule as read back from its file format, whose limits then apply to it too."""
    return read_specs(write_specs([spec]).encode(), spec.name)
