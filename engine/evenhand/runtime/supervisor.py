"""Running a command in a child process, so that a model which crashes or hangs gets a message.

The child leads a session of its own, which its helpers and whatever the model starts inherit.
A guard outside their process group ends them once the parent is gone, however it went.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Callable

from evenhand.errors import InputError
from evenhand.runtime import watchdog

_DONE = b"done"
# A process and not a thread, which could not run while a model holds the interpreter lock.
# joblib's resource tracker outlives SIGTERM, and needs a moment to free shared memory.
_GUARD = """
import os, signal, sys, time
if not os.read(0, 1):
    os.killpg(int(sys.argv[1]), signal.SIGTERM)
    os.killpg(int(sys.argv[1]), signal.SIGCONT)
    time.sleep(0.5)
    os.killpg(int(sys.argv[1]), signal.SIGKILL)
"""


def supervised(command: Callable[[], None]) -> None:
    """Run `command` in a child, and exit as it did. Where there is no fork, only run it."""
    if sys.platform == "win32":
        return command()
    reports, reporting = os.pipe()
    lifeline, held = os.pipe()
    stops = {signal.SIGINT, signal.SIGTERM}
    # Held back until each process is ready for them.
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    child = os.fork()
    if child == 0:
        os.close(held)
        os.setsid()
        for number in stops:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
        return _work(command, lifeline, reporting)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
        signal.signal(signal.SIGTSTP, lambda *_: _suspend(child))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except KeyboardInterrupt:
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        raise
    if -status in stops:
        signal.raise_signal(-status)
    # So that the read has something to return.
    os.write(reporting, b"\n")
    report = os.read(reports, 1 << 16)
    if not report.startswith(_DONE):
        raise InputError(watchdog.why_ended(report.startswith(watchdog.MARK)))
    if status >= 0:
        # The child has ended its own helpers, so the guard may go.
        os.write(held, b"\n")
    sys.exit(status if status >= 0 else 128 - status)


def _work(command: Callable[[], None], lifeline: int, reporting: int) -> None:
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-I", "-S", "-c", _GUARD, str(os.getpid())],
        os.environ,
        file_actions=[
            (os.POSIX_SPAWN_DUP2, lifeline, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ],
        setpgroup=0,
    )
    # The tracker would report as leaks what it frees after a kill.
    sys.warnoptions.append("ignore:resource_tracker")
    watchdog.arm(reporting)
    try:
        command()
    finally:
        os.write(reporting, _DONE)


def _suspend(child: int) -> None:
    """Pass Ctrl-Z on to the child's session, which the terminal does not reach."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGSTOP)
        signal.raise_signal(signal.SIGSTOP)
        os.killpg(child, signal.SIGCONT)
