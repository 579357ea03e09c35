"""Sample weights, read from their column and checked."""

import numpy as np

from evenhand.data.number_columns import NumberColumn
from evenhand.data.table import Table, require_columns
from evenhand.errors import InputError, refusal_at
from evenhand.records import Floats

# A weight any smaller beside the largest would vanish when it is squared.
_SMALLEST = 1e-100


def read_weights(table: Table, name: str | None) -> Floats | None:
    """Return the weights, scaled to a mean of 1, or None where all rows count the same.

    Rows that weigh 0 were left out in reading. Raises InputError unless the rest are usable.
    """
    if name is None:
        return None
    require_columns(table.frame, [name], ("weight",))
    column = NumberColumn(table, name)
    if fault := column.fault(may_be_empty=False):
        raise _refusal(fault)
    weights = column.numbers
    if not weights.any():
        raise _refusal(f"column '{name}' is 0 in every row, so nobody would count.")
    relative = np.maximum(weights / weights.max(), _SMALLEST)
    return None if np.ptp(relative) == 0 else relative / relative.mean()


def _refusal(problem: str) -> InputError:
    return refusal_at(
        ("weight",), f"{problem} Each row needs a weight of 0 or more, and some above 0."
    )
