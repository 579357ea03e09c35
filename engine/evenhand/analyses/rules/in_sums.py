"""Searching a region for a row at which an additive model meets its conditions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import z3

from evenhand.analyses.rules.axes import LARGEST
from evenhand.analyses.rules.budget import ROUNDING, SearchBudget
from evenhand.analyses.rules.regions import Pieces, Region, halves
from evenhand.analyses.rules.solver import Solver, may_have_rows
from evenhand.exact.conditions import LinearConditions
from evenhand.exact.form import FeatureSum
from evenhand.records import Bools, Floats

# The search gives up once the real model has rejected this many of its rows.
_MAX_REJECTIONS = 64
# A row from z3 is dearer, so it counts as several.
_SOLVER_REJECTION = 4
# z3 sees a feature with more pieces than this as runs of them, each with its highest term.
_MAX_RUNS = 48


def is_idle(body: FeatureSum, index: int) -> bool:
    """Whether the feature adds the same to each score at all of its values."""
    without_missing = body.tables[index][1:]
    return not body.slopes[index].any() and not np.ptp(without_missing, axis=0).any()


class _EncodedFeature(NamedTuple):
    """What one feature adds to each condition, and what rounding may add to that, for z3."""

    terms: list[Any]
    roundings: list[Any]


class SumSearch:
    """A search for a row whose terms, one for each feature, add up to every condition's limit."""

    def __init__(
        self,
        body: FeatureSum,
        conditions: LinearConditions,
        pieces: Sequence[Pieces],
        budget: SearchBudget,
    ) -> None:
        self._pieces = pieces
        self._budget = budget
        self._rejections = 0
        weights = conditions.weights
        # By feature: tables by piece and condition, and slopes by condition.
        self._tables = [
            table[feature_pieces.cells] @ weights.T
            for table, feature_pieces in zip(body.tables, pieces, strict=True)
        ]
        self._slopes = body.slopes @ weights.T
        # What rounding may add for each unit of a feature's size, and whatever the row.
        self._unit_rounding = body.precision * np.abs(body.slopes) @ np.abs(weights).T
        fixed_rounding = body.precision * body.fixed_size * np.abs(weights).sum(axis=1)
        # By condition, the sum from which it may be met, and that from which it surely is.
        self._possible = conditions.possible[0].clip(-1e300, 1e300) - fixed_rounding
        self._certain = conditions.certain[0].clip(-1e300, 1e300) + fixed_rounding
        # By feature, piece and condition. A term is highest at one end of its piece.
        self._highest_terms = [
            np.maximum(self._terms(index, one.lows), self._terms(index, one.highs))
            for index, one in enumerate(pieces)
        ]

    def is_open(self, region: Region) -> bool:
        """Whether a quick bound leaves room for a counterexample in the region."""
        self._budget.check_time()
        with np.errstate(all="ignore"):
            highest_sums = sum(
                terms[live].max(axis=0)
                for terms, live in zip(self._highest_terms, region.box, strict=True)
            )
        if (highest_sums < self._possible).any():
            return False
        return may_have_rows(self._pieces, region, self._budget)

    def counterexample(self, start: Region) -> Floats | None:
        """A row of the region that the real model confirms, or None."""
        has_one_condition = len(self._possible) == 1
        waiting = [start]
        while waiting and self._rejections < _MAX_REJECTIONS:
            region = waiting.pop()
            if not self.is_open(region):
                continue
            if has_one_condition and not region.relations:
                row = self._try_best_corner(region, waiting)
            else:
                row = self._try_solver(region, waiting)
            if row is not None:
                return row
        if waiting:
            self._budget.doubt = ROUNDING
        return None

    def _terms(self, index: int, values: Floats) -> Floats:
        """A feature's terms by piece and condition, at one value of each piece.

        Rounding and overflow count in the term's favour.
        """
        values = np.nan_to_num(values)[:, None]
        with np.errstate(all="ignore"):
            exact = self._tables[index] + values * self._slopes[index]
            terms = exact + np.abs(values) * self._unit_rounding[index]
        return np.asarray(np.nan_to_num(terms, nan=np.inf, posinf=np.inf, neginf=-LARGEST))

    def _try_best_corner(self, region: Region, waiting: list[Region]) -> Floats | None:
        """Try the row where each feature takes its best value, for a search with one condition.

        If the real model rejects it, the rest of the region joins `waiting`.
        """
        best_pieces = [
            int(np.flatnonzero(live)[terms[live, 0].argmax()])
            for terms, live in zip(self._highest_terms, region.box, strict=True)
        ]
        row, is_unbounded = self._best_row_in(best_pieces)
        if self._budget.confirm(row):
            return row
        if is_unbounded:
            # A row further out might yet pass, and there is no end to those.
            self._rejections += _MAX_REJECTIONS
            self._budget.doubt = ROUNDING
        else:
            self._rejections += 1
        waiting += self._regions_beside(best_pieces, region)
        return None

    def _best_row_in(self, chosen: Sequence[int]) -> tuple[Floats, bool]:
        """The best row in one piece of each feature, and whether better ones lie further out."""
        features = list(zip(self._pieces, chosen, strict=True))
        lows = np.array([pieces.lows[piece] for pieces, piece in features])
        highs = np.array([pieces.highs[piece] for pieces, piece in features])
        typical = np.array([pieces.axis.typical for pieces in self._pieces], dtype=float)
        slopes = self._slopes[:, 0]
        corner = np.where(slopes > 0, highs, typical.clip(lows, highs))
        corner = np.where(slopes < 0, lows, corner)
        is_far = np.abs(corner) == LARGEST
        if not is_far.any():
            return corner, False
        # Go no further out than it takes to be certain.
        from_tables = sum(
            table[piece, 0] for table, piece in zip(self._tables, chosen, strict=True)
        )
        for reach in 10.0 ** np.arange(1, 300):
            row = np.where(is_far, corner.clip(-reach, reach).clip(lows, highs), corner)
            values = np.nan_to_num(row)
            rounding = np.abs(values) @ self._unit_rounding[:, 0]
            if from_tables + values @ slopes > self._certain[0] + rounding:
                break
        return row, True

    def _regions_beside(self, rejected: Sequence[int], region: Region) -> list[Region]:
        """The region without the pieces of a rejected corner, or those with the same terms.

        Rounding keeps order, so no row in those pieces does better than the corner.
        """
        others = []
        for index, piece in enumerate(rejected):
            terms = self._highest_terms[index][:, 0]
            is_same = terms == terms[piece]
            if (region.box[index] & ~is_same).any():
                others.append(region.within(index, ~is_same))
            region = region.within(index, is_same)
        return others

    def _try_solver(self, region: Region, waiting: list[Region]) -> Floats | None:
        """Try rows from z3. A region that it saw too coarsely joins `waiting` in halves."""
        solver = Solver(self._pieces, region, self._budget)
        used = [
            index
            for index, table in enumerate(self._tables)
            if table.any() or self._unit_rounding[index].any()
        ]
        encoded = [self._encode(solver, index, region.box[index]) for index in used]
        coarse = [index for index in used if region.box[index].sum() > _MAX_RUNS]
        may_reach = _reaching(solver, self._possible, encoded, roundings_added=1)
        while (candidate := solver.find_row(*may_reach)) is not None:
            if self._budget.confirm(candidate):
                return candidate
            if split := halves(self._pieces, region, coarse):
                waiting += split
                break
            # The candidate was within rounding of a limit, so ask for a row well past it.
            clear_limits = self._certain + 1e-9 * np.abs(self._certain)
            surely_reaches = _reaching(solver, clear_limits, encoded, roundings_added=-2)
            row = solver.find_row(*surely_reaches)
            if row is not None and self._budget.confirm(row):
                return row
            self._rejections += _SOLVER_REJECTION
            if self._rejections >= _MAX_REJECTIONS:
                self._budget.doubt = ROUNDING
                break
            solver.leave_out(candidate)
        return None

    def _encode(self, solver: Solver, index: int, live: Bools) -> _EncodedFeature:
        """Tell the solver what the feature adds in each run of its live pieces."""
        entry = solver.entry(index)
        table = self._tables[index]
        is_missing = np.isnan(self._pieces[index].lows)
        present = np.flatnonzero(live & ~is_missing)
        runs = np.array_split(present, min(len(present), _MAX_RUNS)) if len(present) else []
        if (live & is_missing).any():
            runs.append(np.flatnonzero(is_missing))
            # A missing value adds nothing through the slope.
            entry = z3.If(solver.lies_in(index, 0, 0), solver.as_real(0), entry)
        # By condition, the feature's entry in its table.
        steps = [solver.unknown(f"step{index}_{condition}") for condition in range(table.shape[1])]
        cases = []
        for run in runs:
            is_in_run = solver.lies_in(index, run[0], run[-1])
            highest = table[run].max(axis=0)
            equations = [
                step == solver.as_real(most) for step, most in zip(steps, highest, strict=True)
            ]
            cases.append(z3.And(is_in_run, *equations))
        solver.require(z3.Or(cases))
        terms = [
            step + solver.as_real(slope) * entry
            for step, slope in zip(steps, self._slopes[index], strict=True)
        ]
        roundings = [
            solver.as_real(rounding) * z3.Abs(entry) if rounding else 0
            for rounding in self._unit_rounding[index]
        ]
        return _EncodedFeature(terms, roundings)


def _reaching(
    solver: Solver, limits: Floats, features: Sequence[_EncodedFeature], roundings_added: int
) -> list[Any]:
    """Constraints that each condition's terms, plus so many roundings, reach its limit."""
    constraints = []
    for condition, limit in enumerate(limits):
        addends = [solver.as_real(0)]
        for terms, roundings in features:
            addends.append(terms[condition] + roundings_added * roundings[condition])
        constraints.append(z3.Sum(addends) >= solver.as_real(limit))
    return constraints
