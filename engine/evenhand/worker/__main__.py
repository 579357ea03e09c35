"""The worker's loop: one JSON request a line on standard input, JSON messages in return.

Nothing is ever pickled back, so whatever a model does stays in this process.
"""

import json
import os
import signal
import sys
import traceback
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO, TextIO

from evenhand.errors import InputError, cause
from evenhand.runtime import watchdog
from evenhand.runtime.garbage import importing
from evenhand.runtime.tuning import tune_process

_STDIN = 0
_STDOUT = 1
_STDERR = 2


def _listen(source: TextIO, requests: "SimpleQueue[str]") -> None:
    """Queue each request, and end the process when the dashboard is gone."""
    for line in source:
        requests.put(line)
    # End at once, with any helper processes, even in mid-search.
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _take_over_pipes() -> tuple[TextIO, BinaryIO]:
    """Return private copies of standard input and output, and point the originals elsewhere.

    A model that prints or prompts then cannot disturb the messages.
    """
    source = os.fdopen(os.dup(_STDIN), encoding="utf-8")
    channel = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    return source, channel


def main(folder: Path) -> None:
    """Answer each request with progress and results, and last with `end` or `failed`."""
    source, channel = _take_over_pipes()
    watchdog.arm(channel.fileno())
    tune_process()
    requests: SimpleQueue[str] = SimpleQueue()
    Thread(target=_listen, args=(source, requests), daemon=True).start()

    def send(kind: str, json_text: str) -> None:
        channel.write(f"{kind} {json_text}\n".encode())
        channel.flush()

    def send_progress(stage: str, done: int, total: int) -> None:
        send("progress", json.dumps([stage, done, total]))

    def send_failure(error: InputError) -> None:
        send("failed", json.dumps([str(error), error.setting, error.in_form]))

    # This import takes seconds, so the listener starts first.
    with importing():
        from evenhand.worker.tasks import Tasks

    tasks = Tasks(folder, send_progress)
    while True:
        name, arguments = json.loads(requests.get())
        try:
            task = getattr(tasks, name)
            for result in task(**arguments):
                send("result", result.model_dump_json(exclude_unset=name == "sample"))
        except InputError as error:
            send_failure(error)
        except Exception as error:
            traceback.print_exc()
            fault = (
                f"Evenhand met a fault of its own ({cause(error)}). The terminal that runs "
                "Evenhand has the details. Your files and settings are kept."
            )
            send_failure(InputError(fault))
        else:
            send("end", "null")


main(Path(sys.argv[1]))
