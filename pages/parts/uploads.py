"""Choosing what to audit: the visitor's own files, a sample, or saved work."""

from functools import partial

import streamlit as st

from evenhand.data.samples import list_samples
from evenhand.settings.model_options import without_secrets
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.downloads import download_button
from pages.parts.fields import show_uploader
from pages.parts.model_options import show_ways_to_run_model
from pages.parts.text import plain
from pages.work import actions
from pages.work.form.over_time import MODEL_TYPES
from pages.work.form.questions import Question
from pages.work.form.reading import TABLE_TYPES
from pages.work.trust import untrusted
from pages.work.workspace import Workspace

_MODEL = Question(
    "Model",
    ("model",),
    "A fitted model or pipeline: pickled, skops, XGBoost, LightGBM, CatBoost, ONNX, or a zipped "
    "Silas directory. Without one, data with a column of decisions or scores is enough.",
)
_DATA = Question("Evaluation data", ("data",), "One row for each person.")
_SAVED = Question(
    "Saved work, or a saved audit",
    ("saved",),
    "The zip from Save work, or an audit.json, which opens without the model or the data.",
)


def show_sources(workspace: Workspace) -> None:
    draft = workspace.draft
    with st.container():
        if draft.sample_files:
            _show_sample_files(workspace)
        else:
            _show_own_files(workspace)
    label = "Or start from a sample or from saved work"
    if draft.sample_files:
        label = "Your own files, another sample or saved work"
    with st.expander(label, expanded=draft.is_empty, icon=":material/folder_open:"):
        if draft.sample_files:
            _show_own_files(workspace)
        samples, saved = st.columns([3, 2], gap="large")
        with samples:
            _show_samples()
        with saved:
            show_uploader(_SAVED, ["zip", "json"], _open_saved)
        if not draft.is_empty:
            st.caption("Each of these takes the place of the work in hand. Undo brings it back.")
    with st.container():
        _show_sample_job(workspace)
        _ask_for_trust(workspace)


def _show_own_files(workspace: Workspace) -> None:
    model, data = st.columns(2)
    with model:
        _show_slot(workspace, _MODEL, MODEL_TYPES)
    with data:
        _show_slot(workspace, _DATA, TABLE_TYPES)
    with st.container(horizontal=True):
        show_ways_to_run_model(workspace)
        _offer_settings_file()


def _show_slot(workspace: Workspace, question: Question, endings: tuple[str, ...]) -> None:
    """Show the model's or the data's file, or else an uploader for it."""
    draft = workspace.draft
    role = question.path[0]
    name = None if draft.sample_files else draft.answers.get(role)
    is_here = bool(name and draft.has_file(name))
    if not is_here:
        show_uploader(question, endings, actions.upload, question.path)
    if not name:
        return
    name = without_secrets(name)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if is_here:
            st.markdown(f"{question.label}: :material/draft: {plain(name)}", width="stretch")
        else:
            st.markdown(f"This work used {plain(name)}. Upload it to go on.", width="stretch")
        removal = (role, actions.remove, question.path, name)
        st.button("Remove", f"remove/{role}", on_click=tab.act, args=removal)


def _offer_settings_file() -> None:
    with st.popover("Settings from a file", type="tertiary"):
        question = Question("An audit definition", ("settings",))
        show_uploader(question, ["yaml", "yml"], actions.take_settings)
        st.caption("Its settings are taken, but none of the files or addresses that it names.")


def _ask_for_trust(workspace: Workspace) -> None:
    if refusal := workspace.refusal_for(workspace.draft):
        tab.show_error(refusal)
        return
    risks = untrusted(workspace.draft)
    if not risks:
        return
    warnings = " ".join(dict.fromkeys(risk.warning for risk in risks))
    st.warning(
        f"{plain(warnings)} Go on only if you trust whoever made it.", icon=":material/warning:"
    )
    arguments = ("trust", actions.trust, [risk.identity for risk in risks])
    st.button("I trust this file: load it", type="primary", on_click=tab.act, args=arguments)


def _show_samples() -> None:
    for sample in list_samples():
        button, summary = st.columns([2, 5], vertical_alignment="center", gap="xsmall")
        arguments = ("sample", Workspace.open_sample, sample.name)
        button.button(sample.title, on_click=tab.act, args=arguments, width="stretch")
        summary.caption(plain(sample.summary))


def _show_sample_job(workspace: Workspace) -> None:
    job = workspace.sample_job
    if job is None or job.is_cancelled:
        return
    if job.error is not None:
        tab.show_error(job.error.in_form)
    elif workspace.is_auditing:
        text = "The sample will open when the running audit has ended, or is cancelled."
        st.info(text, icon=":material/pending:")
    else:
        st.info("Getting the sample ready. This takes a few seconds.", icon=":material/pending:")


def _open_saved(workspace: Workspace, name: str, content: bytes) -> None:
    actions.open_file(workspace, name, content)
    if not name.lower().endswith(".zip"):
        tab.go_to("findings.py")


def _show_sample_files(workspace: Workspace) -> None:
    """Offer the sample's other models, and its files to download."""
    draft = workspace.draft
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(draft.sample_models) > 1:
            model: str = draft.answers["model"]
            bound = Bound("sample model", model, draft.sample_models)
            st.selectbox(
                "Model",
                draft.sample_models,
                draft.sample_models.index(model),
                key=bound.key,
                on_change=bound.on_change(partial(tab.act, "model", actions.answer, _MODEL)),
                width=220,
            )
        for name in filter(draft.has_file, draft.named_files()):
            read = partial(workspace.uploads.read, draft.files[name])
            download_button(name, name, read, help="Download it to try the upload with.")
