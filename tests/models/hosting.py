"""A hosted model, on a real server on loopback that can also misbehave."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pandas as pd

from tests.helpers import INPUTS

SECRET = "s3cret-token"
FORMS = {
    "labels only": lambda labels, shares: {"predictions": labels},
    "one score": lambda labels, shares: {
        "predictions": labels,
        "scores": [row[1] for row in shares],
        "threshold": 0.5,
    },
    "all scores": lambda labels, shares: {
        "labels": ["bad", "good"],
        "predictions": labels,
        "scores": shares,
        "threshold": None,
    },
    "scores only": lambda labels, shares: {"labels": ["bad", "good"], "scores": shares},
}

UNSOUND = {
    "no score": lambda labels, shares: {
        "scores": [None, *(row[1] for row in shares[1:])],
        "threshold": 0.5,
    },
    "contradict": lambda labels, shares: {"predictions": labels, "scores": list(map(max, shares))},
}


class Handler(BaseHTTPRequestHandler):
    """Answers in the server's `form`, and misbehaves by the next of the server's `habits`.

    A habit is a word, a status, a dict with the `wait` to ask for, or None to behave.
    """

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        rows = request["payload"]["instances"]
        self.server.sizes.append(len(rows))
        habit = next(self.server.habits, None)
        if habit == "stalls":
            self.server.closing.wait(5)
            return
        body = json.dumps({"payload": self.payload(rows, habit)}).encode()
        self.send_status_and_headers(habit, len(body))
        if habit in ("cut", "cut short of its length"):
            body = body[: len(body) // 2]
        elif habit == "html":
            body = b"<html>"
        self.wfile.write(body)

    def payload(self, rows, habit):
        if habit == "short":
            return {"predictions": ["good"]}
        key = self.headers["Authorization"]
        if habit == "refuses" or key != f"Bearer {SECRET}":
            return {"success": False, "error": f"bad key {key}"}
        frame = pd.DataFrame(rows, columns=INPUTS)
        labels = self.server.model.predict(frame).tolist()
        shares = self.server.model.predict_proba(frame).tolist()
        form = (FORMS | UNSOUND)[self.server.form]
        return form(labels, shares)

    def send_status_and_headers(self, habit, length):
        if isinstance(habit, dict):
            self.send_response(429)
            self.send_header("Retry-After", habit["wait"])
        else:
            self.send_response(habit if isinstance(habit, int) else 200)
        if habit == "cut short of its length":
            self.send_header("Content-Length", length)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def hosting(model):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.model = model
        host.form = "all scores"
        host.habits = iter(())
        # The number of rows in each request so far.
        host.sizes = []
        host.closing = Event()
        Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        yield host
        host.closing.set()
        host.shutdown()
