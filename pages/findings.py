"""The findings page."""

import streamlit as st

from evenhand.records import Finding
from evenhand.report.methods import DISCLAIMER, earlier_methods
from evenhand.report.overview import LEVELS, audited
from evenhand.report.responses import Response, responses_of
from evenhand.report.views import VIEWS
from pages.parts import tab
from pages.parts.responses import offer_to_respond, show_response
from pages.parts.results import open_kept_audit
from pages.parts.text import plain

BADGES = {"flag": ("red", "flag"), "caution": ("orange", "warning"), "note": ("blue", "info")}
EVIDENCE = {view.name: f"{view.page}.py" for view in VIEWS}


def show_finding(finding: Finding, response: Response | None, can_edit: bool) -> None:
    colour, icon = BADGES[finding.level]
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = f":{colour}-badge[:material/{icon}: {LEVELS[finding.level]}]"
            st.markdown(f"{badge} **{plain(finding.headline)}**", width="stretch")
            if can_edit:
                offer_to_respond(finding, response)
            if finding.section in EVIDENCE:
                st.page_link(
                    EVIDENCE[finding.section],
                    label="Evidence",
                    icon=":material/arrow_forward:",
                    icon_position="right",
                    query_params={"about": finding.about} if finding.about else None,
                )
        st.markdown(plain(finding.detail))
        if response is not None:
            show_response(response, finding, can_edit)


kept = open_kept_audit("Findings", "What should a reviewer know first?")
audit = kept.audit
is_own_work = kept.work == tab.current_workspace().draft.work
responses = responses_of(audit)
facts = [f"**{label}:** {plain(text)}" for label, text in audited(audit)]
st.caption(f"**{plain(audit.title)}**. " + "  \n".join(facts))

if remark := earlier_methods(audit):
    st.warning(remark, icon=":material/history:")

findings, gaps = st.columns([3, 1], gap="medium")
with findings:
    for finding in audit.findings:
        show_finding(finding, responses.get(finding.id), is_own_work)
    if not audit.findings:
        st.markdown("There are no findings. That is not a pass.")
    left_over = [response for response in responses.values() if response.standing == "gone"]
    if left_over and kept.is_complete:
        st.subheader("Responses whose finding is gone", anchor=False)
        for response in left_over:
            with st.container(border=True, gap="xsmall"):
                show_response(response, None, is_own_work)
with gaps:
    st.subheader("Could not be assessed", anchor=False)
    st.markdown(
        "\n".join(f"- {plain(gap.text)}" for gap in audit.not_assessed) or "Nothing so far."
    )
    if audit.scope.remarks:
        st.subheader("About the inputs", anchor=False)
        st.markdown("\n".join(f"- {plain(remark)}" for remark in audit.scope.remarks))
    st.caption(DISCLAIMER)
