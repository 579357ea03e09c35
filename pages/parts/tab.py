"""One browser tab: whose work it shows, and how its clicks and edits reach that work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import streamlit as st

from evenhand.errors import InputError
from pages.parts.server import VISITORS, cookie_name
from pages.parts.text import plain
from pages.work.audits import KeptAudit
from pages.work.draft import Draft
from pages.work.workspace import Workspace

_SEEN_DRAFT = "seen draft"
_KNOWN_STEPS = "known steps"
_KNOWN_AUDIT = "known audit"
_CLICKS = "clicks"
_IS_OUTDATED = "is outdated"
_NEXT_PAGE = "next page"


class PageEnded(Exception):
    """A page has nothing more to show. Unlike `st.stop`, this lets the router finish."""


def end_page() -> NoReturn:
    raise PageEnded


def visitor_token() -> str:
    token = st.context.cookies.get(cookie_name(), "")
    if not VISITORS.is_token(token):
        st.error("Evenhand finds your work by a cookie. Allow it for this address, and reload.")
        st.stop()
    return token


def current_workspace() -> Workspace:
    return VISITORS.visit(visitor_token())


def forget_visitor() -> None:
    """Delete the visitor's files and results."""
    VISITORS.forget(visitor_token())
    st.session_state.clear()


def mark_drawn(workspace: Workspace, draft: Draft) -> None:
    """Note the draft that a page began with. Another tab may have changed it since."""
    if not has_seen(workspace):
        st.session_state[_SEEN_DRAFT] = draft


def has_seen(workspace: Workspace) -> bool:
    """Whether this tab showed the present draft, or made it. Otherwise another tab did."""
    return st.session_state.get(_SEEN_DRAFT) is workspace.draft


def known_steps(workspace: Workspace) -> set[int]:
    """The steps of the history that this tab found there, made, or was told of."""
    steps: set[int] = st.session_state.setdefault(_KNOWN_STEPS, workspace.history.step_ids)
    return steps


@contextmanager
def making_steps(workspace: Workspace) -> Iterator[None]:
    """Count the steps that the block adds to the history as this tab's own."""
    known = known_steps(workspace)
    before = workspace.history.step_ids
    try:
        yield
    finally:
        known |= workspace.history.step_ids - before


def known_audit(workspace: Workspace) -> KeptAudit:
    """The audit that this tab found on its page or ran there, whatever another has run since."""
    kept: KeptAudit | None = st.session_state.get(_KNOWN_AUDIT) or workspace.shown
    assert kept is not None
    if not workspace.is_auditing:
        st.session_state[_KNOWN_AUDIT] = kept
    return kept


def forget_known_audit() -> None:
    st.session_state.pop(_KNOWN_AUDIT, None)


def act(place: str, action: Callable[..., object], *arguments: Any) -> None:
    """Call `action` with the workspace.

    If it is refused, `show_refusal` shows why at this place, until the draft changes.
    """
    workspace = current_workspace()
    was_in_step = has_seen(workspace)
    st.session_state.pop(f"refusal/{place}", None)
    try:
        with making_steps(workspace):
            action(workspace, *arguments)
    except InputError as error:
        st.session_state[f"refusal/{place}"] = (workspace.draft, error)
        return
    if was_in_step:
        st.session_state[_SEEN_DRAFT] = workspace.draft


def refusal_at(place: str) -> InputError | None:
    draft, error = st.session_state.get(f"refusal/{place}", (None, None))
    return error if draft is current_workspace().draft else None


def show_refusal(place: str) -> None:
    if error := refusal_at(place):
        show_error(error.in_form)


def show_error(message: str) -> None:
    st.error(plain(message), icon=":material/error:")


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show the message of an InputError in the block, and let the page go on."""
    try:
        yield
    except InputError as error:
        show_error(error.in_form)


def button(label: str, key: str, on_click: Callable[[], object], **style: Any) -> None:
    """A button whose work is done here, after every edit that came with the click.

    A click is kept until its work is done, so a run that is cut short does not lose it.
    """
    clicks = st.session_state.setdefault(_CLICKS, set())
    st.button(label, key, on_click=clicks.add, args=(key,), **style)
    if key in clicks:
        on_click()
        clicks.discard(key)


def go_to(page: str) -> None:
    """Show another page, once this run has ended."""
    st.session_state[_NEXT_PAGE] = page


def draw_again() -> None:
    """Run the page once more when this run has ended, since what it drew is out of date."""
    st.session_state[_IS_OUTDATED] = True


def drop_clicks() -> None:
    """Drop the clicks on buttons that the page no longer has, so that none takes effect later."""
    st.session_state.get(_CLICKS, set()).clear()


def leave_if_asked() -> None:
    if page := st.session_state.pop(_NEXT_PAGE, None):
        st.switch_page(page)
    if st.session_state.pop(_IS_OUTDATED, False):
        st.rerun()
