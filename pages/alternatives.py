"""The alternatives page."""

from functools import partial

import streamlit as st

from evenhand.analyses.alternatives import section as views
from evenhand.analyses.alternatives.findings import alternative_finding
from evenhand.analyses.alternatives.results import CANDIDATE_FILE, Alternatives, SavedCandidate
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.alternatives.words import harm_in_words
from evenhand.analyses.groups.results import has_ratio
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, definition_of, words_of
from evenhand.storage.files import read_file
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, spell
from pages.parts import tab
from pages.parts.display import show_blocks, show_chart, show_method, show_table
from pages.parts.downloads import audit_download_button
from pages.parts.progress import answer_to
from pages.parts.rerun import rerun_button, show_problem
from pages.parts.results import can_edit, open_kept_audit, show_caveats, stop_unless
from pages.parts.text import plain
from pages.work import actions
from pages.work.audits import AuditInputs, KeptAudit
from pages.work.form.more import TRAIN_WITH_GROUPS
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
        with_groups = st.checkbox(
            TRAIN_WITH_GROUPS.label, settings.train_with_groups, help=TRAIN_WITH_GROUPS.help
        )
        keys: dict[str, object] = {
            "max_loss": loss,
            "candidates": candidates,
            "train_with_groups": with_groups,
        }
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


def titles_of(alternatives: Alternatives, words: Words) -> dict[int, str]:
    """Name each trial that was fitted, by its position, with those of the frontier first.

    They are numbered, since the browser tells options apart by their text alone.
    """
    frontier = alternatives.frontier or ()
    titles = {point.trial: views.point_title(alternatives, point, words) for point in frontier}
    for position, trial in enumerate(alternatives.trials):
        if position not in titles and trial.problem is None:
            titles[position] = f"{len(titles) + 1}. {views.variant_title(trial.variant, words)}"
    return titles


def take_clicked_point(alternatives: Alternatives, key: str) -> None:
    """Make the point that was clicked in the plot the choice of the list under `key`."""
    clicked = [(one["x"], one["y"]) for one in st.session_state[f"{key}/plot"].selection.points]
    for point in alternatives.frontier or ():
        if views.place_of(point) in clicked:
            st.session_state[key] = point.trial


def choose_trial(alternatives: Alternatives, words: Words, key: str) -> int | None:
    """Let the user choose a model that was tried, and show what it does to each group."""
    titles = titles_of(alternatives, words)
    if not titles:
        return None
    if key not in st.session_state and alternatives.chosen is not None:
        st.session_state[key] = alternatives.chosen
    position = st.selectbox(
        "A model to look at", list(titles), format_func=titles.__getitem__, key=key
    )
    st.caption(plain(titles[position]))
    point = next((one for one in alternatives.frontier or () if one.trial == position), None)
    if point is not None:
        for sentence in harm_in_words(point.changes, words):
            st.warning(plain(sentence), icon=":material/warning:")
        show_blocks(views.point_tables(alternatives, point, words))
    elif position == alternatives.chosen:
        show_blocks(views.chosen_tables(alternatives, words))
    else:
        st.caption("It was not measured on the confirming rows. Its figures are in the list below.")
    return position


def offer_candidate(
    workspace: Workspace, kept: KeptAudit, inputs: AuditInputs, question: dict[str, object]
) -> None:
    """Let the user fit a variant, and then download it or audit it."""
    # A button is true for one run of the page only, and the fit takes several.
    if st.button("Fit it on all the data"):
        workspace.jobs.forget("candidate")
        st.session_state["candidate"] = (inputs, question)
    if st.session_state.get("candidate") != (inputs, question):
        return
    job = answer_to(workspace, "candidate", inputs, **question)
    if job.error:
        tab.show_error(job.error.in_form)
    if not job.result:
        return
    candidate = SavedCandidate.model_validate_json(job.result)
    path = workspace.folder / "candidates" / candidate.name

    def set_up_audit() -> None:
        tab.act("candidate", actions.take_candidate, read_file(path), candidate.cut_off)
        if tab.refusal_at("candidate") is None:
            tab.go_to("setup.py")

    with st.container(horizontal=True):
        mark = workspace.mark_for(kept)
        audit_download_button(mark, "Download the model", CANDIDATE_FILE, lambda: read_file(path))
        if can_edit(workspace, kept) and workspace.is_current(kept):
            meaning = (
                "Opens Set up with this model and these settings. Undo brings this audit back."
            )
            tab.button("Audit it in full", "audit candidate", set_up_audit, help=meaning)
    tab.show_refusal("candidate")
    cut_offs = [
        f"It approves about the same share if you {key.replace('_', ' ')} {spell(value)}."
        for key, value in candidate.cut_off.items()
    ]
    about = "It is a scikit-learn pipeline, saved with joblib, and loads without Evenhand."
    st.caption(" ".join([about, *cut_offs, "Audit it on fresh data before use."]))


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
# A choice belongs to one search.
key = f"alternative/{hash(alternatives.model_dump_json())}"
on_click = partial(take_clicked_point, alternatives, key)
show_chart(views.leading_plot(alternatives, words), (f"{key}/plot", on_click))
st.markdown(plain(finding.detail))
if alternatives.frontier:
    show_table(views.frontier_table(alternatives, words))
position = choose_trial(alternatives, words, key)
if position is not None and (inputs := workspace.inputs_to_ask(kept)):
    variant = alternatives.trials[position].variant.model_dump(mode="json")
    offer_candidate(
        workspace, kept, inputs, {"variant": variant, "aim": alternatives.aim.model_dump()}
    )
with st.expander("What was tried", icon=":material/table:"):
    if alternatives.frontier:
        show_chart(views.trial_plot(alternatives, words))
    show_table(views.trial_table(alternatives, words))
show_method(audit, "alternatives")
