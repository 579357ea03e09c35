"""The offer of the usual settings for a file of a known kind."""

import streamlit as st

from evenhand.worker.preview import Preview
from pages.parts import tab
from pages.parts.text import plain
from pages.work import actions
from pages.work.draft import Draft
from pages.work.hmda import usual_settings


def offer_usual_settings(draft: Draft, preview: Preview) -> None:
    usual = usual_settings(preview)
    if usual is None:
        return
    is_in_use = usual.are_in(draft)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            if is_in_use:
                text = ":material/check: The usual HMDA settings are in the form below."
            else:
                text = "This file has the columns of the public **HMDA register**."
            st.markdown(text, width="stretch")
            arguments = ("usual", actions.take_usual_settings, usual)
            st.button(
                "Use the usual settings", on_click=tab.act, args=arguments, disabled=is_in_use
            )
        # They are in sight until groups have been chosen, by this button or otherwise.
        with st.expander("What they are", expanded="protected" not in draft.answers):
            lines = [f"- **{topic}:** {plain(text)}" for topic, text in usual.in_words.items()]
            st.markdown("\n".join(lines))
        tab.show_refusal("usual")
