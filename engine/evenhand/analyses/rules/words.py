"""Rules read back in words."""

from evenhand.analyses.rules.formulas import COMPARISONS, CONNECTIVES, Node, Spec, Specification
from evenhand.text import wording
from evenhand.text.wording import spell

_RELATIONS = {
    "=": "equals",
    ">": "is over",
    ">=": "is at least",
    "<": "is under",
    "<=": "is at most",
}
_EFFECTS = {
    "lowers_score": "lowers the score",
    "raises_score": "raises the score",
    "changes_score": "changes the score",
    "changes_decision": "changes the decision",
}


def rule_in_words(spec: Spec) -> str:
    if isinstance(spec, Specification):
        return f"Whenever the outcome is '{spec.outcome}', {_formula(spec.formula)}."
    change = f"A higher {spec.feature}" if spec.is_increase else f"Changing only {spec.feature}"
    if spec.entering is not None:
        change += f", so that {_formula(spec.entering)},"
    whose = f" for '{spec.outcome}'" if spec.outcome and spec.never != "changes_decision" else ""
    return f"{change} never {_EFFECTS[spec.never]}{whose}."


def _formula(node: Node) -> str:
    if node.kind == "BooleanConstant":
        return "true" if node.value else "false"
    if node.kind == "Membership":
        return f"{node.name} is {_one_of(node)}"
    if node.kind in COMPARISONS:
        return f" {_RELATIONS[node.kind]} ".join(map(_term, node.operands))
    first = node.operands[0]
    if node.kind == "!":
        return (
            f"{first.name} is not {_one_of(first)}"
            if first.kind == "Membership"
            else f"it is false that ({_formula(first)})"
        )
    parts = [
        f"({_formula(part)})"
        if len(part.operands) > 1 and part.kind in CONNECTIVES
        else _formula(part)
        for part in node.operands
    ]
    if node.kind == "=>":
        return "".join(f"if {part}, then " for part in parts[:-1]) + parts[-1]
    if node.kind == "Xor":
        if len(parts) == 2:
            return f"either {parts[0]} or {parts[1]}, but not both"
        return f"an odd number of these hold: {'; '.join(parts)}"
    return (" and " if node.kind == "&&" else " or ").join(parts)


def _one_of(node: Node) -> str:
    values = [
        f"'{value}'" if isinstance(value, str) else wording.cell(value) for value in node.subset
    ]
    return values[0] if len(values) == 1 else f"one of {', '.join(values) or 'no values'}"


def _term(node: Node) -> str:
    parts = [
        f"({_term(part)})" if part.operands or part.value < 0 else _term(part)
        for part in node.operands
    ]
    if not parts:
        return node.name or node.date or spell(node.value)
    if node.kind in ("Negative", "Square"):
        return f"-{parts[0]}" if node.kind == "Negative" else f"{parts[0]} squared"
    return f" {node.kind} ".replace("*", "\N{MULTIPLICATION SIGN}").join(parts)
