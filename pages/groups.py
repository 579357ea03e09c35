"""The groups page."""

import streamlit as st

from evenhand.analyses.groups import section as groups
from evenhand.analyses.groups import tables_section as tables
from evenhand.analyses.groups.unknown_findings import unsettled_by_unknown
from evenhand.analyses.groups.verdict_words import verdicts_explained
from evenhand.analyses.groups.words import METRICS
from evenhand.analyses.reconciliation import section as reconciliation
from evenhand.analyses.reconciliation.view import RECONCILIATION_VIEW
from evenhand.result import definition_of, words_of
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, show_basis, stop_unless
from pages.parts.text import plain, plain_label

audit = open_page("Groups", "How is each group treated, and for whom is the model wrong?")
stop_unless(audit.groups, audit, "groups")

words = words_of(audit)
groupings = [summary.name for summary in audit.groupings]
grouping = choose("Grouping", groupings, "about", words.grouping)
st.markdown(plain(groups.reference_in_words(audit, grouping)))
if estimation := groups.estimation_in_words(audit, grouping):
    st.info(plain(estimation), icon=":material/info:")
if warning := groups.small_n_in_words(audit, grouping):
    st.warning(plain(warning), icon=":material/warning:")
if withheld := groups.outcomes_in_words(audit, grouping):
    st.info(plain(withheld), icon=":material/info:")
if unsettled := unsettled_by_unknown(tables.groups_of(audit, grouping), words):
    st.info(
        plain(f"{unsettled} The bounds are under Counts and intervals."), icon=":material/info:"
    )

metrics = tables.measured(audit, grouping)
if metrics:
    metric = st.segmented_control(
        "Metric",
        metrics,
        default=metrics[0],
        required=True,
        format_func=lambda name: plain_label(METRICS[name].title_in(words)),
        label_visibility="collapsed",
    )
    show_chart(groups.metric_chart(audit, grouping, metric))
    if metric == "impact_ratio":
        st.caption(plain(verdicts_explained(words)))
if classes := tables.predicted_classes(audit, grouping):
    predicted_class = choose("Class", classes, "class", words.value)
    show_chart(groups.class_chart(audit, grouping, predicted_class))

with st.expander("Counts and intervals", icon=":material/table:", expanded=not metrics):
    for table in tables.group_tables(audit, grouping):
        show_table(table)
show_method(audit, "groups")

if reconciled := audit.reconciliation:
    st.header(reconciliation.TITLE, anchor=False)
    show_basis(audit, RECONCILIATION_VIEW)
    st.markdown(plain(reconciliation.reconciliation_in_words(audit, reconciled)))
    if reconciled.overrides.total and grouping not in definition_of(audit).probable_groupings:
        show_chart(reconciliation.override_chart(audit, reconciled, grouping))
        show_table(reconciliation.override_table(audit, reconciled, grouping))
    show_method(audit, "reconciliation")
