"""Typing, uploading and removing the rules of an audit."""

from collections.abc import Callable, Sequence

import streamlit as st

from evenhand.analyses.rules.formulas import Never, OutcomeRule, PairRule, Rule
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.rule_text import rule_in_words
from evenhand.analyses.rules.typed import parse_rule
from evenhand.errors import InputError
from evenhand.result import Audit, definition_of
from evenhand.text.wording import series
from pages.parts import tab
from pages.parts.bound import kept_as
from pages.parts.downloads import download_button
from pages.parts.rerun import early_problem, refusing, rerun_button, show_problem
from pages.parts.text import plain
from pages.work import checks
from pages.work.workspace import Workspace

_MOST_READ_BACK = 20
_EFFECTS: dict[Never, str] = {
    "lowers_score": "never lowers the score",
    "raises_score": "never raises the score",
    "changes_score": "never changes the score",
    "changes_decision": "never changes the decision",
}


def edit_rules(workspace: Workspace, audit: Audit) -> None:
    """Show the three ways to add rules, and the way to remove or download them."""
    rules: Sequence[Rule] = ()
    with st.container(), tab.shown_errors():
        rules = checks.rules_in(workspace.draft, workspace.uploads)
    default_name = checks.unused_rule_name(rules)

    st.header("Add a rule", anchor=False)
    typed, paired, uploaded = st.tabs(["About an outcome", "About a change", "From a file"])
    with typed:
        _offer_to_add(workspace, "typed rule", lambda key: _typed_rule(audit, default_name, key))
    with paired:
        _offer_to_add(workspace, "pair rule", lambda key: _pair_rule(audit, default_name, key))
    with uploaded:
        _offer_to_add(workspace, "uploaded rules", _uploaded_rules)
    if rules:
        _offer_to_remove(workspace, rules)


def _offer_to_add(workspace: Workspace, kind: str, ask: Callable[[str], Sequence[Rule]]) -> None:
    """Ask for new rules, and read them back in words. Adding them empties the fields."""
    added = st.session_state.get(f"{kind}/added", 0)
    new: Sequence[Rule] = ()
    problem = None
    edit = refusing("Give the rule first.")
    try:
        new = ask(f"{kind}/{added}")
    except InputError as error:
        problem = error
    if new:
        edit = checks.adding_rules(new, workspace.uploads)
        problem = early_problem(workspace, edit)

    def empty_fields() -> None:
        st.session_state[f"{kind}/added"] = added + 1

    key = f"add {kind}"
    rerun_button("Add and prove", key, "adding a rule", edit, empty_fields, type="primary")
    show_problem(key, problem, new)
    for rule in new[:_MOST_READ_BACK]:
        st.info(plain(rule_in_words(rule)), icon=":material/gavel:")


def _offer_to_remove(workspace: Workspace, rules: Sequence[Rule]) -> None:
    by_words = {f"{rule.name}: {rule_in_words(rule)}": rule for rule in rules}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Rules to remove", list(by_words), width=400)
        edit = refusing("Choose the rules to remove.")
        if chosen:
            edit = checks.removing_rules([by_words[words] for words in chosen], workspace.uploads)
        rerun_button("Remove", "remove rules", "removing rules", edit)
        name = workspace.draft.answers["specs"]
        download_button("Download as Silas JSON", name, lambda: write_specs(rules))
    show_problem("remove rules", None, chosen)


def _typed_rule(audit: Audit, default_name: str, key: str) -> Sequence[Rule]:
    """Ask for a rule about an outcome. Return it alone, or nothing while it is unfinished."""
    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder=default_name, width=220, **kept_as(f"{key}/name"))
        outcome = st.selectbox(
            "Whenever the model answers",
            audit.scope.outcomes,
            width=220,
            **kept_as(f"{key}/outcome"),
        )
        text = st.text_input(
            "this must hold",
            placeholder='amount * 1.8 < income and purpose not in ("car")',
            **kept_as(f"{key}/text"),
        )
    st.caption(
        "Use `and`, `or`, `not`, `xor`, `=>`, `in (...)`, comparisons and arithmetic. Put a name "
        f"with spaces between backticks. Features: {plain(series(audit.scope.features, limit=60))}."
    )
    if outcome is None:
        st.caption("A model that predicts a number has outcomes once it has a cut-off.")
    if not text.strip() or not outcome:
        return ()
    name = name.strip() or default_name
    return _as_saved(OutcomeRule(name, outcome, parse_rule(text, name)))


def _pair_rule(audit: Audit, default_name: str, key: str) -> Sequence[Rule]:
    """Ask for a rule about a change. Return it alone, or nothing while it is unfinished."""
    protected = definition_of(audit).protected
    names = list(dict.fromkeys([*audit.scope.features, *protected]))
    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder=default_name, width=220, **kept_as(f"{key}/name"))
        feature = st.selectbox("A change to", names, index=None, **kept_as(f"{key}/feature"))
        never = st.selectbox(
            "What it never does",
            list(_EFFECTS),
            format_func=_EFFECTS.__getitem__,
            **kept_as(f"{key}/never"),
        )
    text = st.text_input(
        "Only a change that makes this true (optional)",
        placeholder="age >= 62",
        help="Without it, lowering and raising speak of an increase.",
        **kept_as(f"{key}/text"),
    )
    if feature is None:
        return ()
    name = name.strip() or default_name
    condition = parse_rule(text, name) if text.strip() else None
    return _as_saved(PairRule(name, feature, never, condition))


def _uploaded_rules(key: str) -> Sequence[Rule]:
    upload = st.file_uploader(
        "Specifications in Silas's JSON", ["json"], key=key, max_upload_size=5
    )
    return read_specs(upload.getvalue(), upload.name) if upload else ()


def _as_saved(spec: Rule) -> Sequence[Rule]:
    """The rule as read back from its file format, whose limits then apply to it too."""
    return read_specs(write_specs([spec]).encode(), spec.name)
