"""The evaluation data, and what is known about it before it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evenhand.errors import InputError, suggestion


@dataclass(frozen=True)
class Expectations:
    """What the model and the definition say about the columns."""

    # Columns that the audit uses. Trouble in any other column does not stop it.
    used: frozenset[str] = frozenset()
    numeric: frozenset[str] = frozenset()
    categories: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    # Columns that the model was given as pandas categories, and needs as such again.
    categorical_dtype: frozenset[str] = frozenset()
    # Columns that the model takes as text, each with the words that are no gap to it.
    texts: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # The columns that the model reads. Whether they may be infinite is for the model to say.
    model_inputs: frozenset[str] = frozenset()
    # A further file borrows the data's `read` keys, and passes over those for another format.
    is_further_file: bool = False


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    # Whatever was skipped, assumed or converted on the way in.
    notes: tuple[str, ...] = ()


def require_columns(frame: pd.DataFrame, columns: Iterable[str], setting: str) -> None:
    for column in columns:
        if column not in frame.columns:
            raise InputError(
                f"{setting}: the data has no column '{column}'. {suggestion(column, frame.columns)}"
            )
