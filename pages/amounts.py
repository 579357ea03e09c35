"""The page of amounts."""

import streamlit as st

from evenhand.analyses.amounts import section as views
from evenhand.analyses.controls.gaps_section import coefficient_tables
from evenhand.analyses.controls.words import GapWords
from pages.parts.display import show_blocks, show_method
from pages.parts.results import choose, open_page, stop_unless
from pages.parts.text import plain

audit = open_page(views.TITLE, "Do groups get different rates, premiums, limits or pay?")
by_column = {amount.column: GapWords(audit, amount) for amount in audit.amounts}
if not audit.definition.get("amounts"):
    st.info("Choose amounts under Like for like, on Set up.", icon=":material/info:")
stop_unless(any(told.gaps for told in by_column.values()), audit, "amounts")

with st.container(horizontal=True):
    told = by_column[choose("Amount", list(by_column), "amount", lambda key: by_column[key].name)]
    grouping = choose("Grouping", told.groupings, "about", told.words.grouping)
st.markdown(plain(views.amount_in_words(told)))
show_blocks(views.amount_blocks(told, grouping))
st.caption(views.VERDICTS_EXPLAINED)
if coefficients := coefficient_tables(told, grouping):
    with st.expander("The controls' coefficients", icon=":material/table:"):
        show_blocks(coefficients)
show_method(audit, "amounts")
