"""Rules as they are written: about an outcome, as in Silas, or about a pair of inputs."""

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
# A formula is true or false, and a term is a number.
FORMULAS = ("BooleanConstant", "Membership", *COMPARISONS, *CONNECTIVES)
TERMS = ("ArithmeticConstant", "ArithmeticVariable", *OPERATIONS)

Never: TypeAlias = Literal["lowers_score", "raises_score", "changes_score", "changes_decision"]


@dataclass(frozen=True)
class Node:
    """A formula or a term, with the parts that it is made of."""

    # One of FORMULAS or TERMS, which are Silas's names.
    kind: str
    operands: tuple["Node", ...] = ()
    # For a variable or a membership, the feature's name.
    name: str = ""
    value: float = 0
    subset: tuple[Scalar | None, ...] = ()
    # For a constant that is a date, its text.
    date: str = ""
    # Where it stands in its rule, for messages.
    location: str = field(default="", compare=False)

    def walk(self) -> Iterator["Node"]:
        """This node and all those below it."""
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @property
    def names(self) -> list[str]:
        """The features that it names, each once."""
        return list(dict.fromkeys(node.name for node in self.walk() if node.name))

    @property
    def degree(self) -> int:
        """The most factors in any product, once it is multiplied out."""
        if not self.operands:
            return 1
        degrees = [operand.degree for operand in self.operands]
        if self.kind in ("*", "/"):
            return sum(degrees)
        if self.kind == "Square":
            return 2 * degrees[0]
        return max(degrees)


@dataclass(frozen=True)
class OutcomeRule:
    """Whenever the model gives `outcome`, the formula holds."""

    name: str
    outcome: str
    formula: Node

    @property
    def names(self) -> list[str]:
        """The features that it names."""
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
        """The features that it names."""
        return [self.feature]

    @property
    def is_increase(self) -> bool:
        """Whether the change is an increase of the feature."""
        return self.entering is None and self.never in ("lowers_score", "raises_score")


Rule: TypeAlias = OutcomeRule | PairRule


def operand_kinds(kind: str) -> tuple[str, ...]:
    """The kinds of node that an operator takes."""
    return FORMULAS if kind in CONNECTIVES else TERMS


def is_date(value: object) -> bool:
    """Whether a constant is written as ISO writes a date, with or without a time of day."""
    return isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d([ T]|$)", value) is not None


def refusal(rule_name: str, location: str, problem: str, in_form: str = "") -> InputError:
    """The error for a mistake in a rule. An empty `location` means the rule as a whole.

    A form leaves the location out, since the rule may have been typed and then saved as JSON.
    """
    where = f", at {location}" if location else ""
    return InputError(
        f"Rule '{rule_name}'{where}: {problem}",
        setting=("specs",),
        in_form=f"Rule '{rule_name}': {in_form or problem}",
    )


def refusal_in_source(rule_name: str, location: str, problem: str) -> InputError:
    """The error for a mistake in what the user wrote, whose location a form shows too."""
    return InputError(str(refusal(rule_name, location, problem)), setting=("specs",))
