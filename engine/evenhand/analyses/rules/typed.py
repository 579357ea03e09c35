"""Parsing a typed rule, such as `amount * 1.8 < income and purpose not in ("car")`."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evenhand.analyses.rules.formulas import (
    COMPARISONS,
    FORMULAS,
    TERMS,
    Node,
    is_date,
    operand_kinds,
    refusal,
    refusal_in_source,
)
from evenhand.errors import InputError
from evenhand.records import Scalar

MAX_CHARACTERS = 5000
_TOKEN = re.compile(
    r"""(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?(?![\w.]))
    | (?P<text>"[^"]*"|'[^']*'|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019)
    | (?P<name>`[^`]+`|\w[\w.]*)
    | (?P<sign>=>|[<>=!]=|&&|\|\||\*\*|\S)""",
    re.VERBOSE,
)
# Other ways to type a sign, and the words that are signs rather than names.
_SPELLINGS = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "xor": "Xor",
    "implies": "=>",
    "==": "=",
    "**": "^",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{NOT EQUAL TO}": "!=",
    "\N{MULTIPLICATION SIGN}": "*",
    "[": "(",
    "{": "(",
    "]": ")",
    "}": ")",
    "in": "in",
    "true": "true",
    "false": "false",
}
# From the loosest binding to the tightest. `not` and comparisons stand between the two.
_CONNECTIVES = ("=>", "Xor", "||", "&&")
_OPERATIONS = (("+", "-"), ("*", "/"))
# A kind of node that lasts only until quoted text is known to be a category or a date.
_TEXT = "Text"


class _Token(NamedTuple):
    # number, text, name, end, or a sign in its usual spelling.
    kind: str
    text: str
    start: int


def parse_rule(text: str, name: str) -> Node:
    """The formula that the text spells. `name` is the rule's, for messages."""
    if len(text) > MAX_CHARACTERS:
        raise refusal(name, "", f"a typed rule may have {MAX_CHARACTERS:,} characters.")
    try:
        return _Parser(text, name).formula()
    except RecursionError:
        raise refusal(name, "", "it has too many brackets inside one another.") from None


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        word = match[0]
        is_quoted = kind == "text" or (kind == "name" and word.startswith("`"))
        if is_quoted:
            word = word[1:-1]
        elif kind == "sign" or word.casefold() in _SPELLINGS:
            kind = _SPELLINGS.get(word.casefold(), word)
        yield _Token(kind, word, match.start())
    yield _Token("end", "", len(text))


