"""The policy tests page."""

import streamlit as st

from evenhand.analyses.policy import section as views
from evenhand.analyses.policy.junit import junit_xml
from evenhand.analyses.policy.results import Measure, PolicyResult
from evenhand.analyses.policy.words import (
    DEFINITION_FILE,
    figure,
    supporting_lines,
    tally,
    title_of,
)
from evenhand.result import Audit, definition_of
from evenhand.text.wording import spell
from pages.parts.display import show_method
from pages.parts.results import open_page
from pages.parts.suite_editor import edit_suite
from pages.parts.text import plain
from pages.parts.visitors import current_workspace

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
            lines.append(plain(result.detail))
        st.markdown("  \n".join(lines))
        # The first supporting lines repeat the measures.
        if rest := supporting_lines(result)[len(result.measures) :]:
            st.caption("  \n".join(map(plain, rest)))


def show_command(audit: Audit, command: str) -> None:
    st.header("Repeat these tests in CI", anchor=False)
    st.markdown(plain(views.HOW_TO_REPEAT))
    st.code(command, language=None, wrap_lines=True)
    st.download_button(
        "Download the definition",
        definition_of(audit).to_yaml(),
        DEFINITION_FILE,
        icon=":material/download:",
        on_click="ignore",
    )


audit = open_page("Policy tests", "Does the model keep the limits that were agreed?")
workspace = current_workspace()
if audit.suite is not None:
    st.markdown(f"**{plain(audit.suite.name)}: {tally(audit.suite)}.**")
    st.caption(views.MEANING)
    for result in audit.suite.results:
        show_result(result)
    st.download_button(
        "Download JUnit XML",
        junit_xml(audit.suite),
        "junit.xml",
        icon=":material/download:",
        on_click="ignore",
    )
elif not workspace.is_auditing:
    st.info("This audit has no policy tests yet.", icon=":material/info:")
if workspace.can_ask_model:
    edit_suite(workspace)
if audit.suite is not None and (command := views.command_for(audit)):
    show_command(audit, command)
show_method(audit, "suite")
