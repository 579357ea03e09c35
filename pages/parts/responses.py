"""Writing, showing and deleting the analyst's responses."""

import streamlit as st

from evenhand.records import Finding
from evenhand.report.responses import Response
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.text import plain
from pages.work import actions


def offer_to_respond(finding: Finding, response: Response | None) -> None:
    text = response.text if response else ""
    key = Bound(f"response/{finding.id}", text).key

    def keep() -> None:
        tab.act(key, actions.respond, finding, st.session_state[key])

    with st.popover("Respond", type="tertiary"), st.form(f"{key}/form", border=False):
        label = "Your response, which the report prints beside the finding"
        st.text_area(label, text, key=key, width=420)
        st.form_submit_button("Save", on_click=keep)


def show_response(response: Response, finding: Finding | None, can_edit: bool) -> None:
    """Show a response. One that no longer answers what is shown can be confirmed or deleted."""
    st.markdown(f"> **{response.heading}:** {plain(response.text)}")
    if not response.remark:
        return
    st.warning(plain(response.remark), icon=":material/history:")
    if not can_edit:
        return
    with st.container(horizontal=True):
        if finding is not None:
            confirming = ("response", actions.respond, finding, response.text)
            st.button("It still holds", f"confirm/{response.id}", on_click=tab.act, args=confirming)
        deleting = ("response", actions.delete_response, response.id)
        st.button("Delete the response", f"delete/{response.id}", on_click=tab.act, args=deleting)
