"""The alternatives page."""

import streamlit as st

from evenhand.analyses.alternatives import section as views
from evenhand.analyses.alternatives.findings import alternative_finding
from evenhand.analyses.alternatives.results import CANDIDATE_FILE, Alternatives
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.groups.results import has_ratio
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, definition_of, words_of
from evenhand.storage.files import SourceFile, read_file
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital
from pages.parts import tab
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.downloads import audit_download_button
from pages.parts.progress import answer_to
from pages.parts.rerun import rerun_button, show_problem
from pages.parts.results import can_edit, open_kept_audit, show_caveats, stop_unless
from pages.parts.text import plain
from pages.work.audits import AuditInputs
from pages.work.workspace import Workspace


def ask_for_search(audit: Audit) -> None:
    settings = definition_of(audit).alternatives or AlternativeSettings()
    words = words_of(audit)
    groups = {
        f"{capital(words.grouping(entry.grouping))}: {words.group_label(entry.group)}": {
            "grouping": entry.grouping,
            "group": entry.group,
        }
        for entry in audit.groups
        if has_ratio(entry) and not entry.is_probable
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
        keys: dict[str, object] = {"max_loss": loss, "candidates": candidates}
        if group:
            keys.update(groups[group])
        answers = {"alternatives": keys, "searches_alternatives": True}
        rerun_button(
            "Search",
            "search",
            "searching for alternatives",
            lambda draft: draft.with_answers(answers),
            type="primary",
            icon=":material/search:",
        )
    show_problem("search", None, keys)


def offer_download(
    workspace: Workspace, inputs: AuditInputs, alternatives: Alternatives, words: Words, mark: str
) -> None:
    """Let the user fit one of the variants that were tried, and download it."""
    variants = [trial.variant for trial in alternatives.trials if trial.problem is None]
    if not variants:
        return
    index = 0
    if alternatives.chosen is not None:
        index = variants.index(alternatives.trials[alternatives.chosen].variant)
    # Numbered, since the browser tells options apart by their text alone.
    titles = [
        f"{number}. {views.variant_title(one, words)}"
        for number, one in enumerate(variants, start=1)
    ]
    chosen = st.selectbox(
        "A candidate to download", range(len(variants)), index, format_func=titles.__getitem__
    )
    st.caption(plain(titles[chosen]))
    variant = variants[chosen].model_dump(mode="json")
    # A button is true for one run of the page only, and the fit takes several.
    if st.button("Fit it on all the data"):
        workspace.jobs.forget("candidate")
        st.session_state["candidate"] = (inputs, variant)
    if st.session_state.get("candidate") != (inputs, variant):
        return
    job = answer_to(workspace, "candidate", inputs, variant=variant)
    if job.result:
        path = workspace.folder / "candidates" / SourceFile.model_validate_json(job.result).name
        audit_download_button(mark, "Download the model", CANDIDATE_FILE, lambda: read_file(path))
    if job.error:
        tab.show_error(job.error.in_form)
    st.caption(
        "It is a scikit-learn pipeline, saved with joblib. Set its cut-off and audit it on fresh "
        "data before use."
    )


kept = open_kept_audit(
    "Alternatives", "Is there a model that treats a group more evenly, and performs about as well?"
)
audit = kept.audit
show_caveats(whose_decisions(audit))
workspace = tab.current_workspace()
alternatives = audit.alternatives
if audit.scope.model is None:
    st.info(
        "Alternatives are variants of a model, and this audit has no model.", icon=":material/info:"
    )
    tab.end_page()
if can_edit(workspace, kept):
    ask_for_search(audit)
if alternatives is None and "alternatives" not in audit.unavailable and not workspace.is_auditing:
    st.info(
        "No search has been run. It refits the model many times, so it runs only on request.",
        icon=":material/info:",
    )
stop_unless(alternatives, audit, "alternatives")
assert alternatives is not None

words = words_of(audit)
finding = alternative_finding(alternatives, words)
st.markdown(f"**{plain(finding.headline)}**")
show_chart(views.trial_plot(alternatives, words))
st.markdown(plain(finding.detail))
if alternatives.changes:
    show_table(views.confirmation_table(alternatives, words))
with st.expander("What was tried", icon=":material/table:"):
    show_table(views.trial_table(alternatives, words))
if inputs := workspace.inputs_to_ask(kept):
    offer_download(workspace, inputs, alternatives, words, workspace.mark_for(kept))
show_method(audit, "alternatives")
