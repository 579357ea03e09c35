"""Reading and writing rules as JSON, in Silas's format."""

import contextlib
import json
import math
from collections.abc import Sequence
from typing import Any, get_args

from evenhand.analyses.rules.formulas import (
    COMPARISONS,
    FORMULAS,
    MAX_DEGREE,
    MAX_DEPTH,
    MAX_NODES,
    TERMS,
    Never,
    Node,
    OutcomeRule,
    PairRule,
    Rule,
    is_date,
    operand_kinds,
    refusal,
    refusal_in_source,
)
from evenhand.errors import InputError, suggestion
from evenhand.records import Scalar
from evenhand.storage.files import parse_json
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

MAX_BYTES = 5_000_000
MAX_RULES = 1000
_UNARY = ("!", "Negative", "Square")
_PAIR_RULE_KEYS = ("name", "feature", "never", "entering", "outcome")


def read_specs(content: bytes, name: str) -> tuple[Rule, ...]:
    """The rules in a file, which holds one or a list of them. `name` is for messages."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB for rules.")
    entries = parse_json(content, name)
    if isinstance(entries, dict):
        entries = [entries]
    if not isinstance(entries, list) or not 0 < len(entries) <= MAX_RULES:
        raise InputError(f"{name} must hold a list of 1 to {MAX_RULES:,} rules.")
    return tuple(_Reader(entry, number).rule() for number, entry in enumerate(entries, start=1))


def write_specs(rules: Sequence[Rule]) -> str:
    """The text of a file that holds the rules."""
    entries = [_rule_as_json(rule) for rule in rules]
    return json.dumps(entries, indent=2, ensure_ascii=False) + "\n"


class _Reader:
    """Reads one rule, and knows its name for messages."""

    def __init__(self, entry: Any, number: int) -> None:
        self._entry = entry
        self._node_count = 0
        self._name = f"number {number}"
        if isinstance(entry, dict) and entry.get("name") not in (None, ""):
            # JSON can hold half of a character, which could not be printed.
            self._name = spell(entry["name"]).encode(errors="replace").decode()

    def rule(self) -> Rule:
        if not isinstance(self._entry, dict):
            raise self._refusal("", "expected 'name', 'outcome' and 'constraint_formula'.")
        if "never" in self._entry:
            return self._pair_rule()
        outcome = self._name_under("outcome")
        return OutcomeRule(self._name, outcome, self._formula_under("constraint_formula"))

    def _pair_rule(self) -> PairRule:
        entry = self._entry
        for key in entry:
            if key not in _PAIR_RULE_KEYS:
                raise self._refusal("", f"unknown key '{key}'. {suggestion(key, _PAIR_RULE_KEYS)}")
        never = entry["never"]
        effects = get_args(Never)
        if never not in effects:
            raise self._refusal("never", f"'{never}' is unknown. {suggestion(never, effects)}")
        feature = self._name_under("feature")
        entering = self._formula_under("entering") if "entering" in entry else None
        if entering is not None and entering.names != [feature]:
            raise refusal(
                self._name,
                "entering",
                f"it must be a condition on '{feature}' alone.",
                f"the condition on the change may name only '{feature}'.",
            )
        outcome = self._name_under("outcome") if "outcome" in entry else None
        return PairRule(self._name, feature, never, entering, outcome)

    def _name_under(self, key: str) -> str:
        return self._as_name(self._field(self._entry, "", key), key)

    def _formula_under(self, key: str) -> Node:
        content = self._field(self._entry, "", key)
        formula = self._node(content, key, FORMULAS, depth=1)
        if formula.degree > MAX_DEGREE:
            raise refusal(self._name, key, f"a product may have at most {MAX_DEGREE} factors.")
        return formula

    def _node(self, content: Any, location: str, allowed: Sequence[str], depth: int) -> Node:
        """Read a node of one of the `allowed` kinds, and all those below it."""
        self._node_count += 1
        if depth > MAX_DEPTH or self._node_count > MAX_NODES:
            problem = f"a rule may be nested {MAX_DEPTH} deep and have {MAX_NODES:,} parts."
            raise self._refusal("", problem)
        kind = self._kind(content, location, allowed)
        if kind == "BooleanConstant":
            return Node(kind, value=self._boolean(content, location), location=location)
        if kind == "ArithmeticConstant":
            if is_date(content.get("value")):
                return Node(kind, date=content["value"], location=location)
            return Node(kind, value=self._number(content, location), location=location)
        if kind in ("ArithmeticVariable", "Membership"):
            name = self._as_name(self._field(content, location, "name", "value"), location)
            subset = self._subset(content, location) if kind == "Membership" else ()
            return Node(kind, name=name, subset=subset, location=location)
        operands = [
            self._node(operand, f"{location} > {label}", operand_kinds(kind), depth + 1)
            for label, operand in self._operands(kind, content, location)
        ]
        return Node(kind, tuple(operands), location=location)

    def _kind(self, content: Any, location: str, allowed: Sequence[str]) -> str:
        kind = self._field(content, location, "type")
        if kind in allowed:
            return str(kind)
        if kind in (*FORMULAS, *TERMS):
            needed = "a number" if allowed is TERMS else "a condition"
            raise self._refusal(location, f"'{kind}' stands where {needed} is needed.")
        raise self._refusal(location, f"there is no operator '{kind}'. {suggestion(kind, allowed)}")

    def _operands(self, kind: str, content: Any, location: str) -> list[tuple[str, Any]]:
        """Each operand's label for messages, and its content."""
        if kind in COMPARISONS:
            return [(side, self._field(content, location, side)) for side in ("left", "right")]
        if kind in _UNARY:
            return [("internal", self._field(content, location, "internal", "Internal"))]
        operands = self._field(content, location, "operands")
        fewest = 2 if kind in ("-", "/", "=>") else 1
        if not isinstance(operands, list) or len(operands) < fewest:
            raise self._refusal(location, f"'{kind}' needs a list of {fewest} or more 'operands'.")
        return [(f"operand {number}", operand) for number, operand in enumerate(operands, start=1)]

    def _boolean(self, content: Any, location: str) -> bool:
        value = self._field(content, location, "value")
        text = normalise_text(value)
        if text not in ("true", "false"):
            raise self._refusal(location, f"'{value}' is neither true nor false.")
        return text == "true"

    def _number(self, content: Any, location: str) -> float:
        text = str(self._field(content, location, "value"))
        with contextlib.suppress(ValueError):
            number = float(text)
            if math.isfinite(number):
                return number
        problem = f"'{text[:40]}' is not a finite number."
        advised = f"{problem} For a category, use Membership."
        if isinstance(content["value"], float):
            # A typed number overflows to this.
            raise refusal(self._name, location, advised, problem)
        raise self._refusal(location, advised)

    def _subset(self, content: Any, location: str) -> tuple[Scalar | None, ...]:
        subset = self._field(content, location, "subset")
        if isinstance(subset, list) and all(isinstance(value, Scalar | None) for value in subset):
            return tuple(subset)
        raise self._refusal(location, "'subset' must be a list of values.")

    def _field(self, content: Any, location: str, *spellings: str) -> Any:
        """The value under a key, which Silas may spell in several ways."""
        for key in spellings:
            if isinstance(content, dict) and key in content:
                return content[key]
        raise self._refusal(location, f"'{spellings[0]}' is missing.")

    def _as_name(self, value: Any, location: str) -> str:
        if not isinstance(value, Scalar) or value == "":
            raise self._refusal(location, "expected a name.")
        return spell(value)

    def _refusal(self, location: str, problem: str) -> InputError:
        return refusal_in_source(self._name, location, problem)


def _rule_as_json(rule: Rule) -> dict[str, Any]:
    if isinstance(rule, OutcomeRule):
        formula = _node_as_json(rule.formula)
        return {"name": rule.name, "outcome": rule.outcome, "constraint_formula": formula}
    entry: dict[str, Any] = {"name": rule.name, "feature": rule.feature, "never": rule.never}
    if rule.entering is not None:
        entry["entering"] = _node_as_json(rule.entering)
    if rule.outcome is not None:
        entry["outcome"] = rule.outcome
    return entry


def _node_as_json(node: Node) -> dict[str, Any]:
    operands = [_node_as_json(operand) for operand in node.operands]
    if node.kind in COMPARISONS:
        return {"type": node.kind, "left": operands[0], "right": operands[1]}
    if node.kind in _UNARY:
        return {"type": node.kind, "internal": operands[0]}
    if operands:
        return {"type": node.kind, "operands": operands}
    if node.kind == "Membership":
        return {"type": node.kind, "name": node.name, "subset": node.subset}
    if node.name:
        return {"type": node.kind, "name": node.name}
    if node.kind == "BooleanConstant":
        return {"type": node.kind, "value": bool(node.value)}
    return {"type": node.kind, "value": node.date or node.value}
