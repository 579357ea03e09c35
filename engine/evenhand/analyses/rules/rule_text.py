"""Rules read back in words."""

from evenhand.analyses.rules.formulas import COMPARISONS, CONNECTIVES, Node, OutcomeRule, Rule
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


def rule_in_words(rule: Rule) -> str:
    if isinstance(rule, OutcomeRule):
        return f"Whenever the model answers '{rule.outcome}', {_formula(rule.formula)}."
    change = f"A higher {rule.feature}" if rule.is_increase else f"Changing only {rule.feature}"
    if rule.entering is not None:
        change += f", so that {_formula(rule.entering)},"
    effect = _EFFECTS[rule.never]
    if rule.outcome and rule.never != "changes_decision":
        effect += f" for '{rule.outcome}'"
    return f"{change} never {effect}."


def _formula(node: Node) -> str:
    if node.kind == "BooleanConstant":
        return "true" if node.value else "false"
    if node.kind == "Membership":
        return f"{node.name} is {_one_of(node)}"
    if node.kind in COMPARISONS:
        left, right = node.operands
        return f"{_term(left)} {_RELATIONS[node.kind]} {_term(right)}"
    if node.kind == "!":
        return _negation(node.operands[0])
    return _connected(node.kind, [_inner_formula(operand) for operand in node.operands])


def _negation(node: Node) -> str:
    if node.kind == "Membership":
        return f"{node.name} is not {_one_of(node)}"
    return f"it is false that ({_formula(node)})"


def _inner_formula(node: Node) -> str:
    """A formula inside another, in brackets if it connects several."""
    needs_brackets = node.kind in CONNECTIVES and len(node.operands) > 1
    return f"({_formula(node)})" if needs_brackets else _formula(node)


def _connected(connective: str, parts: list[str]) -> str:
    if connective == "&&":
        return " and ".join(parts)
    if connective == "||":
        return " or ".join(parts)
    if connective == "=>":
        *premises, conclusion = parts
        return "".join(f"if {premise}, then " for premise in premises) + conclusion
    if len(parts) == 2:
        return f"either {parts[0]} or {parts[1]}, but not both"
    return f"an odd number of these hold: {'; '.join(parts)}"


def _one_of(membership: Node) -> str:
    values = [
        f"'{value}'" if isinstance(value, str) else wording.cell(value)
        for value in membership.subset
    ]
    if len(values) == 1:
        return values[0]
    return f"one of {', '.join(values) or 'no values'}"


def _term(node: Node) -> str:
    if not node.operands:
        return node.name or node.date or spell(node.value)
    parts = [_inner_term(operand) for operand in node.operands]
    if node.kind == "Negative":
        return f"-{parts[0]}"
    if node.kind == "Square":
        return f"{parts[0]} squared"
    sign = "\N{MULTIPLICATION SIGN}" if node.kind == "*" else node.kind
    return f" {sign} ".join(parts)


def _inner_term(node: Node) -> str:
    """A term inside another, in brackets if it has parts or is negative."""
    needs_brackets = node.operands or node.value < 0
    return f"({_term(node)})" if needs_brackets else _term(node)
