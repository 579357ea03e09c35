"""Writing, showing and deleting the analyst's responses and conclusion."""

from collections.abc import Callable

import streamlit as st

from evenhand.records import Finding, Matter
from evenhand.report.responses import Response, response_id
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.text import plain
from pages.work import actions
from pages.work.form.questions import Question

CONCLUSION = Question("Your conclusion, which the report prints on page one", ("conclusion",))


def offer_to_respond(subject: Matter | Finding, response: Response | None) -> None:
    text = response.text if response else ""
    key = Bound(f"response/{response_id(subject)}", text).key

    def keep() -> None:
        tab.act(key, actions.respond, subject, st.session_state[key])

    _ask("Respond", "Your response, which the report prints beside it", text, key, keep)


def offer_to_conclude(conclusion: str) -> None:
    key = Bound("conclusion", conclusion).key

    def keep() -> None:
        tab.act(key, actions.answer, CONCLUSION, st.session_state[key].strip())

    _ask("Write your conclusion", CONCLUSION.label, conclusion, key, keep)


def _ask(title: str, label: str, text: str, key: str, keep: Callable[[], None]) -> None:
    with st.popover(title, type="tertiary"), st.form(f"{key}/form", border=False):
        st.text_area(label, text, key=key, width=420)
        st.form_submit_button("Save", on_click=keep)


def show_response(response: Response, subject: Matter | Finding | None, can_edit: bool) -> None:
    """Show a response. One that no longer answers what is shown can be confirmed or deleted."""
    st.markdown(f"> **{response.heading}:** {plain(response.text)}")
    if not response.remark:
        return
    st.warning(plain(response.remark), icon=":material/history:")
    if not can_edit:
        return
    with st.container(horizontal=True):
        if subject is not None:
            confirming = ("response", actions.respond, subject, response.text)
            st.button("It still holds", f"confirm/{response.id}", on_click=tab.act, args=confirming)
        deleting = ("response", actions.delete_response, response.id)
        st.button("Delete the response", f"delete/{response.id}", on_click=tab.act, args=deleting)
