"""A formula bound to the features: gates over tests of one feature, and over arithmetic."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from evenhand.analyses.rules.exact_arithmetic import compare
from evenhand.analyses.rules.formulas import Node
from evenhand.records import Bools, Floats


@dataclass(frozen=True, eq=False)
class Test:
    """A condition on one feature's entry in the matrix."""

    place: int
    passes: Callable[[Floats], Bools]
    # The values from which its answer may differ from that just below.
    cuts: tuple[float, ...] = ()


@dataclass(frozen=True)
class Variable:
    place: int
    # For a category, the number that each stands for.
    numbers: tuple[float, ...] | None = None
    # The entries that stand for -inf and inf, which count as the farthest numbers.
    infinities: tuple[float, float] | None = None

    def read(self, column: Floats) -> Floats:
        if self.infinities is not None:
            is_infinite = [column == stand_in for stand_in in self.infinities]
            return np.select(is_infinite, [-sys.float_info.max, sys.float_info.max], column)
        if self.numbers is None:
            return column
        return np.take([*self.numbers, np.nan], np.nan_to_num(column, nan=-1).astype(int))


@dataclass(frozen=True, eq=False)
class Relation:
    """A comparison that takes real arithmetic."""

    comparison: Node
    variables: Mapping[str, Variable]


@dataclass(frozen=True, eq=False)
class Gate:
    kind: Literal["not", "and", "or", "xor"]
    parts: tuple["Logic", ...]


Logic: TypeAlias = bool | Test | Relation | Gate


def negation(logic: Logic) -> Gate:
    return Gate("not", (logic,))


def present(place: int) -> Test:
    return Test(place, lambda values: ~np.isnan(values))


def holds(logic: Logic, matrix: Floats) -> Bools:
    if isinstance(logic, bool):
        return np.full(len(matrix), logic)
    if isinstance(logic, Test):
        return logic.passes(matrix[:, logic.place])
    if isinstance(logic, Relation):
        columns = {name: one.read(matrix[:, one.place]) for name, one in logic.variables.items()}
        return compare(logic.comparison, columns, len(matrix))
    parts = (holds(part, matrix) for part in logic.parts)
    if logic.kind == "not":
        return ~next(parts)
    return np.asarray(reduce(getattr(np, f"logical_{logic.kind}"), parts))


def atoms(logic: Logic) -> Iterator[Test | Relation]:
    if isinstance(logic, Gate):
        for part in logic.parts:
            yield from atoms(part)
    elif not isinstance(logic, bool):
        yield logic