class _Parser:
    """A recursive descent, whose methods run from the loosest binding to the tightest."""

    def __init__(self, text: str, rule_name: str) -> None:
        self._tokens = deque(_tokens(text))
        self._rule_name = rule_name

    def formula(self) -> Node:
        node = self._connected()
        self._expect("end", "an operator (put a name with spaces or hyphens between `backticks`)")
        return self._checked(node, FORMULAS)

    def _connected(self, level: int = 0) -> Node:
        """Parts joined by the connective at this level. Past the last level comes `not`."""
        if level == len(_CONNECTIVES):
            location = self._location()
            if self._take("!"):
                return self._join("!", [self._connected(level)], location)
            return self._compared()
        connective = _CONNECTIVES[level]
        parts = [self._connected(level + 1)]
        while self._take(connective):
            parts.append(self._connected(level + 1))
        return self._join_if_several(connective, parts)

    def _compared(self) -> Node:
        """A membership, a chain of comparisons such as `1 < x <= 2`, or a term alone."""
        left = self._computed()
        if self._take("in"):
            return self._membership(left, self._values(), is_negated=False)
        if self._take("!"):
            self._expect("in", "'in'")
            return self._membership(left, self._values(), is_negated=True)
        comparisons = []
        while sign := self._take(*COMPARISONS, "!="):
            right = self._computed()
            comparisons.append(self._comparison(left, sign.kind, right))
            left = right
        return self._join_if_several("&&", comparisons) if comparisons else left

    def _comparison(self, left: Node, sign: str, right: Node) -> Node:
        """One comparison. To equal text, true or false is a membership."""
        is_negated = sign == "!="
        if sign in ("=", "!=") and right.kind in (_TEXT, "BooleanConstant"):
            value = right.name if right.kind == _TEXT else bool(right.value)
            return self._membership(left, [value], is_negated)
        if is_negated:
            equality = self._join("=", [left, right], left.location)
            return self._join("!", [equality], left.location)
        return self._join(sign, [left, right], left.location)

    def _computed(self, level: int = 0) -> Node:
        """Terms joined by the operations at this level. A run of one operation is one node."""
        if level == len(_OPERATIONS):
            return self._signed()
        node = self._computed(level + 1)
        while sign := self._take(*_OPERATIONS[level]):
            earlier = node.operands if node.kind == sign.kind else (node,)
            node = self._join(sign.kind, [*earlier, self._computed(level + 1)], node.location)
        return node

    def _signed(self) -> Node:
        """A single term, with any minus before it or square after it."""
        location = self._location()
        if self._take("-"):
            inner = self._signed()
            if inner.kind == "ArithmeticConstant":
                return replace(inner, value=-inner.value)
            return self._join("Negative", [inner], location)
        node = self._single()
        if self._take("^"):
            if self._expect("number", "2").text != "2":
                raise self._refusal(location, "the only power is 2.")
            return self._join("Square", [node], location)
        return node

    def _single(self) -> Node:
        """A constant, a name, quoted text or anything in brackets."""
        location = self._location()
        if self._take("("):
            node = self._connected()
            self._expect(")", "a closing bracket")
            return node
        if token := self._take("true", "false"):
            return Node("BooleanConstant", value=token.kind == "true", location=location)
        if token := self._take("number"):
            return Node("ArithmeticConstant", value=float(token.text), location=location)
        if token := self._take("text"):
            return Node(_TEXT, name=token.text, location=location)
        token = self._expect("name", "a name or a number")
        return Node("ArithmeticVariable", name=token.text, location=location)

    def _values(self) -> list[Scalar]:
        """One or more values in brackets. A comma may follow the last."""
        self._expect("(", "a list in brackets")
        values = [self._value()]
        while not self._take(")"):
            self._expect(",", "a comma or a closing bracket")
            if self._take(")"):
                break
            values.append(self._value())
        return values

    def _value(self) -> Scalar:
        sign = "-" if self._take("-") else ""
        if token := self._take("number"):
            return float(sign + token.text)
        token = self._take("name", "true", "false") or self._expect("text", "a value")
        return sign + token.text

    def _membership(self, feature: Node, values: Sequence[Scalar], is_negated: bool) -> Node:
        location = feature.location
        if feature.kind != "ArithmeticVariable":
            raise self._refusal(location, "a feature's name must stand before its values.")
        node = Node("Membership", name=feature.name, subset=tuple(values), location=location)
        return Node("!", (node,), location=location) if is_negated else node

    def _join_if_several(self, kind: str, parts: Sequence[Node]) -> Node:
        return parts[0] if len(parts) == 1 else self._join(kind, parts, parts[0].location)

    def _join(self, kind: str, parts: Sequence[Node], location: str) -> Node:
        """An operator's node. Parts of a kind that it does not take are refused."""
        operands = tuple(self._checked(part, operand_kinds(kind)) for part in parts)
        return Node(kind, operands, location=location)

    def _checked(self, node: Node, allowed: Sequence[str]) -> Node:
        """The node, if it is of an allowed kind. Quoted text that is a date becomes a constant."""
        if node.kind == _TEXT and is_date(node.name):
            node = Node("ArithmeticConstant", date=node.name, location=node.location)
        if node.kind in allowed:
            return node
        if allowed is TERMS:
            raise self._refusal(node.location, "a number or a feature is needed here.")
        raise self._refusal(node.location, "a condition, such as `age >= 18`, is needed here.")

    def _take(self, *kinds: str) -> _Token | None:
        """Consume the next token if it is of one of these kinds."""
        return self._tokens.popleft() if self._tokens[0].kind in kinds else None

    def _expect(self, kind: str, description: str) -> _Token:
        """Consume the next token, which must be of this kind."""
        if token := self._take(kind):
            return token
        text = self._tokens[0].text
        instead = repr(text) if text else "the end"
        raise self._refusal(self._location(), f"expected {description}, not {instead}.")

    def _location(self) -> str:
        """Where the next token starts."""
        return f"character {self._tokens[0].start + 1}"

    def _refusal(self, location: str, problem: str) -> InputError:
        return refusal_in_source(self._rule_name, location, problem)
