"""A pickled model that runs in another Python interpreter, as a black box."""

import contextlib
import json
import subprocess
import weakref
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import own_value
from evenhand.errors import InputError, refusal_at

_RUNNER = Path(__file__).with_name("foreign_runner.py")


class ForeignError(Exception):
    """The model raised an exception in its interpreter. The message names its type."""


class ForeignModel:
    """An estimator that hands each call to `foreign_runner.py` in the model's own interpreter."""

    def __init__(self, python: str, path: Path) -> None:
        self._python = python
        self._path = path.absolute()
        facts = self._interpreter.facts
        self.description = (
            f"{facts['kind']}, run by Python {facts['python']} with scikit-learn {facts['sklearn']}"
        )
        # Positions among its columns, each with the categories that its encoder knows.
        self.categories: list[tuple[int, list[Any]]] = facts["categories"]
        # Positions that it takes as pandas categories, by codes alone.
        self.unknown_categories: list[int] = facts["unknown_categories"]
        # The name of each module that loading it imported, with a version or a hash.
        self.requirements: list[dict[str, str]] = facts["requirements"]
        vars(self).update(facts["attributes"])
        for method in facts["methods"]:
            setattr(self, method, partial(self._call, method))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the interpreter, so that each process that gets a copy starts its own."""
        return {name: value for name, value in vars(self).items() if name != "_interpreter"}

    def predict(self, rows: Any) -> Any:
        return self._call("predict", rows)

    @cached_property
    def _interpreter(self) -> "_Interpreter":
        return _Interpreter(self._python, self._path)

    def _call(self, method: str, rows: Any) -> Any:
        return self._interpreter.call(method, rows)


class _Interpreter:
    """A process that has loaded the model. It ends when this object is collected."""

    def __init__(self, python: str, path: Path) -> None:
        try:
            # As text, so that none of Evenhand's own folders gets on the other interpreter's path.
            self._process = subprocess.Popen(
                [python, "-c", _RUNNER.read_text(), str(path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        except OSError as error:
            problem = f"cannot be started: {error.strerror}. Give the path of an interpreter."
            raise refusal_at(
                ("python",), f"{python} {problem}", in_form=f"'{python}' {problem}"
            ) from None
        weakref.finalize(self, _stop, self._process)
        try:
            # What the runner's `facts_of` found out about the model.
            self.facts: dict[str, Any] = self._read_reply()
        except ForeignError as error:
            raise InputError(
                f"{path.name} does not work in {python} ({error}). That environment needs "
                "joblib, pandas, and the libraries that the model was saved with.",
                setting=("python",),
            ) from None

    def call(self, method: str, rows: Any) -> Any:
        """The answer of the model's `method` for the rows."""
        has_names = isinstance(rows, pd.DataFrame)
        columns = [_described(name, column) for name, column in pd.DataFrame(rows).items()]
        request = json.dumps([method, has_names, columns], default=_tagged)
        assert self._process.stdin is not None
        # If the process has ended, reading its reply says so.
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(request.encode() + b"\n")
            self._process.stdin.flush()
        return self._read_reply()

    def _read_reply(self) -> Any:
        assert self._process.stdout is not None
        try:
            problem, content = json.loads(self._process.stdout.readline())
        except ValueError:
            problem = "the interpreter ended without an answer"
        if problem:
            raise ForeignError(problem)
        return content


def _described(name: Any, column: "pd.Series[Any]") -> dict[str, Any]:
    """A column with its type, as the runner's `column_of` reads it."""
    described = {"name": name, "dtype": str(column.dtype), "values": column.tolist()}
    if isinstance(column.dtype, pd.CategoricalDtype):
        described["levels"] = column.cat.categories.tolist()
        described["ordered"] = bool(column.cat.ordered)
    return described


def _tagged(value: Any) -> Any:
    """A cell that JSON has no form for, as the runner's `untagged` reads it."""
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.generic):
        return own_value(value)
    if isinstance(value, pd.Interval):
        return {"Interval": [value.left, value.right, value.closed]}
    if isinstance(value, datetime):
        return {"Timestamp": [value.isoformat()]}
    if isinstance(value, date):
        return {"date": [value.year, value.month, value.day]}
    if isinstance(value, timedelta):
        return {"Timedelta": [pd.Timedelta(value).value]}
    if isinstance(value, Decimal):
        return {"Decimal": [str(value)]}
    raise refusal_at(
        ("python",),
        f"the data holds a {type(value).__name__}, which cannot be sent to another interpreter.",
    )


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()
