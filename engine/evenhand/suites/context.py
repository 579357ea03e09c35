"""What the tests of one suite share. Each thing is worked out once, when a test first needs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.attribution import attribute, attributor_of
from evenhand.binding import bind_model
from evenhand.data.values import Vocabulary, spell
from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError, listing
from evenhand.execution import Executor
from evenhand.inputs import Inputs
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, class_places, decide, read_truth
from evenhand.models.recorded import distinct_classes
from evenhand.models.rule import Rule
from evenhand.randomness import stream
from evenhand.records import Floats, Ints, Scalar
from evenhand.result import Audit
from evenhand.subject import Subject, prepare

_IMPORTANCE_ROWS = 500


class NotEvaluableError(Exception):
    """The data cannot answer the test. That is neither a pass nor a fault."""


@dataclass(frozen=True)
class Answers:
    """Predictions and labels as positions in `classes`. A missing label is -1."""

    classes: tuple[Scalar, ...]
    predicted: Ints
    actual: Ints | None
    favourable: tuple[int, ...] = ()
    # Where all that is known is the side of a cut-off: the classes that stand for approval.
    approving: tuple[Scalar, ...] | None = None

    @property
    def labels(self) -> Ints:
        if self.actual is None or (self.actual < 0).all():
            raise NotEvaluableError(
                "it needs to know what really happened, and there are no labels"
            )
        return self.actual

    def positive(self, pos_label: Scalar | None) -> tuple[int, ...]:
        is_approval = Vocabulary(self.approving or ()).find(pos_label) is not None
        if (pos_label is None or is_approval) and self.favourable:
            return self.favourable
        return (
            Vocabulary(self.classes).require(
                1 if pos_label is None else pos_label, "pos_label", "the classes"
            ),
        )


@dataclass
class Context:
    definition: Definition
    inputs: Inputs
    executor: Executor
    # Runs an audit of the same files under another definition.
    run_audit: Callable[[Definition], Audit]
    # Within an audit: its results so far, and the decisions behind its group metrics.
    within: tuple[Subject, Decisions, Audit] | None = None
    _audits: dict[str, Audit] = field(default_factory=dict)

    @cached_property
    def features(self) -> pd.DataFrame:
        return self.inputs.table.frame.drop(columns=self.definition.label or [])

    @cached_property
    def model(self) -> Model:
        if self.inputs.model is None:
            raise NotEvaluableError("it needs a model to ask")
        return bind_model(self.definition, self.inputs)[0]

    @cached_property
    def subject(self) -> Subject:
        return self.within[0] if self.within else prepare(self.definition, self.inputs)

    @property
    def subject_with_model(self) -> Subject:
        if self.subject.model is None:
            raise NotEvaluableError("it needs a model to ask")
        return self.subject

    @cached_property
    def answers(self) -> Answers:
        if self.within:
            return _of_decisions(self.within[0], self.within[1])
        if self.model.is_regressor:
            raise NotEvaluableError("it needs classes, and the model predicts a number")
        frame, label = self.inputs.table.frame, self.definition.label
        predictions = self.model.predict(frame)
        classes = self.model.classes or tuple(
            distinct_classes(predictions, frame[label] if label else [])
        )
        predicted = class_places(predictions, classes)
        if label and not self.model.classes:
            _require_same_words(predictions, frame[label])
        if (predicted < 0).any():
            raise InputError(
                "The model gave a missing answer, or one that is not among its classes."
            )
        truth = read_truth(frame[label], Rule("classification", classes)) if label else None
        return Answers(classes, predicted, truth.actual if truth else None)

    @cached_property
    def scores(self) -> Floats:
        """By row and class, how strongly the model favours it."""
        if self.within and (known := _scores_of(self.within[0].rule, self.within[1])) is not None:
            return known
        return self.scores_for(self.inputs.table.frame)

    def scores_for(self, frame: pd.DataFrame) -> Floats:
        if (
            self.within
            and (
                known := _scores_of(self.subject.rule, decide(self.model, self.subject.rule, frame))
            )
            is not None
        ):
            return known
        if self.model.has_probabilities:
            return self.model.probabilities(frame)
        if not self.model.has_margins:
            raise NotEvaluableError("AUROC needs scores, and the model gives only labels")
        return np.outer(self.model.margins(frame), [-1.0, 1.0])

    def predicted_for(self, frame: pd.DataFrame) -> Ints:
        if self.within:
            return _of_decisions(
                self.subject, decide(self.model, self.subject.rule, frame)
            ).predicted
        return class_places(self.model.predict(frame), self.answers.classes)

    def audit(self, section: str, **changes: Any) -> Audit:
        """The enclosing audit if it has this section with these settings, or else one that has."""
        definition = definition_from(self.definition.as_keys() | changes)
        if self.within and definition == self.definition and section in definition.sections:
            return self.within[2]
        definition = definition.model_copy(
            update={
                "sections": (section,),
                "suite": None,
                "specs": None,
                "alternatives": None,
                "compare": (),
            }
        )
        if (key := definition.model_dump_json()) not in self._audits:
            self._audits[key] = self.run_audit(definition)
        return self._audits[key]

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each feature's mean absolute attribution, largest first."""
        subject = self.subject_with_model
        rows = stream(self.definition.seed, "importance").permutation(len(subject.frame))[
            :_IMPORTANCE_ROWS
        ]
        values = attribute(
            attributor_of(subject), subject.matrix[rows], self.executor, subject.fingerprint
        )
        means = zip(subject.schema.names, np.abs(values).mean(axis=0).tolist(), strict=True)
        return dict(sorted(means, key=lambda pair: -pair[1]))


def _require_same_words(predictions: Any, labels: "pd.Series[Any]") -> None:
    """Otherwise no prediction would ever be positive, and every gap would be 0."""
    answers, known = distinct_classes(predictions), distinct_classes(labels)
    strangers = [answer for answer in answers if Vocabulary(known).find(answer) is None]
    if known and len(strangers) > (len(known) == 1):
        raise InputError(
            f"The model answers {listing(map(spell, strangers))}, but the labels are "
            f"{listing(map(spell, known))}. Its predict must give the labels' own values."
        )


def _of_decisions(subject: Subject, decisions: Decisions) -> Answers:
    rule, truth, approved = subject.rule, subject.truth, decisions.approved
    if decisions.predicted is not None:
        return Answers(
            rule.classes, decisions.predicted, truth.actual if truth else None, rule.favourable
        )
    if approved is None:
        raise NotEvaluableError(
            "it needs decisions, and the model predicts a number with no cut-off"
        )
    actual = None if truth is None or truth.good is None else np.where(truth.known, truth.good, -1)
    if len(rule.classes) == 2 and len(rule.favourable) == 1:
        classes = rule.classes[1 - rule.favourable[0]], rule.classes[rule.favourable[0]]
        return Answers(classes, approved.astype(np.int64), actual, (1,))
    named = (*subject.definition.favourable, *subject.definition.favourable_label)
    return Answers(("declined", "approved"), approved.astype(np.int64), actual, (1,), named)


def _scores_of(rule: Rule, decisions: Decisions) -> Floats | None:
    if decisions.predicted is not None:
        return decisions.probabilities
    if decisions.risk is not None:
        return np.column_stack([decisions.risk, 1 - decisions.risk])
    if decisions.value is None or rule.cut_off is None:
        return None
    sign = 1.0 if rule.cut_off.key == "approve_from" else -1.0
    return np.outer(decisions.value, [-sign, sign])
