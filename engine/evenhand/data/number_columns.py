"""Columns that must hold numbers of 0 or more, and words for the rows that do not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.data.table import Table
from evenhand.errors import listing
from evenhand.records import Bools, Floats
from evenhand.text.wording import count, spell


@dataclass(frozen=True)
class NumberColumn:
    table: Table
    name: str

    @cached_property
    def numbers(self) -> Floats:
        """The column's numbers, with NaN for all else."""
        values = self.table.frame[self.name].astype(object)
        return pd.to_numeric(values, errors="coerce").to_numpy(float)

    def fault(self, may_be_empty: bool) -> str | None:
        """Describe the first kind of value that is not allowed, if the column holds any."""
        column = self.table.frame[self.name]
        is_empty = column.isna().to_numpy()
        faults = {
            "is not a number": np.isnan(self.numbers) & ~is_empty,
            "is empty": is_empty & (not may_be_empty),
            "is negative": self.numbers < 0,
            "is infinite": np.isinf(self.numbers),
        }
        for fault, is_faulty in faults.items():
            if is_faulty.any():
                first = column.iloc[int(is_faulty.argmax())]
                value = "" if pd.isna(first) else f" ({listing([spell(first)])})"
                rows = rows_in_words(self.table, is_faulty)
                return f"column '{self.name}' {fault} in {rows}{value}."
        return None


def rows_in_words(table: Table, is_faulty: Bools) -> str:
    """Count the faulty rows, and point to the first by its place in the file."""
    first = int(table.file_rows[is_faulty.argmax()])
    return f"{count(int(is_faulty.sum()), 'row')}, first in data row {first + 1:,}"
