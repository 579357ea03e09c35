"""The nearest row at which a tree ensemble meets its conditions."""

import math

import numpy as np

from evenhand.analyses.counterfactuals.tasks import CellTable, Task
from evenhand.exact.box_search import search_boxes
from evenhand.exact.boxes import Layout, Problem, Scratch
from evenhand.exact.form import Trees
from evenhand.records import Floats
from evenhand.runtime.kernels import inner, kernel
from evenhand.search.space import Rows, Space, at_least, at_most, change_cost


@kernel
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
    costs, entries = np.empty(len(table.starts)), np.empty(len(table.starts))
    cells = np.empty(len(space.scale), dtype=np.int64)
    for goal in range(len(rows.origin)):
        own = task.own_cells[goal]
        for feature in range(len(cells)):
            _price_cells(space, rows, table, goal, feature, own[feature], costs, entries)
        problem = Problem(
            costs, own, space.max_changes, values, task.limits[goal], task.rejected[goal]
        )
        ceiling = task.cost[goal]
        answer = search_boxes(
            trees, layout, problem, scratch, task.lower_bound[goal], ceiling, task.max_work, cells
        )
        task.lower_bound[goal], task.work[goal] = answer.lower_bound, answer.work
        if answer.cost < ceiling:
            task.cost[goal], task.signature[goal] = answer.cost, answer.signature
            for feature in range(len(cells)):
                task.best[goal, feature] = entries[table.offsets[feature] + cells[feature]]


@inner
def _price_cells(
    space: Space,
    rows: Rows,
    table: CellTable,
    goal: int,
    feature: int,
    own_cell: int,
    costs: Floats,
    entries: Floats,
) -> None:
    """For each of a feature's cells, its permitted value nearest to the row's own, and the cost."""
    own, first = rows.origin[goal, feature], table.offsets[feature]
    low, high = rows.low[goal, feature], rows.high[goal, feature]
    if low <= high:
        low, high = at_least(space, feature, low), at_most(space, feature, high)
    wish = table.typical[feature] if math.isnan(own) else own
    for place in range(first, table.offsets[feature + 1]):
        least, most = max(table.starts[place], low), min(table.ends[place], high)
        entries[place] = min(max(wish, least), most)
        costs[place] = (
            change_cost(space, feature, own, entries[place]) if least <= most else math.inf
        )
    entries[first + own_cell], costs[first + own_cell] = own, 0.0
