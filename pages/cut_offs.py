"""The cut-offs page."""

import streamlit as st

from evenhand.analyses.cut_offs import section as views
from evenhand.analyses.cut_offs.closing_section import closing_table, unclosed_in_words
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, show_caveats, stop_unless
from pages.parts.text import plain

audit = open_page(
    "Cut-offs", f"How much of a gap comes from where the line is drawn? {views.MEANING}"
)
stop_unless(audit.cut_offs, audit, "cut_offs")
curves = audit.cut_offs
assert curves is not None
show_caveats(views.caveats(audit, curves))

grouping = None
if names := views.groupings_of(curves):
    grouping = choose("Grouping", names, "about")
    show_chart(views.ratio_plot(audit, curves, grouping))
if table := closing_table(audit, curves):
    show_table(table)
for sentence in unclosed_in_words(audit):
    st.markdown(plain(sentence))
plots = views.overall_plots(audit, curves)
for column, plot in zip(st.columns(len(plots)), plots, strict=True):
    with column:
        show_chart(plot)
with st.expander("Figures and intervals", icon=":material/table:"):
    show_table(views.cut_off_table(audit, curves, grouping))
    if grouping is not None:
        show_table(views.ratio_table(audit, curves, grouping))
show_method(audit, "cut_offs")
