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
_COMMANDS_WITH_A_MODEL = ("audit", "verify", "validate")
_COMMANDS_WITH_SETTINGS = ("verify", "validate")
# How a message names a key of the definition for which those commands have no option.
_SETTINGS_KEY = re.compile("'(read|inputs|classes)|python:")


def main() -> None:
    """Run the command line. A command that loads a model runs in a supervised child process."""
    with _stoppable(), _input_errors_shown():
        from evenhand.runtime.supervisor import supervised

        if isinstance(sys.stdout, io.TextIOWrapper):
            # A terminal that cannot show a name is no reason to fail.
            sys.stdout.reconfigure(errors="replace")
        if _command_name() in _COMMANDS_WITH_A_MODEL:
            supervised(run)
        else:
            run()


def run() -> None:
    """Run the command line in this process."""
    from evenhand.cli.commands import commands

    with _input_errors_shown():
        commands(prog_name="evenhand")


def _command_name() -> str | None:
    return sys.argv[1] if len(sys.argv) > 1 else None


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
def _input_errors_shown() -> Iterator[None]:
    """Turn an InputError into its message and the exit status for bad input."""
    try:
        yield
    except InputError as error:
        from evenhand.cli import terminal
        from evenhand.cli.options import BAD_INPUT

        terminal.print_error(error)
        if _command_name() in _COMMANDS_WITH_SETTINGS and _SETTINGS_KEY.search(str(error)):
            terminal.errors.print("Such keys go in a YAML file that --settings names.")
        sys.exit(BAD_INPUT)


def _restore_terminal() -> None:
    """Leave the line of a progress bar whose process was killed."""
    if sys.platform != "win32" and sys.stderr.isatty():
        print(_SHOW_CURSOR, file=sys.stderr)
