"""Writing, showing and deleting the analyst's responses and conclusion."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from evenhand.records import Finding, Matter
from evenhand.report.responses import Response, response_id
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.text import plain
from pages.work import actions
from pages.work.form.questions import Question

CONCLUSION = Question("Your conclusion, which the report prints on page one", ("conclusion",))


@dataclass(frozen=True)
class _Unsaved:
    """A text that this tab has typed and not saved."""

    text: str
    # The saved text that was on show when the typing began.
    seen: str


def offer_to_respond(subject: Matter | Finding, response: Response | None) -> None:
    name = f"response/{response_id(subject)}"

    def save(text: str, seen: str) -> None:
        tab.act(name, actions.respond, subject, text, seen)

    label = "Your response, which the report prints beside it"
    _ask("Respond", label, name, response.text if response else "", save)


def offer_to_conclude(conclusion: str) -> None:
    def save(text: str, seen: str) -> None:
        tab.act("conclusion", actions.rewrite, CONCLUSION, text.strip(), seen)

    _ask("Write your conclusion", CONCLUSION.label, "conclusion", conclusion, save)


def _ask(title: str, label: str, name: str, saved: str, save: Callable[[str, str], None]) -> None:
    """Ask for a text. What is typed stays in this tab, on any page, until it is saved."""
    memory = f"unsaved/{tab.current_workspace().draft.work}/{name}"
    unsaved: _Unsaved | None = st.session_state.get(memory)
    if unsaved is not None and unsaved.text.strip() == saved.strip():
        del st.session_state[memory]
        unsaved = None
    text = unsaved.text if unsaved else saved
    seen = unsaved.seen if unsaved else saved
    is_overtaken = seen != saved
    bound = Bound(name, text)

    def remember(typed: str) -> None:
        st.session_state[memory] = _Unsaved(typed, seen)

    def save_typed() -> None:
        save(st.session_state.get(bound.key, text), saved)

    with st.popover(title, type="tertiary"):
        st.text_area(label, text, key=bound.key, width=420, on_change=bound.on_change(remember))
        # The key follows the saved text, so that no click replaces one that came after it.
        key = f"{name}/save/{hash(saved)}"
        st.button("Replace the saved text" if is_overtaken else "Save", key, on_click=save_typed)
    if is_overtaken:
        st.warning(
            "The saved text has changed since you began, as from another tab. Yours is not saved: "
            f"it is still under “{title}”.",
            icon=":material/history:",
        )
    elif unsaved is not None:
        st.caption("Not saved yet", width="content")


def show_response(response: Response, subject: Matter | Finding | None, can_edit: bool) -> None:
    """Show a response. One that no longer answers what is shown can be confirmed or deleted."""
    st.markdown(f"> **{response.heading}:** {plain(response.text)}")
    place = f"shown response/{response.id}"
    tab.show_refusal(place)
    if not response.remark:
        return
    st.warning(plain(response.remark), icon=":material/history:")
    if not can_edit:
        return
    with st.container(horizontal=True):
        if subject is not None:
            confirming = (place, actions.respond, subject, response.text, response.text)
            st.button("It still holds", f"confirm/{response.id}", on_click=tab.act, args=confirming)
        deleting = (place, actions.delete_response, response.id, response.text)
        st.button("Delete the response", f"delete/{response.id}", on_click=tab.act, args=deleting)
