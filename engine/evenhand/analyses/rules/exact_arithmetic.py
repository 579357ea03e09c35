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
# Generous bounds on what one rounding does to a float.
_RELATIVE_ERROR = 2.0**-51
_ABSOLUTE_ERROR = 1e-300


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
    operations = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide}
    return reduce(operations[term.kind], parts)


def compare(comparison: Node, columns: Mapping[str, Floats], row_count: int) -> Bools:
    """Whether the comparison holds in each row.

    Floats settle most rows. Those that rounding could turn are done again in fractions.
    """
    holds, is_unsure = _compare_in_floats(comparison, columns, row_count)
    # The column of zeros gives a comparison of constants a table too.
    table = np.column_stack([*columns.values(), np.zeros(row_count)])
    is_unsure &= ~np.isnan(table).any(axis=1)
    distinct, inverse = np.unique(table[is_unsure], axis=0, return_inverse=True)
    answers = [
        _compare_in_fractions(comparison, dict(zip(columns, row, strict=False))) for row in distinct
    ]
    holds[is_unsure] = np.array(answers, dtype=bool)[inverse]
    return holds


def _compare_in_floats(
    comparison: Node, columns: Mapping[str, Floats], row_count: int
) -> tuple[Bools, Bools]:
    """Each row's answer, and whether rounding could have turned it."""

    def variable(name: str) -> _Rough:
        return _Rough.of(columns[name])

    with np.errstate(all="ignore"):
        left, right = (compute(side, variable, _Rough.of) for side in comparison.operands)
        difference = left - right
        holds = COMPARE[comparison.kind](difference.value, 0)
        is_sure = np.abs(difference.value) > 2 * difference.error
    return np.full(row_count, holds), np.full(row_count, ~is_sure)


def _compare_in_fractions(comparison: Node, row: Mapping[str, float]) -> bool:
    def variable(name: str) -> Fraction:
        return as_decimal(row[name])

    try:
        left, right = (compute(side, variable) for side in comparison.operands)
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
        """A value whose error is `error` and one more rounding."""
        error = error + _RELATIVE_ERROR * np.abs(value) + _ABSOLUTE_ERROR
        return cls(np.asarray(value, dtype=float), error)

    def __add__(self, other: "_Rough") -> "_Rough":
        return self.of(self.value + other.value, self.error + other.error)

    def __sub__(self, other: "_Rough") -> "_Rough":
        return self.of(self.value - other.value, self.error + other.error)

    def __mul__(self, other: "_Rough") -> "_Rough":
        error = (np.abs(self.value) + self.error) * other.error + np.abs(other.value) * self.error
        return self.of(self.value * other.value, error)

    def __truediv__(self, other: "_Rough") -> "_Rough":
        value = self.value / other.value
        least_divisor = np.abs(other.value) - other.error
        error = (self.error + np.abs(value) * other.error) / least_divisor
        return self.of(value, np.where(least_divisor > 0, error, np.inf))
