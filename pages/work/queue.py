"""The queue in which all visitors' audits wait, since each one uses every core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from evenhand.runtime.pace import StagePace
from evenhand.text.wording import count
from evenhand.worker.client import Job

_LIMIT_VARIABLE = "EVENHAND_AUDITS_AT_ONCE"


class AuditQueue:
    def __init__(self) -> None:
        # Those that run, and then those that wait, in the order of their arrival.
        self._jobs: list[Job] = []
        self._changed = Condition()

    @contextmanager
    def turn_of(self, job: Job) -> Iterator[None]:
        """Wait until the job may run or is cancelled, and hold its place until the block ends."""
        at_once = max(1, int(os.environ.get(_LIMIT_VARIABLE, 1)))
        with self._changed:
            self._jobs.append(job)
            while (ahead := self._jobs.index(job)) >= at_once and not job.is_cancelled:
                job.pace = StagePace(f"Waiting for {count(ahead, 'other audit')} on this server")
                # Cancelling does not know of the queue, so the wait is short.
                self._changed.wait(0.2)
        try:
            yield
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()


AUDITS = AuditQueue()
