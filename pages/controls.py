"""The page of adjusted gaps, strata and matched pairs."""

from functools import partial

import streamlit as st

from evenhand.analyses.controls import section as views
from evenhand.analyses.controls.gaps_section import coefficient_tables, gap_blocks
from evenhand.analyses.controls.view import PAIRS
from evenhand.analyses.controls.words import GapWords
from evenhand.report.csv_tables import csv_table
from pages.parts import tab
from pages.parts.display import show_blocks, show_method
from pages.parts.downloads import audit_download_button
from pages.parts.results import choose, open_kept_audit, stop_unless
from pages.parts.text import plain

kept = open_kept_audit(views.TITLE, "Does a gap remain among people who are otherwise alike?")
audit = kept.audit
told = GapWords(audit)
if not told.definition.controls and not told.definition.within:
    st.info("Choose controls or products under Like for like, on Set up.", icon=":material/info:")
stop_unless(told.gaps, audit, "controls")

grouping = choose("Grouping", told.groupings, "about", told.words.grouping)
show_blocks(gap_blocks(told, grouping, "controls"))
if coefficients := coefficient_tables(told, grouping):
    with st.expander("The controls' coefficients", icon=":material/table:"):
        show_blocks(coefficients)
show_blocks(views.strata_blocks(told, grouping))
st.caption(plain(views.verdicts_explained(told)))

if pairs := views.pair_blocks(told, grouping):
    st.header("Which files should be reviewed?", anchor=False)
    show_blocks(pairs)
    if audit.matched_pairs:
        mark = tab.current_workspace().mark_for(kept)
        content = partial(csv_table, audit, PAIRS)
        audit_download_button(mark, "Download the pairs", PAIRS.file_name, content)
show_method(audit, "controls")
