"""What the exact searches' kernels are given, and where they write their answers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.exact.form import Cells, Words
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
    """Arrays with an entry for each goal."""

    own_cells: Ints
    limits: Floats
    rejected: Words
    max_work: int
    # Given as what is known so far, and overwritten by anything better.
    cost: Floats
    lower_bound: Floats
    best: Floats
    signature: Words
    work: Ints


def cell_table(space: Space, cells: Sequence[Cells]) -> CellTable:
    edges = np.concatenate([np.r_[-np.inf, one.starts] for one in cells])
    ends = np.concatenate([np.r_[-np.inf, one.ends] for one in cells])
    offsets = np.cumsum([0, *map(len, cells)])
    table = CellTable(offsets, edges.copy(), ends, edges, space.median.copy())
    _snap(space, table)
    return table


@kernel
def _snap(space: Space, table: CellTable) -> None:
    for feature in range(len(space.scale)):
        median = space.median[feature]
        below = at_most(space, feature, median)
        above = at_least(space, feature, median)
        table.typical[feature] = below if median - below <= above - median else above
        table.starts[table.offsets[feature]] = math.inf
        for place in range(table.offsets[feature] + 1, table.offsets[feature + 1]):
            table.starts[place] = at_least(space, feature, table.starts[place])
            table.ends[place] = at_most(space, feature, table.ends[place])
