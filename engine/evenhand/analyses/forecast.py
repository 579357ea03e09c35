"""Roughly how long an audit will take, from the speed of the model. It never changes a result."""

import contextlib
import math
from time import perf_counter

import joblib
import numpy as np
import pandas as pd

from evenhand.analyses.counterfactuals.analysis import DEFAULT_ROWS
from evenhand.definition import Definition
from evenhand.exact.estimators import take_apart
from evenhand.exact.form import UnsupportedError
from evenhand.models.blackbox import Model
from evenhand.text.wording import count

# Measured on the samples: what the work beside the model's answers takes on one core.
_SECONDS_A_PROBE, _SECONDS_A_PROVED_ROW, _SECONDS_AN_EVOLVED_ROW = 2.0, 0.002, 0.01
_SECONDS_A_HARD_ROW = 0.1
_QUERIES_AN_EVOLVED_ROW, _QUERIES_A_ROW_AND_FEATURE = 2000, 30


def duration_in_words(
    model: Model, frame: pd.DataFrame, definition: Definition, jobs: int | None = None
) -> str:
    rows, started = frame.iloc[np.arange(2000) % len(frame)], perf_counter()
    model.predict(rows)
    per_query = (perf_counter() - started) / len(rows)
    wanted = definition.counterfactuals.rows or DEFAULT_ROWS
    searched = min(wanted, len(frame)) if isinstance(wanted, int) else len(frame)
    per_row = _SECONDS_AN_EVOLVED_ROW + _QUERIES_AN_EVOLVED_ROW * per_query
    is_forest = False
    with contextlib.suppress(UnsupportedError, AttributeError, LookupError, TypeError, ValueError):
        if definition.counterfactuals.method != "search":
            is_forest = (
                take_apart(model.estimator).head.is_average
                and "counterfactuals" in definition.sections
            )
            per_row = _SECONDS_A_PROVED_ROW
    work = {
        "groups": 2 * len(frame) * per_query,
        "proxy": _SECONDS_A_PROBE * max(len(definition.protected), 2),
        "counterfactuals": searched * per_row * definition.counterfactuals.count,
        "drivers": min(len(frame), DEFAULT_ROWS)
        * len(model.inputs)
        * _QUERIES_A_ROW_AND_FEATURE
        * per_query,
    }
    seconds = 5 + sum(work.get(section, 0) for section in definition.sections) / (
        jobs or joblib.cpu_count()
    )
    # Proofs about a deep forest can take far longer than usual.
    worst = seconds + searched * _SECONDS_A_HARD_ROW * is_forest / (jobs or joblib.cpu_count())
    usual, longest = _in_words(seconds), _in_words(worst)
    return usual if usual == longest else f"{usual}, or {longest} if the proofs are hard"


def _in_words(seconds: float) -> str:
    if seconds < 45:
        return "under a minute"
    unit, name = (3600, "hour") if seconds > 5400 else (60, "minute")
    return f"about {count(math.ceil(seconds / unit), name)}"
