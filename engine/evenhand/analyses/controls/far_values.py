"""Values that lie far from all the others of their column, such as 9999 for "no score"."""

import numpy as np

from evenhand.analyses.controls.results import FarValues
from evenhand.records import Bools, Floats, Ints

_MOST_NAMED = 3
# A tail is slight if it has this few different values, or this small a share of the rows.
_FEW_VALUES = 5
_FEW_ROWS = 0.01
_MOST_ROWS = 0.2
# With fewer different values than this, wide steps between them are usual.
_MANY_VALUES = 10
# A heap has this many times the rows of the value before it.
_HEAP = 5
# The empty stretch before far values, in multiples of the other values' reach from the median.
_STRETCH_TO_HEAP = 0.5
_STRETCH_TO_SLIGHT = 2
_STRETCH_TO_ANY = 10


def far_rows(numbers: Floats) -> Bools:
    """Mark the rows beyond a wide empty stretch. A long tail with no such stretch has none."""
    known = numbers[~np.isnan(numbers)]
    values, counts = np.unique(known, return_counts=True)
    if len(values) < 3:
        return np.zeros(len(numbers), dtype=bool)
    median = float(np.quantile(known, 0.5, method="lower"))
    highest = _last_usual(values, counts, median, allows_heap=True)
    # A heap at the low end is most often a true 0, such as no deposit.
    lowest = -_last_usual(-values[::-1], counts[::-1], -median, allows_heap=False)
    return np.asarray((numbers < lowest) | (numbers > highest))


def _last_usual(values: Floats, counts: Ints, median: float, allows_heap: bool) -> float:
    """Of rising values with their rows, the last before the first wide stretch past the median."""
    least_reach = np.quantile(np.abs(values - median), 0.5, method="lower")
    edges = values[:-1]
    reach = np.maximum(edges - median, least_reach)
    rows_beyond = counts.sum() - counts.cumsum()[:-1]
    share_beyond = rows_beyond / counts.sum()
    has_few_values = np.arange(len(edges), 0, -1) <= _FEW_VALUES
    needed = np.where(share_beyond <= _MOST_ROWS, _STRETCH_TO_ANY, np.inf)
    if len(values) >= _MANY_VALUES:
        needed[has_few_values | (share_beyond <= _FEW_ROWS)] = _STRETCH_TO_SLIGHT
        if allows_heap:
            needed[has_few_values & (counts[1:] >= _HEAP * counts[:-1])] = _STRETCH_TO_HEAP
    is_last = (edges >= median) & (np.diff(values) > needed * reach)
    return float(edges[is_last][0] if is_last.any() else values[-1])


def described(column: str, numbers: Floats, is_far: Bools) -> FarValues | None:
    """Name a column's far values. None where it has none."""
    if not is_far.any():
        return None
    values, counts = np.unique(numbers[is_far], return_counts=True)
    commonest = values[np.argsort(-counts, kind="stable")[:_MOST_NAMED]]
    return FarValues(
        column=column,
        rows=int(is_far.sum()),
        values=tuple(sorted(commonest.tolist())),
        lowest_other=float(np.nanmin(numbers[~is_far])),
        highest_other=float(np.nanmax(numbers[~is_far])),
    )
