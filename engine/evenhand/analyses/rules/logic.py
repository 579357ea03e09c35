"""A formula bound to the features: gates over tests of one feature, and over arithmetic."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from evenhand.analyses.rules.exact_arithmetic import compare
from evenhand.analyses.rules.formulas import Node
from evenhand.records import Bools, Floats

GateKind: TypeAlias = Literal["not", "and", "or", "xor"]
_COMBINE: dict[GateKind, Callable[[Bools, Bools], Bools]] = {
    "and": np.logical_and,
    "or": np.logical_or,
    "xor": np.logical_xor,
}


@dataclass(frozen=True, eq=False)
class Test:
    """A condition on one feature's entry in the matrix."""

    index: int
    passes: Callable[[Floats], Bools]
    # The values from which its answer may differ from that just below.
    cuts: tuple[float, ...] = ()


@dataclass(frozen=True)
class Variable:
    """A feature as a number in a rule's arithmetic."""

    index: int
    # For a category, the number that each code stands for.
    numbers: tuple[float, ...] | None = None
    # The entries that stand for -inf and inf, which count as the farthest numbers.
    infinities: tuple[float, float] | None = None

    def read(self, column: Floats) -> Floats:
        """The numbers that the feature's entries stand for."""
        if self.infinities is not None:
            is_infinite = [column == stand_in for stand_in in self.infinities]
            return np.select(is_infinite, [-sys.float_info.max, sys.float_info.max], column)
        if self.numbers is None:
            return column
        # A missing value gets code -1, which picks the NaN at the end.
        codes = np.nan_to_num(column, nan=-1).astype(int)
        return np.take([*self.numbers, np.nan], codes)


@dataclass(frozen=True, eq=False)
class Relation:
    """A comparison that takes real arithmetic."""

    comparison: Node
    variables: Mapping[str, Variable]


@dataclass(frozen=True, eq=False)
class Gate:
    kind: GateKind
    parts: tuple["Logic", ...]


Atom: TypeAlias = Test | Relation
Logic: TypeAlias = bool | Atom | Gate


def negation(logic: Logic) -> Gate:
    return Gate("not", (logic,))


def present(index: int) -> Test:
    """The test that a feature is not missing."""
    return Test(index, lambda values: ~np.isnan(values))


def holds(logic: Logic, matrix: Floats) -> Bools:
    """Whether the logic is true of each row."""
    if isinstance(logic, bool):
        return np.full(len(matrix), logic)
    if isinstance(logic, Test):
        return logic.passes(matrix[:, logic.index])
    if isinstance(logic, Relation):
        columns = {
            name: variable.read(matrix[:, variable.index])
            for name, variable in logic.variables.items()
        }
        return compare(logic.comparison, columns, len(matrix))
    if logic.kind == "not":
        return ~holds(logic.parts[0], matrix)
    answers = (holds(part, matrix) for part in logic.parts)
    return np.asarray(reduce(_COMBINE[logic.kind], answers))


def atoms(logic: Logic) -> Iterator[Atom]:
    """The tests and relations below all the gates."""
    if isinstance(logic, Gate):
        for part in logic.parts:
            yield from atoms(part)
    elif not isinstance(logic, bool):
        yield logic


def moved_to(logic: Logic, index: int) -> Logic:
    """A condition on one feature, made to read another column of the matrix."""
    if isinstance(logic, bool):
        return logic
    if isinstance(logic, Test):
        return replace(logic, index=index)
    if isinstance(logic, Relation):
        variables = {
            name: replace(variable, index=index) for name, variable in logic.variables.items()
        }
        return Relation(logic.comparison, variables)
    return Gate(logic.kind, tuple(moved_to(part, index) for part in logic.parts))
