"""Comparisons of terms, in exact decimal arithmetic: 0.1 * 3 equals 0.3.

A comparison that divides by zero, or reads a missing value, is false.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from evenhand.analyses.rules.formulas import Node
from evenhand.records import Bools, Floats

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_EPSILON, _TINY = 2.0**-51, 1e-300


def as_decimal(value: float) -> Fraction:
    """The number that a float is written as."""
    return Fraction(repr(float(value)))


def compute(
    term: Node,
    variable: Callable[[str], Any],
    constant: Callable[[float], Any] = as_decimal,
    divide: Callable[[Any, Any], Any] = operator.truediv,
) -> Any:
    """The term's value in any kind of number: fractions, rough floats or the solver's terms."""
    if not term.operands:
        return variable(term.name) if term.name else constant(term.value)
    parts = [compute(part, variable, constant, divide) for part in term.operands]
    if term.kind == "Negative":
        return constant(0) - parts[0]
    if term.kind == "Square":
        return parts[0] * parts[0]
    return reduce(
        {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide}[term.kind], parts
    )


def compare(comparison: Node, columns: Mapping[str, Floats], rows: int) -> Bools:
    """Floats settle most rows. Those that rounding could turn are done again in fractions."""
    with np.errstate(all="ignore"):
        left, right = (
            compute(side, lambda name: _Rough.of(columns[name]), _Rough.of)
            for side in comparison.operands
        )
        gap = left - right
        result = np.array(np.broadcast_to(COMPARE[comparison.kind](gap.value, 0), rows))
        is_unsure = np.array(np.broadcast_to(~(np.abs(gap.value) > 2 * gap.error), rows))
    table = np.column_stack([*columns.values(), np.zeros(rows)])
    is_unsure &= ~np.isnan(table).any(axis=1)
    distinct, which = np.unique(table[is_unsure], axis=0, return_inverse=True)
    answers = [_exactly(comparison, dict(zip(columns, row, strict=False))) for row in distinct]
    result[is_unsure] = np.array(answers, dtype=bool)[which]
    return result


def _exactly(comparison: Node, row: Mapping[str, float]) -> bool:
    try:
        left, right = (
            compute(side, lambda name: as_decimal(row[name])) for side in comparison.operands
        )
    except ZeroDivisionError:
        return False
    return bool(COMPARE[comparison.kind](left, right))


@dataclass(frozen=True)
class _Rough:
    """Floats, and the most by which they differ from the exact result."""

    value: Any
    error: Any

    @classmethod
    def of(cls, value: Any, error: Any = 0.0) -> "_Rough":
        return cls(np.asarray(value, dtype=float), error + _EPSILON * np.abs(value) + _TINY)

    def __add__(self, other: "_Rough") -> "_Rough":
        return self.of(self.value + other.value, self.error + other.error)

    def __sub__(self, other: "_Rough") -> "_Rough":
        return self.of(self.value - other.value, self.error + other.error)

    def __mul__(self, other: "_Rough") -> "_Rough":
        error = (np.abs(self.value) + self.error) * other.error + np.abs(other.value) * self.error
        return self.of(self.value * other.value, error)

    def __truediv__(self, other: "_Rough") -> "_Rough":
        value, least = self.value / other.value, np.abs(other.value) - other.error
        return self.of(
            value, np.where(least > 0, (self.error + np.abs(value) * other.error) / least, np.inf)
        )
