"""The model's score for any rows, as one number."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.data.schema import Schema
from evenhand.models.blackbox import Model
from evenhand.models.decisions import support
from evenhand.models.rule import DecisionRule
from evenhand.records import Floats
from evenhand.subject.subject import Subject


@dataclass(frozen=True)
class Scorer:
    """Asks the model for its score: log-odds where there are probabilities."""

    model: Model
    rule: DecisionRule
    schema: Schema
    # Stands in for a probability of exactly 0, whose log-odds are infinite.
    least_probability: float

    @property
    def unit(self) -> str:
        if self.rule.task == "regression":
            return "prediction"
        if self.model.has_probabilities:
            return "log-odds of approval"
        return "decision function" if self.model.has_margins else "approval, as 1 or 0"

    def __call__(self, matrix: Floats) -> Floats:
        frame = self.schema.decode(matrix)
        if self.rule.task == "regression":
            return self.model.numbers(frame)
        is_favourable = self.rule.favourable_mask
        if not self.model.has_probabilities:
            return support(self.model, self.rule.classes, is_favourable, frame)
        probabilities = self.model.probabilities(frame)
        favourable = probabilities[:, is_favourable].sum(axis=1)
        unfavourable = probabilities[:, ~is_favourable].sum(axis=1)
        return self._log(favourable) - self._log(unfavourable)

    def _log(self, probability: Floats) -> Floats:
        return np.asarray(np.log(np.where(probability > 0, probability, self.least_probability)))


def scorer_of(subject: Subject) -> Scorer:
    """Score the favourable classes or, if there are none, the second class."""
    assert subject.model is not None
    rule = subject.rule
    if rule.classes and not rule.favourable:
        scored_class = min(1, len(rule.classes) - 1)
        rule = replace(rule, favourable=(scored_class,))
    least = 1e-3
    probabilities = subject.decisions.probabilities
    if probabilities is not None:
        least = min(least, float(probabilities[probabilities > 0].min()))
    return Scorer(subject.model, rule, subject.schema, least)
