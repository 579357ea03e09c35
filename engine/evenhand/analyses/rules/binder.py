"""Binding a formula to the features: names become indices, and values become entries."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.analyses.rules.exact_arithmetic import compare
from evenhand.analyses.rules.formulas import CONNECTIVES, Node, refusal
from evenhand.analyses.rules.logic import (
    Gate,
    GateKind,
    Logic,
    Relation,
    Test,
    Variable,
    negation,
    present,
)
from evenhand.data.schema import Feature, Schema
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, suggestion
from evenhand.records import Bools, Floats, Scalar
from evenhand.text.wording import spell

_GATES: dict[str, GateKind] = {"!": "not", "&&": "and", "||": "or", "Xor": "xor"}


class Binder:
    """Binds one rule's formulas to the schema, and refuses what does not fit it."""

    def __init__(self, schema: Schema, rule_name: str, known_names: Sequence[str]) -> None:
        self._schema = schema
        self._rule_name = rule_name
        # What to suggest for a misspelt name.
        self._known_names = known_names
        # A condition that is written twice becomes one atom, so a search splits on it once.
        self._conditions: dict[Node, Logic] = {}

    def bind(self, node: Node) -> Logic:
        if node.kind == "BooleanConstant":
            return bool(node.value)
        if node.kind in CONNECTIVES:
            return self._gate(node)
        if node not in self._conditions:
            is_membership = node.kind == "Membership"
            condition = self._membership(node) if is_membership else self._comparison(node)
            self._conditions[node] = condition
        return self._conditions[node]

    def index_of(self, name: str, location: str) -> int:
        """The index of the named feature. An unknown name is refused."""
        index = self._schema.index_of(name)
        if index is None:
            problem = f"there is no feature '{name}'. {suggestion(name, self._known_names)}"
            raise refusal(self._rule_name, location, problem)
        return index

    def _gate(self, node: Node) -> Gate:
        parts = tuple(map(self.bind, node.operands))
        if node.kind == "=>":
            *premises, conclusion = parts
            return Gate("or", (*map(negation, premises), conclusion))
        return Gate(_GATES[node.kind], parts)

    def _membership(self, node: Node) -> Test:
        index = self.index_of(node.name, node.location)
        feature = self._schema.features[index]
        wanted: list[float] = []
        for value in node.subset:
            if value is not None:
                wanted += self._entries_for(value, feature, node)
        takes_missing = None in node.subset

        def passes(values: Floats) -> Bools:
            return np.isin(values, wanted) | (np.isnan(values) & takes_missing)

        return Test(index, passes, _cuts_around(wanted))

    def _entries_for(self, value: Scalar, feature: Feature, node: Node) -> list[float]:
        """The entries of the matrix that stand for a value of the feature."""
        if feature.timeline is not None:
            return [self._date_entry(feature, spell(value), node)]
        levels = _levels(feature, node.name)
        if levels is None:
            entries = _number_entries(feature, value)
            if not entries and _finite_number(value) is None:
                raise self._refusal(node, f"'{node.name}' holds numbers, and '{value}' is not one.")
            return entries
        codes = _matching_codes(value, levels)
        if not codes:
            hint = suggestion(spell(value), map(spell, levels))
            raise self._refusal(node, f"'{spell(value)}' is not a value of '{node.name}'. {hint}")
        return [float(code) for code in codes]

    def _comparison(self, node: Node) -> Logic:
        """A constant, a test of one feature or a relation: the simplest that will do."""
        node = self._with_dates_as_numbers(node)
        variables = {part.name: self._variable(part) for part in node.walk() if part.name}
        if not variables:
            return bool(compare(node, {}, 1)[0])
        indices = sorted({variable.index for variable in variables.values()})
        first = next(iter(variables.values()))
        # A category's few values can each be tried, whatever the arithmetic on them.
        is_test = len(indices) == 1 and (_is_plain(node) or first.numbers)
        if not is_test:
            # The guards come first, so that the solver only ever meets values that are there.
            return Gate("and", (*map(present, indices), Relation(node, variables)))

        def passes(values: Floats) -> Bools:
            columns = {name: variable.read(values) for name, variable in variables.items()}
            return compare(node, columns, len(values))

        constants = [side.value for side in node.operands if not side.name]
        return Test(first.index, passes, _cuts_around(constants))

    def _variable(self, node: Node) -> Variable:
        index = self.index_of(node.name, node.location)
        feature = self._schema.features[index]
        levels = _levels(feature, node.name)
        if levels is None:
            return Variable(index, infinities=feature.infinities)
        numbers = [number for number in map(_finite_number, levels) if number is not None]
        if len(numbers) < len(levels):
            raise self._refusal(
                node,
                f"'{node.name}' is a category of text, so it has no arithmetic. Use membership, as "
                f'in {node.name} in ("{spell(levels[0])}").',
            )
        return Variable(index, tuple(numbers))

    def _with_dates_as_numbers(self, node: Node) -> Node:
        """The comparison with a written date replaced by its entry in the matrix."""
        indices = [self.index_of(part.name, part.location) for part in node.walk() if part.name]
        features = [self._schema.features[index] for index in indices]
        date_features = [feature for feature in features if feature.timeline is not None]
        written_dates = [part.date for part in node.walk() if part.date]
        if not written_dates:
            if date_features:
                self._require_comparable_dates(node, date_features)
            return node
        if not (_is_plain(node) and date_features):
            raise self._refusal(node, "a date can only be compared with a feature of dates.")
        entry = self._date_entry(date_features[0], written_dates[0], node)
        sides = [
            replace(side, value=entry, date="") if side.date else side for side in node.operands
        ]
        return replace(node, operands=tuple(sides))

    def _require_comparable_dates(self, node: Node, features: Sequence[Feature]) -> None:
        """Refuse all but dates of one unit against each other. A number beside them counts days."""
        units = {feature.timeline.unit for feature in features if feature.timeline is not None}
        if len(features) >= 2 and len(units) == 1 and (_is_plain(node) or units == {"day"}):
            return
        name = features[0].name
        raise self._refusal(
            node,
            f"'{name}' holds dates. Compare it with a date in quotes, as in "
            f'{name} >= "2024-01-31", or with another feature of such dates.',
        )

    def _date_entry(self, feature: Feature, text: str, node: Node) -> float:
        try:
            return feature.number_of(text)
        except ValueError as error:
            raise self._refusal(node, str(error)) from None

    def _refusal(self, node: Node, problem: str) -> InputError:
        return refusal(self._rule_name, node.location, problem)


