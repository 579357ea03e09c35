"""The exact search: goals as conditions on a lowered model, and the kernel that suits it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evenhand.analyses.counterfactuals.moves import gains_of, new_moves
from evenhand.analyses.counterfactuals.nearest_in_sums import nearest_in_sums
from evenhand.analyses.counterfactuals.nearest_in_trees import nearest_in_trees
from evenhand.analyses.counterfactuals.tasks import CellTable, Task
from evenhand.exact.boxes import layout_of, new_scratch
from evenhand.exact.cell_sets import Words
from evenhand.exact.conditions import LinearConditions, ways_to_bounds, ways_to_classes
from evenhand.exact.form import FeatureSum, Lowered, TreeSum
from evenhand.models.rule import DecisionRule
from evenhand.records import Floats, Ints
from evenhand.search.goals import Goals
from evenhand.search.space import Rows, Space

# Stands in for an infinite limit, which could turn a sum into NaN.
_HUGE = 1e300


@dataclass(frozen=True)
class Incumbents:
    """The nearest row so far for each goal, and a bound on how near any row can be."""

    best: Floats
    cost: Floats
    lower_bound: Floats
    # Stands for the part of the lowered model that `best` lands in.
    signature: Words
    work: Ints

    @classmethod
    def at_start(cls, rows: Rows) -> "Incumbents":
        count = len(rows.origin)
        can_move = (rows.low <= rows.high).any(axis=1)
        return cls(
            best=rows.origin.copy(),
            cost=np.full(count, np.inf),
            lower_bound=np.where(can_move, 0.0, np.inf),
            signature=np.zeros(count, dtype=np.uint64),
            work=np.zeros(count, dtype=np.int64),
        )

    @classmethod
    def joined(cls, parts: Sequence["Incumbents"]) -> "Incumbents":
        """The entries of all the parts, one part after another."""
        by_field = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(arrays) for arrays in by_field))

    def take(self, indices: Ints) -> "Incumbents":
        """A copy of the entries of some goals."""
        return Incumbents(*(array[indices] for array in vars(self).values()))

    def put(self, indices: Ints, entries: "Incumbents") -> None:
        """Overwrite the entries of some goals."""
        for name, array in vars(self).items():
            array[indices] = getattr(entries, name)


@dataclass(frozen=True)
class ExactSearch:
    """Finds the nearest rows by reading the lowered model, and never asks the real one."""

    lowered: Lowered
    rule: DecisionRule
    space: Space
    table: CellTable

    def targets(self, goals: Goals) -> Iterator[tuple[Ints, list[LinearConditions]]]:
        """Yield the indices of goals that share their ways to the outcome, and those ways.

        Each way has limits for each of the goals.
        """
        kinds = np.column_stack([goals.sign, goals.wanted])
        wants_classes = goals.wanted.shape[1] > 0
        for kind in np.unique(kinds, axis=0):
            members = np.flatnonzero((kinds == kind).all(axis=1))
            if wants_classes:
                ways = ways_to_classes(self.lowered, goals.wanted[members[0]])
                cases = np.zeros_like(members)
            else:
                bounds, cases = np.unique(goals.bound[members], return_inverse=True)
                ways = ways_to_bounds(self.lowered, self.rule, goals.sign[members[0]], bounds)
            ways_by_goal = [
                LinearConditions(way.weights, way.possible[cases], way.certain[cases])
                for way in ways
            ]
            yield members, ways_by_goal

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
        improved = known.take(np.arange(len(goals)))
        for members, ways in self.targets(goals):
            entries = known.take(members)
            self._try_ways(
                ways, rows.take(members), entries, rejected[members], max_work, certainly
            )
            improved.put(members, entries)
        return improved

    def _try_ways(
        self,
        ways: list[LinearConditions],
        rows: Rows,
        known: Incumbents,
        rejected: Words,
        max_work: int,
        certainly: bool,
    ) -> None:
        """Search along each way in turn, and update `known` in place."""
        known.work[:] = 0
        lower_bounds = []
        for way in ways:
            run_kernel, allowance = self._prepare_kernel(way, rows, certainly)
            limits = way.certain if certainly else way.possible
            # The ways share the best row, so each has to beat those before it.
            task = Task(
                own_cells=self.lowered.locate(rows.origin),
                limits=limits.clip(-_HUGE, _HUGE) - allowance,
                rejected=rejected,
                max_work=int(max_work),
                cost=known.cost,
                lower_bound=known.lower_bound.copy(),
                best=known.best,
                signature=known.signature,
                work=np.zeros_like(known.work),
            )
            run_kernel(task)
            lower_bounds.append(task.lower_bound)
            known.work[:] += task.work
        known.lower_bound[:] = np.min([known.cost, *lower_bounds], axis=0)

    def _prepare_kernel(
        self, way: LinearConditions, rows: Rows, certainly: bool
    ) -> tuple[Callable[[Task], None], Floats]:
        """The kernel with its arguments, and what to take off the limits to allow for rounding."""
        # By condition, how far a rounding error of 1 in each score can shift it.
        sensitivity = np.abs(way.weights).sum(axis=1)
        if certainly:
            sensitivity = -sensitivity
        body = self.lowered.body
        if isinstance(body, TreeSum):
            return self._prepare_trees(body, way.weights, rows, sensitivity)
        return self._prepare_sums(body, way.weights, rows, sensitivity)

    def _prepare_trees(
        self, body: TreeSum, weights: Floats, rows: Rows, sensitivity: Floats
    ) -> tuple[Callable[[Task], None], Floats]:
        """Prepare the search over trees, which allows for rounding in each leaf's value."""
        values = weights @ body.values.T + sensitivity[:, None] * body.rounding
        layout = layout_of(np.diff(self.table.offsets), self.space.is_category)
        run_kernel = partial(
            nearest_in_trees,
            self.space,
            rows,
            self.table,
            trees=body.trees,
            layout=layout,
            values=np.ascontiguousarray(values),
            scratch=new_scratch(body.trees, layout),
        )
        return run_kernel, np.zeros(len(weights))

    def _prepare_sums(
        self, body: FeatureSum, weights: Floats, rows: Rows, sensitivity: Floats
    ) -> tuple[Callable[[Task], None], Floats]:
        """Prepare the search over sums, whose rounding grows with the largest values in reach."""
        tables = [table @ weights.T for table in body.tables]
        gains = gains_of(tables, body.slopes @ weights.T)
        moves = new_moves(len(tables), len(weights))
        run_kernel = partial(
            nearest_in_sums, self.space, rows, self.table, gains=gains, moves=moves
        )
        magnitudes = np.abs([rows.origin, rows.low, rows.high])
        largest = np.nan_to_num(magnitudes, posinf=0).max(axis=0)
        return run_kernel, body.doubt(largest)[:, None] * sensitivity
