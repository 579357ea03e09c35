"""The groups page."""

import streamlit as st

from evenhand.analyses.groups import section as groups
from evenhand.analyses.groups.words import METRICS
from evenhand.analyses.reconciliation import section as reconciliation
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, stop_unless
from pages.parts.text import plain

audit = open_page("Groups", "Who is approved, and for whom is the model wrong?")
stop_unless(audit.groups, audit, "groups")

grouping = choose("Grouping", [summary.name for summary in audit.groupings], "about")
st.markdown(plain(groups.reference_in_words(audit, grouping)))
if warning := groups.small_n_in_words(audit, grouping):
    st.warning(plain(warning), icon=":material/warning:")
if withheld := groups.outcomes_in_words(audit, grouping):
    st.info(plain(withheld), icon=":material/info:")

metrics = groups.measured(audit, grouping)
if metrics:
    metric = st.segmented_control(
        "Metric",
        metrics,
        default=metrics[0],
        required=True,
        format_func=lambda name: METRICS[name].title,
        label_visibility="collapsed",
    )
    show_chart(groups.metric_chart(audit, grouping, metric))
    if metric == "impact_ratio":
        st.caption(
            "**Flagged**: below the screen, and unlikely to be chance. **Clear**: the whole "
            "interval is at or above the screen. **Inconclusive**: neither. **Declined more "
            "often**: the denial ratio is past the screen, and unlikely to be chance. The screen "
            "is a heuristic, not a legal standard."
        )
if classes := groups.predicted_classes(audit, grouping):
    predicted_class = choose("Class", classes, "class")
    show_chart(groups.class_chart(audit, grouping, predicted_class))

with st.expander("Counts and intervals", icon=":material/table:", expanded=not metrics):
    for table in groups.group_tables(audit, grouping):
        show_table(table)
show_method(audit, "groups")

if reconciled := audit.reconciliation:
    st.header(reconciliation.TITLE, anchor=False)
    st.markdown(plain(reconciliation.reconciliation_in_words(audit, reconciled)))
    if reconciled.overrides.total:
        show_table(reconciliation.override_table(reconciled, grouping))
    show_method(audit, "reconciliation")
