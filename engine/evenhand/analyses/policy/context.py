"""What the tests of one suite share: the decisions and labels as modeltest counts them.

All of it follows from the definition and its files, so a suite gives the same results inside an
audit and outside one. Each thing is worked out once, when a test first needs it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.analyses.context import AuditContext
from evenhand.analyses.policy.answers import (
    Answers,
    NotEvaluableError,
    answers_of,
    predicted_answers,
    scores_of,
)
from evenhand.analyses.reconciliation.overrides import reconcile
from evenhand.analyses.reconciliation.results import Reconciliation
from evenhand.attribution.choice import attributor_of
from evenhand.attribution.method import Attributor
from evenhand.definition import Definition, definition_from
from evenhand.models.blackbox import Model
from evenhand.models.decisions import class_indices, decide
from evenhand.records import Floats, Ints
from evenhand.runtime.execution import Executor
from evenhand.stats.randomness import stream
from evenhand.subject.binding import bind_columns, bind_model
from evenhand.subject.inputs import Inputs
from evenhand.subject.subject import Subject

_SAMPLED_IMPORTANCE_ROWS = 500
_EXACT_IMPORTANCE_ROWS = 5000


class _Trial(NamedTuple):
    """The model as it was tried on the data, and the columns that it was found to read."""

    model: Model
    columns_read: tuple[str, ...]


@dataclass(frozen=True)
class PolicyContext:
    audit: AuditContext

    @property
    def definition(self) -> Definition:
        return self.audit.definition

    @property
    def inputs(self) -> Inputs:
        return self.audit.inputs

    @property
    def executor(self) -> Executor:
        return self.audit.executor

    @property
    def frame(self) -> pd.DataFrame:
        return self.inputs.table.frame

    @cached_property
    def features(self) -> pd.DataFrame:
        return self.frame.drop(columns=self.definition.label or [])

    @property
    def names_approval(self) -> bool:
        """Whether the definition says which decisions are the good ones."""
        definition = self.definition
        return definition.has_cut_off or bool(definition.favourable or definition.order)

    @property
    def has_decision_rule(self) -> bool:
        """Whether decisions are more than the model's `predict`, which is all modeltest knows."""
        return self.names_approval or bool(self.definition.out_of_fold or self.recorded_column)

    @property
    def recorded_column(self) -> str | None:
        return self.definition.decision or self.definition.score

    @cached_property
    def model(self) -> Model:
        if self.inputs.model is None:
            raise NotEvaluableError("it needs a model to ask")
        return bind_columns(self.definition, self.inputs)

    @cached_property
    def columns_read(self) -> tuple[str, ...]:
        """The columns that the decisions rest on. With no model, those listed as its inputs."""
        if self.inputs.model is None:
            return self.inputs.columns
        if self._trial is None:
            return tuple(name for name in self.inputs.columns if name in self.inputs.structure.read)
        return self._trial.columns_read

    @property
    def columns_perhaps_read(self) -> tuple[str, ...]:
        """The columns that changed no answer on this data, though other values might."""
        return () if self._trial is None else self._trial.model.unread_by_trial

    @cached_property
    def _trial(self) -> _Trial | None:
        """Try the model on the data; None if there is no model, or the data lacks its columns."""
        if self.inputs.model is None or not set(self.inputs.columns) <= set(self.frame.columns):
            return None
        model, columns_read = bind_model(self.definition, self.inputs)
        return _Trial(model, columns_read)

    @property
    def subject(self) -> Subject:
        return self.audit.subject

    @property
    def subject_with_model(self) -> Subject:
        if self.subject.model is None:
            raise NotEvaluableError("it needs a model to ask")
        return self.subject

    @property
    def has_recorded_beside_model(self) -> bool:
        return self.inputs.model is not None and self.recorded_column is not None

    @cached_property
    def reconciliation(self) -> Reconciliation | None:
        """The model held against the column recorded beside it, if there is one."""
        if not self.has_recorded_beside_model:
            return None
        assert self.subject.record is not None
        return reconcile(self.subject.record, self.subject.decisions, ())

    @cached_property
    def without_record(self) -> "PolicyContext":
        """The same context for the model alone."""
        return PolicyContext(self.audit.under(self.subject.definition))

    @cached_property
    def group_answers(self) -> Answers:
        """The decisions that group metrics rest on."""
        if self.has_recorded_beside_model:
            assert self.subject.record is not None
            answers = answers_of(self.subject, self.audit.decisions)
            # The record has words of its own for approval.
            approving = (*self.subject.record.definition.favourable, *(answers.approving or ()))
            return replace(answers, approving=approving)
        return self.answers

    @cached_property
    def answers(self) -> Answers:
        """The model's decisions, or the recorded ones where there is no model."""
        if self.has_decision_rule:
            return answers_of(self.subject, self.audit.model_decisions)
        return predicted_answers(self.model, self.frame, self.definition.label)

    @cached_property
    def scores(self) -> Floats:
        """The model's score for each row of the data, with one column for each class."""
        if self.has_decision_rule:
            scores = scores_of(self.subject.rule, self.audit.model_decisions)
            if scores is not None:
                return scores
        if self.definition.out_of_fold:
            # The model's own margins would be those of the rows that it was fitted on.
            raise NotEvaluableError("AUROC out of fold needs probabilities, and there are none")
        return self.scores_for(self.frame)

    def scores_for(self, frame: pd.DataFrame) -> Floats:
        """The model's score for each of these rows, with one column for each class."""
        if self.has_decision_rule:
            decisions = decide(self.model, self.subject.rule, frame)
            scores = scores_of(self.subject.rule, decisions)
            if scores is not None:
                return scores
        if self.model.has_probabilities:
            return self.model.probabilities(frame)
        if not self.model.has_margins:
            raise NotEvaluableError("AUROC needs scores, and the model gives only labels")
        return np.outer(self.model.margins(frame), [-1.0, 1.0])

    def predicted_for(self, frame: pd.DataFrame) -> Ints:
        """The class that the model gives each of these rows, as an index into the classes."""
        if self.has_decision_rule:
            decisions = decide(self.model, self.subject.rule, frame)
            return answers_of(self.subject, decisions).predicted
        return class_indices(self.model.predict(frame), self.answers.classes)

    def audit_with(self, **changes: Any) -> AuditContext:
        """Return the audit's context with these keys of its definition changed."""
        return self.audit.under(definition_from(self.definition.as_keys() | changes))

    @cached_property
    def attributors(self) -> list[Attributor]:
        """One for each score whose attributions count towards `importance`."""
        return [attributor_of(one) for one in _subjects_to_attribute(self.subject_with_model)]

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each feature's mean absolute attribution, largest first."""
        subject = self.subject_with_model
        first = self.attributors[0]
        wanted = _EXACT_IMPORTANCE_ROWS if first.method.is_exact else _SAMPLED_IMPORTANCE_ROWS
        # A verdict must not depend on the audit's seed.
        shuffled = stream(0, "importance").permutation(len(subject.frame))
        rows = subject.matrix[shuffled[: min(wanted, first.affordable_rows)]]
        attributions = [one.attribute(rows, self.executor).values for one in self.attributors]
        means = np.abs(attributions).mean(axis=(0, 1)).tolist()
        by_feature = zip(subject.schema.names, means, strict=True)
        return dict(sorted(by_feature, key=lambda pair: -pair[1]))


def _subjects_to_attribute(subject: Subject) -> list[Subject]:
    """The subject, or with many classes and no favourable one, a copy that favours each class."""
    rule = subject.rule
    if len(rule.classes) <= 2 or rule.favourable:
        return [subject]
    # One class's score would hide the features that tell the others apart.
    rules = [replace(rule, favourable=(index,)) for index in range(len(rule.classes))]
    return [replace(subject, rule=class_rule) for class_rule in rules]
