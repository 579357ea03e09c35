"""Roughly how long an audit will take, from the speed of the model. It never changes a result."""

import contextlib
import math
from time import perf_counter

import joblib
import numpy as np
import pandas as pd

from evenhand.analyses.counterfactuals.analysis import DEFAULT_ROWS
from evenhand.analyses.proxies.analysis import SPREAD_FROM_ROWS
from evenhand.attribution.duration import exact_seconds, sampled_queries
from evenhand.definition import Definition
from evenhand.exact.estimators import take_apart
from evenhand.exact.form import UnsupportedError
from evenhand.models.blackbox import Model
from evenhand.subject.inputs import Inputs
from evenhand.text.wording import count

# Measured on the samples: what the work beside the model's answers takes on one core.
_SECONDS_A_PROBE = 2.0
_SECONDS_A_PROVED_ROW = 0.002
_SECONDS_AN_EVOLVED_ROW = 0.01
_SECONDS_A_HARD_ROW = 0.1
_SECONDS_TO_START = 5
_QUERIES_AN_EVOLVED_ROW = 2000
_TIMED_ROWS = 2000


def duration_in_words(
    model: Model, frame: pd.DataFrame, definition: Definition, jobs: int | None = None
) -> str:
    """Time the model on some rows, and say how long the whole audit should take."""
    per_query = _seconds_a_query(model, frame)
    search = definition.counterfactuals
    wanted = search.rows or DEFAULT_ROWS
    searched = min(wanted, len(frame)) if isinstance(wanted, int) else len(frame)
    per_row = _SECONDS_AN_EVOLVED_ROW + _QUERIES_AN_EVOLVED_ROW * per_query
    parts = None
    with contextlib.suppress(UnsupportedError, AttributeError, LookupError, TypeError, ValueError):
        parts = take_apart(model.estimator)
    is_forest = False
    if parts is not None and search.method != "search":
        is_forest = parts.head.is_average
        per_row = _SECONDS_A_PROVED_ROW
    work = {
        "groups": 2 * len(frame) * per_query,
        "proxy": _SECONDS_A_PROBE * max(len(definition.protected), 2),
        "counterfactuals": searched * per_row * search.count,
    }
    cores = jobs or joblib.cpu_count()
    seconds = _SECONDS_TO_START + sum(work.get(name, 0) for name in definition.sections) / cores
    if not {"drivers", "reasons"}.isdisjoint(definition.sections):
        shape = (len(frame), len(model.inputs))
        if parts is None:
            seconds += sampled_queries(*shape, definition) * per_query / cores
        else:
            seconds += exact_seconds(parts.core, *shape, definition)
    usual = _in_words(seconds)
    if not is_forest or "counterfactuals" not in definition.sections:
        return usual
    # Proofs about a deep forest can take far longer than usual.
    longest = _in_words(seconds + searched * _SECONDS_A_HARD_ROW / cores)
    return usual if usual == longest else f"{usual}, or {longest} if the proofs are hard"


def _seconds_a_query(model: Model, frame: pd.DataFrame) -> float:
    rows = frame.iloc[np.arange(_TIMED_ROWS) % len(frame)]
    started = perf_counter()
    model.predict(rows)
    return (perf_counter() - started) / len(rows)


def _in_words(seconds: float) -> str:
    if seconds < 45:
        return "under a minute"
    unit, name = (3600, "hour") if seconds > 5400 else (60, "minute")
    return f"about {count(math.ceil(seconds / unit), name)}"


def needs_helpers(definition: Definition, inputs: Inputs) -> bool:
    """Whether the audit will use other processes. The exact search runs in threads."""
    is_genetic = (
        "counterfactuals" in definition.sections and definition.counterfactuals.method == "search"
    )
    is_probed = "proxy" in definition.sections and len(definition.groups) > 1
    return len(inputs.table.frame) >= SPREAD_FROM_ROWS and (is_genetic or is_probed)
