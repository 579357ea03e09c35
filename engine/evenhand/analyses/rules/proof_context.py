"""What all the rules of one run share: the model, the domain and the lowered form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.analyses.rules.axes import Axis, axis_in_data, axis_without_data
from evenhand.analyses.rules.formulas import Rule, refusal
from evenhand.data.inference import infer_schema
from evenhand.data.schema import Feature, Schema
from evenhand.data.values import Vocabulary
from evenhand.errors import listing, refusal_at
from evenhand.exact.conditions import LinearConditions, ways_to_bounds, ways_to_classes
from evenhand.exact.form import Cells, Lowered, UnsupportedError
from evenhand.exact.ladder import between
from evenhand.exact.lower import lower
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats
from evenhand.search.goals import BETTER, Goals, Oracle, Reading, cross_cut_off
from evenhand.subject.lowering import lowered_over
from evenhand.subject.subject import Subject
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

_SIDES = ("declined", "approved")


@dataclass(frozen=True)
class ProofContext:
    subject: Subject
    # The model's features, and other columns that the rules name or that it may read.
    schema: Schema
    axes: tuple[Axis, ...]
    # The evaluation rows; without data, made-up ones that only serve to probe the model.
    matrix: Floats
    has_data: bool

    @property
    def model(self) -> Model:
        assert self.subject.model is not None
        return self.subject.model

    @property
    def decision_rule(self) -> DecisionRule:
        return self.subject.rule

    @cached_property
    def oracle(self) -> Oracle:
        return Oracle(self.model, self.decision_rule, self.schema)

    @cached_property
    def readings(self) -> Reading:
        """The model's decisions for `matrix`, which it has already given for the subject's rows."""
        decisions = self.subject.decisions
        if self.decision_rule.cut_off is not None and decisions.probabilities is not None:
            return Reading(self.decision_rule.cut_off_probability(decisions.probabilities))
        return Reading(decisions.value, decisions.predicted)

    @cached_property
    def lowered(self) -> Lowered | str:
        """The lowered form, or why there is none."""
        domains = [axis.domain for axis in self.axes]
        try:
            if self.has_data and self.schema == self.subject.schema:
                return lowered_over(self.subject, self.matrix, domains)
            return lower(self.model, self.schema, self.matrix, domains)
        except UnsupportedError as error:
            return str(error)

    @cached_property
    def proved_axes(self) -> tuple[Axis, ...]:
        """The axes, narrowed to the values that the lowered form speaks of."""
        if isinstance(self.lowered, str):
            return self.axes
        return tuple(
            _narrowed_to_grid(axis, cells)
            for axis, cells in zip(self.axes, self.lowered.cells, strict=True)
        )

    def classes_named(self, outcome: str, rule_name: str) -> Bools:
        """The classes that an outcome means: its own, or those `approved` or `declined`."""
        decision_rule = self.decision_rule
        named_class = Vocabulary(decision_rule.classes).find(outcome)
        if named_class is not None:
            return np.asarray(np.arange(len(decision_rule.classes)) == named_class)
        sides = _SIDES if decision_rule.has_approval else ()
        side = normalise_text(outcome)
        if side in sides:
            return np.asarray(decision_rule.favourable_mask == (side == "approved"))
        known = [*map(spell, decision_rule.classes), *sides]
        if known:
            remedy = f"Choose from {listing(known)}."
        else:
            remedy = "Give a cut-off, and write 'approved' or 'declined'."
        raise refusal(rule_name, "outcome", f"the model has no outcome '{outcome}'. {remedy}")

    def goal_named(self, outcome: str, rule_name: str) -> Goals:
        """The goal of getting an outcome. With a cut-off, a class names the side that it is on."""
        decision_rule = self.decision_rule
        wanted = self.classes_named(outcome, rule_name)
        if decision_rule.cut_off is None:
            return goal_of_classes(wanted)
        if decision_rule.classes:
            is_approval = bool((wanted & decision_rule.favourable_mask).any())
        else:
            is_approval = normalise_text(outcome) == "approved"
        return goal_of_side(decision_rule, is_approval)

    def ways_to(self, goal: Goals) -> list[LinearConditions]:
        """The sets of conditions on the raw scores, any one of which reaches the goal."""
        assert not isinstance(self.lowered, str)
        wants_a_class = goal.wanted.shape[1] > 0
        if wants_a_class:
            return ways_to_classes(self.lowered, goal.wanted[0])
        return ways_to_bounds(self.lowered, self.decision_rule, goal.sign[0], goal.bound)


def goal_of_classes(wanted: Bools) -> Goals:
    """The goal that the model predicts one of these classes."""
    return Goals(np.zeros(1, int), np.array([BETTER]), wanted[None, :], np.ones(1), np.zeros(1))


def goal_of_side(decision_rule: DecisionRule, is_approval: bool) -> Goals:
    """The goal of approval at the cut-off, or of decline: that of a row on the other side."""
    return cross_cut_off(decision_rule, np.array([not is_approval]))


def proof_context_for(
    subject: Subject, rules: Sequence[Rule], bounds: Mapping[str, tuple[float, float]] | None = None
) -> ProofContext:
    """The context in which to prove rules about the subject's model.

    `bounds` stands in for data: a number that it does not name may be any finite one.
    """
    if subject.model is None:
        raise refusal_at(("specs",), "rules are proved about a model, and this audit has none.")
    in_rules = [name for rule in rules for name in rule.names]
    # A column that changed no answer on the data may yet change one elsewhere in the domain.
    schema = _schema_with(subject, [*in_rules, *subject.model.unread_by_trial])
    matrix = schema.encode(subject.frame)
    if bounds is None:
        axes = tuple(map(axis_in_data, schema.features, matrix.T))
    else:
        axes = tuple(
            axis_without_data(feature, bounds.get(feature.name)) for feature in schema.features
        )
    context = ProofContext(subject, schema, axes, matrix, has_data=bounds is None)
    accepted = tuple(_accepted_axis(context, index) for index in range(len(axes)))
    return replace(context, axes=accepted)


def _schema_with(subject: Subject, names: Sequence[str]) -> Schema:
    """The model's features, and after them the other columns of the data among `names`."""
    features = list(subject.schema.features)
    for name in dict.fromkeys(names):
        if subject.schema.index_of(name) is None and name in subject.frame:
            inferred = infer_schema(subject.frame, [name], {}, subject.definition.features)
            features.append(inferred.features[0])
    return Schema(tuple(map(_in_double_precision, features)))


