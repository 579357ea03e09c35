"""Binding a formula to the features: names become indices, and values become entries."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.analyses.rules.exact_arithmetic import compare
from evenhand.analyses.rules.formulas import CONNECTIVES, Node, refusal
from evenhand.analyses.rules.logic import Gate, Logic, Relation, Test, Variable, negation, present
from evenhand.data.schema import Feature, Schema
from evenhand.data.values import Vocabulary
from evenhand.errors import suggestion
from evenhand.records import Bools, Floats, Scalar
from evenhand.text.wording import spell

_GATES: dict[str, Any] = {"!": "not", "&&": "and", "||": "or", "Xor": "xor"}


class Binder:
    """Binds one rule's formulas to the schema, and refuses what does not fit it."""

    def __init__(self, schema: Schema, rule: str, known_names: Sequence[str]) -> None:
        self._schema, self._rule, self._known_names = schema, rule, known_names
        self._atoms: dict[Node, Logic] = {}

    def bind(self, node: Node) -> Logic:
        if node.kind == "BooleanConstant":
            return bool(node.value)
        if node.kind not in CONNECTIVES:
            if node not in self._atoms:
                make = self._membership if node.kind == "Membership" else self._comparison
                self._atoms[node] = make(node)
            return self._atoms[node]
        *parts, last = map(self.bind, node.operands)
        if node.kind == "=>":
            return Gate("or", (*map(negation, parts), last))
        return Gate(_GATES[node.kind], (*parts, last))

    def place_of(self, name: str, where: str) -> int:
        place = self._schema.index_of(name)
        if place is None:
            raise refusal(
                self._rule,
                where,
                f"there is no feature '{name}'. {suggestion(name, self._known_names)}",
            )
        return place

    def _levels(self, node: Node) -> tuple[int, Sequence[Any] | None]:
        """The feature's place and, for a category, the named column's value in each."""
        place = self.place_of(node.name, node.place)
        feature = self._schema.features[place]
        if node.name in feature.hot_columns:
            return place, [int(column == node.name) for column in feature.hot_columns]
        return place, feature.categories if feature.is_category else None

    def _membership(self, node: Node) -> Test:
        place, levels = self._levels(node)
        feature = self._schema.features[place]
        wanted: list[float] = []
        for value in (value for value in node.subset if value is not None):
            if feature.timeline is not None:
                wanted.append(self._date(feature, spell(value), node))
                continue
            if levels is None:
                found = _entries(feature, value)
                problem = f"'{node.name}' holds numbers, and '{value}' is not one."
            else:
                found = list(map(float, _matches(value, levels)))
                problem = (
                    f"'{spell(value)}' is not a value of '{node.name}'. "
                    f"{suggestion(spell(value), map(spell, levels))}"
                )
            if not found and (levels is not None or _number(value) is None):
                raise refusal(self._rule, node.place, problem)
            wanted += found
        takes_missing = None in node.subset
        return Test(
            place,
            lambda values: np.isin(values, wanted) | (np.isnan(values) & takes_missing),
            _around(wanted),
        )

    def _variable(self, node: Node) -> Variable:
        place, levels = self._levels(node)
        if levels is None:
            return Variable(place, infinities=self._schema.features[place].infinities)
        numbers = [number for number in map(_number, levels) if number is not None]
        if len(numbers) < len(levels):
            raise refusal(
                self._rule,
                node.place,
                f"'{node.name}' is a category of text, so it has no arithmetic. Use membership, as "
                f'in {node.name} in ("{spell(levels[0])}").',
            )
        return Variable(place, tuple(numbers))

    def _date(self, feature: Feature, text: str, node: Node) -> float:
        try:
            return feature.number_of(text)
        except ValueError as error:
            raise refusal(self._rule, node.place, str(error)) from None

    def _with_dates_as_numbers(self, node: Node) -> Node:
        """The comparison with a written date replaced by its entry in the matrix."""
        named = [part for part in node.walk() if part.name]
        features = [self._schema.features[self.place_of(part.name, part.place)] for part in named]
        dated = [feature for feature in features if feature.timeline is not None]
        written = [part for part in node.walk() if part.date]
        is_plain = not any(side.operands for side in node.operands)
        if written and not (is_plain and dated):
            raise refusal(
                self._rule, node.place, "a date can only be compared with a feature of dates."
            )
        if written:
            number = self._date(dated[0], written[0].date, node)
            sides = [replace(s, value=number, date="") if s.date else s for s in node.operands]
            return replace(node, operands=tuple(sides))
        if not dated:
            return node
        units = {feature.timeline.unit for feature in dated if feature.timeline is not None}
        # Two dates can be compared, and a number beside them counts days.
        if len(dated) < 2 or len(units) > 1 or (units != {"day"} and not is_plain):
            raise refusal(
                self._rule,
                node.place,
                f"'{dated[0].name}' holds dates. Compare it with a date in quotes, as in "
                f'{dated[0].name} >= "2024-01-31", or with another feature of such dates.',
            )
        return node

    def _comparison(self, node: Node) -> Logic:
        node = self._with_dates_as_numbers(node)
        variables = {part.name: self._variable(part) for part in node.walk() if part.name}
        places = {variable.place for variable in variables.values()}
        if not places:
            return bool(compare(node, {}, 1)[0])
        first, is_plain = next(iter(variables.values())), not any(s.operands for s in node.operands)
        if len(places) > 1 or not (is_plain or first.numbers):
            # The guards come first, so that the solver only ever meets values that are there.
            return Gate("and", (*map(present, sorted(places)), Relation(node, variables)))

        def passes(values: Floats) -> Bools:
            return compare(
                node, {name: one.read(values) for name, one in variables.items()}, len(values)
            )

        return Test(
            first.place, passes, _around([side.value for side in node.operands if not side.name])
        )


def _around(values: Sequence[float]) -> tuple[float, ...]:
    return (*values, *np.nextafter(values, np.inf).tolist())


def _number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _entries(feature: Feature, value: Scalar) -> list[float]:
    """The entries of the matrix that stand for a number; none if it is not one."""
    number = _number(value)
    if feature.infinities is None:
        return [] if number is None else [number]
    if value in ("-inf", "inf"):
        return [feature.number_of(str(value))]
    return [] if number is None or number in feature.infinities else [number]


def _matches(value: Scalar, levels: Sequence[Any]) -> list[int]:
    """A number names every spelling of itself, since `1` and `1.0` can both be categories."""
    number = None if isinstance(value, str) else _number(value)
    if number is not None and (
        same := [at for at, level in enumerate(levels) if _number(level) == number]
    ):
        return same
    distinct = list(dict.fromkeys(levels))
    place = Vocabulary(distinct).find(value)
    return [at for at, level in enumerate(levels) if place is not None and level == distinct[place]]
