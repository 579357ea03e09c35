"""The alternatives page."""

import streamlit as st

from evenhand.analyses.alternatives import section as views
from evenhand.analyses.alternatives.findings import alternative_finding, variant_in_words
from evenhand.analyses.alternatives.results import CANDIDATE_FILE, Alternatives
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.groups.results import has_ratio
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, definition_of
from evenhand.storage.files import SourceFile
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.progress import watched_answer
from pages.parts.results import open_page, show_caveats, shown_errors, stop_unless
from pages.parts.text import plain
from pages.parts.visitors import current_workspace
from pages.parts.workspace import Workspace


def ask_for_search(workspace: Workspace, audit: Audit) -> None:
    settings = definition_of(audit).alternatives or AlternativeSettings()
    groups = {
        f"{entry.grouping}: {entry.group}": {"grouping": entry.grouping, "group": entry.group}
        for entry in audit.groups
        if has_ratio(entry)
    }
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        group = st.selectbox(
            "For the group", list(groups), index=None, placeholder="The one furthest behind"
        )
        meaning = "AUROC is 0.5 for a guess and 1 for a perfect ranking."
        loss = st.number_input(
            "AUROC that may be lost",
            min_value=0.0,
            max_value=0.5,
            value=settings.max_loss,
            step=0.005,
            format="%.3f",
            help=meaning,
        )
        candidates = st.number_input(
            "Models to try", min_value=1, max_value=200, value=settings.candidates, step=10
        )
        is_asked = st.button("Search", type="primary", icon=":material/search:")
    if is_asked:
        keys: dict[str, object] = {"max_loss": loss, "candidates": candidates}
        if group:
            keys.update(groups[group])
        with shown_errors():
            workspace.audit_with(alternatives=keys)
            st.rerun()


def offer_download(workspace: Workspace, alternatives: Alternatives) -> None:
    """Let the user fit one of the variants that were tried, and download it."""
    variants = {
        variant_in_words(trial.variant): trial.variant
        for trial in alternatives.trials
        if trial.problem is None
    }
    names = list(variants)
    index = 0
    if alternatives.chosen is not None:
        chosen = alternatives.trials[alternatives.chosen]
        index = names.index(variant_in_words(chosen.variant))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("A candidate to download", names, index, width=560)
        if name is None:
            return
        # A button is true for one run of the page only, and the fit takes several.
        if st.button("Fit it on all rows"):
            st.session_state["candidate"] = name
        if st.session_state.get("candidate") != name:
            return
        variant = variants[name].model_dump()
        job = watched_answer(workspace, "candidate", keys=workspace.audited_keys, variant=variant)
        if job.result:
            file = SourceFile.model_validate_json(job.result)
            path = workspace.folder / "candidates" / file.name
            st.download_button(
                "Download the model",
                path.read_bytes,
                CANDIDATE_FILE,
                icon=":material/download:",
                on_click="ignore",
            )
    if job.error:
        st.error(plain(job.error), icon=":material/error:")
    st.caption(
        "It is a scikit-learn pipeline, saved with joblib. Set its cut-off and audit it on fresh "
        "data before use."
    )


audit = open_page(
    "Alternatives", "Is there a model that treats a group more evenly, and performs about as well?"
)
show_caveats(whose_decisions(audit))
workspace = current_workspace()
alternatives = audit.alternatives
if audit.scope.model is None:
    st.info(
        "Alternatives are variants of a model, and this audit has no model.", icon=":material/info:"
    )
    st.stop()
if workspace.can_ask_model:
    ask_for_search(workspace, audit)
if alternatives is None and "alternatives" not in audit.unavailable and not workspace.is_auditing:
    st.info(
        "No search has been run. It refits the model many times, so it runs only on request.",
        icon=":material/info:",
    )
stop_unless(alternatives, audit, "alternatives")
assert alternatives is not None

finding = alternative_finding(alternatives)
st.markdown(f"**{plain(finding.headline)}** {plain(finding.detail)}")
show_chart(views.trial_plot(alternatives))
if alternatives.changes:
    show_table(views.confirmation_table(alternatives))
with st.expander("What was tried", icon=":material/table:"):
    show_table(views.trial_table(alternatives))
if workspace.can_ask_model:
    offer_download(workspace, alternatives)
show_method(audit, "alternatives")
