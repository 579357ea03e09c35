"""Download buttons. The file is made after the click, and so from what is then on the screen."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.parts import tab
from pages.parts.server import download_path
from pages.parts.text import plain_label
from pages.work.downloads import offer
from pages.work.uploads import safe_name
from pages.work.workspace import Workspace

_OFFERED = "offered downloads"
# A run of the page may draw this again, and the browser must fetch each file once.
_FETCH = """<script>
window.fetchedDownloads ??= new Set();
for (const path of %s) {
  if (!window.fetchedDownloads.has(path)) {
    window.fetchedDownloads.add(path);
    Object.assign(document.createElement("a"), {href: path, download: ""}).click();
  }
}
</script>"""


def download_button(
    label: str, name: str, make_content: Callable[[], str | bytes], key: str = "", **style: Any
) -> None:
    key = f"download/{key or label}"

    def hand_over(workspace: Workspace) -> None:
        content = make_content()
        encoded = content.encode() if isinstance(content, str) else content
        path = download_path(offer(workspace.folder, safe_name(name), encoded))
        st.session_state[_OFFERED] = [*st.session_state.get(_OFFERED, [])[-3:], path]

    style = {"icon": ":material/download:"} | style
    tab.button(plain_label(label), key, lambda: tab.act(key, hand_over), **style)
    tab.show_refusal(key)


def audit_download_button(
    mark: str, label: str, name: str, make_content: Callable[[], str | bytes], **style: Any
) -> None:
    """A download of part of an audit. Its label and its file's name bear `Workspace.mark_for`."""
    key = label
    if mark:
        label = f"{label} ({mark} audit)"
        name = f"{mark}-{name}"
    download_button(label, name, make_content, key, **style)


def send_downloads() -> None:
    """Have the browser fetch the files that were made for this tab."""
    if paths := st.session_state.get(_OFFERED):
        st.html(_FETCH % paths, unsafe_allow_javascript=True)
