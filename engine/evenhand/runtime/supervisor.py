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
from evenhand.runtime.tuning import tune_process

_DONE = b"done"
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
# The guard waits on its lifeline, and ends the child's group if that closes with nothing sent.
# It is a process and not a thread, which could not run while a model holds the GIL.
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
    # The child reports that it is done, or that its model has hung.
    report_reader, report_writer = os.pipe()
    # Only the parent holds the writing end, so the guard sees it close when the parent dies.
    lifeline_reader, lifeline_writer = os.pipe()
    # Held back until each process is ready for them.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    child = os.fork()
    if child == 0:
        os.close(lifeline_writer)
        return _run_as_child(command, lifeline_reader, report_writer)

    status = _wait_for(child)
    # A negative status is the signal that ended the child.
    if -status in _STOP_SIGNALS:
        signal.raise_signal(-status)
    # So that the read has something to return.
    os.write(report_writer, b"\n")
    report = os.read(report_reader, 1 << 16)
    if not report.startswith(_DONE):
        raise InputError(watchdog.why_ended(has_hung=report.startswith(watchdog.MARK)))
    if status < 0:
        sys.exit(128 - status)
    # The child has ended its own helpers, so the guard may go.
    os.write(lifeline_writer, b"\n")
    sys.exit(status)


def _wait_for(child: int) -> int:
    """Return the child's exit code. Meanwhile Ctrl-C kills it, and Ctrl-Z suspends it."""
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        signal.signal(signal.SIGTSTP, lambda *_: _suspend(child))
        _, wait_status = os.waitpid(child, 0)
        return os.waitstatus_to_exitcode(wait_status)
    except KeyboardInterrupt:
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        raise


def _run_as_child(command: Callable[[], None], lifeline: int, report_writer: int) -> None:
    """Run the command in a new session, under the guard and the watchdog."""
    os.setsid()
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    _start_guard(lifeline)
    # The tracker would report as leaks what it frees after a kill.
    sys.warnoptions.append("ignore:resource_tracker")
    watchdog.arm(report_writer)
    tune_process()
    try:
        command()
    finally:
        os.write(report_writer, _DONE)


def _start_guard(lifeline: int) -> None:
    """Start the guard in a process group of its own, with the lifeline as its input."""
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


def _suspend(child: int) -> None:
    """Pass Ctrl-Z on to the child's session, which the terminal does not reach."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGSTOP)
        signal.raise_signal(signal.SIGSTOP)
        os.killpg(child, signal.SIGCONT)
