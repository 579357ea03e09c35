"""Each visitor's workspace, found again after a reload by a token in the address."""

import atexit
import contextlib
import os
import secrets
import time
from functools import cache
from threading import Lock, Thread

import streamlit as st

from pages.parts.permissions import refusal_for
from pages.parts.storage import IDLE_SECONDS, delete_abandoned
from pages.parts.workspace import Workspace

_TOKEN = "workspace"
_workspaces: dict[str, Workspace] = {}
_lock = Lock()


def current_workspace() -> Workspace:
    """The visitor's workspace, which is made on their first visit."""
    token = st.session_state.get(_TOKEN) or st.query_params.get(_TOKEN, "")
    _start_sweeping()
    with _lock:
        if token not in _workspaces:
            # Never the visitor's own choice, which someone else could have planted in a link.
            token = secrets.token_urlsafe(24)
            _workspaces[token] = Workspace(refusal_for)
        workspace = _workspaces[token]
    workspace.last_seen = time.monotonic()
    st.session_state[_TOKEN] = token
    if st.query_params.get(_TOKEN) != token:
        st.query_params[_TOKEN] = token
    return workspace


def forget_visitor() -> None:
    """Delete the visitor's files and results."""
    with _lock:
        workspace = _workspaces.pop(st.session_state.get(_TOKEN, ""), None)
    if workspace is not None:
        workspace.close()
    st.session_state.clear()


@cache
def _start_sweeping() -> None:
    Thread(target=_sweep, daemon=True).start()


def _sweep() -> None:
    """Delete idle workspaces on a timer, so that data goes even if no one comes back."""
    while True:
        with _lock:
            for token, workspace in list(_workspaces.items()):
                if _has_expired(workspace):
                    del _workspaces[token]
                    workspace.close()
                else:
                    # So that the folder does not look abandoned.
                    with contextlib.suppress(OSError):
                        os.utime(workspace.folder)
        delete_abandoned()
        time.sleep(600)


def _has_expired(workspace: Workspace) -> bool:
    return time.monotonic() - workspace.last_seen > IDLE_SECONDS and not workspace.is_busy


@atexit.register
def close_all() -> None:
    while _workspaces:
        _, workspace = _workspaces.popitem()
        workspace.close()
