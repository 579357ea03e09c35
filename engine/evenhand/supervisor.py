"""Running a command in a child process, so that a model which crashes or hangs gets a message."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from threading import Thread

from evenhand import watchdog
from evenhand.errors import InputError

_DONE = b"done"


def supervised(command: Callable[[], None]) -> None:
    """Returns only in the child, or where there is no fork. The parent exits as the child did."""
    if sys.platform == "win32":
        return command()
    (reports, reporting), (lifeline, held) = os.pipe(), os.pipe()
    child = os.fork()
    if child == 0:
        os.close(held)
        Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
        watchdog.arm(reporting)
        try:
            return command()
        finally:
            os.write(reporting, _DONE)
    # The terminal sends its interrupt to both, and the child winds down in good order.
    signal.signal(signal.SIGINT, lambda *_: None if os.isatty(2) else os.kill(child, signal.SIGINT))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.write(reporting, b"\n")
    report = os.read(reports, 1 << 16)
    if not report.startswith(_DONE):
        raise InputError(watchdog.why_ended(report.startswith(watchdog.MARK)))
    sys.exit(status)


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    for helper in multiprocessing.active_children():
        helper.kill()
    os._exit(1)
