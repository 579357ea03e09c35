"""Reading and writing rules as JSON, in Silas's format."""

import contextlib
import json
import math
from collections.abc import Sequence
from typing import Any, get_args

from evenhand.analyses.rules.formulas import (
    COMPARISONS,
    CONNECTIVES,
    FORMULAS,
    MAX_DEGREE,
    MAX_DEPTH,
    MAX_NODES,
    TERMS,
    Never,
    Node,
    PairRule,
    Spec,
    Specification,
    is_date,
    refusal,
)
from evenhand.data.values import normalise_text
from evenhand.errors import InputError, suggestion
from evenhand.records import Scalar
from evenhand.storage.files import parse_json
from evenhand.text.wording import spell

MAX_BYTES = 5_000_000
MAX_RULES = 1000
_UNARY = ("!", "Negative", "Square")


def read_specs(content: bytes, name: str) -> tuple[Spec, ...]:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB for rules.")
    entries = parse_json(content, name)
    entries = [entries] if isinstance(entries, dict) else entries
    if not isinstance(entries, list) or not 0 < len(entries) <= MAX_RULES:
        raise InputError(f"{name} must hold a list of 1 to {MAX_RULES:,} rules.")
    return tuple(_Reader(entry, number).spec() for number, entry in enumerate(entries, start=1))


def write_specs(specs: Sequence[Spec]) -> str:
    return json.dumps([_entry(spec) for spec in specs], indent=2, ensure_ascii=False) + "\n"


class _Reader:
    """Reads one rule, and knows its name for messages."""

    def __init__(self, entry: Any, number: int) -> None:
        self._entry, self._name, self._nodes = entry, f"number {number}", 0
        if isinstance(entry, dict) and entry.get("name") not in (None, ""):
            self._name = spell(entry["name"]).encode(errors="replace").decode()

    def spec(self) -> Spec:
        entry = self._entry
        if not isinstance(entry, dict):
            raise refusal(self._name, "", "expected 'name', 'outcome' and 'constraint_formula'.")
        if "never" not in entry:
            outcome = self._text(self._field(entry, "", "outcome"), "outcome")
            return Specification(self._name, outcome, self._formula("constraint_formula"))
        known = ("name", "feature", "never", "entering", "outcome")
        for key in entry.keys() - known:
            raise refusal(self._name, "", f"unknown key '{key}'. {suggestion(key, known)}")
        if entry["never"] not in get_args(Never):
            raise refusal(
                self._name,
                "never",
                f"'{entry['never']}' is unknown. {suggestion(entry['never'], get_args(Never))}",
            )
        feature = self._text(self._field(entry, "", "feature"), "feature")
        entering = self._formula("entering") if "entering" in entry else None
        if entering is not None and entering.names != [feature]:
            raise refusal(self._name, "entering", f"it must be a condition on '{feature}' alone.")
        whose = self._text(entry["outcome"], "outcome") if "outcome" in entry else None
        return PairRule(self._name, feature, entry["never"], entering, whose)

    def _formula(self, key: str) -> Node:
        formula = self._node(self._field(self._entry, "", key), key, FORMULAS, depth=1)
        if formula.degree > MAX_DEGREE:
            raise refusal(self._name, key, f"a product may have at most {MAX_DEGREE} factors.")
        return formula

    def _node(self, content: Any, place: str, allowed: Sequence[str], depth: int) -> Node:
        self._nodes += 1
        if depth > MAX_DEPTH or self._nodes > MAX_NODES:
            raise refusal(
                self._name,
                "",
                f"a rule may be nested {MAX_DEPTH} deep and have {MAX_NODES:,} parts.",
            )
        kind = self._field(content, place, "type")
        if kind not in allowed:
            problem = f"there is no operator '{kind}'. {suggestion(kind, allowed)}"
            if kind in (*FORMULAS, *TERMS):
                problem = (
                    f"'{kind}' stands where "
                    f"{'a number' if allowed is TERMS else 'a condition'} is needed."
                )
            raise refusal(self._name, place, problem)
        if kind == "ArithmeticConstant" and is_date(content.get("value")):
            return Node(kind, date=content["value"], place=place)
        if kind in ("BooleanConstant", "ArithmeticConstant"):
            return Node(
                kind,
                value=self._constant(kind, self._field(content, place, "value"), place),
                place=place,
            )
        if kind in ("ArithmeticVariable", "Membership"):
            name = self._text(self._field(content, place, "name", "value"), place)
            subset = self._field(content, place, "subset") if kind == "Membership" else []
            if not isinstance(subset, list) or not all(
                isinstance(v, Scalar | None) for v in subset
            ):
                raise refusal(self._name, place, "'subset' must be a list of values.")
            return Node(kind, name=name, subset=tuple(subset), place=place)
        inside = FORMULAS if kind in CONNECTIVES else TERMS
        operands = [
            self._node(part, f"{place} > {step}", inside, depth + 1)
            for step, part in self._operands(kind, content, place)
        ]
        return Node(kind, tuple(operands), place=place)

    def _operands(self, kind: str, content: Any, place: str) -> list[tuple[str, Any]]:
        if kind in COMPARISONS:
            return [(side, self._field(content, place, side)) for side in ("left", "right")]
        if kind in _UNARY:
            return [("internal", self._field(content, place, "internal", "Internal"))]
        parts, fewest = (
            self._field(content, place, "operands"),
            2 if kind in ("-", "/", "=>") else 1,
        )
        if not isinstance(parts, list) or len(parts) < fewest:
            raise refusal(
                self._name, place, f"'{kind}' needs a list of {fewest} or more 'operands'."
            )
        return [(f"operand {number}", part) for number, part in enumerate(parts, start=1)]

    def _constant(self, kind: str, value: Any, place: str) -> float:
        if kind == "BooleanConstant":
            if normalise_text(value) not in ("true", "false"):
                raise refusal(self._name, place, f"'{value}' is neither true nor false.")
            return normalise_text(value) == "true"
        with contextlib.suppress(ValueError):
            if math.isfinite(number := float(str(value))):
                return number
        raise refusal(
            self._name,
            place,
            f"'{str(value)[:40]}' is not a finite number. For a category, use Membership.",
        )

    def _field(self, content: Any, place: str, *keys: str) -> Any:
        for key in keys:
            if isinstance(content, dict) and key in content:
                return content[key]
        raise refusal(self._name, place, f"'{keys[0]}' is missing.")

    def _text(self, value: Any, place: str) -> str:
        if not isinstance(value, Scalar) or value == "":
            raise refusal(self._name, place, "expected a name.")
        return spell(value)


def _entry(spec: Spec) -> dict[str, Any]:
    if isinstance(spec, Specification):
        return {
            "name": spec.name,
            "outcome": spec.outcome,
            "constraint_formula": _content(spec.formula),
        }
    entry = vars(spec) | {"entering": spec.entering and _content(spec.entering)}
    return {key: value for key, value in entry.items() if value is not None}


def _content(node: Node) -> dict[str, Any]:
    parts = [_content(operand) for operand in node.operands]
    fields: dict[str, Any] = {"operands": parts}
    if node.kind in COMPARISONS:
        fields = {"left": parts[0], "right": parts[1]}
    elif node.kind in _UNARY:
        fields = {"internal": parts[0]}
    elif node.name:
        fields = {"name": node.name} | (
            {"subset": node.subset} if node.kind == "Membership" else {}
        )
    elif node.date:
        fields = {"value": node.date}
    elif not parts:
        fields = {"value": bool(node.value) if node.kind == "BooleanConstant" else node.value}
    return {"type": node.kind} | fields
