"""Searching a region for a row at which an additive model meets its conditions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import z3

from evenhand.analyses.rules.axes import LARGEST
from evenhand.analyses.rules.budget import ROUNDING, SearchBudget
from evenhand.analyses.rules.regions import Pieces, Region, halves
from evenhand.analyses.rules.solver import Solver, number
from evenhand.exact.conditions import LinearConditions
from evenhand.exact.form import FeatureSum
from evenhand.records import Bools, Floats

_MAX_REJECTIONS = 64
# z3 sees a feature with more pieces than this as runs of them, each with its highest term.
_MAX_RUNS = 48


class SumSearch:
    def __init__(
        self, body: FeatureSum, way: LinearConditions, pieces: Sequence[Pieces], hunt: SearchBudget
    ) -> None:
        self._pieces, self._hunt, self._rejections = pieces, hunt, 0
        # By feature: tables by piece and condition, and slopes by condition.
        self._tables = [
            table[one.cells] @ way.weights.T for table, one in zip(body.tables, pieces, strict=True)
        ]
        self._slopes = body.slopes @ way.weights.T
        # What rounding may add for each unit of a feature's size.
        self._blur = body.precision * np.abs(body.slopes) @ np.abs(way.weights).T
        doubt = body.precision * body.fixed_size * np.abs(way.weights).sum(axis=1)
        self._possible = way.possible[0].clip(-1e300, 1e300) - doubt
        self._certain = way.certain[0].clip(-1e300, 1e300) + doubt
        self._highest = [
            np.maximum(self._terms(place, one.lows), self._terms(place, one.highs))
            for place, one in enumerate(pieces)
        ]

    def is_open(self, region: Region) -> bool:
        self._hunt.seconds_left()
        with np.errstate(all="ignore"):
            most = sum(
                terms[live].max(axis=0)
                for terms, live in zip(self._highest, region.box, strict=True)
            )
        if (most < self._possible).any():
            return False
        return not region.relations or Solver(self._pieces, region, self._hunt).is_possible()

    def counterexample(self, start: Region) -> Floats | None:
        waiting = [start]
        while waiting and self._rejections < _MAX_REJECTIONS:
            region = waiting.pop()
            if self.is_open(region):
                is_separable = len(self._possible) == 1 and not region.relations
                row = (self._at_best_corner if is_separable else self._by_solver)(region, waiting)
                if row is not None:
                    return row
        if waiting:
            self._hunt.doubt = ROUNDING
        return None

    def _terms(self, place: int, values: Floats) -> Floats:
        """By piece and condition, at one value of each piece and with rounding in its favour."""
        values = np.nan_to_num(values)[:, None]
        with np.errstate(all="ignore"):
            terms = (
                self._tables[place]
                + values * self._slopes[place]
                + np.abs(values) * self._blur[place]
            )
        return np.asarray(np.nan_to_num(terms, nan=np.inf, posinf=np.inf, neginf=-LARGEST))

    def _at_best_corner(self, region: Region, waiting: list[Region]) -> Floats | None:
        """With one condition, each feature simply takes its best value."""
        best = [
            int(np.flatnonzero(live)[terms[live, 0].argmax()])
            for terms, live in zip(self._highest, region.box, strict=True)
        ]
        lows, highs, typical = np.array(
            [
                (one.lows[at], one.highs[at], one.axis.typical)
                for one, at in zip(self._pieces, best, strict=True)
            ]
        ).T
        slopes = self._slopes[:, 0]
        corner = np.where(slopes > 0, highs, np.where(slopes < 0, lows, typical.clip(lows, highs)))
        level = sum(table[at, 0] for table, at in zip(self._tables, best, strict=True))
        # In an unbounded domain, go no further out than it takes.
        is_far, row = np.abs(corner) == LARGEST, corner
        for reach in 10.0 ** np.arange(1, 300) if is_far.any() else ():
            row = np.where(is_far, corner.clip(-reach, reach).clip(lows, highs), corner)
            if (
                level + np.nan_to_num(row) @ slopes
                > self._certain[0] + np.abs(np.nan_to_num(row)) @ self._blur[:, 0]
            ):
                break
        if self._hunt.confirm(row):
            return np.asarray(row)
        # Rounding keeps order, so the refused corner speaks for the pieces that it stands in.
        self._rejections += 1 if not is_far.any() else _MAX_REJECTIONS
        for place, (terms, at) in enumerate(zip(self._highest, best, strict=True)):
            is_same = terms[:, 0] == terms[at, 0]
            if (region.box[place] & ~is_same).any():
                waiting.append(region.within(place, ~is_same))
            region = region.within(place, is_same)
        if is_far.any():
            self._hunt.doubt = ROUNDING
        return None

    def _by_solver(self, region: Region, waiting: list[Region]) -> Floats | None:
        solver = Solver(self._pieces, region, self._hunt)
        used = [
            place
            for place, table in enumerate(self._tables)
            if table.any() or self._blur[place].any()
        ]
        parts = [self._encode(solver, place, region.box[place]) for place in used]

        def reaching(limits: Floats, lenience: int) -> list[Any]:
            return [
                z3.Sum(
                    [z3.RealVal(0), *(terms[at] + lenience * blurs[at] for terms, blurs in parts)]
                )
                >= number(limit)
                for at, limit in enumerate(limits)
            ]

        possible = reaching(self._possible, 1)
        coarse = [place for place in used if region.box[place].sum() > _MAX_RUNS]
        while (doubtful := solver.row(*possible)) is not None:
            if self._hunt.confirm(doubtful):
                return doubtful
            if split := halves(self._pieces, region, coarse):
                waiting += split
                break
            row = solver.row(*reaching(self._certain + 1e-9 * np.abs(self._certain), -2))
            if row is not None and self._hunt.confirm(row):
                return row
            self._rejections += 4
            if self._rejections >= _MAX_REJECTIONS:
                self._hunt.doubt = ROUNDING
                break
            solver.leave_out(doubtful)
        return None

    def _encode(self, solver: Solver, place: int, live: Bools) -> tuple[list[Any], list[Any]]:
        """By condition, the feature's term and what rounding may add to it."""
        entry, table = solver.entry(place), self._tables[place]
        is_missing = np.isnan(self._pieces[place].lows)
        present = np.flatnonzero(live & ~is_missing)
        runs = np.array_split(present, min(len(present), _MAX_RUNS)) if len(present) else []
        if (live & is_missing).any():
            runs.append(np.flatnonzero(is_missing))
            entry = z3.If(solver.lies_in(place, 0, 0), z3.RealVal(0), entry)
        steps = [z3.Real(f"step{place}_{at}") for at in range(table.shape[1])]
        solver.require(
            z3.Or(
                [
                    z3.And(
                        solver.lies_in(place, run[0], run[-1]),
                        *(
                            step == number(most)
                            for step, most in zip(steps, table[run].max(axis=0), strict=True)
                        ),
                    )
                    for run in runs
                ]
            )
        )
        terms = [
            step + number(slope) * entry
            for step, slope in zip(steps, self._slopes[place], strict=True)
        ]
        return terms, [number(blur) * z3.Abs(entry) if blur else 0 for blur in self._blur[place]]
