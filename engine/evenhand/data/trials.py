"""Asking a model about a sample of rows, to learn how it takes a column."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from evenhand.records import Bools

# A model's answers for some rows, or None if it refuses them.
Ask = Callable[[pd.DataFrame], pd.DataFrame | None]

# Two values that no model has met. They share no start, end or length, and sort far apart.
NONSENSE = ("!q", "~no such value~")
TRIAL_ROWS = 500


def evenly_spaced(length: int, count: int = TRIAL_ROWS) -> slice:
    """About `count` positions from all over a sequence of this length."""
    return slice(0, length, max(length // count, 1))


def with_column(rows: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    rows = rows.copy(deep=False)
    rows[name] = values
    return rows


def differing_rows(first: pd.DataFrame, second: pd.DataFrame) -> Bools:
    """A mask of the rows in which two sets of answers differ by more than rounding."""
    if first.to_numpy().dtype.kind == second.to_numpy().dtype.kind == "f":
        agree = np.isclose(first, second, rtol=1e-5, atol=1e-6, equal_nan=True)
    else:
        agree = (first == second) | (first.isna() & second.isna())
    return np.asarray(~np.all(agree, axis=1))


def are_same(first: pd.DataFrame, second: pd.DataFrame | None) -> bool:
    """Whether the model answered the second time too, and as it did the first time."""
    return second is not None and not differing_rows(first, second).any()


def reads_column(ask: Ask, rows: pd.DataFrame, name: str, answers: pd.DataFrame) -> bool:
    """Whether giving the rows each other's values of the column changes an answer."""
    order = np.roll(np.arange(len(rows)), max(len(rows) // 2, 1))
    swapped = rows[name].iloc[order].set_axis(rows.index)
    new_answers = ask(with_column(rows, name, swapped))
    return new_answers is not None and not are_same(answers, new_answers)


def columns_like_nonsense(ask: Ask, frame: pd.DataFrame, names: list[str]) -> list[str]:
    """The named columns in which nonsense gets the same answers as the data's values."""
    if not names:
        return []
    rows = frame.iloc[evenly_spaced(len(frame), 2 * TRIAL_ROWS)]
    answers = ask(rows)
    if answers is None:
        return []
    # Swapping clears most columns, and spares the model values that it may refuse.
    unread = [name for name in names if not reads_column(ask, rows, name, answers)]
    return [
        name
        for name in unread
        if all(are_same(answers, ask(with_column(rows, name, word))) for word in NONSENSE)
    ]
