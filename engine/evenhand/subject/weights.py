"""Sample weights, read from their column and checked."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.table import require_columns
from evenhand.errors import InputError, listing, refusal_at
from evenhand.records import Bools, Floats
from evenhand.text.wording import count, spell

# A weight this much smaller than the largest would vanish when it is squared.
_NEGLIGIBLE = 1e-100


def numbers_in(column: "pd.Series[Any]") -> tuple[Floats, Bools]:
    """Return a column's numbers, with NaN for all else, and the rows that hold something else."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
    return numbers, np.isnan(numbers) & column.notna().to_numpy()


def rows_in_words(column: "pd.Series[Any]", is_faulty: Bools) -> str:
    """Count the faulty rows, and point to the first."""
    first = int(is_faulty.argmax())
    value = "" if pd.isna(column.iloc[first]) else f" ({listing([spell(column.iloc[first])])})"
    return f"{count(int(is_faulty.sum()), 'row')}, first in data row {first + 1:,}{value}"


def checked_weights(frame: pd.DataFrame, name: str) -> Floats:
    """Return the column's weights over the largest. Raises InputError unless all are usable."""
    require_columns(frame, [name], ("weight",))
    column = frame[name]
    weights, is_text = numbers_in(column)
    faults = {
        "is not a number": is_text,
        "is empty": np.isnan(weights),
        "is negative": weights < 0,
        "is infinite": np.isinf(weights),
    }
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            raise _refusal(f"'{name}' {fault} in {rows_in_words(column, is_faulty)}.")
    if not weights.any():
        raise _refusal(f"'{name}' is 0 in every row, so nobody would count.")
    relative = weights / weights.max()
    return np.where(relative < _NEGLIGIBLE, 0, relative)


def read_weights(frame: pd.DataFrame, name: str | None) -> Floats | None:
    """Return the weights, scaled to a mean of 1. Returns None where all rows count the same."""
    if name is None:
        return None
    weights = checked_weights(frame, name)
    return None if np.ptp(weights) == 0 else weights / weights.mean()


def _refusal(problem: str) -> InputError:
    return refusal_at(
        ("weight",), f"column {problem} Each row needs a weight of 0 or more, and some above 0."
    )
