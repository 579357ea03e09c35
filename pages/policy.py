"""The policy tests page."""

import streamlit as st

from evenhand.analyses.policy import section as views
from evenhand.analyses.policy.junit import junit_xml
from evenhand.analyses.policy.results import Measure, PolicyResult, SuiteResult
from evenhand.analyses.policy.words import (
    DEFINITION_FILE,
)
from evenhand.result import Audit, definition_of, words_of
from evenhand.text.retelling import retold
from pages.parts import tab
from pages.parts.display import show_chart, show_method
from pages.parts.downloads import audit_download_button
from pages.parts.results import can_edit, open_kept_audit
from pages.parts.suite_editor import edit_suite
from pages.parts.text import plain

BADGES = {
    "passed": "blue-badge[:material/check: Passed]",
    "failed": "red-badge[:material/close: Failed]",
    "not_evaluable": "orange-badge[:material/help: Not evaluable]",
    "error": "orange-badge[:material/error: Error]",
}


def measure_line(measure: Measure, name: str) -> str:
    icon = "check" if measure.is_met else "close"
    value = plain(views.value_in_words(measure))
    limit = plain(views.limit_in_words(measure))
    return f":material/{icon}: {plain(name)}: **{value}**, and must be {limit}"


def show_result(audit: Audit, result: PolicyResult) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":{BADGES[result.status]} **{plain(views.title_in_words(result, audit))}**")
        lines = list(map(measure_line, result.measures, views.measure_names(result, audit)))
        lines += map(plain, views.remarks_on(result, audit))
        st.markdown("  \n".join(lines))
        if result.values:
            figures = [f"{name} {value:.4g}" for name, value in result.values.items()]
            st.caption(plain(retold("; ".join(figures), words_of(audit))))


def show_command(audit: Audit, command: str, mark: str) -> None:
    st.header("Repeat these tests in CI", anchor=False)
    st.markdown(plain(views.HOW_TO_REPEAT))
    st.code(command, language=None, wrap_lines=True)
    definition = definition_of(audit)
    audit_download_button(mark, "Download the definition", DEFINITION_FILE, definition.to_yaml)


def show_suite(audit: Audit, suite: SuiteResult, mark: str) -> None:
    st.markdown(f"**{plain(views.suite_title(audit, suite))}.**")
    if any(result.measures for result in suite.results):
        show_chart(views.policy_chart(audit, suite))
    st.caption(views.MEANING)
    for result in suite.results:
        show_result(audit, result)
    audit_download_button(mark, "Download JUnit XML", "junit.xml", lambda: junit_xml(suite))


kept = open_kept_audit("Policy tests", "Does the model keep the limits that were agreed?")
audit = kept.audit
workspace = tab.current_workspace()
mark = workspace.mark_for(kept)
# One container, so that the editor keeps its place, and its open tab, as results come.
with st.container():
    if audit.suite is not None:
        show_suite(audit, audit.suite, mark)
    elif not workspace.is_auditing:
        st.info("This audit has no policy tests yet.", icon=":material/info:")
if can_edit(workspace, kept):
    edit_suite(workspace, audit)
if audit.suite is not None and (command := views.command_for(audit)):
    show_command(audit, command, mark)
show_method(audit, "suite")
