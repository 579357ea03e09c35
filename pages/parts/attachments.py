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
    """The name of the file that the setting has after this run of the page."""
    key = f"attachment/{label}"
    current = cast(str | None, st.session_state.pop(f"{key}/new", current))
    if current:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"{label}: :material/draft: {plain(current)}", width="stretch")
            st.button(
                "Remove",
                f"{key}/remove",
                on_click=st.session_state.update,
                args=({f"{key}/new": None},),
            )
        return current

    def keep() -> None:
        if upload := st.session_state[key]:
            try:
                st.session_state[f"{key}/new"] = workspace.attach(upload.name, upload.getvalue())
            except InputError as error:
                workspace.error = str(error)

    st.file_uploader(label, types, key=key, help=purpose, on_change=keep)
    return None
