"""What each search must reach, and how near a candidate row comes to it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from evenhand.data.schema import Schema
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, class_indices
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats, Ints

BETTER, WORSE, OTHER = range(3)
_TINY = 1e-9


@dataclass(frozen=True)
class Reading:
    """The model's answers: a `value` to hold against a bound, or else a `predicted` class."""

    value: Floats | None = None
    predicted: Ints | None = None
    # How strongly the model favours each class, where it says.
    support: Floats | None = None


@dataclass(frozen=True)
class Oracle:
    """Puts rows of the matrix to the real model."""

    model: Model
    rule: DecisionRule
    schema: Schema
    # Take the best-supported class as the prediction, which halves the calls to the model.
    is_quick: bool = False

    def confirm(self, matrix: Floats) -> Reading:
        """The model's real decisions, with no shortcut and no more than that."""
        if self.rule.task == "regression" or self.rule.cut_off is not None:
            return self.ask(matrix)
        answers = self.model.predict(self.schema.decode(matrix))
        return Reading(predicted=class_indices(answers, self.rule.classes))

    def ask(self, matrix: Floats) -> Reading:
        model, frame = self.model, self.schema.decode(matrix)
        if self.rule.task == "regression":
            return Reading(model.numbers(frame))
        if self.rule.cut_off is not None:
            return Reading(self.rule.compared(model.probabilities(frame)))
        support = None
        if model.has_probabilities:
            support = np.log(model.probabilities(frame).clip(0) + _TINY)
        elif model.has_margins:
            support = model.margins(frame)[:, None] * np.array([0.0, 1.0])
        if self.is_quick and support is not None:
            return Reading(predicted=support.argmax(axis=1), support=support)
        predicted = class_indices(model.predict(frame), self.rule.classes)
        return Reading(predicted=predicted, support=support)


@dataclass(frozen=True)
class Goals:
    """One entry a search: reach a `wanted` class, or make `sign * value >= bound`."""

    row: Ints
    direction: Ints
    wanted: Bools
    sign: Floats
    bound: Floats
    is_probability: bool = False

    def __len__(self) -> int:
        return len(self.row)

    def take(self, places: Ints | Bools) -> "Goals":
        return replace(
            self,
            row=self.row[places],
            direction=self.direction[places],
            wanted=self.wanted[places],
            sign=self.sign[places],
            bound=self.bound[places],
        )

    def reached(self, reading: Reading, owners: Ints) -> Bools:
        """Whether each answer meets the goal at the same place in `owners`."""
        if reading.value is not None:
            return self.sign[owners] * reading.value >= self.bound[owners]
        assert reading.predicted is not None
        is_new_class = reading.predicted < 0
        wanted = self.wanted[owners, reading.predicted]
        return np.where(is_new_class, self.direction[owners] != BETTER, wanted)

    def margin(self, reading: Reading, owners: Ints) -> Floats:
        """Rises to 0 as an answer nears its goal. A model that gives only labels stays at -1."""
        if reading.value is not None:
            value, target = reading.value, self.bound[owners] * self.sign[owners]
            if self.is_probability:
                value, target = (logit(p.clip(_TINY, 1 - _TINY)) for p in (value, target))
            return self.sign[owners] * (value - target)
        if reading.support is None:
            return np.full(len(owners), -1.0)
        wanted = self.wanted[owners]
        ours = np.where(wanted, reading.support, -np.inf).max(axis=1)
        return np.asarray(ours - np.where(wanted, -np.inf, reading.support).max(axis=1))


def set_goals(rule: DecisionRule, decisions: Decisions, shift: float) -> Goals:
    """Every goal of every row, in row order. `shift` is in the prediction's own units."""
    if rule.cut_off is not None:
        assert decisions.approved is not None
        return cross_cut_off(rule, decisions.approved)
    if decisions.value is not None:
        return _shift_value(rule, decisions.value, shift)
    assert decisions.predicted is not None
    predicted, classes = decisions.predicted, np.arange(len(rule.classes))
    rows = np.arange(len(predicted))
    if rule.order:
        rank = np.argsort(rule.order)
        sides = [rank > rank[predicted, None], rank < rank[predicted, None]]
        wanted = np.stack(sides, axis=1).reshape(-1, len(classes))
        rows, direction = rows.repeat(2), np.tile([BETTER, WORSE], len(rows))
    elif decisions.approved is not None:
        wanted = rule.favourable_mask != decisions.approved[:, None]
        direction = np.where(decisions.approved, WORSE, BETTER)
    else:
        wanted, direction = classes != predicted[:, None], np.full(len(rows), OTHER)
    goals = Goals(rows, direction, wanted, np.ones(len(rows)), np.zeros(len(rows)))
    return goals.take(np.flatnonzero(wanted.any(axis=1))) if rule.order else goals


def cross_cut_off(rule: DecisionRule, approved: Bools) -> Goals:
    assert rule.cut_off is not None
    sign = np.where(approved == (rule.cut_off.key == "decline_above"), 1.0, -1.0)
    bound = sign * rule.cut_off.threshold
    # The threshold itself is approved, so an approved row has to pass it.
    bound = np.where(approved, np.nextafter(bound, np.inf), bound)
    rows, direction = np.arange(len(approved)), np.where(approved, WORSE, BETTER)
    no_classes = np.zeros((len(rows), 0), dtype=bool)
    return Goals(rows, direction, no_classes, sign, bound, rule.task == "classification")


def _shift_value(rule: DecisionRule, value: Floats, shift: float) -> Goals:
    rows = np.arange(len(value)).repeat(2)
    sign = np.tile([1.0, -1.0], len(value)) * (rule.better_direction or 1)
    direction = np.tile([BETTER, WORSE] if rule.better_direction else [OTHER, OTHER], len(value))
    bound = np.maximum(sign * value[rows] + shift, np.nextafter(sign * value[rows], np.inf))
    return Goals(rows, direction, np.zeros((len(rows), 0), dtype=bool), sign, bound)
