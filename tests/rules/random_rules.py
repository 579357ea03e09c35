"""Random formulas as Silas's JSON, and a reading of them that shares no code with the engine."""

import operator
from fractions import Fraction
from functools import reduce

import pandas as pd

COMPARE = {
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
OPERATE = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
APPLY = {
    "Negative": lambda parts: -parts[0],
    "Square": lambda parts: parts[0] ** 2,
    "!": lambda parts: not parts[0],
    "&&": all,
    "||": any,
    "Xor": lambda parts: sum(parts) % 2 == 1,
    "=>": lambda parts: reduce(lambda then, given: then or not given, parts[::-1]),
}


def pick(rng, options):
    return options[rng.integers(len(options))]


def variable(name):
    return {"type": "ArithmeticVariable", "name": name}


def constant(value):
    return {"type": "ArithmeticConstant", "value": value}


def random_term(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        number = pick(rng, [0.1, 0.3, 2, 3, 10])
        return pick(rng, [variable("count"), variable("rate"), constant(number)])
    kind = pick(rng, [*OPERATE, "Negative", "Square"])
    if kind in OPERATE:
        return {"type": kind, "operands": [random_term(rng, depth - 1) for _ in range(2)]}
    return {"type": kind, "internal": random_term(rng, depth - 1)}


def random_formula(rng, depth=3):
    if depth and rng.random() < 0.8:
        kind = pick(rng, ["!", "&&", "||", "||", "=>", "Xor"])
        parts = [random_formula(rng, depth - 1) for _ in range(rng.integers(2, 4))]
        if kind == "!":
            return {"type": kind, "Internal": parts[0]}
        return {"type": kind, "operands": parts}
    return random_condition(rng)


def random_condition(rng):
    subsets = {"colour": ["red", "blue"], "grade": ["top"], "count": [0, 3, 4, 12]}
    sides = [
        (variable("count"), constant(int(rng.integers(13)))),
        (constant(int(rng.integers(11)) / 10), variable("rate")),
        (random_term(rng, 2), random_term(rng, 1)),
    ]
    if rng.random() < 0.35:
        name = pick(rng, list(subsets))
        return {"type": "Membership", "name": name, "subset": subsets[name]}
    left, right = pick(rng, sides)
    return {"type": pick(rng, list(COMPARE)), "left": left, "right": right}


def meaning(node, row):
    """The value of a formula or a term at a row, in fractions."""
    kind = node["type"]
    if kind in COMPARE:
        try:
            return COMPARE[kind](meaning(node["left"], row), meaning(node["right"], row))
        except (ZeroDivisionError, ValueError):
            return False
    if kind == "Membership":
        return not pd.isna(row[node["name"]]) and row[node["name"]] in node["subset"]
    if kind == "ArithmeticVariable":
        return Fraction(str(row[node["name"]]))
    if kind == "ArithmeticConstant":
        return Fraction(str(node["value"]))
    if kind == "BooleanConstant":
        return node["value"]
    operands = node.get("operands") or [node.get("internal") or node["Internal"]]
    parts = [meaning(operand, row) for operand in operands]
    if kind in OPERATE:
        return reduce(OPERATE[kind], parts)
    return APPLY[kind](parts)
