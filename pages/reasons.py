"""The reasons page."""

import streamlit as st

from evenhand.analyses.reasons import section as views
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.result import words_of
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, show_caveats, stop_unless

audit = open_page("Reasons", "What would people be told about an unfavourable decision?")
stop_unless(audit.reason_summary, audit, "reasons")
summary = audit.reason_summary
assert summary is not None
show_caveats(whose_decisions(audit))
words = words_of(audit)
st.caption(f"{views.meaning_in_words(words)} {views.coverage_in_words(summary, words)}")
stop_unless(summary.shares, audit, "reasons")
show_chart(views.reason_chart(audit, summary))

groupings = list(dict.fromkeys(group.grouping for group in summary.groups))
if groupings:
    st.header("Do groups get different reasons?", anchor=False)
    with st.container(horizontal=True):
        grouping = choose("Grouping", groupings, "about", words.grouping)
        reason = choose("Reason", list(summary.shares), "reason", views.reason_titles(audit))
    show_chart(views.reason_group_chart(audit, summary, grouping, reason))
    for table in views.reason_tables(audit, summary, grouping):
        show_table(table)
if left_out := rows_left_out_in_words(audit, f"each {words.terms.person}'s reasons"):
    st.caption(left_out)
else:
    st.page_link("case.py", label="See one person's reasons", icon=":material/arrow_forward:")
show_method(audit, "reasons")
