"""Rules as they are written: Silas's specifications, and rules about a pair of inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from evenhand.errors import InputError
from evenhand.records import Scalar

MAX_DEPTH = 100
MAX_NODES = 10_000
# Exact arithmetic on higher powers takes memory without bound.
MAX_DEGREE = 64

COMPARISONS = ("=", ">", ">=", "<", "<=")
CONNECTIVES = ("!", "&&", "||", "=>", "Xor")
OPERATIONS = ("Negative", "Square", "+", "-", "*", "/")
FORMULAS = ("BooleanConstant", "Membership", *COMPARISONS, *CONNECTIVES)
TERMS = ("ArithmeticConstant", "ArithmeticVariable", *OPERATIONS)

Never: TypeAlias = Literal["lowers_score", "raises_score", "changes_score", "changes_decision"]


@dataclass(frozen=True)
class Node:
    # One of FORMULAS or TERMS, which are Silas's names.
    kind: str
    operands: tuple["Node", ...] = ()
    name: str = ""
    value: float = 0
    subset: tuple[Scalar | None, ...] = ()
    # For a constant that is a date, its text.
    date: str = ""
    # Where it stands in its rule, for messages.
    place: str = field(default="", compare=False)

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(node.name for node in self.walk() if node.name))

    @property
    def degree(self) -> int:
        degrees = [operand.degree for operand in self.operands] or [1]
        if self.kind in ("*", "/"):
            return sum(degrees)
        return max(degrees) * (2 if self.kind == "Square" else 1)


@dataclass(frozen=True)
class Specification:
    """Whenever the model gives `outcome`, the formula holds."""

    name: str
    outcome: str
    formula: Node

    @property
    def names(self) -> list[str]:
        return self.formula.names


@dataclass(frozen=True)
class PairRule:
    """What a change to one feature alone never does.

    For the score's direction the change is an increase, unless `entering` is given: then it is any
    change that makes that formula true.
    """

    name: str
    feature: str
    never: Never
    entering: Node | None = None
    # The class whose score is meant; by default the favourable one.
    outcome: str | None = None

    @property
    def names(self) -> list[str]:
        return [self.feature]

    @property
    def is_increase(self) -> bool:
        return self.entering is None and self.never in ("lowers_score", "raises_score")


Spec: TypeAlias = Specification | PairRule


def is_date(value: object) -> bool:
    """Whether a constant is written as ISO writes a date, with or without a time of day."""
    return isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d([ T]|$)", value) is not None


def refusal(rule: str, place: str, problem: str) -> InputError:
    return InputError(f"Rule '{rule}'{f', at {place}' if place else ''}: {problem}")
