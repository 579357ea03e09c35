"""Choosing what to audit: the visitor's own files, or a sample."""

import streamlit as st

from evenhand.data.samples import list_samples
from evenhand.errors import InputError
from evenhand.models.loading import may_run_code
from evenhand.settings.model_options import HostedOptions, is_address, without_secrets
from pages.parts.attachments import MODEL_TYPES, TABLE_TYPES
from pages.parts.model_options import show_model_options
from pages.parts.permissions import refusal_of
from pages.parts.results import shown_errors
from pages.parts.text import plain
from pages.parts.workspace import Workspace

# By the definition's key: an uploader's label, file types and help.
_ROLES = {
    "model": (
        "Model",
        MODEL_TYPES,
        "A fitted model or pipeline: pickled, skops, XGBoost, LightGBM, CatBoost, ONNX, or a "
        "zipped Silas directory.",
    ),
    "data": ("Evaluation data", TABLE_TYPES, "One row for each person."),
}


def show_sources(workspace: Workspace) -> None:
    """Show the ways to choose what to audit, folded away once the files have been read."""
    are_files_read = workspace.preview is not None
    names = [without_secrets(workspace.draft[role]) for role in _ROLES if role in workspace.draft]
    label = f"Files: {plain(' and '.join(names))}" if are_files_read else "Choose what to audit"
    with st.expander(label, expanded=not are_files_read, icon=":material/folder_open:"):
        own_files, samples = st.columns([4, 5], gap="large")
        with own_files:
            st.subheader("Your own files", anchor=False)
            for role in _ROLES:
                _file_slot(workspace, role)
            st.caption("No model? Data with a column of decisions or scores is enough for a start.")
            with st.container(horizontal=True):
                _hosted_model(workspace)
                _other_interpreter(workspace)
                if "model" in workspace.draft and workspace.sample is None:
                    show_model_options(workspace)
                _settings_file(workspace)
        with samples:
            st.subheader("Or a sample", anchor=False)
            _sample_buttons(workspace)
            _saved_audit(workspace)
    if "model" in workspace.draft and not workspace.is_model_trusted:
        _ask_for_trust(workspace)
    if workspace.sample is not None and are_files_read:
        _sample_files(workspace)


def _file_slot(workspace: Workspace, role: str) -> None:
    """Show the file that has this role, or else an uploader for it."""
    label, types, purpose = _ROLES[role]
    if role in workspace.draft and workspace.sample is None:
        st.markdown(label)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            name = without_secrets(workspace.draft[role])
            st.markdown(f":material/draft: {plain(name)}", width="stretch")
            st.button("Remove", f"remove-{role}", on_click=workspace.remove_file, args=(role,))
        return

    def keep() -> None:
        # The uploader forgets its file on a page change, so the workspace takes it over.
        if upload := st.session_state[f"upload-{role}"]:
            try:
                workspace.add_file(role, upload.name, upload.getvalue())
            except InputError as error:
                workspace.error = str(error)

    st.file_uploader(label, types, key=f"upload-{role}", help=purpose, on_change=keep)


def _hosted_model(workspace: Workspace) -> None:
    with st.popover("Hosted model", type="tertiary"), shown_errors():
        if refusal := refusal_of("hosted"):
            raise InputError(refusal)
        with st.form("hosted", border=False):
            address = st.text_input("Address", placeholder="https://models.example/predict").strip()
            header = st.text_input(
                "A header to send (optional)", placeholder="Authorization"
            ).strip()
            variable = st.text_input("The environment variable that holds its value").strip()
            batch = st.number_input("Rows in a request", 1, value=HostedOptions().batch)
            st.caption("Your data's rows, and changed copies of them, are sent to this address.")
            if st.form_submit_button("Use this model", type="primary"):
                if not is_address(address):
                    raise InputError("The address must start with https:// or http://.")
                headers = {header: variable} if header else {}
                workspace.use_address(address, {"batch": batch, "headers": headers})
                st.rerun()


def _other_interpreter(workspace: Workspace) -> None:
    """Offer to run an uploaded pickle in another Python."""
    has_pickle = "model" in workspace.draft and may_run_code(workspace.draft["model"])
    if workspace.sample is not None or not has_pickle:
        return
    with st.popover("Another Python", type="tertiary"), shown_errors():
        if refusal := refusal_of("python"):
            raise InputError(refusal)
        meaning = "For a model from other library versions. It then runs there, as a black box."
        current = workspace.draft.get("python", "")
        path = st.text_input("Full path of the interpreter", current, help=meaning).strip()
        if path != current:
            workspace.draft["python"] = path
            workspace.read_files()
            st.rerun()


def _settings_file(workspace: Workspace) -> None:
    with st.popover("Settings from a file", type="tertiary"), shown_errors():
        upload = st.file_uploader("An audit definition", ["yaml", "yml"], max_upload_size=1)
        st.caption("Its settings are taken, but none of the files or addresses that it names.")
        if st.button("Use these settings", disabled=upload is None) and upload:
            workspace.take_settings(upload.getvalue(), upload.name)
            st.rerun()


def _ask_for_trust(workspace: Workspace) -> None:
    if refusal := refusal_of("pickle"):
        st.error(plain(refusal), icon=":material/error:")
        return
    st.warning(
        f"Loading {plain(workspace.draft['model'])} runs the code inside it, with your "
        "permissions. Load it only if you trust whoever made it.",
        icon=":material/warning:",
    )
    if st.button("I trust this file: load it", type="primary"):
        workspace.is_model_trusted = True
        workspace.read_files()
        st.rerun()


def _sample_buttons(workspace: Workspace) -> None:
    for sample in list_samples():
        button, summary = st.columns([2, 5], vertical_alignment="center", gap="xsmall")
        button.button(
            sample.title, on_click=workspace.open_sample, args=(sample.name,), width="stretch"
        )
        summary.caption(plain(sample.summary))


def _saved_audit(workspace: Workspace) -> None:
    st.subheader("Or a saved audit", anchor=False)
    upload = st.file_uploader("Saved audit", ["json"], label_visibility="collapsed")
    st.caption("It opens without the model or the data, in place of any files that are here.")
    with shown_errors():
        if upload is not None:
            workspace.open_saved(upload.getvalue())
            st.switch_page("findings.py")


def _sample_files(workspace: Workspace) -> None:
    """Offer the sample's other models, and its files to download."""
    models = sorted(path.name for path in workspace.files.glob("*.joblib"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(models) > 1:
            chosen = st.selectbox(
                "Model", models, models.index(workspace.draft["model"]), width=220
            )
            if chosen != workspace.draft["model"]:
                workspace.switch_model(chosen)
                st.rerun()
        for role in _ROLES:
            path = workspace.files / workspace.draft[role]
            st.download_button(
                plain(path.name),
                path.read_bytes,
                path.name,
                help="Download it to try the upload with.",
                icon=":material/download:",
                on_click="ignore",
            )
