"""The policy tests page."""

import streamlit as st

from evenhand.analyses.policy import section as views
from evenhand.analyses.policy.junit import junit_xml
from evenhand.analyses.policy.results import Measure, PolicyResult, SuiteResult
from evenhand.analyses.policy.words import (
    DEFINITION_FILE,
    figure,
    supporting_lines,
    tally,
    title_of,
)
from evenhand.result import Audit, definition_of
from evenhand.text.wording import spell
from pages.parts import tab
from pages.parts.display import show_method
from pages.parts.downloads import download_button
from pages.parts.results import can_edit, open_kept_audit
from pages.parts.suite_editor import edit_suite
from pages.parts.text import plain

BADGES = {
    "passed": "blue-badge[:material/check: Passed]",
    "failed": "red-badge[:material/close: Failed]",
    "not_evaluable": "orange-badge[:material/help: Not evaluable]",
    "error": "orange-badge[:material/error: Error]",
}


def measure_line(measure: Measure) -> str:
    icon = "check" if measure.is_met else "close"
    value = plain(figure(measure))
    limit = plain(spell(measure.limit))
    name = plain(measure.name)
    return f":material/{icon}: {name}: **{value}**, and must be {measure.bound} {limit}"


def show_result(result: PolicyResult) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":{BADGES[result.status]} **{plain(title_of(result))}**")
        lines = [measure_line(measure) for measure in result.measures]
        has_verdict = result.status in ("passed", "failed")
        if not (has_verdict and lines):
            lines.append(plain(result.detail_in_form or result.detail))
        st.markdown("  \n".join(lines))
        # The first supporting lines repeat the measures.
        if rest := supporting_lines(result)[len(result.measures) :]:
            st.caption("  \n".join(map(plain, rest)))


def show_command(audit: Audit, command: str) -> None:
    st.header("Repeat these tests in CI", anchor=False)
    st.markdown(plain(views.HOW_TO_REPEAT))
    st.code(command, language=None, wrap_lines=True)
    download_button("Download the definition", DEFINITION_FILE, definition_of(audit).to_yaml)


def show_suite(suite: SuiteResult) -> None:
    st.markdown(f"**{plain(suite.name)}: {tally(suite)}.**")
    st.caption(views.MEANING)
    for result in suite.results:
        show_result(result)
    download_button("Download JUnit XML", "junit.xml", lambda: junit_xml(suite))


kept = open_kept_audit("Policy tests", "Does the model keep the limits that were agreed?")
audit = kept.audit
workspace = tab.current_workspace()
# One container, so that the editor keeps its place, and its open tab, as results come.
with st.container():
    if audit.suite is not None:
        show_suite(audit.suite)
    elif not workspace.is_auditing:
        st.info("This audit has no policy tests yet.", icon=":material/info:")
if can_edit(workspace, kept):
    edit_suite(workspace, audit)
if audit.suite is not None and (command := views.command_for(audit)):
    show_command(audit, command)
show_method(audit, "suite")
