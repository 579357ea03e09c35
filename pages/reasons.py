"""The reasons page."""

import streamlit as st

from evenhand.analyses.reasons import section as views
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.analyses.stored import rows_left_out_in_words
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, show_caveats, stop_unless

audit = open_page("Reasons", "What would declined applicants be told?")
stop_unless(audit.reason_summary, audit, "reasons")
summary = audit.reason_summary
assert summary is not None
show_caveats(whose_decisions(audit))
st.caption(f"{views.MEANING} {views.coverage_in_words(summary)}")
stop_unless(summary.shares, audit, "reasons")
show_chart(views.reason_chart(summary))

groupings = list(dict.fromkeys(group.grouping for group in summary.groups))
if groupings:
    st.header("Do groups get different reasons?", anchor=False)
    with st.container(horizontal=True):
        grouping = choose("Grouping", groupings, "about")
        feature = choose("Reason", list(summary.shares), "reason")
    show_chart(views.reason_group_chart(summary, grouping, feature))
    for table in views.reason_tables(summary, grouping):
        show_table(table)
if left_out := rows_left_out_in_words(audit, "each row's reasons"):
    st.caption(left_out)
else:
    st.page_link("case.py", label="See one row's reasons", icon=":material/arrow_forward:")
show_method(audit, "reasons")
