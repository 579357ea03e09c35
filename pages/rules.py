"""The rules page."""

import streamlit as st

from evenhand.analyses.rules import section as views
from evenhand.analyses.rules.findings import evidence, qualifier
from evenhand.analyses.rules.results import RuleResult, Verification
from evenhand.result import words_of
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from pages.parts import tab
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import can_edit, open_kept_audit
from pages.parts.rule_editor import edit_rules
from pages.parts.text import plain

BADGES = {
    "proved": "blue-badge[:material/verified: Proved]",
    "violated": "red-badge[:material/flag: Violated]",
    "unknown": "orange-badge[:material/help: Unknown]",
}


def show_result(result: RuleResult, words: Words) -> None:
    with st.container(border=True, gap="xsmall"):
        mark = f" :orange-badge[{qualifier(result)}]" if qualifier(result) else ""
        st.markdown(f":{BADGES[result.verdict]}{mark} **{plain(views.name_of(result, words))}**")
        st.markdown(plain(retold(result.rule, words)))
        st.caption(plain(retold(evidence(result), words)))
        if result.counterexample:
            table = views.counterexample_table(result, words)
            with st.expander(plain(table.note), icon=":material/person_search:"):
                show_table(table.model_copy(update={"note": ""}))


def show_verification(verification: Verification, words: Words) -> None:
    if chart := views.breach_chart(verification, words):
        show_chart(chart)
    st.caption(views.MEANING)
    for result in verification.results:
        show_result(result, words)
    rests_on_domain = any(result.is_true_of_domain for result in verification.results)
    with st.expander("The domain of the proofs", rests_on_domain, icon=":material/table:"):
        show_table(views.domain_table(verification, words))


kept = open_kept_audit(
    "Rules",
    "Does the model keep a rule for every possible input, and not only for those in the data?",
)
audit = kept.audit
workspace = tab.current_workspace()
# One container, so that the editor keeps its place, and its open tab, as results come.
with st.container():
    if audit.verification is not None:
        show_verification(audit.verification, words_of(audit))
    elif audit.scope.model is None:
        st.info("Rules are proved about a model, and this audit has none.", icon=":material/info:")
    elif not workspace.is_auditing:
        st.info("This audit has no rules yet.", icon=":material/info:")
if audit.scope.model is not None and can_edit(workspace, kept):
    edit_rules(workspace, audit)
show_method(audit, "verification")
