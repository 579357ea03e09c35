"""Roughly how long attribution will take, before the model is lowered."""

import math

from evenhand.attribution.exact import MAX_WORK
from evenhand.attribution.method import BACKGROUND_ROWS, USUAL_ROWS
from evenhand.attribution.sampled import SETTLING_QUERIES, queries_a_row, sampled_rows
from evenhand.definition import Definition
from evenhand.exact.size import ModelSize

_SECONDS_A_STEP = 1.3e-9
# A path's distinct features, over the depth of a balanced tree with as many leaves.
_IMBALANCE = 1.2
# The share of the walks' steps that change a value, and so need an answer.
_SHARE_ASKED = 0.6
# Settling takes about this many times the first walks of the same rows, up to its budget.
_SETTLING_FACTOR = 2.5


def is_exact(size: ModelSize, row_count: int, feature_count: int) -> bool:
    """Whether the model can be read, and its exact values should fit in the budget."""
    rows = min(row_count, USUAL_ROWS) + min(row_count, BACKGROUND_ROWS)
    return size.is_readable and _test_count(size, feature_count) * rows <= MAX_WORK


def _test_count(size: ModelSize, feature_count: int) -> float:
    return sum(
        leaves * min(_IMBALANCE * math.log2(leaves), feature_count) for leaves in size.leaf_counts
    )


def exact_seconds(
    size: ModelSize, row_count: int, feature_count: int, definition: Definition
) -> float:
    """The seconds of an exact attribution, which uses one core."""
    tests = _test_count(size, feature_count)
    rows = _rows_asked_for(definition, row_count)
    work = tests * ((rows or row_count) + min(row_count, BACKGROUND_ROWS))
    return _SECONDS_A_STEP * (work if rows else min(work, MAX_WORK))


def sampled_queries(row_count: int, feature_count: int, definition: Definition) -> float:
    """The answers that a sampled attribution needs."""
    rows = _rows_asked_for(definition, row_count) or min(row_count, sampled_rows(feature_count))
    first = rows * queries_a_row(feature_count)
    settling = 0 if definition.turns_off("reasons") else _SETTLING_FACTOR * first
    return _SHARE_ASKED * (first + min(settling, SETTLING_QUERIES))


def _rows_asked_for(definition: Definition, row_count: int) -> int | None:
    wanted = definition.drivers.rows
    if wanted is None:
        return None
    return row_count if wanted == "all" else min(int(wanted), row_count)
