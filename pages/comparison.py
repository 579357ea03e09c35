"""The comparison page."""

import streamlit as st

from evenhand.analyses.comparison import section as views
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import words_of
from pages.parts import tab
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.other_models import choose_models
from pages.parts.results import can_edit, choose, open_kept_audit, show_caveats

kept = open_kept_audit("Comparison", "How would another model treat the same people?")
audit = kept.audit
workspace = tab.current_workspace()
if audit.comparisons:
    show_caveats(whose_decisions(audit))
    words = words_of(audit)
    comparisons = {comparison.model: comparison for comparison in audit.comparisons}
    with st.container(horizontal=True):
        other = comparisons[choose("Other model", list(comparisons), "about")]
        measures = {
            views.MEASURES[name].title_in(words): name for name in views.group_measures(other)
        }
        measure = measures[choose("Measure", list(measures), "measure")] if measures else None
    if measure:
        show_chart(views.change_chart(other, measure, words))
    show_table(views.comparison_table(other, words, by_group=False))
    if other.movements:
        show_table(views.movement_table(other, words))
    if measure:
        with st.expander("Every measure, group by group", icon=":material/table:"):
            show_table(views.comparison_table(other, words, by_group=True))
elif not workspace.is_auditing:
    if audit.scope.model:
        st.info("No other model has been compared.", icon=":material/info:")
    else:
        st.info("A comparison needs an audit of a model.", icon=":material/info:")
if can_edit(workspace, kept) and audit.scope.model:
    with st.container(border=True):
        choose_models(workspace, audit)
show_method(audit, "comparison")
