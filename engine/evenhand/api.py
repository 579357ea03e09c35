"""The audit as one function call."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.data.frames import as_pandas
from evenhand.definition import definition_from
from evenhand.errors import InputError
from evenhand.result import Audit
from evenhand.runner import run_audit
from evenhand.runtime.cluster import connected
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs


def audit(
    model: Any,
    frame: pd.DataFrame | str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> Audit:
    """Audit a model on a table.

    Args:
        model: A fitted model, the path or address of one, or None where `decision` or `score` names
            a column of decisions that were already made.
        frame: The evaluation data, or the path of a file that holds it. A polars frame or an Arrow
            table will do as well as a pandas frame.
        jobs: How many processes to use; all cores by default. Results do not depend on it.
        scheduler: The address of a Dask scheduler, to share the work among its workers instead.
        **keys: The keys of an audit definition, such as `label`, `favourable` and `groups`.

    Raises:
        InputError: The data, the model or a key cannot be used.
    """
    if "data" in keys:
        raise InputError("Pass the data as the second argument, not as 'data'.")
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be 1 or more.")
    if isinstance(model, str | os.PathLike):
        keys["model"], model = model, None
    table = None
    if isinstance(frame, str | os.PathLike):
        keys["data"] = frame
    else:
        table = as_pandas(frame)
    definition = definition_from(keys)
    with connected(scheduler) as cluster:
        inputs = load_inputs(definition, Path(), model, table)
        return run_audit(definition, inputs, Executor(jobs, cluster=cluster))
