"""The dashboard's side of the worker process."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, RLock
from typing import Any

from evenhand.errors import InputError
from evenhand.runtime import watchdog
from evenhand.runtime.pace import StagePace


@dataclass(eq=False)
class Job:
    """The state of one task in the worker.

    The thread that runs the job writes it, and the pages read it.
    """

    task: str
    pace: StagePace = field(default_factory=lambda: StagePace("Starting"))
    # The steps of the stage in hand.
    total: int = 1
    # The latest result as JSON, and how many there have been.
    result: bytes | None = None
    result_count: int = 0
    error: InputError | None = None
    is_cancelled: bool = False
    # Whether the worker did the whole task, without an error.
    is_complete: bool = False
    ended: Event = field(default_factory=Event)


class Worker:
    """Does one job at a time, in a process that is started again whenever it has been lost."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._job: Job | None = None

    def wake(self) -> subprocess.Popen[bytes]:
        """Return the worker's process, which is started first if it is not running."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                # Not multiprocessing, whose spawn would run the page script again.
                self._process = subprocess.Popen(
                    [sys.executable, "-m", "evenhand.worker", str(self._folder)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                )
            return self._process

    def run(self, job: Job, arguments: Mapping[str, Any]) -> None:
        """Call a method of `Tasks` in the worker, and return when it ends or is cancelled."""
        with self._lock:
            if job.is_cancelled:
                return
            process = self.wake()
            self._job = job
        _follow(process, f"{json.dumps([job.task, arguments])}\n".encode(), job)
        with self._lock:
            self._job = None

    def cancel(self, job: Job) -> None:
        """Keep a job from starting, or kill the process if it has."""
        with self._lock:
            job.is_cancelled = True
            if job is self._job:
                self.stop()

    def stop(self) -> None:
        """Kill the process."""
        with self._lock:
            process = self._process
            self._process = None
        if process is None:
            return
        _kill(process)
        for pipe in (process.stdin, process.stdout):
            if pipe is not None:
                with contextlib.suppress(OSError):
                    pipe.close()


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End the worker and the helper processes in its group."""
    if sys.platform != "win32" and process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _follow(process: subprocess.Popen[bytes], request: bytes, job: Job) -> None:
    """Send the request, and copy the worker's messages into `job` until it or the worker ends."""
    assert process.stdin is not None
    assert process.stdout is not None
    has_hung = False
    with contextlib.suppress(OSError, ValueError):
        process.stdin.write(request)
        process.stdin.flush()
        for line in process.stdout:
            kind, _, content = line.partition(b" ")
            if line.startswith(watchdog.MARK):
                has_hung = True
            elif kind == b"progress":
                stage, done, job.total = json.loads(content)
                job.pace = job.pace.after(stage, done, time.monotonic())
            elif kind == b"result" and line.endswith(b"\n"):
                job.result = content
                job.result_count += 1
            elif kind == b"failed":
                message, setting, in_form = json.loads(content)
                job.error = InputError(message, setting=setting, in_form=in_form)
                return
            elif kind == b"end":
                job.is_complete = True
                return
    _kill(process)
    if not job.is_cancelled:
        job.error = InputError(f"{watchdog.why_ended(has_hung)} Your files and settings are kept.")
