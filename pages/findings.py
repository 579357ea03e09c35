"""The findings page."""

import streamlit as st

from evenhand.records import Finding
from evenhand.report.methods import DISCLAIMER, earlier_methods
from evenhand.report.overview import LEVELS, audited
from evenhand.report.views import VIEWS
from pages.parts.results import open_page
from pages.parts.text import plain
from pages.parts.visitors import current_workspace

BADGES = {"flag": ("red", "flag"), "caution": ("orange", "warning"), "note": ("blue", "info")}
EVIDENCE = {view.name: f"{view.page}.py" for view in VIEWS}


def respond_to(finding: Finding, responses: dict[str, str]) -> None:
    workspace = current_workspace()
    key = f"response/{workspace.revision}/{finding.id}"

    def keep() -> None:
        changed = responses | {finding.id: st.session_state[key].strip()}
        workspace.annotate(responses={name: text for name, text in changed.items() if text})

    with (
        st.popover("Respond", type="tertiary"),
        st.form(f"{key}/form", border=False),
    ):
        st.text_area(
            "Your response, which the report prints beside the finding",
            responses.get(finding.id, ""),
            key=key,
            width=420,
        )
        st.form_submit_button("Save", on_click=keep)


def show_finding(finding: Finding, responses: dict[str, str]) -> None:
    colour, icon = BADGES[finding.level]
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = f":{colour}-badge[:material/{icon}: {LEVELS[finding.level]}]"
            st.markdown(f"{badge} **{plain(finding.headline)}**", width="stretch")
            respond_to(finding, responses)
            if finding.section in EVIDENCE:
                st.page_link(
                    EVIDENCE[finding.section],
                    label="Evidence",
                    icon=":material/arrow_forward:",
                    icon_position="right",
                    query_params={"about": finding.about} if finding.about else None,
                )
        st.markdown(plain(finding.detail))
        if finding.id in responses:
            st.markdown(f"> **Response:** {plain(responses[finding.id])}")


audit = open_page("Findings", "What should a reviewer know first?")
facts = [f"**{label}:** {plain(text)}" for label, text in audited(audit)]
st.caption(f"**{plain(audit.title)}**. " + "  \n".join(facts))

if remark := earlier_methods(audit):
    st.warning(remark, icon=":material/history:")

findings, gaps = st.columns([3, 1], gap="medium")
with findings:
    for finding in audit.findings:
        show_finding(finding, audit.definition.get("responses", {}))
    if not audit.findings:
        st.markdown("There are no findings. That is not a pass.")
with gaps:
    st.subheader("Could not be assessed", anchor=False)
    st.markdown(
        "\n".join(f"- {plain(gap.text)}" for gap in audit.not_assessed) or "Nothing so far."
    )
    if audit.scope.remarks:
        st.subheader("About the inputs", anchor=False)
        st.markdown("\n".join(f"- {plain(remark)}" for remark in audit.scope.remarks))
    st.caption(DISCLAIMER)
