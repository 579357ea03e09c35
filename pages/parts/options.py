"""One row's counterfactuals, in words."""

from collections.abc import Sequence

import streamlit as st

from evenhand.analyses.counterfactuals.findings import categories_in_words
from evenhand.analyses.counterfactuals.results import Counterfactual
from evenhand.analyses.counterfactuals.section import option_in_words
from evenhand.analyses.reasons.results import Reason
from evenhand.analyses.reasons.section import NO_REASON, UNSETTLED, reasons_in_words
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.result import Audit, words_of
from evenhand.text.wording import amount
from pages.parts.text import plain


def choose_row(audit: Audit) -> int | str:
    """Ask for a row's position or id, starting from the first that was declined and searched.

    Any other position, and an id, is kept in the address.
    """
    declined = (entry.row for entry in audit.counterfactuals if entry.direction == "better")
    with st.container(horizontal=True):
        row = st.number_input(
            "Row of the data, counted from 0",
            min_value=0,
            max_value=audit.scope.rows_in_file - 1,
            value=next(declined, 0),
            key="row",
            bind="query-params",
            width=320,
        )
        if audit.definition.get("id"):
            typed_id = st.text_input("Or its id", key="id", bind="query-params", width=320)
            return typed_id.strip() or row
    return row


def show_options(
    audit: Audit, entries: Sequence[Counterfactual], unlisted: Sequence[str] = ()
) -> None:
    """Show the options. `unlisted` are the inputs whose categories came from the data alone."""
    if not entries:
        absence = rows_left_out_in_words(audit) or "This person was not among those searched."
        st.info(absence, icon=":material/info:")
    words = words_of(audit)
    has_approval = audit.scope.approved is not None
    for entry in entries:
        with st.container(border=True, gap="xsmall"):
            st.markdown(plain(option_in_words(entry, words, has_approval)))
            if entry.distance is not None:
                st.caption(f"Distance {amount(entry.distance)}")
    for caveat in categories_in_words(unlisted, words) if entries else ():
        st.caption(plain(caveat))


def show_reasons(
    audit: Audit, reasons: Sequence[Reason], band: str | None, is_settled: bool | None
) -> None:
    st.subheader("Principal reasons", anchor=False)
    person = words_of(audit).terms.person
    items = [f"1. {plain(text)}" for text in reasons_in_words(audit, reasons)]
    st.markdown("\n".join(items) or f"This {person} {NO_REASON}.")
    caption = f"What counted against this {person}, compared with a typical one."
    if band:
        caption += f" Score band: {plain(band)}."
    st.caption(caption)
    # An older audit does not say.
    if is_settled is False:
        st.warning(UNSETTLED, icon=":material/warning:")
