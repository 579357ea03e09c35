"""How every result page begins: its question, and the audit or the reason why there is none."""

from collections.abc import Callable, Sequence

import streamlit as st

from evenhand.analyses.views import View
from evenhand.report.views import VIEWS
from evenhand.result import Audit, definition_of
from pages.parts import tab
from pages.parts.server import VISITORS
from pages.parts.text import learn_names, plain, shown
from pages.work import actions
from pages.work.audits import FINISHED_SAMPLE, KeptAudit
from pages.work.workspace import Workspace


def open_page(title: str, question: str) -> Audit:
    """Show a page's heading and return the audit. With no audit, say why and end the page."""
    return open_kept_audit(title, question).audit


def open_kept_audit(title: str, question: str) -> KeptAudit:
    """Like `open_page`, for a page that needs to know what the audit was made from."""
    workspace = tab.current_workspace()
    st.title(title)
    st.markdown(question)
    kept = workspace.shown
    # One container, so that the rest of the page keeps its place when a notice comes or goes.
    with st.container():
        has_failed = _show_failure(workspace)
        if kept is None:
            _say_why_empty(workspace, has_failed)
            tab.end_page()
        _warn_unless_final(workspace, kept)
    learn_names(kept.audit)
    # A page may hold further views under its title, and shows their basis beside them.
    if view := next((view for view in VIEWS if view.title == title), None):
        show_basis(kept.audit, view)
    return kept


def show_basis(audit: Audit, view: View) -> None:
    """Say what a view does with any sample weights and probable groups."""
    if text := view.basis_in_words(audit):
        st.caption(plain(text))


def show_loss(workspace: Workspace) -> bool:
    """Tell a visitor with no work what became of any that they had, and return whether so."""
    loss = VISITORS.loss_of(tab.visitor_token())
    if not loss or not workspace.draft.is_empty:
        return False
    st.warning(
        f"{loss} To go on, open the zip from Save work, or a saved audit, on Set up.",
        icon=":material/history:",
    )
    return True


def can_edit(workspace: Workspace, kept: KeptAudit) -> bool:
    """Whether the audit belongs to the work in hand, and that can be audited again."""
    return kept.work == workspace.draft.work and workspace.preview is not None


def _show_failure(workspace: Workspace) -> bool:
    run = workspace.last_run
    if run is None or run.job.error is None or run.work != workspace.draft.work:
        return False
    tab.show_error(f"The last run failed. {run.job.error.in_form}")
    return True


def _say_why_empty(workspace: Workspace, has_failed: bool) -> None:
    if workspace.is_auditing:
        text = "The audit has started. First results appear in a moment."
        st.info(text, icon=":material/pending:")
        return
    if not has_failed and not show_loss(workspace):
        text = "There is no audit yet. Upload your files, or try a sample."
        st.info(text, icon=":material/info:")
    with st.container(horizontal=True, vertical_alignment="center"):
        if workspace.draft.is_empty:
            offer_finished_sample()
        st.page_link("setup.py", label="Go to set-up", icon=":material/arrow_forward:")


def offer_finished_sample() -> None:
    def open_it() -> None:
        tab.act("sample", actions.open_finished_sample)
        tab.go_to("findings.py")

    st.button("See a finished audit", on_click=open_it, icon=":material/visibility:")


def _warn_unless_final(workspace: Workspace, kept: KeptAudit) -> None:
    """Say so if the audit is still running, was stopped, or is not that of the present draft."""
    is_current = workspace.is_current(kept)
    if workspace.is_auditing and not kept.is_complete and is_current:
        st.info("The audit is still running, so more may appear here.", icon=":material/pending:")
        return
    if workspace.is_auditing:
        st.warning(
            "A new audit is running. Until it is complete, these are the earlier results.",
            icon=":material/pending:",
        )
    elif kept.work == FINISHED_SAMPLE:
        st.info(
            f"This is the finished audit of a sample, {plain(kept.audit.title)}. Audit your own "
            "files, or run a sample, from Set up.",
            icon=":material/visibility:",
        )
    elif kept.work != workspace.draft.work:
        st.warning(
            f"These are the results of other work, {plain(kept.audit.title)}. The files now on Set "
            "up have not been audited.",
            icon=":material/history:",
        )
    elif not is_current:
        st.warning(
            "These are the results of an earlier audit: the files or settings have changed since. "
            "Run it again from Set up.",
            icon=":material/history:",
        )
    if not kept.is_complete:
        st.warning(
            "The audit stopped early, so these results are incomplete. Run it again from Set up; "
            "finished parts are remembered.",
            icon=":material/warning:",
        )


def stop_unless(has_results: object, audit: Audit, section: str) -> None:
    """Where a page has nothing to show, say what it lacks and end the page."""
    if not has_results:
        reasons = [omission.text for omission in audit.not_assessed if omission.section == section]
        if not reasons and definition_of(audit).turns_off(section):
            reasons = ["This analysis was not asked for."]
        for reason in reasons:
            st.info(f"Not assessed. {plain(reason)}", icon=":material/info:")
        tab.end_page()


def show_caveats(sentences: Sequence[str]) -> None:
    if sentences:
        st.info(plain(" ".join(sentences)), icon=":material/info:")


def choose(
    label: str, options: Sequence[str], key: str, printed: Callable[[str], str] = str
) -> str:
    """A choice among users' names. A link to the page may ask for one through `key`."""
    wanted = st.query_params.get(key)
    index = options.index(wanted) if wanted in options else 0
    titles = {option: shown(printed(option)) for option in options}
    if len(set(titles.values())) < len(titles):
        # The browser tells options apart by their text alone.
        titles = {option: shown(option) for option in options}
    return st.selectbox(
        label, options, index, format_func=titles.__getitem__, width=320, disabled=len(options) == 1
    )
