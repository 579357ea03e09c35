"""What all the rules of one run share: the model, the domain and the lowered form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.analyses.rules.axes import Axis, axis_in_data, axis_without_data
from evenhand.analyses.rules.formulas import Spec, refusal
from evenhand.data.schema import Feature, Schema, infer_schema
from evenhand.data.values import Vocabulary, normalise_text
from evenhand.errors import InputError, listing
from evenhand.exact.conditions import LinearConditions, ways_to_bounds, ways_to_classes
from evenhand.exact.form import Lowered, UnsupportedError
from evenhand.exact.ladder import between
from evenhand.exact.lower import lower
from evenhand.models.blackbox import ModelError
from evenhand.records import Bools, Floats
from evenhand.search.goals import BETTER, Goals, Oracle, Reading, cross_cut_off
from evenhand.subject.subject import Subject
from evenhand.text.wording import spell

_APPROVAL = ("declined", "approved")


@dataclass(frozen=True)
class ProofContext:
    subject: Subject
    # The model's features, and other columns that the rules name or that it may read.
    schema: Schema
    axes: tuple[Axis, ...]
    # The evaluation rows; without data, made-up ones that only serve to probe the model.
    matrix: Floats
    has_data: bool

    @cached_property
    def oracle(self) -> Oracle:
        assert self.subject.model is not None
        return Oracle(self.subject.model, self.subject.rule, self.schema)

    @cached_property
    def readings(self) -> Reading:
        """The model's decisions for `matrix`."""
        return self.oracle.confirm(self.matrix)

    @cached_property
    def lowered(self) -> Lowered | str:
        """The lowered form, or why there is none."""
        try:
            return lower(
                self.oracle.model, self.schema, self.matrix, [axis.domain for axis in self.axes]
            )
        except UnsupportedError as error:
            return str(error)

    @cached_property
    def proved_axes(self) -> tuple[Axis, ...]:
        """Where the lowering tried a feature value by value, it speaks only of that grid."""
        if isinstance(self.lowered, str):
            return self.axes
        return tuple(
            replace(
                axis,
                decimals=axis.feature.decimals,
                typical=float(cells.starts[len(cells.starts) // 2]),
            )
            if cells.is_grid_only and axis.decimals is None
            else axis
            for axis, cells in zip(self.axes, self.lowered.cells, strict=True)
        )

    def classes_named(self, outcome: str, rule_name: str) -> Bools:
        """A class stands for itself, and `approved` or `declined` for their side."""
        rule = self.subject.rule
        place = Vocabulary(rule.classes).find(outcome)
        if place is not None:
            return np.asarray(np.arange(len(rule.classes)) == place)
        if rule.has_approval and normalise_text(outcome) in _APPROVAL:
            return np.asarray(rule.favourable_mask == (normalise_text(outcome) == "approved"))
        known = [*map(spell, rule.classes), *_APPROVAL * rule.has_approval]
        remedy = (
            f"Choose from {listing(known)}."
            if known
            else "Give a cut-off, and write 'approved' or 'declined'."
        )
        raise refusal(rule_name, "outcome", f"the model has no outcome '{outcome}'. {remedy}")

    def goal_named(self, outcome: str, rule_name: str) -> Goals:
        """With a cut-off there are two outcomes, and a class names the side that it is on."""
        rule, wanted = self.subject.rule, self.classes_named(outcome, rule_name)
        if rule.cut_off is None:
            return goal_of_classes(wanted)
        is_approval = (
            (wanted & rule.favourable_mask).any()
            if rule.classes
            else normalise_text(outcome) == "approved"
        )
        return cross_cut_off(rule, np.array([not is_approval]))

    def ways_to(self, goal: Goals) -> list[LinearConditions]:
        assert not isinstance(self.lowered, str)
        if goal.wanted.shape[1]:
            return ways_to_classes(self.lowered, goal.wanted[0])
        return ways_to_bounds(self.lowered, self.subject.rule, goal.sign[0], goal.bound)


def goal_of_classes(wanted: Bools) -> Goals:
    return Goals(np.zeros(1, int), np.array([BETTER]), wanted[None, :], np.ones(1), np.zeros(1))


def proof_context_for(
    subject: Subject, specs: Sequence[Spec], bounds: Mapping[str, tuple[float, float]] | None = None
) -> ProofContext:
    """`bounds` stands in for data: a number that it does not name may be any finite one."""
    if subject.model is None:
        raise InputError("specs: rules are proved about a model, and this audit has none.")
    in_rules = [name for spec in specs for name in spec.names]
    # A column that changed no answer on the data may yet change one elsewhere in the domain.
    named = dict.fromkeys([*in_rules, *subject.model.unread_by_trial])
    others = [
        name for name in named if subject.schema.index_of(name) is None and name in subject.frame
    ]
    extra = [
        infer_schema(subject.frame, [name], {}, subject.definition.features) for name in others
    ]
    features = subject.schema.features + tuple(one.features[0] for one in extra)
    schema = Schema(tuple(map(_in_double_precision, features)))
    matrix = schema.encode(subject.frame)
    axes = tuple(
        axis_in_data(feature, column)
        if bounds is None
        else axis_without_data(feature, bounds.get(feature.name))
        for feature, column in zip(schema.features, matrix.T, strict=True)
    )
    setting = ProofContext(subject, schema, axes, matrix, has_data=bounds is None)
    return replace(setting, axes=tuple(_accepted(setting, place) for place in range(len(axes))))


def _in_double_precision(feature: Feature) -> Feature:
    """So that the model is sent the very number that the formula was tested on."""
    if feature.is_category or feature.dtypes[feature.name] != np.float32:
        return feature
    return replace(feature, dtypes={feature.name: np.dtype(float)})


def _accepted(setting: ProofContext, place: int) -> Axis:
    """An unbounded axis from the least number that the model takes, as a logarithm has one."""

    def takes(value: Floats) -> bool:
        row = setting.matrix[:1].copy()
        row[:, place] = value
        try:
            return bool(setting.oracle.confirm(row))
        except ModelError:
            return False

    axis, high = setting.axes[place], np.array([1.0])
    edges = np.array([[0.0], [-1.0]] * axis.is_unbounded)
    low = next((edge for edge in edges if not takes(edge)), None)
    if low is None or not takes(high):
        return axis
    while (middle := between(low, high)) != low:
        low, high = (low, middle) if takes(middle) else (middle, high)
    return replace(axis, low=float(high[0]), typical=1.0)
