"""Reading, typing and reading back rules, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.rules.binder import Binder
from evenhand.analyses.rules.formulas import OutcomeRule, PairRule
from evenhand.analyses.rules.logic import holds
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.rule_text import rule_in_words
from evenhand.analyses.rules.typed import parse_rule
from evenhand.data.inference import infer_schema
from evenhand.errors import InputError
from tests.helpers import audit
from tests.rules.helpers import (
    rules_from,
)
from tests.rules.random_rules import constant, meaning, random_formula, variable

SCALED = {"type": "*", "operands": [variable("a"), constant(1.8)]}


def read(formula):
    (rule,) = rules_from([{"name": "mine", "outcome": "good", "constraint_formula": formula}])
    return rule


def test_both_spellings_and_the_typed_form_are_one_rule():
    def formula(operand_key, name_key):
        limit = {"type": "ArithmeticVariable", name_key: "b"}
        less = {"type": "<", "left": SCALED, "right": limit}
        inside = {"type": "Membership", "name": "f g", "subset": ["x", 2]}
        outside = {"type": "!", operand_key: inside}
        return read({"type": "&&", "operands": [less, outside]}).formula

    usual = formula("internal", "name")
    assert formula("Internal", "value") == usual
    assert parse_rule('a * 1.8 < b AND `f g` not in ("x", 2)', "") == usual
    assert rule_in_words(OutcomeRule("", "Y", usual)) == (
        "Whenever the model answers 'Y', a \N{MULTIPLICATION SIGN} 1.8 is under b and f g is "
        "not one of 'x', 2."
    )


def test_rules_go_to_json_and_back():
    rng = np.random.default_rng(0)
    outcome_rules = [read(random_formula(rng)) for _ in range(50)]
    pair_rule = PairRule("pair", "a", "lowers_score", parse_rule("a >= 62", ""), "Y")
    rules = (*outcome_rules, pair_rule)
    assert read_specs(write_specs(rules).encode(), "") == rules


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1 * 3 = 0.3", True),
        ("1 - 2 - 3 == -4 and 8 / 4 / 2 = 1 and 2 + 3 * 4 = 14 and -x^2 = -4", True),
        ("1 < x <= 2", True),
        ("false => false => false", True),
        ("true xor true xor true", True),
        ("true or true and false", True),
        ("not x > 1 or x != 2", False),
        ("x / (x - 2) > 0 or x / (x - 2) <= 0", False),
    ],
)
def test_typed_rules_mean_what_they_say(text, expected):
    rule = OutcomeRule("", "", parse_rule(text, ""))
    schema = infer_schema(pd.DataFrame({"x": [2, 5]}), ["x"], {}, {})
    logic = Binder(schema, "", []).bind(rule.formula)
    assert holds(logic, np.array([[2.0]])) == [expected]
    (entry,) = json.loads(write_specs([rule]))
    assert meaning(entry["constraint_formula"], {"x": 2}) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd() > 1", "character 11: expected an operator"),
        ("income >", "character 9: expected a name or a number, not the end"),
        ("income and debt > 1", "character 1: a condition"),
        ("(" * 2000 + "x", "too many brackets"),
    ],
)
def test_a_typing_mistake_is_located(text, message):
    with pytest.raises(InputError, match=message):
        parse_rule(text, "mine")


def test_a_minus_in_a_list_of_values_is_kept():
    assert parse_rule("cover in (-inf, inf, -2)", "").subset == ("-inf", "inf", -2)


def nested(kind, inner, times):
    for _ in range(times):
        inner = {"type": kind, "internal": inner}
    return inner


def over(term):
    return {"type": ">", "left": term, "right": constant(1)}


@pytest.mark.parametrize(
    ("formula", "outcome", "message"),
    [
        (
            nested("!", over(variable("incom")), 1),
            "good",
            "internal > left: there is no feature 'incom'. Did you mean 'income'",
        ),
        (over(variable("income")), "fine", "at outcome: the model has no outcome 'fine'"),
        (
            {"type": "Membership", "name": "housing", "subset": ["owned"]},
            "good",
            "'owned' is not a value of 'housing'",
        ),
        (over(variable("housing")), "good", "left: 'housing' is a category of text"),
        ({"type": "Nand", "operands": []}, "good", "no operator 'Nand'"),
        (
            {"type": "&&", "operands": [variable("income")]},
            "good",
            "operand 1: .* where a condition is needed",
        ),
        (over(constant("1e999")), "good", "not a finite number"),
        (nested("!", over(variable("income")), 200), "good", "nested 100 deep"),
        (over(nested("Square", variable("income"), 40)), "good", "at most 64 factors"),
    ],
)
def test_a_bad_rule_is_refused_with_its_name_and_location(
    model, frame, tmp_path, formula, outcome, message
):
    entry = {"name": "mine", "outcome": outcome, "constraint_formula": formula}
    (tmp_path / "specs.json").write_text(json.dumps([entry]))
    with pytest.raises(InputError, match=f"Rule 'mine'.*{message}"):
        audit(model, frame, "groups", specs=tmp_path / "specs.json")


def test_broken_json_is_located():
    with pytest.raises(InputError, match="line 2, column 9"):
        read_specs(b'[{"name":\n"mine", ?]', "specs.json")
