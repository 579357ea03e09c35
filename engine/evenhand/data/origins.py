"""Where a table's rows stood in the file, and what became of the others."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand.records import Bools, Cause, Ints, LeftOut


@dataclass(frozen=True)
class Origins:
    # Each kept row's position among the file's rows of data, counted from 0. They rise.
    file_rows: Ints
    left_out: tuple[LeftOut, ...] = ()

    @classmethod
    def of_all(cls, row_count: int) -> Self:
        return cls(np.arange(row_count))

    def without(self, is_dropped: Bools, cause: Cause) -> "Origins":
        """Drop some of the kept rows, and count them under their cause."""
        if not is_dropped.any():
            return self
        loss = LeftOut(cause=cause, rows=int(is_dropped.sum()))
        return Origins(self.file_rows[~is_dropped], (*self.left_out, loss))
