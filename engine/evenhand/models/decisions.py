"""What the model decided for each row, and what really happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, listing, refusal_at
from evenhand.models.blackbox import Model
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats, Ints, Record, Scalar
from evenhand.text.wording import spell


@dataclass(frozen=True)
class Decisions:
    """A model's answers, with one entry a row. What the task does not have is None."""

    approved: Bools | None = None
    # A position in `DecisionRule.classes`, or -1 for a class that the model had not shown before.
    predicted: Ints | None = None
    # The probability of an unfavourable outcome.
    risk: Floats | None = None
    # A regression's prediction, or a score column.
    value: Floats | None = None
    probabilities: Floats | None = None

    @property
    def outcome(self) -> Ints | None:
        """The decision as a code: approved or not where that exists, else the class."""
        return self.predicted if self.approved is None else self.approved.astype(np.int64)

    @property
    def score(self) -> Floats | None:
        """The continuous output as a matrix: the prediction, or else the probabilities."""
        return self.probabilities if self.value is None else self.value[:, None]

    @property
    def banded_score(self) -> Floats | None:
        """The one number that score bands cut: the prediction, or the probability of approval."""
        if self.value is not None:
            return self.value
        return None if self.risk is None else (1 - self.risk).round(12)


class SavedDecisions(Record):
    """Decisions in a form that can be cached."""

    arrays: dict[str, list[Any]]

    @classmethod
    def of(cls, decisions: Decisions) -> Self:
        parts = vars(decisions).items()
        return cls(arrays={name: part.tolist() for name, part in parts if part is not None})

    def restore(self) -> Decisions:
        return Decisions(**{name: np.array(part) for name, part in self.arrays.items()})


@dataclass(frozen=True)
class Truth:
    """The label column. Entries count only where `known`."""

    known: Bools
    # Whether the outcome was favourable.
    good: Bools | None = None
    # A position in `DecisionRule.classes`.
    actual: Ints | None = None
    # A regression's outcome.
    value: Floats | None = None


def class_indices(answers: ArrayLike, classes: Sequence[Scalar]) -> Ints:
    """Each answer's position in `classes`; -1 where it is missing or not among them."""
    codes, distinct = pd.factorize(np.asarray(answers))
    vocabulary = Vocabulary(classes)
    matches = [vocabulary.find(value) for value in distinct]
    indices = [-1 if index is None else index for index in matches]
    # A missing answer has the code -1, which picks the last entry.
    return np.array([*indices, -1])[codes]


def decide(model: Model, rule: DecisionRule, frame: pd.DataFrame) -> Decisions:
    """Ask the model about the rows, and apply the rule to its answers."""
    if rule.task == "regression":
        value = model.numbers(frame)
        approved = rule.cut_off.approves(value) if rule.cut_off else None
        return Decisions(approved, value=value)

    probabilities = model.probabilities(frame) if model.has_probabilities else None
    risk = None
    if probabilities is not None and rule.favourable:
        risk = probabilities[:, ~rule.favourable_mask].sum(axis=1)
    if rule.cut_off is not None and probabilities is not None:
        approved = rule.cut_off.approves(rule.cut_off_probability(probabilities))
        return Decisions(approved, risk=risk, probabilities=probabilities)

    predicted = _predicted_classes(model, rule, frame)
    approved = np.isin(predicted, rule.favourable) if rule.favourable else None
    return Decisions(approved, predicted, risk, probabilities=probabilities)


def _predicted_classes(model: Model, rule: DecisionRule, frame: pd.DataFrame) -> Ints:
    """Each prediction's position among the rule's classes.

    Only a model that states no classes may answer with a new one, and none may give no answer.
    """
    answers = model.predict(frame)
    predicted = class_indices(answers, rule.classes)
    is_unknown = predicted < 0
    if is_unknown.any() and (model.classes or pd.isna(answers).any()):
        raise InputError(
            f"The model answered '{spell(answers[is_unknown][0])}', which is not one of its "
            f"classes ({listing(map(spell, rule.classes))}). Check the model's predict method.",
            setting=("model",),
        )
    return predicted


def support(model: Model, classes: Sequence[Scalar], wanted: Bools, frame: pd.DataFrame) -> Floats:
    """How strongly the model favours the wanted classes: a probability, a margin, or 1 or 0."""
    if model.has_probabilities:
        return np.asarray(model.probabilities(frame)[:, wanted].sum(axis=1))
    if model.has_margins:
        return model.margins(frame) * (1 if wanted[1] else -1)
    predicted = class_indices(model.predict(frame), classes)
    return np.isin(predicted, np.flatnonzero(wanted)).astype(float)


def read_truth(labels: "pd.Series[Any]", rule: DecisionRule) -> Truth:
    """Read the label column in the rule's terms, and refuse a label that does not fit them."""
    known = labels.notna().to_numpy()
    if rule.task == "regression":
        if not pd.api.types.is_numeric_dtype(labels):
            raise refusal_at(
                ("label",), f"the model predicts a number, but '{labels.name}' holds text."
            )
        value = labels.to_numpy(float, na_value=np.nan)
        good = rule.cut_off.approves(value) if rule.cut_off else None
        return Truth(known, good, value=value)

    actual = class_indices(labels, rule.classes)
    unknown = labels[known & (actual < 0)].unique()
    if len(unknown):
        problem = (
            f"column '{labels.name}' holds {listing(map(spell, unknown), limit=4)}, but "
            f"the model's classes are {listing(map(spell, rule.classes))}. Choose the column that "
            "the model was trained to predict, written as it was in training."
        )
        raise refusal_at(
            ("label",),
            f"{problem} If the model knows its classes only by number, name them in that order "
            "with 'classes'.",
            in_form=problem,
        )
    good = np.isin(actual, rule.favourable) if rule.favourable else None
    return Truth(known, good, actual)
