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
from evenhand.analyses.rules.logic import Relation, holds
from evenhand.analyses.rules.regions import Pieces, Region, typical_row
from evenhand.records import Floats

NOT_A_FLOAT = "its arithmetic has solutions, but none was found that a data file could hold"
# For a solution that floats can hold exactly.
_FALLBACK_DECIMALS = 6


class Solver:
    def __init__(self, pieces: Sequence[Pieces], region: Region, hunt: SearchBudget) -> None:
        self._pieces, self._region, self._hunt = pieces, region, hunt
        self._facts: list[Any] = []
        self._entries: dict[int, Any] = {}
        for relation, answer in region.relations.items():
            self.require(self._relation(relation) == answer)

    def require(self, *facts: Any) -> None:
        self._facts += facts

    def entry(self, place: int) -> Any:
        """The feature's entry in the matrix, kept within the region."""
        if place not in self._entries:
            decimals = self._pieces[place].axis.decimals
            self._entries[place] = (
                z3.Real(f"x{place}") if decimals is None else _on_grid(place, decimals)
            )
            live = np.flatnonzero(self._region.box[place])
            is_cut = (np.diff(live) > 1) | np.isnan(self._pieces[place].lows[live[:-1]])
            runs = np.split(live, np.flatnonzero(is_cut) + 1)
            self.require(z3.Or([self.lies_in(place, run[0], run[-1]) for run in runs]))
        return self._entries[place]

    def lies_in(self, place: int, first: int, last: int) -> Any:
        """From one piece to another. A missing value is a piece apart."""
        entry, pieces = self.entry(place), self._pieces[place]
        if np.isnan(pieces.lows[first]):
            return _is_missing(place)
        low, high = pieces.lows[first], pieces.highs[last]
        return z3.And(
            *[z3.Not(_is_missing(place))] * pieces.axis.has_missing,
            *[entry >= number(low)] * bool(low > -LARGEST),
            *[entry <= number(high)] * bool(high < LARGEST),
        )

    def is_possible(self) -> bool:
        return self._solve() is not None

    def row(self, *conditions: Any) -> Floats | None:
        """A row of the region that meets the conditions too; None if there is none."""
        solution = self._solve(*conditions)
        if solution is None:
            return None
        if (row := self._as_row(solution)) is not None:
            return row
        grids = [
            entry == _on_grid(place, _FALLBACK_DECIMALS)
            for place, entry in self._entries.items()
            if self._pieces[place].axis.decimals is None
        ]
        solution = self._solve(*conditions, *grids, share=0.1)
        if solution is None or (row := self._as_row(solution)) is None:
            self._hunt.doubt = NOT_A_FLOAT
        return row

    def leave_out(self, row: Floats) -> None:
        same = [
            _is_missing(place) if np.isnan(row[place]) else entry == number(row[place])
            for place, entry in self._entries.items()
        ]
        flags = [
            z3.Not(_is_missing(place))
            for place in self._entries
            if self._pieces[place].axis.has_missing and not np.isnan(row[place])
        ]
        self.require(z3.Not(z3.And(*same, *flags)))

    def _solve(self, *conditions: Any, share: float = 1.0) -> Any:
        """With a `share` of the time left below 1, giving up counts as finding nothing."""
        solver = z3.SimpleSolver() if self._is_linear else z3.Solver()
        solver.set(timeout=min(math.ceil(1000 * share * self._hunt.seconds_left()), 2**31))
        solver.add(*self._facts, *conditions)
        answer = solver.check()
        if answer == z3.unknown and share == 1:
            self._hunt.seconds_left()
            self._hunt.doubt = "the solver could not decide its arithmetic"
        return solver.model() if answer == z3.sat else None

    @property
    def _is_linear(self) -> bool:
        nodes = (node for relation in self._region.relations for node in relation.comparison.walk())
        return not any(
            node.kind in ("Square", "/")
            or (node.kind == "*" and sum(bool(part.names) for part in node.operands) > 1)
            for node in nodes
        )

    def _as_row(self, solution: Any) -> Floats | None:
        row = typical_row(self._pieces, self._region.box)
        for place, entry in self._entries.items():
            value = solution.eval(entry, model_completion=True)
            exact_value = (
                value.approx(30) if z3.is_algebraic_value(value) else value
            ).as_fraction()
            if abs(exact_value) > LARGEST:
                return None
            row[place] = np.nan if z3.is_true(solution.eval(_is_missing(place))) else exact_value
        relations = self._region.relations.items()
        return (
            row if all(holds(one, row[None, :])[0] == answer for one, answer in relations) else None
        )

    def _relation(self, relation: Relation) -> Any:
        divisors = []

        def variable(name: str) -> Any:
            one = relation.variables[name]
            entry = value = self.entry(one.place)
            for code, level in enumerate(one.numbers or ()):
                value = z3.If(entry == code, number(level), value)
            return value

        def divide(top: Any, bottom: Any) -> Any:
            divisors.append(bottom)
            return top / bottom

        left, right = (
            compute(side, variable, number, divide) for side in relation.comparison.operands
        )
        return z3.And(
            *(bottom != 0 for bottom in divisors), COMPARE[relation.comparison.kind](left, right)
        )


def number(value: float) -> Any:
    return z3.RealVal(str(as_decimal(value)))


def _on_grid(place: int, decimals: int) -> Any:
    return z3.ToReal(z3.Int(f"steps{place}")) * z3.RealVal(str(Fraction(10) ** -decimals))


def _is_missing(place: int) -> Any:
    return z3.Bool(f"missing{place}")
