"""Searching a region for a row at which a tree ensemble meets its conditions."""

import time
from collections.abc import Sequence
from functools import cache

import numpy as np

from evenhand.analyses.rules.budget import ROUNDING, OutOfTimeError, SearchBudget
from evenhand.analyses.rules.regions import Box, Pieces, Region, halves, typical_row
from evenhand.analyses.rules.solver import Solver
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
_MAX_REJECTIONS = 64


@kernel
def _any_point(
    trees: Trees, layout: Layout, problem: Problem, scratch: Scratch, max_work: int, cells: Ints
) -> Answer:
    """Every permitted cell is free, so a cost under 1 is a point, and a bound of 1 a proof."""
    return search_boxes(trees, layout, problem, scratch, 0.0, 1.0, max_work, cells)


class TreeSearch:
    def __init__(
        self,
        trees: Trees,
        cells: Sequence[Cells],
        pieces: Sequence[Pieces],
        hunt: SearchBudget,
        values: Floats,
        limits: Floats,
        margin: Floats,
    ) -> None:
        """By condition, the outcome is possible from `limits`, and certain with `margin` more."""
        self._trees, self._pieces, self._hunt = trees, pieces, hunt
        self._values, self._margin = np.ascontiguousarray(values), margin
        self._limits = limits.clip(-1e300, 1e300)
        is_category = np.array([one.axis.feature.is_category for one in pieces])
        self._layout = layout_of(np.array([len(one) for one in cells]), is_category)
        self._scratch = new_scratch(trees, self._layout, depth=MAX_DEPTH)
        self._own = np.concatenate(
            [
                one.locate(np.array([piece.axis.typical]))
                for one, piece in zip(cells, pieces, strict=True)
            ]
        )
        self._rejected = np.zeros(0, dtype=np.uint64)

    def is_open(self, region: Region) -> bool:
        self._hunt.seconds_left()
        return self._search(region.box, _GLANCE)[0].lower_bound < 1 and self._is_possible(region)

    def counterexample(self, start: Region) -> Floats | None:
        """The trees propose cells, and z3 places a row in them or else the box is split."""
        waiting = [start]
        while waiting:
            region = waiting.pop()
            found = self._point(region.box) if self._is_possible(region) else None
            if found is None:
                continue
            box = tuple(
                live & (one.cells == cell)
                for live, one, cell in zip(region.box, self._pieces, found[1], strict=True)
            )
            row = (
                Solver(self._pieces, Region(box, region.relations), self._hunt).row()
                if region.relations
                else typical_row(self._pieces, box)
            )
            if row is None:
                waiting += halves(self._pieces, region, region.related)
            elif self._hunt.confirm(row):
                return row
            elif self._reject(found[0].signature):
                waiting.append(region)
        return None

    def _is_possible(self, region: Region) -> bool:
        return not region.relations or Solver(self._pieces, region, self._hunt).is_possible()

    def _reject(self, signature: np.uint64) -> bool:
        """The same leaves always give the real model's same answer. Return whether to go on."""
        self._rejected = np.append(self._rejected, np.uint64(signature))
        if len(self._rejected) == _MAX_REJECTIONS:
            self._limits = self._limits + self._margin
            self._hunt.doubt = self._hunt.doubt or ROUNDING
        return len(self._rejected) < 2 * _MAX_REJECTIONS

    def _point(self, box: Box) -> tuple[Answer, Ints] | None:
        """The kernel has no clock, so it starts afresh with as much work as the time allows."""
        max_work = min(_FIRST_WORK, _SLOWEST_WORK_A_SECOND * self._hunt.seconds_left())
        while True:
            started = time.monotonic()
            answer, cells = self._search(box, int(max_work))
            if answer.cost < 1 or answer.lower_bound >= 1:
                return (answer, cells) if answer.cost < 1 else None
            if answer.work <= max_work:
                self._hunt.doubt = "the search went deeper than it has room for"
                return None
            growth = self._hunt.seconds_left() / (time.monotonic() - started + 1e-6)
            if growth <= 1:
                raise OutOfTimeError
            max_work *= min(growth, 30)

    def _search(self, box: Box, max_work: int) -> tuple[Answer, Ints]:
        costs, cells = np.full(self._layout.cell_start[-1], np.inf), self._own.copy()
        for first, one, live in zip(self._layout.cell_start, self._pieces, box, strict=False):
            costs[first + one.cells[live]] = 0
        problem = Problem(costs, self._own, len(box), self._values, self._limits, self._rejected)
        return _any_point(self._trees, self._layout, problem, self._scratch, max_work, cells), cells


def search_of_outcome(
    body: TreeSum,
    cells: Sequence[Cells],
    way: LinearConditions,
    pieces: Sequence[Pieces],
    hunt: SearchBudget,
) -> TreeSearch:
    exposure = np.abs(way.weights).sum(axis=1)
    values = way.weights @ body.values.T + exposure[:, None] * body.rounding
    with np.errstate(invalid="ignore"):
        margin = np.nan_to_num(way.certain[0] - way.possible[0]) + 2 * exposure * body.doubt(
            np.zeros(1)
        )
    return TreeSearch(body.trees, cells, pieces, hunt, values, way.possible[0], margin)


@cache
def compile_search() -> None:
    """So that compiling does not count against the first rule's time."""
    cells = [Cells(np.zeros(1), np.zeros(1), has_missing=False)]
    builder, layout = TreeBuilder(cells), layout_of(np.array([2]), np.array([False]))
    builder.add_node(0, 0, 0)
    builder.make_leaf(0, builder.anything)
    trees, own = builder.finish(), np.ones(1, dtype=np.int64)
    problem = Problem(np.zeros(2), own, 1, np.zeros((1, 1)), np.zeros(1), np.zeros(0, np.uint64))
    _any_point(trees, layout, problem, new_scratch(trees, layout), 0, own.copy())
