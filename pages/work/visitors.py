"""Every visitor's workspace, found by the token that their browser holds."""

import contextlib
import os
import re
import secrets
import time
from collections.abc import Callable
from threading import Lock

from pages.work.draft import Draft
from pages.work.uploads import IDLE_SECONDS, delete_abandoned
from pages.work.workspace import Workspace

_SWEEP_SECONDS = 2
_IDLE_WORKER_VARIABLE = "EVENHAND_IDLE_WORKER_SECONDS"
_RESTARTED = (
    "The dashboard has been restarted since your last visit, and keeps no files when it stops."
)
_EXPIRED = (
    f"Your files and results were deleted after {IDLE_SECONDS // 3600} hours without a visit."
)


class Visitors:
    def __init__(self, refusal_for: Callable[[Draft], str | None]) -> None:
        self._refusal_for = refusal_for
        # Begins each token, so that one from before a restart is known as such.
        self._start = secrets.token_hex(4)
        self._workspaces: dict[str, Workspace] = {}
        # By token, why its earlier work is gone. None where the visitor deleted it.
        self._losses: dict[str, str | None] = {}
        self._lock = Lock()

    def new_token(self) -> str:
        return f"{self._start}-{secrets.token_hex(24)}"

    @staticmethod
    def is_token(text: str | None) -> bool:
        return re.fullmatch("[0-9a-f]{8}-[0-9a-f]{48}", text or "") is not None

    def find(self, token: str) -> Workspace | None:
        return self._workspaces.get(token)

    def visit(self, token: str) -> Workspace:
        """Return the token's workspace, which is made on the first visit."""
        with self._lock:
            if token not in self._workspaces:
                self._workspaces[token] = Workspace(self._refusal_for)
            workspace = self._workspaces[token]
            workspace.last_seen = time.monotonic()
        return workspace

    def loss_of(self, token: str) -> str | None:
        """Why the work that this visitor may have had is gone, unless they deleted it."""
        is_from_before = not token.startswith(self._start)
        return self._losses.get(token, _RESTARTED if is_from_before else None)

    def forget(self, token: str, loss: str | None = None) -> None:
        """Delete a visitor's files and results."""
        with self._lock:
            workspace = self._workspaces.pop(token, None)
            self._losses[token] = loss
        if workspace is not None:
            workspace.close()

    def close(self) -> None:
        for token in list(self._workspaces):
            self.forget(token)

    def sweep_for_ever(self) -> None:
        """End idle workers and delete idle work on a timer, even if no one comes back."""
        delete_abandoned()
        while True:
            time.sleep(_SWEEP_SECONDS)
            self.sweep()

    def sweep(self) -> None:
        worker_seconds = float(os.environ.get(_IDLE_WORKER_VARIABLE, 90))
        for token, workspace in list(self._workspaces.items()):
            workspace.jobs.end_if_idle(worker_seconds)
            is_idle = time.monotonic() - workspace.last_seen > IDLE_SECONDS
            if is_idle and not workspace.jobs.unfinished:
                self.forget(token, _EXPIRED)
                delete_abandoned()
            else:
                # So that the folder does not look abandoned.
                with contextlib.suppress(OSError):
                    os.utime(workspace.folder)
