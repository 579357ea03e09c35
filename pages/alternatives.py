"""The alternatives page."""

import streamlit as st

from evenhand.analyses.alternatives import section as views
from evenhand.analyses.alternatives.findings import alternative_finding, variant_in_words
from evenhand.analyses.alternatives.results import CANDIDATE_FILE, Alternatives
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.groups.results import has_ratio
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.definition import definition_from
from evenhand.result import Audit
from evenhand.storage.files import SourceFile
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.progress import watched_answer
from pages.parts.results import open_page, show_caveats, shown_errors, stop_unless
from pages.parts.text import plain
from pages.parts.visitors import current_workspace
from pages.parts.workspace import Workspace


def ask_for_search(workspace: Workspace, audit: Audit) -> None:
    settings = definition_from(audit.definition).alternatives or AlternativeSettings()
    compared = [one for one in audit.groups if has_ratio(one)]
    groups = {
        f"{one.grouping}: {one.group}": {"grouping": one.grouping, "group": one.group}
        for one in compared
    }
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        group = st.selectbox(
            "For the group", list(groups), None, placeholder="The one furthest behind"
        )
        meaning = "AUROC is 0.5 for a guess and 1 for a perfect ranking."
        loss = st.number_input(
            "AUROC that may be lost", 0.0, 0.5, settings.max_loss, 0.005, "%.3f", help=meaning
        )
        number = st.number_input("Models to try", 1, 200, settings.candidates, 10)
        is_asked = st.button("Search", type="primary", icon=":material/search:")
    if is_asked:
        with shown_errors():
            workspace.audit_with(
                alternatives={"max_loss": loss, "candidates": number} | groups.get(group or "", {})
            )
            st.rerun()


def offer_download(workspace: Workspace, found: Alternatives) -> None:
    trials = {variant_in_words(one.variant): one for one in found.trials if one.problem is None}
    chosen = (
        0
        if found.chosen is None
        else list(trials).index(variant_in_words(found.trials[found.chosen].variant))
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("A candidate to download", list(trials), chosen, width=560)
        if name is None or not (
            st.button("Fit it on all rows") or st.session_state.get("candidate") == name
        ):
            return
        st.session_state["candidate"] = name
        job = watched_answer(
            workspace,
            "candidate",
            keys=workspace.audited_keys,
            variant=trials[name].variant.model_dump(),
        )
        if job.result:
            path = workspace.folder / "candidates" / SourceFile.model_validate_json(job.result).name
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
workspace, found = current_workspace(), audit.alternatives
if audit.scope.model is None:
    st.info(
        "Alternatives are variants of a model, and this audit has no model.", icon=":material/info:"
    )
    st.stop()
if workspace.can_ask_model:
    ask_for_search(workspace, audit)
if found is None and "alternatives" not in audit.unavailable and not workspace.is_auditing:
    st.info(
        "No search has been run. It refits the model many times, so it runs only on request.",
        icon=":material/info:",
    )
stop_unless(found, audit, "alternatives")
assert found is not None

finding = alternative_finding(found)
st.markdown(f"**{plain(finding.headline)}** {plain(finding.detail)}")
show_chart(views.trial_plot(found))
if found.changes:
    show_table(views.confirmation_table(found))
with st.expander("What was tried", icon=":material/table:"):
    show_table(views.trial_table(found))
if workspace.can_ask_model:
    offer_download(workspace, found)
show_method(audit, "alternatives")
