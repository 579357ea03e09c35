"""Parsing a typed rule, such as `amount * 1.8 < income and purpose not in ("car")`."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evenhand.analyses.rules.formulas import (
    COMPARISONS,
    CONNECTIVES,
    FORMULAS,
    TERMS,
    Node,
    is_date,
    refusal,
)
from evenhand.records import Scalar

MAX_CHARACTERS = 5000
_TOKEN = re.compile(
    r"""(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?(?![\w.]))
    | (?P<text>"[^"]*"|'[^']*'|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019)
    | (?P<name>`[^`]+`|\w[\w.]*)
    | (?P<sign>=>|[<>=!]=|&&|\|\||\*\*|\S)""",
    re.VERBOSE,
)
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
_TEXT = "Text"


class _Token(NamedTuple):
    # number, text, name, end, or a sign in its usual spelling.
    kind: str
    text: str
    start: int


def parse_rule(text: str, name: str) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise refusal(name, "", f"a typed rule may have {MAX_CHARACTERS:,} characters.")
    try:
        return _Parser(text, name).formula()
    except RecursionError:
        raise refusal(name, "", "it has too many brackets inside one another.") from None


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0]
        if kind == "text" or (kind == "name" and word[0] == "`"):
            word = word[1:-1]
        elif kind == "sign" or word.casefold() in _SPELLINGS:
            kind = _SPELLINGS.get(word.casefold(), word)
        yield _Token(kind, word, match.start())
    yield _Token("end", "", len(text))


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self._tokens, self._name = deque(_tokens(text)), name

    def formula(self) -> Node:
        node = self._connected()
        self._expect("end", "an operator (put a name with spaces or hyphens between `backticks`)")
        return self._checked(node, FORMULAS)

    def _connected(self, level: int = 0) -> Node:
        if level == len(_CONNECTIVES):
            place = self._place()
            return (
                self._join("!", [self._connected(level)], place)
                if self._take("!")
                else self._compared()
            )
        parts = [self._connected(level + 1)]
        while self._take(_CONNECTIVES[level]):
            parts.append(self._connected(level + 1))
        return self._join(_CONNECTIVES[level], parts, parts[0].place) if parts[1:] else parts[0]

    def _compared(self) -> Node:
        left, links = self._computed(), []
        if sign := self._take("in", "!"):
            if sign.kind == "!":
                self._expect("in", "'in'")
            return self._membership(left, self._values(), is_negated=sign.kind == "!")
        while sign := self._take(*COMPARISONS, "!="):
            right = self._computed()
            if sign.kind in ("=", "!=") and right.kind in (_TEXT, "BooleanConstant"):
                value = right.name if right.kind == _TEXT else bool(right.value)
                links.append(self._membership(left, [value], sign.kind == "!="))
            else:
                link = self._join(sign.kind.lstrip("!"), [left, right], left.place)
                links.append(self._join("!", [link], left.place) if sign.kind == "!=" else link)
            left = right
        return self._join("&&", links, links[0].place) if links[1:] else (links or [left])[0]

    def _computed(self, level: int = 0) -> Node:
        if level == len(_OPERATIONS):
            return self._signed()
        node = self._computed(level + 1)
        while sign := self._take(*_OPERATIONS[level]):
            earlier = node.operands if node.kind == sign.kind else (node,)
            node = self._join(sign.kind, [*earlier, self._computed(level + 1)], node.place)
        return node

    def _signed(self) -> Node:
        place = self._place()
        if self._take("-"):
            inner = self._signed()
            if inner.kind == "ArithmeticConstant":
                return replace(inner, value=-inner.value)
            return self._join("Negative", [inner], place)
        node = self._single()
        if self._take("^"):
            if self._expect("number", "2").text != "2":
                raise refusal(self._name, place, "the only power is 2.")
            return self._join("Square", [node], place)
        return node

    def _single(self) -> Node:
        place = self._place()
        if self._take("("):
            node = self._connected()
            self._expect(")", "a closing bracket")
            return node
        if token := self._take("true", "false"):
            return Node("BooleanConstant", value=token.kind == "true", place=place)
        if token := self._take("number"):
            return Node("ArithmeticConstant", value=float(token.text), place=place)
        token = self._take("text") or self._expect("name", "a name or a number")
        return Node(
            _TEXT if token.kind == "text" else "ArithmeticVariable", name=token.text, place=place
        )

    def _values(self) -> list[Scalar]:
        self._expect("(", "a list in brackets")
        values: list[Scalar] = []
        while not (values and self._take(")")):
            sign = -1 if self._take("-") else 1
            token = self._take("number", "name", "true", "false") or self._expect("text", "a value")
            values.append(sign * float(token.text) if token.kind == "number" else token.text)
            if self._tokens[0].kind != ")":
                self._expect(",", "a comma or a closing bracket")
        return values

    def _membership(self, feature: Node, values: Sequence[Scalar], is_negated: bool) -> Node:
        if feature.kind != "ArithmeticVariable":
            raise refusal(
                self._name, feature.place, "a feature's name must stand before its values."
            )
        node = Node("Membership", name=feature.name, subset=tuple(values), place=feature.place)
        return Node("!", (node,), place=feature.place) if is_negated else node

    def _join(self, kind: str, parts: Sequence[Node], place: str) -> Node:
        allowed = FORMULAS if kind in CONNECTIVES else TERMS
        return Node(kind, tuple(self._checked(part, allowed) for part in parts), place=place)

    def _checked(self, node: Node, allowed: Sequence[str]) -> Node:
        if node.kind == _TEXT and is_date(node.name):
            node = Node("ArithmeticConstant", date=node.name, place=node.place)
        if node.kind not in allowed:
            needed = (
                "a number or a feature" if allowed is TERMS else "a condition, such as `age >= 18`,"
            )
            raise refusal(self._name, node.place, f"{needed} is needed here.")
        return node

    def _take(self, *kinds: str) -> _Token | None:
        return self._tokens.popleft() if self._tokens[0].kind in kinds else None

    def _expect(self, kind: str, what: str) -> _Token:
        place, found = self._place(), self._tokens[0].text
        if token := self._take(kind):
            return token
        raise refusal(
            self._name, place, f"expected {what}, not {repr(found) if found else 'the end'}."
        )

    def _place(self) -> str:
        return f"character {self._tokens[0].start + 1}"
