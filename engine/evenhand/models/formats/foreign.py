"""A pickled model that runs in another Python interpreter, as a black box."""

import contextlib
import json
import subprocess
import weakref
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.errors import InputError

_RUNNER = Path(__file__).with_name("foreign_runner.py")


class ForeignModel:
    def __init__(self, python: str, path: Path) -> None:
        self._command = python, str(path.absolute())
        facts = self._running[1]
        self.description = (
            f"{facts['kind']}, run by Python {facts['python']} with scikit-learn {facts['sklearn']}"
        )
        # Positions among its columns, each with the categories that its encoder knows.
        self.categories: list[tuple[int, list[Any]]] = facts["categories"]
        vars(self).update(facts["attributes"])
        for method in facts["methods"]:
            setattr(self, method, partial(self._call, method))

    def __getstate__(self) -> dict[str, Any]:
        """Each process that gets a copy starts an interpreter of its own."""
        return {name: value for name, value in vars(self).items() if name != "_running"}

    def predict(self, rows: Any) -> Any:
        return self._call("predict", rows)

    @cached_property
    def _running(self) -> tuple["subprocess.Popen[bytes]", dict[str, Any]]:
        python, path = self._command
        try:
            # As text, so that none of Evenhand's own folders gets on the other interpreter's path.
            process = subprocess.Popen(
                [python, "-c", _RUNNER.read_text(), path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        except OSError as error:
            raise InputError(
                f"python: {python} cannot be started: {error.strerror}. Give the path of an "
                "interpreter."
            ) from None
        weakref.finalize(self, _stop, process)
        return process, self._reply(process)

    def _call(self, method: str, rows: Any) -> Any:
        process, frame = self._running[0], pd.DataFrame(rows)
        columns = [
            (
                name,
                str(column.dtype),
                column.tolist(),
                column.cat.categories.tolist() if column.dtype == "category" else None,
            )
            for name, column in frame.items()
        ]
        assert process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(
                json.dumps([method, isinstance(rows, pd.DataFrame), columns]).encode() + b"\n"
            )
            process.stdin.flush()
        return self._reply(process)

    def _reply(self, process: "subprocess.Popen[bytes]") -> Any:
        assert process.stdout is not None
        try:
            problem, content = json.loads(process.stdout.readline())
        except ValueError:
            problem = "the interpreter ended without an answer"
        if problem:
            python, path = self._command
            advice = (
                "That environment needs joblib, pandas, and the libraries that the model was "
                "saved with."
            )
            if "_running" in vars(self):
                advice = (
                    "Check that the data has the columns and values that the model was trained on."
                )
            raise InputError(
                f"{Path(path).name} does not work in {python} ({problem[:300]}). {advice}"
            )
        return content


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()
