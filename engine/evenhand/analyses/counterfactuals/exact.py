"""The exact search: goals as conditions on a lowered model, and the kernel that suits it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evenhand.analyses.counterfactuals.moves import gains_of, new_moves
from evenhand.analyses.counterfactuals.nearest_in_sums import nearest_in_sums
from evenhand.analyses.counterfactuals.nearest_in_trees import nearest_in_trees
from evenhand.analyses.counterfactuals.tasks import CellTable, Task
from evenhand.exact.boxes import layout_of, new_scratch
from evenhand.exact.conditions import LinearConditions, ways_to_bounds, ways_to_classes
from evenhand.exact.form import Lowered, TreeSum, Words
from evenhand.models.rule import DecisionRule
from evenhand.records import Floats, Ints
from evenhand.search.goals import Goals
from evenhand.search.space import Rows, Space


@dataclass(frozen=True)
class Incumbents:
    """What is known about each goal."""

    best: Floats
    cost: Floats
    lower_bound: Floats
    # Stands for the part of the lowered model that `best` lands in.
    signature: Words
    work: Ints

    @classmethod
    def at_start(cls, rows: Rows) -> "Incumbents":
        count, is_stuck = len(rows.origin), (rows.low <= rows.high).sum(axis=1) == 0
        return cls(
            best=rows.origin.copy(),
            cost=np.full(count, np.inf),
            lower_bound=np.where(is_stuck, np.inf, 0.0),
            signature=np.zeros(count, dtype=np.uint64),
            work=np.zeros(count, dtype=np.int64),
        )

    def take(self, places: Ints) -> "Incumbents":
        return Incumbents(*(part[places] for part in vars(self).values()))


@dataclass(frozen=True)
class ExactSearch:
    lowered: Lowered
    rule: DecisionRule
    space: Space
    table: CellTable

    def targets(self, goals: Goals) -> Iterator[tuple[Ints, list[LinearConditions]]]:
        """Goals that share their ways to the outcome, with limits for each of them."""
        kinds = np.column_stack([goals.sign, goals.wanted])
        for kind in np.unique(kinds, axis=0):
            members = np.flatnonzero((kinds == kind).all(axis=1))
            if goals.wanted.shape[1]:
                ways, which = ways_to_classes(self.lowered, kind[1:] > 0), np.zeros_like(members)
            else:
                bounds, which = np.unique(goals.bound[members], return_inverse=True)
                ways = ways_to_bounds(self.lowered, self.rule, kind[0], bounds)
            yield (
                members,
                [LinearConditions(w.weights, w.possible[which], w.certain[which]) for w in ways],
            )

    def improve(
        self,
        rows: Rows,
        goals: Goals,
        known: Incumbents,
        rejected: Words,
        max_work: int,
        certainly: bool = False,
    ) -> Incumbents:
        """Look for rows nearer than those known.

        Rounding leaves a thin band of scores whose outcome only the real model can tell. By
        default the band counts as success, which makes the lower bounds safe. `certainly` counts
        it as failure, which makes the rows safe instead.
        """
        found = known.take(np.arange(len(goals)))
        found.work[:] = 0
        for members, ways in self.targets(goals):
            some, bounds = rows.take(members), []
            cost, best, signature = (
                found.cost[members],
                found.best[members],
                found.signature[members],
            )
            for way in ways:
                run, doubt = self._kernel(way, some, -1 if certainly else 1)
                task = Task(
                    own_cells=self.lowered.locate(some.origin),
                    limits=(way.certain if certainly else way.possible).clip(-1e300, 1e300) - doubt,
                    rejected=rejected[members],
                    max_work=int(max_work),
                    cost=cost,
                    lower_bound=known.lower_bound[members],
                    best=best,
                    signature=signature,
                    work=np.zeros(len(members), dtype=np.int64),
                )
                run(task)
                bounds.append(task.lower_bound)
                found.work[members] += task.work
            found.cost[members], found.best[members], found.signature[members] = (
                cost,
                best,
                signature,
            )
            found.lower_bound[members] = np.min([cost, *bounds], axis=0)
        return found

    def _kernel(
        self, way: LinearConditions, rows: Rows, lenience: int
    ) -> tuple[Callable[[Task], None], Floats]:
        """The kernel with its arguments, and by goal and condition what to take off the limits."""
        body, weights = self.lowered.body, way.weights
        exposure = lenience * np.abs(weights).sum(axis=1)
        common = (self.space, rows, self.table)
        if isinstance(body, TreeSum):
            values = np.ascontiguousarray(
                weights @ body.values.T + exposure[:, None] * body.rounding
            )
            layout = layout_of(np.diff(self.table.offsets), self.space.is_category)
            scratch = new_scratch(body.trees, layout)
            extras: dict[str, Any] = {
                "trees": body.trees,
                "layout": layout,
                "values": values,
                "scratch": scratch,
            }
            return partial(nearest_in_trees, *common, **extras), np.zeros(len(weights))
        gains = gains_of([table @ weights.T for table in body.tables], body.slopes @ weights.T)
        moves = new_moves(len(body.tables), len(weights))
        ends = np.nan_to_num(np.abs([rows.origin, rows.low, rows.high]), posinf=0).max(axis=0)
        doubt = body.doubt(ends)[:, None] * exposure
        return partial(nearest_in_sums, *common, gains=gains, moves=moves), doubt
