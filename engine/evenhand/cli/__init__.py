"""The `evenhand` command. This module imports little, so that Ctrl-C is handled from the start."""

import io
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from evenhand.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHOW_CURSOR = "\x1b[?25h"


def main() -> None:
    with _stoppable(), _messages():
        from evenhand.runtime.supervisor import supervised

        if isinstance(sys.stdout, io.TextIOWrapper):
            # A terminal that cannot show a name is no reason to fail.
            sys.stdout.reconfigure(errors="replace")
        if sys.argv[1:2] in (["audit"], ["verify"], ["validate"]):
            supervised(run)
        else:
            run()


def run() -> None:
    from evenhand.cli.commands import commands

    with _messages():
        commands(prog_name="evenhand")


@contextmanager
def _stoppable() -> Iterator[None]:
    """End with one line, and the shell's usual status, after Ctrl-C or SIGTERM."""
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        yield
    except BaseException:
        # A library that is interrupted while it loads can raise an error of any kind.
        if not received:
            raise
        _restore_terminal()
        print("Stopped.", file=sys.stderr)
        sys.exit(128 + received[0])


@contextmanager
def _messages() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        from evenhand.cli import terminal
        from evenhand.cli.options import BAD_INPUT

        terminal.print_error(error)
        if sys.argv[1:2] in (["verify"], ["validate"]) and re.search(
            "'(read|inputs|classes)|python:", str(error)
        ):
            terminal.errors.print("Such keys go in a YAML file that --settings names.")
        sys.exit(BAD_INPUT)


def _restore_terminal() -> None:
    """Leave the line of a progress bar whose process was killed."""
    if sys.platform != "win32" and sys.stderr.isatty():
        print(_SHOW_CURSOR, file=sys.stderr)