def _is_plain(comparison: Node) -> bool:
    """Whether each side is a bare name or constant."""
    return not any(side.operands for side in comparison.operands)


def _levels(feature: Feature, name: str) -> Sequence[Any] | None:
    """The named column's value at each code of a category. None for a number."""
    if name in feature.hot_columns:
        return [int(column == name) for column in feature.hot_columns]
    return feature.categories if feature.is_category else None


def _cuts_around(values: Sequence[float]) -> tuple[float, ...]:
    """Cuts that leave each value in a piece of its own."""
    just_above = np.nextafter(values, np.inf).tolist()
    return (*values, *just_above)


def _finite_number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _number_entries(feature: Feature, value: Scalar) -> list[float]:
    """The entry of the matrix that stands for a number, as a list; empty if there is none."""
    stand_ins = feature.infinities or ()
    if stand_ins and value in ("-inf", "inf"):
        return [feature.number_of(str(value))]
    number = _finite_number(value)
    if number is None or number in stand_ins:
        return []
    return [number]


def _matching_codes(value: Scalar, levels: Sequence[Any]) -> list[int]:
    """The codes of the levels that a value names.

    A number names every spelling of itself, since `1` and `1.0` can both be categories.
    """
    number = None if isinstance(value, str) else _finite_number(value)
    if number is not None:
        codes = [code for code, level in enumerate(levels) if _finite_number(level) == number]
        if codes:
            return codes
    distinct = list(dict.fromkeys(levels))
    match = Vocabulary(distinct).find(value)
    if match is None:
        return []
    return [code for code, level in enumerate(levels) if level == distinct[match]]
