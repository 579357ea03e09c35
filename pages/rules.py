"""The rules page."""

import streamlit as st

from evenhand.analyses.rules import section as views
from evenhand.analyses.rules.findings import evidence, qualifier
from evenhand.analyses.rules.results import RuleResult, Verification
from pages.parts import tab
from pages.parts.display import show_method, show_table
from pages.parts.results import can_edit, open_kept_audit
from pages.parts.rule_editor import edit_rules
from pages.parts.text import plain

BADGES = {
    "proved": "blue-badge[:material/verified: Proved]",
    "violated": "red-badge[:material/flag: Violated]",
    "unknown": "orange-badge[:material/help: Unknown]",
}


def show_result(result: RuleResult) -> None:
    with st.container(border=True, gap="xsmall"):
        mark = f" :orange-badge[{qualifier(result)}]" if qualifier(result) else ""
        st.markdown(f":{BADGES[result.verdict]}{mark} **{plain(result.name)}**")
        st.markdown(plain(result.rule))
        st.caption(plain(evidence(result)))
        if result.counterexample:
            with st.expander(plain(views.origin_in_words(result)), icon=":material/person_search:"):
                show_table(views.counterexample_table(result).model_copy(update={"note": ""}))


def show_verification(verification: Verification) -> None:
    st.caption(views.MEANING)
    for result in verification.results:
        show_result(result)
    rests_on_domain = any(result.is_true_of_domain for result in verification.results)
    with st.expander("The domain of the proofs", rests_on_domain, icon=":material/table:"):
        show_table(views.domain_table(verification))


kept = open_kept_audit(
    "Rules",
    "Does the model keep a rule for every possible input, and not only for those in the data?",
)
audit = kept.audit
workspace = tab.current_workspace()
# One container, so that the editor keeps its place, and its open tab, as results come.
with st.container():
    if audit.verification is not None:
        show_verification(audit.verification)
    elif audit.scope.model is None:
        st.info("Rules are proved about a model, and this audit has none.", icon=":material/info:")
    elif not workspace.is_auditing:
        st.info("This audit has no rules yet.", icon=":material/info:")
if audit.scope.model is not None and can_edit(workspace, kept):
    edit_rules(workspace, audit)
show_method(audit, "verification")
