"""However a command is stopped, every process ends and the message is short."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="Needs fork and signals."),
]


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "tests.stuck", *arguments],
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"EVENHAND_MODEL_SECONDS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs, such as these tests may be, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def last_words(process):
    """Return standard error once every descendant has ended, and so closed the pipe."""
    return process.communicate(timeout=30)[1]


@pytest.mark.parametrize(
    ("target", "name", "status", "message"),
    [
        ("command", "SIGINT", 130, "Stopped."),
        ("command", "SIGTERM", 143, "Stopped."),
        ("command", "SIGKILL", -9, ""),
        ("child", "SIGTERM", 143, "Stopped."),
        ("child", "SIGKILL", 2, "Error: The process that runs the model ended without warning"),
    ],
)
def test_a_signal_ends_a_stuck_model_and_what_it_started(target, name, status, message):
    process = start("audit", "start_a_program")
    child = int(process.stdout.readline())
    pids = {"child": child, "command": process.pid}
    os.kill(pids[target], getattr(signal, name))
    text = last_words(process)
    assert text.partition(": the model")[0].strip() == message
    assert process.returncode == status


def test_helpers_end_with_a_process_that_has_no_supervisor():
    process = start("report", "in_helpers", "sleep")
    process.stdout.readline()
    process.kill()
    assert "Traceback" not in last_words(process)


@pytest.mark.parametrize(
    ("habit", "message"),
    [("hang", "no answer within 1 seconds"), ("crash", "a helper process ended")],
)
def test_a_model_that_fails_in_a_helper_gets_one_line(habit, message):
    process = start("audit", "in_helpers", habit)
    [line] = last_words(process).splitlines()
    assert message in line
    assert process.returncode == 2


def test_a_wait_that_a_server_asks_for_is_no_hang():
    process = start("audit", "wait_as_asked")
    assert last_words(process) == ""
    assert process.returncode == 0


def test_ctrl_c_while_libraries_load_gets_one_line():
    process = start("report", "load_slowly")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert last_words(process).strip() == "Stopped."
    assert process.returncode == 130


def test_no_library_loads_before_ctrl_c_is_handled():
    code = "import sys, evenhand.cli; print({'rich', 'typer', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
