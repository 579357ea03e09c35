"""Decisions and labels in the form that policy tests count them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, listing
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, Truth, class_indices, read_truth
from evenhand.models.recorded import distinct_classes
from evenhand.models.rule import DecisionRule
from evenhand.records import Floats, Ints, Scalar
from evenhand.subject.outcomes import only_side_known
from evenhand.subject.subject import Subject
from evenhand.text.wording import spell


class NotEvaluableError(Exception):
    """The data cannot answer the test. That is neither a pass nor a fault."""


@dataclass(frozen=True)
class Answers:
    """Predictions and labels as indices into `classes`. A missing label is -1."""

    classes: tuple[Scalar, ...]
    predicted: Ints
    actual: Ints | None
    favourable: tuple[int, ...] = ()
    # Where all that is known is the side of a cut-off: the classes that stand for approval.
    approving: tuple[Scalar, ...] | None = None

    @property
    def labels(self) -> Ints:
        """The true classes. Raises NotEvaluableError if no row has one."""
        if self.actual is None or (self.actual < 0).all():
            raise NotEvaluableError(
                "it needs to know what really happened, and there are no labels"
            )
        return self.actual

    def positive(self, pos_label: Scalar | None) -> tuple[int, ...]:
        """The indices of the positive classes. With no `pos_label`, the favourable ones or 1."""
        is_approval = Vocabulary(self.approving or ()).find(pos_label) is not None
        if (pos_label is None or is_approval) and self.favourable:
            return self.favourable
        wanted = 1 if pos_label is None else pos_label
        index = Vocabulary(self.classes).require(wanted, ("pos_label",), "the classes")
        return (index,)

    def named(self, indices: tuple[int, ...]) -> str:
        """List the classes with these indices, for a message."""
        return listing(spell(self.classes[index]) for index in indices)

    def unlabelled_side(
        self, positive: tuple[int, ...], rows: Ints | None = None, needs_both: bool = True
    ) -> str | None:
        """Say so if labels are known on one side of a decision only, as for approved loans.

        Without `needs_both`, labels for the rows that were given `positive` are enough.
        """
        decisions = Decisions(np.isin(self.predicted, positive))
        side = only_side_known(decisions, Truth(self.labels >= 0), rows)
        if side is None or (side == "approved" and not needs_both):
            return None
        verb = "was" if side == "declined" else "was not"
        return f"almost no row that {verb} given {self.named(positive)} has a label"


def predicted_answers(model: Model, frame: pd.DataFrame, label: str | None) -> Answers:
    """What the model's `predict` says, for a definition with no decision rule."""
    if model.is_regressor:
        raise NotEvaluableError("it needs classes, and the model predicts a number")
    predictions = model.predict(frame)
    classes = model.classes or tuple(distinct_classes(predictions, frame[label] if label else []))
    predicted = class_indices(predictions, classes)
    if label and not model.classes:
        _require_same_words(predictions, frame[label])
    if (predicted < 0).any():
        raise InputError("The model gave a missing answer, or one that is not among its classes.")
    if not label:
        return Answers(classes, predicted, None)
    truth = read_truth(frame[label], DecisionRule("classification", classes))
    return Answers(classes, predicted, truth.actual)


def _require_same_words(predictions: Any, labels: "pd.Series[Any]") -> None:
    """Refuse predictions in other words than the labels, which would make every gap 0."""
    answers = distinct_classes(predictions)
    known = distinct_classes(labels)
    unknown_answers = [answer for answer in answers if Vocabulary(known).find(answer) is None]
    # Labels of a single class cannot show the other one.
    allowed = 1 if len(known) == 1 else 0
    if known and len(unknown_answers) > allowed:
        raise InputError(
            f"The model answers {listing(map(spell, unknown_answers))}, but the labels are "
            f"{listing(map(spell, known))}. Its predict must give the labels' own values."
        )


def answers_of(subject: Subject, decisions: Decisions) -> Answers:
    """Decisions that were made by the subject's rule, beside its labels."""
    rule = subject.rule
    truth = subject.truth
    if decisions.predicted is not None:
        actual = truth.actual if truth else None
        return Answers(rule.classes, decisions.predicted, actual, rule.favourable)
    if decisions.approved is None:
        raise NotEvaluableError(
            "it needs decisions, and the model predicts a number with no cut-off"
        )
    approved = decisions.approved.astype(np.int64)
    good = None
    if truth is not None and truth.good is not None:
        good = np.where(truth.known, truth.good, -1)
    if len(rule.classes) == 2 and len(rule.favourable) == 1:
        (favourable,) = rule.favourable
        classes = (rule.classes[1 - favourable], rule.classes[favourable])
        return Answers(classes, approved, good, favourable=(1,))
    approving = (*subject.definition.favourable, *subject.definition.favourable_label)
    return Answers(("declined", "approved"), approved, good, favourable=(1,), approving=approving)


def scores_of(rule: DecisionRule, decisions: Decisions) -> Floats | None:
    """Scores with one column for each class of `answers_of`; None if the decisions have none."""
    if decisions.predicted is not None:
        return decisions.probabilities
    if decisions.risk is not None:
        return np.column_stack([decisions.risk, 1 - decisions.risk])
    if decisions.value is None or rule.cut_off is None:
        return None
    sign = 1.0 if rule.cut_off.key == "approve_from" else -1.0
    return np.outer(decisions.value, [-sign, sign])
