"""The findings page: what page one of the report says, and then every finding."""

import streamlit as st

from evenhand.records import Finding, Level, Matter
from evenhand.report.entries import finding_numbers, no_matters
from evenhand.report.front_page import front_facts, further_in_words, warnings
from evenhand.report.group_chart import group_chart
from evenhand.report.matters.gathering import matters_of
from evenhand.report.methods import DISCLAIMER
from evenhand.report.overview import LEVELS
from evenhand.report.responses import response_id, responses_of
from evenhand.report.views import VIEWS
from evenhand.result import definition_of
from pages.parts import tab
from pages.parts.display import show_group_chart
from pages.parts.responses import offer_to_conclude, offer_to_respond, show_response
from pages.parts.results import open_kept_audit
from pages.parts.text import plain

BADGES = {"flag": ("red", "flag"), "caution": ("orange", "warning"), "note": ("blue", "info")}
EVIDENCE = {view.name: f"{view.page}.py" for view in VIEWS}

kept = open_kept_audit("Findings", "What should a reviewer know first?")
audit = kept.audit
is_own_work = kept.work == tab.current_workspace().draft.work
findings = {finding.id: finding for finding in audit.findings}
numbers = finding_numbers(audit)
matters = matters_of(audit)
responses = responses_of(audit)


def badge(level: Level) -> str:
    colour, icon = BADGES[level]
    return f":{colour}-badge[:material/{icon}: {LEVELS[level]}]"


def link_to_evidence(finding: Finding | None) -> None:
    if finding is not None and finding.section in EVIDENCE:
        st.page_link(
            EVIDENCE[finding.section],
            label="Evidence",
            icon=":material/arrow_forward:",
            icon_position="right",
            query_params={"about": finding.about} if finding.about else None,
        )


def show_matter(matter: Matter) -> None:
    main = response_id(matter)
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{matter.number}\\. {plain(matter.headline)}** {badge(matter.level)}")
        st.markdown(plain(matter.detail))
        if main in responses:
            show_response(responses[main], matter, is_own_work)
        for name in matter.findings[1:]:
            if name in responses and name in findings:
                st.caption(f"On finding {numbers[name]}: {plain(findings[name].headline)}")
                show_response(responses[name], findings[name], is_own_work)
        with st.container(horizontal=True, vertical_alignment="center"):
            if is_own_work:
                offer_to_respond(matter, responses.get(main))
            link_to_evidence(findings.get(main))


def show_finding(finding: Finding) -> None:
    matter = next((matter for matter in matters if finding.id in matter.findings), None)
    with st.container(border=True, gap="xsmall"):
        title = f"**{numbers[finding.id]}. {plain(finding.headline)}**"
        st.markdown(f"{title} {badge(finding.level)}")
        st.markdown(plain(finding.detail))
        if matter is None and finding.id in responses:
            show_response(responses[finding.id], finding, is_own_work)
        with st.container(horizontal=True, vertical_alignment="center"):
            if matter is not None:
                st.caption(f"Part of matter {matter.number}", width="content")
            elif is_own_work:
                offer_to_respond(finding, responses.get(finding.id))
            link_to_evidence(finding)


def show_left_over_responses() -> None:
    left_over = [response for response in responses.values() if response.standing == "gone"]
    if left_over and kept.is_complete:
        st.subheader("Responses whose finding is gone", anchor=False)
        for response in left_over:
            with st.container(border=True, gap="xsmall"):
                show_response(response, None, is_own_work)


with st.container():
    for warning in warnings(audit):
        st.warning(plain(warning), icon=":material/history:")
    facts = [f"**{label}:** {plain(text)}" for label, text in front_facts(audit)]
    st.caption("  \n".join([f"**{plain(audit.title)}**", *facts]))
    conclusion = definition_of(audit).conclusion
    if conclusion.strip():
        st.info(f"**Conclusion:** {plain(conclusion)}")
    if chart := group_chart(audit):
        show_group_chart(chart)

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.header("What matters most", anchor=False, width="stretch")
    if is_own_work:
        offer_to_conclude(conclusion)
with st.container():
    for matter in matters:
        show_matter(matter)
    if not matters and kept.is_complete:
        st.markdown(no_matters(audit))
    if further := further_in_words(audit):
        st.markdown(further)
    show_left_over_responses()

st.header("What could not be assessed", anchor=False)
st.markdown("\n".join(f"- {plain(gap.text)}" for gap in audit.not_assessed) or "Nothing so far.")
with st.expander("Every finding", icon=":material/list:"):
    for finding in audit.findings:
        show_finding(finding)
    if not audit.findings:
        st.markdown("There are no findings. That is not a pass.")
if audit.scope.remarks:
    with st.expander("About the inputs", icon=":material/table:"):
        st.markdown("\n".join(f"- {plain(remark)}" for remark in audit.scope.remarks))
st.caption(DISCLAIMER)
