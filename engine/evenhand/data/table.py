"""The evaluation data, and what is known about it before it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.origins import Origins
from evenhand.errors import Place, refusal_at, suggestion
from evenhand.records import Ints, LeftOut
from evenhand.settings.conditions import Condition
from evenhand.text.normalising import normalise_text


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
    # The columns that the model is sent. Whether they may be infinite is for the model to say.
    model_inputs: frozenset[str] = frozenset()
    # Those of them that it drops unread.
    dropped: frozenset[str] = frozenset()
    # A further file borrows the data's `read` keys, and passes over those for another format.
    is_further_file: bool = False
    # A model that names no columns is sent them all.
    sends_every_column: bool = False
    # The rows to keep, and the column that names them.
    where: Mapping[str, Condition] = field(default_factory=dict)
    id: str | None = None
    # Columns of which the definition names values.
    recoded: frozenset[str] = frozenset()
    # The column of sample weights. A row that weighs 0 stands for no one, and is left out.
    weight: str | None = None

    @property
    def named(self) -> frozenset[str]:
        """The columns that must be found, whether or not their values are used."""
        return self.used | frozenset(filter(None, [*self.where, self.id]))

    def may_use(self, column: str) -> bool:
        """Whether the audit may use the column, in this spelling of its name or another."""
        return self.sends_every_column or normalise_text(column) in map(normalise_text, self.used)

    def wants_text(self, column: str) -> bool:
        """Whether the model is known to take the column as text."""
        known = self.categories.get(column, ())
        return column in self.texts or any(isinstance(value, str) for value in known)

    def goes_unchanged(self, column: str) -> bool:
        """Whether the column goes to a model that does not say what it wants of it."""
        is_sent = self.sends_every_column or column in self.model_inputs
        return is_sent and column not in self.numeric

    def hides_values(self, column: str) -> bool:
        """Whether the model may read the column, and does not tell which values it knows."""
        is_told = column in self.categories or column in self.dropped
        return self.goes_unchanged(column) and not is_told


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    # Whatever was skipped, assumed or converted on the way in.
    notes: tuple[str, ...] = ()
    # A frame or a Parquet file has the types that its maker gave it. Other files only hint at them.
    has_own_types: bool = False
    # The file's own text, for the inputs whose spelling only a trial on the model can settle.
    written: pd.DataFrame = field(default_factory=pd.DataFrame)
    # None until the whole table has been read.
    origins: Origins | None = None
    # Each row's id as the file writes it, or empty text where it has none.
    ids: "pd.Series[str] | None" = None
    # The distinct values of each recoded column, before any row was dropped or any cell blanked.
    file_values: Mapping[str, list[Any]] = field(default_factory=dict)

    @property
    def file_rows(self) -> Ints:
        """Each row's position in the file, counted from 0."""
        return np.arange(len(self.frame)) if self.origins is None else self.origins.file_rows

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return () if self.origins is None else self.origins.left_out

    def located(self, row: int) -> dict[str, Any]:
        """The fields `row` and `id`, by which a result names a row of `frame`."""
        return locate(row, self.file_rows, self.ids)


def locate(row: int, file_rows: Ints, ids: "pd.Series[str] | None") -> dict[str, Any]:
    row_id = None if ids is None else ids.iloc[row]
    return {"row": int(file_rows[row]), "id": row_id or None}


def require_columns(frame: pd.DataFrame, columns: Iterable[str], place: Place) -> None:
    for column in columns:
        if column not in frame.columns:
            raise refusal_at(
                place, f"the data has no column '{column}'. {suggestion(column, frame.columns)}"
            )
