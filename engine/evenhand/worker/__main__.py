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
from typing import Any, TextIO

from evenhand.errors import InputError, cause
from evenhand.runtime import watchdog


def _listen(source: TextIO, requests: "SimpleQueue[str]") -> None:
    for line in source:
        requests.put(line)
    # The dashboard is gone. End at once, with any helper processes, even in mid-search.
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def main(folder: Path) -> None:
    # Private copies of the pipes, so that a model which prints or prompts cannot disturb them.
    source, channel = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    watchdog.arm(channel.fileno())
    requests: SimpleQueue[str] = SimpleQueue()
    Thread(target=_listen, args=(source, requests), daemon=True).start()

    def send(kind: str, content: Any) -> None:
        text = content if kind == "result" else json.dumps(content)
        channel.write(f"{kind} {text}\n".encode())
        channel.flush()

    from evenhand.worker.tasks import Tasks

    tasks = Tasks(folder, lambda *state: send("progress", state))
    while True:
        name, arguments = json.loads(requests.get())
        try:
            for result in getattr(tasks, name)(**arguments):
                send("result", result.model_dump_json(exclude_unset=name == "sample"))
            send("end", None)
        except InputError as error:
            send("end", str(error))
        except Exception as error:
            traceback.print_exc()
            advice = (
                "The terminal that runs Evenhand has the details. Your files and settings are kept."
            )
            send("end", f"Evenhand met a fault of its own ({cause(error)}). {advice}")


main(Path(sys.argv[1]))
