"""Stands in for a command's work: `python -m tests.stuck COMMAND HABIT` ends only when stopped."""

import ctypes
import faulthandler
import os
import subprocess
import sys
import time

from evenhand import cli
from evenhand.runtime import watchdog


def announce():
    os.write(1, f"{os.getppid()}\n".encode())


def sleep():
    announce()
    time.sleep(60)


def hang():
    with watchdog.watching():
        ctypes.PyDLL(None).sleep(60)


def wait_as_asked():
    with watchdog.watching():
        watchdog.pause(1.2)


def crash():
    faulthandler._sigsegv()


def start_a_program():
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    os.write(1, f"{os.getpid()}\n".encode())
    ctypes.PyDLL(None).sleep(60)


def load_slowly():
    try:
        sleep()
    except KeyboardInterrupt:
        raise ImportError("As an extension module does when it is interrupted.") from None


def in_helpers():
    from evenhand.records import Record
    from evenhand.runtime.execution import Executor
    from tests import stuck

    Executor(2).map("Working", getattr(stuck, sys.argv[3]), [(), ()], Record)


if __name__ == "__main__":
    cli.run = globals()[sys.argv[2]]
    cli.main()
