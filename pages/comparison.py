"""The comparison page."""

import streamlit as st

from evenhand.analyses.comparison import section as views
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.errors import InputError
from evenhand.models.loading import may_run_code
from evenhand.text.wording import series
from pages.parts.attachments import MODEL_TYPES
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.permissions import refusal_of
from pages.parts.results import choose, open_page, show_caveats, shown_errors
from pages.parts.text import plain
from pages.parts.visitors import current_workspace
from pages.parts.workspace import Workspace


def ask_for_trust(measures: list[str]) -> bool:
    """Whether these files may be loaded: they run no code, or the user vouches for them."""
    risky = [name for name in measures if may_run_code(name)]
    if not risky:
        return True
    if refusal := refusal_of("pickle"):
        raise InputError(refusal)
    return st.checkbox(
        f"Loading {plain(series(risky))} runs the code inside. I trust whoever made it."
    )


def choose_models(workspace: Workspace) -> None:
    current = list(workspace.draft.get("compare", []))
    sample_models = []
    if workspace.sample:
        paths = sorted(workspace.files.glob("*.joblib"))
        sample_models = [path.name for path in paths if path.name != workspace.draft["model"]]
    with st.container(border=True), shown_errors():
        known = list(dict.fromkeys([*current, *sample_models]))
        kept = st.multiselect("Models to compare with", known, current) if known else []
        uploads = st.file_uploader("Other models", MODEL_TYPES, accept_multiple_files=True)
        is_trusted = ask_for_trust([upload.name for upload in uploads])
        has_changed = kept != current or bool(uploads)
        if st.button("Compare", type="primary", disabled=not (is_trusted and has_changed)):
            added = [workspace.attach(upload.name, upload.getvalue()) for upload in uploads]
            workspace.audit_with(compare=list(dict.fromkeys([*kept, *added])))
            st.rerun()


audit = open_page("Comparison", "How would another model treat the same people?")
workspace = current_workspace()
if audit.comparisons:
    show_caveats(whose_decisions(audit))
    comparisons = {comparison.model: comparison for comparison in audit.comparisons}
    with st.container(horizontal=True):
        other = comparisons[choose("Other model", list(comparisons), "about")]
        measures = {views.MEASURES[name].title: name for name in views.group_measures(other)}
        measure = measures[choose("Measure", list(measures), "measure")] if measures else None
    if measure:
        show_chart(views.change_chart(other.changes, measure, other.model))
    show_table(views.comparison_table(other, by_group=False))
    if other.movements:
        show_table(views.movement_table(other))
    if measure:
        with st.expander("Every measure, group by group", icon=":material/table:"):
            show_table(views.comparison_table(other, by_group=True))
elif not workspace.is_auditing:
    if audit.scope.model:
        st.info("No other model has been compared.", icon=":material/info:")
    else:
        st.info("A comparison needs an audit of a model.", icon=":material/info:")
if workspace.can_ask_model and audit.scope.model:
    choose_models(workspace)
show_method(audit, "comparison")
