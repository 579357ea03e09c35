"""Searching a region for a row at which a tree ensemble meets its conditions."""

import time
from collections.abc import Sequence
from functools import cache

import numpy as np

from evenhand.analyses.rules.budget import ROUNDING, OutOfTimeError, SearchBudget
from evenhand.analyses.rules.regions import Box, Pieces, Region, halves, typical_row
from evenhand.analyses.rules.solver import Solver, may_have_rows
from evenhand.exact.box_search import search_boxes
from evenhand.exact.boxes import MAX_DEPTH, Answer, Layout, Problem, Scratch, layout_of, new_scratch
from evenhand.exact.conditions import LinearConditions
from evenhand.exact.form import Cells, Trees, TreeSum
from evenhand.exact.tree_building import TreeBuilder
from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import kernel

# Work is counted in leaves looked at. A glance only has to save splitting the formula further.
_GLANCE = 2_000_000
_FIRST_WORK = 200_000_000
_SLOWEST_WORK_A_SECOND = 50_000_000
_MAX_GROWTH = 30
# Once the real model has rejected this many points, only certain ones are sought, and as many.
_MAX_REJECTIONS = 64


@kernel
def _any_point(
    trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, max_work: int, cells: Ints
) -> Answer:
    """Search for any point that meets the conditions, and write it to `cells`.

    Every permitted cell is free, so a cost under 1 is a point, and a lower bound of 1 a proof.
    """
    return search_boxes(trees, layout, problem, scratch, 0.0, 1.0, max_work, cells)


class TreeSearch:
    """A search for a row whose leaves' `values`, by condition and leaf, add up to `limits`.

    A condition may be met from its limit on, and surely is with its `margin` more. A point is a
    cell for each feature.
    """

    def __init__(
        self,
        trees: Trees,
        cells: Sequence[Cells],
        pieces: Sequence[Pieces],
        budget: SearchBudget,
        values: Floats,
        limits: Floats,
        margin: Floats,
    ) -> None:
        self._trees = trees
        self._pieces = pieces
        self._budget = budget
        self._values = np.ascontiguousarray(values)
        self._limits = limits.clip(-1e300, 1e300)
        self._margin = margin
        cell_counts = np.array([len(one) for one in cells])
        is_category = np.array([one.axis.feature.is_category for one in pieces])
        self._layout = layout_of(cell_counts, is_category)
        self._scratch = new_scratch(trees, self._layout, depth=MAX_DEPTH)
        typical_cells = [
            feature_cells.locate(np.array([feature_pieces.axis.typical]))
            for feature_cells, feature_pieces in zip(cells, pieces, strict=True)
        ]
        self._typical_point = np.concatenate(typical_cells)
        # The signatures of the sets of leaves that the real model has rejected.
        self._rejected = np.zeros(0, dtype=np.uint64)

    def is_open(self, region: Region) -> bool:
        """Whether a glance leaves room for a counterexample in the region."""
        self._budget.check_time()
        answer, _ = self._run_kernel(region.box, _GLANCE)
        return answer.lower_bound < 1 and may_have_rows(self._pieces, region, self._budget)

    def counterexample(self, start: Region) -> Floats | None:
        """A row of the region that the real model confirms, or None.

        The trees propose a point. If the relations allow no row there, the region is split.
        """
        waiting = [start]
        while waiting:
            region = waiting.pop()
            if not may_have_rows(self._pieces, region, self._budget):
                continue
            proposal = self._find_point(region.box)
            if proposal is None:
                continue
            point, signature = proposal
            row = self._row_at(point, region)
            if row is None:
                waiting += halves(self._pieces, region, region.related_indices)
            elif self._budget.confirm(row):
                return row
            else:
                self._reject(signature)
                if len(self._rejected) < 2 * _MAX_REJECTIONS:
                    waiting.append(region)
        return None

    def _row_at(self, point: Ints, region: Region) -> Floats | None:
        """A row of the region in the point's cells, if the relations allow one."""
        box = tuple(
            live & (feature_pieces.cells == cell)
            for live, feature_pieces, cell in zip(region.box, self._pieces, point, strict=True)
        )
        if not region.relations:
            return typical_row(self._pieces, box)
        return Solver(self._pieces, Region(box, region.relations), self._budget).find_row()

    def _reject(self, signature: np.uint64) -> None:
        """Rule out a set of leaves, since the real model always gives it the same answer."""
        self._rejected = np.append(self._rejected, np.uint64(signature))
        if len(self._rejected) == _MAX_REJECTIONS:
            self._limits = self._limits + self._margin
            self._budget.doubt = self._budget.doubt or ROUNDING

    def _find_point(self, box: Box) -> tuple[Ints, np.uint64] | None:
        """A point of the box that meets the conditions, and the signature of its leaves.

        The kernel has no clock, so it starts afresh with as much work as the time allows.
        """
        max_work = min(_FIRST_WORK, _SLOWEST_WORK_A_SECOND * self._budget.seconds_left())
        while True:
            started = time.monotonic()
            answer, point = self._run_kernel(box, int(max_work))
            if answer.cost < 1:
                return point, answer.signature
            if answer.lower_bound >= 1:
                return None
            if answer.work <= max_work:
                self._budget.doubt = "the search went deeper than it has room for"
                return None
            seconds_taken = time.monotonic() - started + 1e-6
            growth = self._budget.seconds_left() / seconds_taken
            if growth <= 1:
                raise OutOfTimeError
            max_work *= min(growth, _MAX_GROWTH)

    def _run_kernel(self, box: Box, max_work: int) -> tuple[Answer, Ints]:
        """Search with the box's cells free and all others ruled out. Return the point too."""
        cell_start = self._layout.cell_start
        costs = np.full(cell_start[-1], np.inf)
        for start, feature_pieces, live in zip(cell_start, self._pieces, box, strict=False):
            costs[start + feature_pieces.cells[live]] = 0
        max_moves = len(box)
        problem = Problem(
            costs, self._typical_point, max_moves, self._values, self._limits, self._rejected
        )
        point = self._typical_point.copy()
        answer = _any_point(self._trees, self._layout, problem, self._scratch, max_work, point)
        return answer, point


def search_of_outcome(
    body: TreeSum,
    cells: Sequence[Cells],
    conditions: LinearConditions,
    pieces: Sequence[Pieces],
    budget: SearchBudget,
) -> TreeSearch:
    """The search for a row that meets the conditions, with each leaf's rounding in its favour."""
    total_weights = np.abs(conditions.weights).sum(axis=1)
    values = conditions.weights @ body.values.T + total_weights[:, None] * body.rounding
    limits = conditions.possible[0]
    with np.errstate(invalid="ignore"):
        head_margin = np.nan_to_num(conditions.certain[0] - limits)
        margin = head_margin + 2 * total_weights * body.doubt(np.zeros(1))
    return TreeSearch(body.trees, cells, pieces, budget, values, limits, margin)


@cache
def compile_search() -> None:
    """Run the kernel on a tree of one leaf, so that compiling takes none of a rule's time."""
    builder = TreeBuilder([Cells(np.zeros(1), np.zeros(1), has_missing=False)])
    builder.add_node(0, 0, 0)
    builder.make_leaf(0, builder.anything)
    trees = builder.finish()
    layout = layout_of(np.array([2]), np.array([False]))
    point = np.ones(1, dtype=np.int64)
    problem = Problem(np.zeros(2), point, 1, np.zeros((1, 1)), np.zeros(1), np.zeros(0, np.uint64))
    _any_point(trees, layout, problem, new_scratch(trees, layout), 0, point.copy())
