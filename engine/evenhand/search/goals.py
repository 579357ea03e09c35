"""What each search must reach, and how near a candidate row comes to it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from evenhand.data.schema import Schema
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, class_indices
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats, Ints

# A goal's direction. OTHER is for a change that is neither better nor worse.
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
        """The model's answers, with its support for each class where it gives that."""
        model = self.model
        frame = self.schema.decode(matrix)
        if self.rule.task == "regression":
            return Reading(model.numbers(frame))
        if self.rule.cut_off is not None:
            return Reading(self.rule.cut_off_probability(model.probabilities(frame)))
        support = None
        if model.has_probabilities:
            support = np.log(model.probabilities(frame).clip(0) + _TINY)
        elif model.has_margins:
            # The first class has 0, and the second its margin.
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
    # By goal and class. It has no columns where the goals are bounds.
    wanted: Bools
    sign: Floats
    bound: Floats
    is_probability: bool = False

    def __len__(self) -> int:
        return len(self.row)

    def take(self, indices: Ints | Bools) -> "Goals":
        return replace(
            self,
            row=self.row[indices],
            direction=self.direction[indices],
            wanted=self.wanted[indices],
            sign=self.sign[indices],
            bound=self.bound[indices],
        )

    def reached(self, reading: Reading, owners: Ints) -> Bools:
        """Whether each answer meets its goal, whose index is in `owners`."""
        if reading.value is not None:
            return self.sign[owners] * reading.value >= self.bound[owners]
        assert reading.predicted is not None
        is_new_class = reading.predicted < 0
        wanted = self.wanted[owners, reading.predicted]
        return np.where(is_new_class, self.direction[owners] != BETTER, wanted)

    def margin(self, reading: Reading, owners: Ints) -> Floats:
        """How far each answer is past its goal: negative until it gets there.

        A model that gives only labels stays at -1.
        """
        if reading.value is not None:
            value = reading.value
            target = self.bound[owners] * self.sign[owners]
            if self.is_probability:
                value = _log_odds(value)
                target = _log_odds(target)
            return self.sign[owners] * (value - target)
        if reading.support is None:
            return np.full(len(owners), -1.0)
        wanted = self.wanted[owners]
        best_wanted = np.where(wanted, reading.support, -np.inf).max(axis=1)
        best_unwanted = np.where(wanted, -np.inf, reading.support).max(axis=1)
        return np.asarray(best_wanted - best_unwanted)


def _log_odds(probabilities: Floats) -> Floats:
    return np.asarray(logit(probabilities.clip(_TINY, 1 - _TINY)))


def set_goals(rule: DecisionRule, decisions: Decisions, shift: float) -> Goals:
    """Every goal of every row, in row order. `shift` is in the prediction's own units."""
    if rule.cut_off is not None:
        assert decisions.approved is not None
        return cross_cut_off(rule, decisions.approved)
    if decisions.value is not None:
        return _shift_value(rule, decisions.value, shift)
    predicted = decisions.predicted
    assert predicted is not None
    if rule.order:
        return _change_rank(rule, predicted)

    rows = np.arange(len(predicted))
    if decisions.approved is not None:
        wanted = rule.favourable_mask != decisions.approved[:, None]
        return _class_goals(rows, np.where(decisions.approved, WORSE, BETTER), wanted)
    wanted = np.arange(len(rule.classes)) != predicted[:, None]
    return _class_goals(rows, np.full(len(rows), OTHER), wanted)


def cross_cut_off(rule: DecisionRule, approved: Bools) -> Goals:
    """Each row's goal of getting to the other side of the cut-off."""
    assert rule.cut_off is not None
    is_high_approved = rule.cut_off.key != "decline_above"
    must_rise = approved != is_high_approved
    sign = np.where(must_rise, 1.0, -1.0)
    bound = sign * rule.cut_off.threshold
    # The threshold itself is approved, so an approved row has to pass it.
    bound = np.where(approved, np.nextafter(bound, np.inf), bound)
    direction = np.where(approved, WORSE, BETTER)
    goals = _value_goals(np.arange(len(approved)), direction, sign, bound)
    return replace(goals, is_probability=rule.task == "classification")


def _shift_value(rule: DecisionRule, value: Floats, shift: float) -> Goals:
    """Two goals for each row: to move its prediction by `shift` each way, the better way first."""
    rows = np.arange(len(value)).repeat(2)
    if rule.better_direction:
        signs = [1.0 * rule.better_direction, -1.0 * rule.better_direction]
        directions = [BETTER, WORSE]
    else:
        signs = [1.0, -1.0]
        directions = [OTHER, OTHER]
    sign = np.tile(signs, len(value))
    start = sign * value[rows]
    # However small the shift, the prediction has to move.
    bound = np.maximum(start + shift, np.nextafter(start, np.inf))
    return _value_goals(rows, np.tile(directions, len(value)), sign, bound)


def _change_rank(rule: DecisionRule, predicted: Ints) -> Goals:
    """Each row's goals of a better class and of a worse one, where there is any such."""
    rank = np.argsort(rule.order)
    is_better = rank > rank[predicted, None]
    is_worse = rank < rank[predicted, None]
    wanted = np.stack([is_better, is_worse], axis=1).reshape(-1, len(rule.classes))
    rows = np.arange(len(predicted)).repeat(2)
    direction = np.tile([BETTER, WORSE], len(predicted))
    return _class_goals(rows, direction, wanted).take(np.flatnonzero(wanted.any(axis=1)))


def _class_goals(rows: Ints, direction: Ints, wanted: Bools) -> Goals:
    return Goals(rows, direction, wanted, sign=np.ones(len(rows)), bound=np.zeros(len(rows)))


def _value_goals(rows: Ints, direction: Ints, sign: Floats, bound: Floats) -> Goals:
    no_classes = np.zeros((len(rows), 0), dtype=bool)
    return Goals(rows, direction, no_classes, sign, bound)
