"""What the exact searches' kernels are given, and where they write their answers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.exact.cell_sets import Words
from evenhand.exact.form import Cells
from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import kernel
from evenhand.search.space import Space, at_least, at_most


class CellTable(NamedTuple):
    """Every feature's cells, feature f's from offsets[f] on, with the missing cell first."""

    offsets: Ints
    # The least and greatest value that a change may take in each cell; crossed if there is none.
    starts: Floats
    ends: Floats
    # Where each cell begins, whether or not a change may take that value.
    edges: Floats
    # By feature, the value nearest to the median that a change may take.
    typical: Floats


class Task(NamedTuple):
    """The goals to search for, and the answers. Each array has an entry for each goal."""

    # By feature, the cell that the original row is in.
    own_cells: Ints
    # By condition, the least total that meets it.
    limits: Floats
    # The signatures of rows that the real model has refused.
    rejected: Words
    max_work: int
    # Given as what is known so far, and overwritten by anything better.
    cost: Floats
    lower_bound: Floats
    best: Floats
    signature: Words
    work: Ints


def cell_table(space: Space, cells: Sequence[Cells]) -> CellTable:
    """Join the features' cells, and narrow each to the values that a change may take."""
    edges = np.concatenate([np.r_[-np.inf, of_feature.starts] for of_feature in cells])
    ends = np.concatenate([np.r_[-np.inf, of_feature.ends] for of_feature in cells])
    table = CellTable(
        offsets=np.cumsum([0, *map(len, cells)]),
        starts=edges.copy(),
        ends=ends,
        edges=edges,
        typical=space.median.copy(),
    )
    _snap_to_permitted_values(space, table)
    return table


@kernel
def _snap_to_permitted_values(space: Space, table: CellTable) -> None:
    for feature in range(len(space.scale)):
        median = space.median[feature]
        below = at_most(space, feature, median)
        above = at_least(space, feature, median)
        table.typical[feature] = below if median - below <= above - median else above

        missing_cell = table.offsets[feature]
        # No change may make a value missing.
        table.starts[missing_cell] = math.inf
        for cell in range(missing_cell + 1, table.offsets[feature + 1]):
            table.starts[cell] = at_least(space, feature, table.starts[cell])
            table.ends[cell] = at_most(space, feature, table.ends[cell])
