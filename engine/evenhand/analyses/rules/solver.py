"""A region's arithmetic as a problem for z3."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import z3

from evenhand.analyses.rules.axes import LARGEST
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.exact_arithmetic import COMPARE, as_decimal, compute
from evenhand.analyses.rules.formulas import Node
from evenhand.analyses.rules.logic import Relation, holds
from evenhand.analyses.rules.regions import Pieces, Region, typical_row
from evenhand.records import Floats

NOT_A_FLOAT = "its arithmetic has solutions, but none was found that a data file could hold"
# For a solution that floats can hold exactly.
_FALLBACK_DECIMALS = 6
_MAX_MILLISECONDS = 2**31


def may_have_rows(pieces: Sequence[Pieces], region: Region, budget: SearchBudget) -> bool:
    """Whether the relations can be met in the box. If z3 cannot tell, the budget gets a doubt."""
    return not region.relations or Solver(pieces, region, budget).is_possible()


class Solver:
    """Finds rows of one region that meet further conditions."""

    def __init__(self, pieces: Sequence[Pieces], region: Region, budget: SearchBudget) -> None:
        self._pieces = pieces
        self._region = region
        self._budget = budget
        self._z3_context = budget.z3_context
        self._constraints: list[Any] = []
        # By index, z3's term for each feature that has been used so far.
        self._entries: dict[int, Any] = {}
        for relation, answer in region.relations.items():
            self.require(self._relation(relation) == answer)

    def require(self, constraint: Any) -> None:
        self._constraints.append(constraint)

    def as_real(self, value: float) -> Any:
        """The number that a float is written as, for z3."""
        return z3.RealVal(str(as_decimal(value)), self._z3_context)

    def unknown(self, name: str) -> Any:
        """A real number for z3 to choose."""
        return z3.Real(name, self._z3_context)

    def entry(self, index: int) -> Any:
        """The feature's entry in the matrix, kept within the region."""
        if index not in self._entries:
            decimals = self._pieces[index].axis.decimals
            if decimals is None:
                self._entries[index] = self.unknown(f"x{index}")
            else:
                self._entries[index] = self._on_grid(index, decimals)
            self.require(self._lies_in_box(index))
        return self._entries[index]

    def lies_in(self, index: int, first: int, last: int) -> Any:
        """The condition that a feature lies from one piece to another, or in the missing one."""
        entry = self.entry(index)
        pieces = self._pieces[index]
        low = pieces.lows[first]
        high = pieces.highs[last]
        if np.isnan(low):
            return self._is_missing(index)
        conditions = []
        if pieces.axis.has_missing:
            conditions.append(z3.Not(self._is_missing(index)))
        if low > -LARGEST:
            conditions.append(entry >= self.as_real(low))
        if high < LARGEST:
            conditions.append(entry <= self.as_real(high))
        return z3.And(*conditions, self._z3_context)

    def is_possible(self) -> bool:
        return self._solve() is not None

    def find_row(self, *conditions: Any) -> Floats | None:
        """A row of the region that meets the conditions too.

        None if there is none, or if none was found and the budget has been given a doubt.
        """
        solution = self._solve(*conditions)
        if solution is None:
            return None
        row = self._as_row(solution)
        if row is not None:
            return row
        # Floats cannot hold that solution, so look briefly for one with few decimals.
        grids = [
            entry == self._on_grid(index, _FALLBACK_DECIMALS)
            for index, entry in self._entries.items()
            if self._pieces[index].axis.decimals is None
        ]
        solution = self._solve(*conditions, *grids, time_share=0.1)
        row = None if solution is None else self._as_row(solution)
        if row is None:
            self._budget.doubt = NOT_A_FLOAT
        return row

    def leave_out(self, row: Floats) -> None:
        """Require later solutions to differ from this row."""
        same_values = [
            self._is_missing(index) if np.isnan(row[index]) else entry == self.as_real(row[index])
            for index, entry in self._entries.items()
        ]
        still_present = [
            z3.Not(self._is_missing(index))
            for index in self._entries
            if self._pieces[index].axis.has_missing and not np.isnan(row[index])
        ]
        self.require(z3.Not(z3.And(*same_values, *still_present, self._z3_context)))

    def _on_grid(self, index: int, decimals: int) -> Any:
        """A term for a feature that can only take numbers with so many decimals."""
        steps = z3.Int(f"steps{index}", self._z3_context)
        step = z3.RealVal(str(Fraction(10) ** -decimals), self._z3_context)
        return z3.ToReal(steps) * step

    def _is_missing(self, index: int) -> Any:
        return z3.Bool(f"missing{index}", self._z3_context)

    def _lies_in_box(self, index: int) -> Any:
        """The condition that a feature lies in one of the runs of its live pieces."""
        live = np.flatnonzero(self._region.box[index])
        is_missing = np.isnan(self._pieces[index].lows[live[:-1]])
        ends_a_run = (np.diff(live) > 1) | is_missing
        runs = np.split(live, np.flatnonzero(ends_a_run) + 1)
        return z3.Or([self.lies_in(index, run[0], run[-1]) for run in runs])

    def _solve(self, *conditions: Any, time_share: float = 1.0) -> Any:
        """A z3 model of the constraints and the conditions, or None.

        Given only a share of the time left, giving up counts as finding nothing.
        """
        new_solver = z3.SimpleSolver if self._is_linear else z3.Solver
        solver = new_solver(ctx=self._z3_context)
        milliseconds = math.ceil(1000 * time_share * self._budget.seconds_left())
        solver.set(timeout=min(milliseconds, _MAX_MILLISECONDS))
        solver.add(*self._constraints, *conditions)
        answer = solver.check()
        if answer == z3.unknown and time_share == 1:
            self._budget.check_time()
            self._budget.doubt = "the solver could not decide its arithmetic"
        return solver.model() if answer == z3.sat else None

    @property
    def _is_linear(self) -> bool:
        nodes = (node for relation in self._region.relations for node in relation.comparison.walk())
        return not any(map(_is_nonlinear_step, nodes))

    def _as_row(self, solution: Any) -> Floats | None:
        """The solution in floats. None if it is too large, or rounding turns a relation."""
        row = typical_row(self._pieces, self._region.box)
        for index, entry in self._entries.items():
            value = solution.eval(entry, model_completion=True)
            if z3.is_algebraic_value(value):
                value = value.approx(30)
            fraction = value.as_fraction()
            if abs(fraction) > LARGEST:
                return None
            is_missing = z3.is_true(solution.eval(self._is_missing(index)))
            row[index] = np.nan if is_missing else fraction
        for relation, answer in self._region.relations.items():
            if holds(relation, row[None, :])[0] != answer:
                return None
        return row

    def _relation(self, relation: Relation) -> Any:
        """The relation as a z3 condition, which is false where it divides by zero."""
        divisors = []

        def read(name: str) -> Any:
            variable = relation.variables[name]
            entry = self.entry(variable.index)
            value = entry
            for code, number in enumerate(variable.numbers or ()):
                value = z3.If(entry == code, self.as_real(number), value)
            return value

        def divide(dividend: Any, divisor: Any) -> Any:
            divisors.append(divisor)
            return dividend / divisor

        comparison = relation.comparison
        left, right = (compute(side, read, self.as_real, divide) for side in comparison.operands)
        are_nonzero = [divisor != 0 for divisor in divisors]
        return z3.And(*are_nonzero, COMPARE[comparison.kind](left, right))


def _is_nonlinear_step(node: Node) -> bool:
    if node.kind == "*":
        varying_factors = [factor for factor in node.operands if factor.names]
        return len(varying_factors) > 1
    return node.kind in ("Square", "/")
