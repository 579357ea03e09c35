"""Ending a process whose model has hung, even inside compiled code that Python cannot interrupt."""

import faulthandler
import functools
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Thread

from evenhand.errors import InputError
from evenhand.runtime.tuning import tune_process

SECONDS_VARIABLE = "EVENHAND_MODEL_SECONDS"
# faulthandler's report starts with this.
MARK = b"Timeout ("
_ARMED_VARIABLE = "_EVENHAND_WATCHED"
# A call with more rows than this is allowed more time, in proportion.
_ROWS_A_PERIOD = 20_000
# The time by which each call to the model that is in progress must return.
_deadlines: dict[object, float] = {}
_lock = Lock()
_report_to: int | None = None


def seconds_allowed() -> float:
    """How long one call to the model may take."""
    try:
        seconds = float(os.environ.get(SECONDS_VARIABLE, 120))
    except ValueError:
        raise InputError(f"{SECONDS_VARIABLE} must be a number of seconds.") from None
    return min(max(seconds, 1), 1e6)


def why_ended(has_hung: bool) -> str:
    """The message for a model's process that ended before its work was done."""
    if has_hung:
        return (
            f"The model gave no answer within {seconds_allowed():g} seconds, so it was stopped. "
            f"If it is only slow, raise {SECONDS_VARIABLE}."
        )
    return (
        "The process that runs the model ended without warning: the model may have crashed it "
        "or hung, or it ran out of memory."
    )


def arm(descriptor: int) -> None:
    """Watch the model in this process and its helpers, and report a hang here to `descriptor`.

    Only a process that another one watches may be ended.
    """
    global _report_to
    _report_to = descriptor
    os.environ[_ARMED_VARIABLE] = "1"


def is_armed() -> bool:
    """Whether another process watches this one, which is then Evenhand's own."""
    return _ARMED_VARIABLE in os.environ


def prepare_helper(parent: int) -> None:
    """Make a helper process end with its parent, and leave all messages to the parent."""
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Unless this is set, joblib prints the stack of a helper that crashes.
    os.environ.setdefault("PYTHONFAULTHANDLER", "")
    Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """Wait until the parent process has ended, and then end this one."""
    if sys.platform == "win32":
        # There a process keeps the number of a parent that has ended.
        process = multiprocessing.parent_process()
        assert process is not None
        process.join()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(0)


def has_helper_hung(error: BaseException, seconds: float) -> bool:
    """Whether the alarm ended a helper, given the pool's error and how long the work had run."""
    # faulthandler ends a process with status 1.
    return is_armed() and "EXIT(1)" in str(error) and seconds >= seconds_allowed()


def pause(seconds: float) -> None:
    """Sleep, without counting that time against the model."""
    with _lock:
        for call in _deadlines:
            _deadlines[call] += seconds
        if _deadlines:
            _set_alarm()
    time.sleep(seconds)


@contextmanager
def watching(rows: int = 0) -> Iterator[None]:
    """End the process if the block, a call to the model with so many rows, takes too long."""
    if not is_armed():
        yield
        return
    call = object()
    periods = max(rows / _ROWS_A_PERIOD, 1)
    with _lock:
        _deadlines[call] = time.monotonic() + seconds_allowed() * periods
        _set_alarm()
    try:
        yield
    finally:
        with _lock:
            del _deadlines[call]
            _set_alarm()


def _set_alarm() -> None:
    """Set faulthandler's one alarm to the earliest deadline. The caller holds the lock."""
    faulthandler.cancel_dump_traceback_later()
    if _deadlines:
        seconds_left = min(_deadlines.values()) - time.monotonic()
        descriptor = _null_descriptor() if _report_to is None else _report_to
        faulthandler.dump_traceback_later(max(seconds_left, 0.01), exit=True, file=descriptor)


@functools.cache
def _null_descriptor() -> int:
    return os.open(os.devnull, os.O_WRONLY)
