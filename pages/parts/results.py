"""How every result page begins: its question, and the audit or the reason why there is none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from evenhand.errors import InputError
from evenhand.result import Audit
from pages.parts.text import learn_names, plain, shown
from pages.parts.visitors import current_workspace
from pages.parts.workspace import Workspace


def open_page(title: str, question: str) -> Audit:
    """Show a page's heading and return the audit. With no audit, say why and stop the page."""
    workspace = current_workspace()
    st.title(title)
    st.markdown(question)
    if workspace.error:
        st.error(plain(workspace.error), icon=":material/error:")
    if workspace.is_auditing and (workspace.audit is None or workspace.is_audit_complete):
        st.info(
            "The audit has started. First results appear in a moment.", icon=":material/pending:"
        )
        st.stop()
    if workspace.audit is None:
        if not workspace.error:
            st.info(
                "There is no audit yet. Upload your files, or try a sample.", icon=":material/info:"
            )
        st.page_link("setup.py", label="Go to set-up", icon=":material/arrow_forward:")
        st.stop()
    _warn_unless_final(workspace)
    learn_names(workspace.audit)
    return workspace.audit


def _warn_unless_final(workspace: Workspace) -> None:
    """Say so if the audit is still running, was stopped, or is out of date."""
    if workspace.is_auditing:
        st.info("The audit is still running, so more may appear here.", icon=":material/pending:")
    elif not workspace.is_audit_complete:
        st.warning(
            "The audit stopped early, so these results are incomplete. Run it again from Set up; "
            "finished parts are remembered.",
            icon=":material/warning:",
        )
    elif workspace.error or not workspace.is_audit_current:
        st.warning(
            "These are the results of an earlier audit: the files or settings have changed since. "
            "Run it again from Set up.",
            icon=":material/history:",
        )


def stop_unless(has_results: object, audit: Audit, section: str) -> None:
    """Where a page has nothing to show, say what it lacks and stop the page."""
    if not has_results:
        for omission in audit.not_assessed:
            if omission.section == section:
                st.info(f"Not assessed. {plain(omission.text)}", icon=":material/info:")
        st.stop()


def show_caveats(sentences: Sequence[str]) -> None:
    if sentences:
        st.info(plain(" ".join(sentences)), icon=":material/info:")


def choose(label: str, options: Sequence[str], key: str) -> str:
    """A choice among users' names. A link to the page may ask for one through `key`."""
    wanted = st.query_params.get(key)
    index = options.index(wanted) if wanted in options else 0
    return st.selectbox(
        label, options, index, format_func=shown, width=320, disabled=len(options) == 1
    )


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show the message of an InputError in the block, and let the page go on."""
    try:
        yield
    except InputError as error:
        st.error(plain(str(error)), icon=":material/error:")
