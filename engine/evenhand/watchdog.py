"""Ending a process whose model has hung, even inside compiled code that Python cannot interrupt."""

import faulthandler
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from evenhand.errors import InputError

SECONDS_VARIABLE = "EVENHAND_MODEL_SECONDS"
# faulthandler's report starts with this.
MARK = b"Timeout ("
_ARMED_VARIABLE = "_EVENHAND_WATCHED"
_ROWS_A_PERIOD = 20_000
_deadlines: dict[object, float] = {}
_lock = Lock()
_report_to = [2]


def seconds_allowed() -> float:
    try:
        return min(max(float(os.environ.get(SECONDS_VARIABLE, 120)), 1), 1e6)
    except ValueError:
        raise InputError(f"{SECONDS_VARIABLE} must be a number of seconds.") from None


def why_ended(has_hung: bool) -> str:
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
    """For this process and its helpers. Only a process that another one watches may be ended."""
    os.environ[_ARMED_VARIABLE], _report_to[0] = "1", descriptor


@contextmanager
def watching(rows: int = 0) -> Iterator[None]:
    if _ARMED_VARIABLE not in os.environ:
        yield
        return
    call = object()
    with _lock:
        _deadlines[call] = time.monotonic() + seconds_allowed() * max(rows / _ROWS_A_PERIOD, 1)
        _set_alarm()
    try:
        yield
    finally:
        with _lock:
            del _deadlines[call]
            _set_alarm()


def _set_alarm() -> None:
    faulthandler.cancel_dump_traceback_later()
    if _deadlines:
        left = min(_deadlines.values()) - time.monotonic()
        faulthandler.dump_traceback_later(max(left, 0.01), exit=True, file=_report_to[0])