def _in_double_precision(feature: Feature) -> Feature:
    """Widen a float32 feature, so that the model gets the very number that a formula tested."""
    if feature.is_category or feature.dtypes[feature.name] != np.float32:
        return feature
    return replace(feature, dtypes={feature.name: np.dtype(float)})


def _accepted_axis(context: ProofContext, index: int) -> Axis:
    """The axis, started at the least number that the model takes, as a logarithm has one."""
    axis = context.axes[index]
    if not axis.is_unbounded:
        return axis

    def is_taken(value: Floats) -> bool:
        row = context.matrix[:1].copy()
        row[:, index] = value
        try:
            context.oracle.confirm(row)
        except ModelError:
            return False
        return True

    probes = np.array([[0.0], [-1.0]])
    refused = next((probe for probe in probes if not is_taken(probe)), None)
    taken = np.array([1.0])
    if refused is None or not is_taken(taken):
        return axis
    # Bisect until the two are neighbouring floats.
    while (middle := between(refused, taken)) != refused:
        if is_taken(middle):
            taken = middle
        else:
            refused = middle
    return replace(axis, low=float(taken[0]), typical=1.0)


def _narrowed_to_grid(axis: Axis, cells: Cells) -> Axis:
    """The axis with only its grid's values, if the lowering tried the feature value by value."""
    if not cells.is_grid_only or axis.decimals is not None:
        return axis
    middle = float(cells.starts[len(cells.starts) // 2])
    return replace(axis, decimals=axis.feature.decimals, typical=middle)
