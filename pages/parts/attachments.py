"""Files that a setting refers to, beside the model and the data."""

from typing import cast

import streamlit as st

from evenhand.errors import InputError
from evenhand.models.loading import READERS
from pages.parts.text import plain
from pages.parts.workspace import Workspace

MODEL_TYPES = ["joblib", "pkl", "pickle", *(ending[1:] for ending in READERS)]
COMPRESSED_TYPES = ["gz", "bz2", "xz", "zst", "zip"]
TABLE_TYPES = ["csv", "tsv", "txt", "data", "xlsx", "xlsm", "parquet", *COMPRESSED_TYPES]


def attachment(
    workspace: Workspace, label: str, current: str | None, types: list[str], purpose: str
) -> str | None:
    """Show the attached file, or else an uploader. Return the file's name, if there is one."""
    key = f"attachment/{label}"
    # A callback runs before the page does, and leaves the new name or None under this key.
    change_key = f"{key}/new"
    current = cast(str | None, st.session_state.pop(change_key, current))

    def remove() -> None:
        st.session_state[change_key] = None

    if current:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"{label}: :material/draft: {plain(current)}", width="stretch")
            st.button("Remove", f"{key}/remove", on_click=remove)
        return current

    def keep() -> None:
        if upload := st.session_state[key]:
            try:
                st.session_state[change_key] = workspace.attach(upload.name, upload.getvalue())
            except InputError as error:
                workspace.error = str(error)

    st.file_uploader(label, types, key=key, help=purpose, on_change=keep)
    return None
