"""The nearest row at which a tree ensemble meets its conditions."""

import math
from typing import NamedTuple

import numpy as np

from evenhand.analyses.counterfactuals.tasks import CellTable, Task
from evenhand.exact.box_search import search_boxes
from evenhand.exact.boxes import Layout, Problem, Scratch
from evenhand.exact.form import Trees
from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import inner, kernel
from evenhand.search.space import Rows, Space, at_least, at_most, change_cost


class _Cells(NamedTuple):
    """The cells as one goal sees them."""

    # By cell, the permitted value that is nearest to the row's own, and what it costs.
    value: Floats
    cost: Floats
    # By feature, the cell of the nearest row.
    best: Ints


def nearest_in_trees(
    space: Space,
    rows: Rows,
    table: CellTable,
    task: Task,
    trees: Trees,
    layout: Layout,
    values: Floats,
    scratch: Scratch,
) -> None:
    """Search for each goal's nearest row, and write to `task` whatever improves on it."""
    cells = _Cells(
        value=np.empty(len(table.starts)),
        cost=np.empty(len(table.starts)),
        best=np.empty(len(space.scale), dtype=np.int64),
    )
    _search_each(space, rows, table, task, trees, layout, values, scratch, cells)


@kernel
def _search_each(
    space: Space,
    rows: Rows,
    table: CellTable,
    task: Task,
    trees: Trees,
    layout: Layout,
    values: Floats,
    scratch: Scratch,
    cells: _Cells,
) -> None:
    feature_count = len(space.scale)
    cell_value, cell_cost, best_cells = cells
    for goal in range(len(rows.origin)):
        own_cells = task.own_cells[goal]
        for feature in range(feature_count):
            own_cell = own_cells[feature]
            _price_cells(space, rows, table, goal, feature, own_cell, cell_cost, cell_value)
        problem = Problem(
            cell_cost, own_cells, space.max_changes, values, task.limits[goal], task.rejected[goal]
        )
        floor = task.lower_bound[goal]
        ceiling = task.cost[goal]
        answer = search_boxes(
            trees, layout, problem, scratch, floor, ceiling, task.max_work, best_cells
        )

        task.lower_bound[goal] = answer.lower_bound
        task.work[goal] = answer.work
        if answer.cost < ceiling:
            task.cost[goal] = answer.cost
            task.signature[goal] = answer.signature
            for feature in range(feature_count):
                task.best[goal, feature] = cell_value[table.offsets[feature] + best_cells[feature]]


@inner
def _price_cells(
    space: Space,
    rows: Rows,
    table: CellTable,
    goal: int,
    feature: int,
    own_cell: int,
    cell_cost: Floats,
    cell_value: Floats,
) -> None:
    """Write each cell's permitted value that is nearest to the row's own, and what it costs."""
    own_value = rows.origin[goal, feature]
    ideal = table.typical[feature] if math.isnan(own_value) else own_value
    low = rows.low[goal, feature]
    high = rows.high[goal, feature]
    if low <= high:
        low = at_least(space, feature, low)
        high = at_most(space, feature, high)

    first_cell = table.offsets[feature]
    for cell in range(first_cell, table.offsets[feature + 1]):
        least = max(table.starts[cell], low)
        most = min(table.ends[cell], high)
        cell_value[cell] = min(max(ideal, least), most)
        if least <= most:
            cell_cost[cell] = change_cost(space, feature, own_value, cell_value[cell])
        else:
            cell_cost[cell] = math.inf
    cell_value[first_cell + own_cell] = own_value
    cell_cost[first_cell + own_cell] = 0.0
