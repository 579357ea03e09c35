"""What the model decided for each row, and what really happened."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold

from evenhand.data.values import Vocabulary, spell
from evenhand.errors import InputError, cause, listing
from evenhand.models.blackbox import Model
from evenhand.models.rule import Rule
from evenhand.records import Bools, Floats, Ints, Record, Scalar


@dataclass(frozen=True)
class Decisions:
    """One entry a row. What the task does not have is None."""

    approved: Bools | None = None
    # A position in `Rule.classes`, or -1 for a class that the model had not shown before.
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
        """Whatever continuous output there is, one row of it for each row of data."""
        return self.probabilities if self.value is None else self.value[:, None]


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
    good: Bools | None = None
    actual: Ints | None = None
    value: Floats | None = None


def class_places(answers: ArrayLike, classes: Sequence[Scalar]) -> Ints:
    """Each answer's position in `classes`; -1 where it is missing or not among them."""
    codes, distinct = pd.factorize(np.asarray(answers))
    vocabulary = Vocabulary(classes)
    places = [vocabulary.find(value) for value in distinct]
    return np.array([-1 if place is None else place for place in [*places, None]])[codes]


def decide(model: Model, rule: Rule, frame: pd.DataFrame) -> Decisions:
    if rule.task == "regression":
        value = model.numbers(frame)
        return Decisions(rule.cut_off.approves(value) if rule.cut_off else None, value=value)

    probabilities = model.probabilities(frame) if model.has_probabilities else None
    risk = None
    if probabilities is not None and rule.favourable:
        risk = probabilities[:, ~rule.favourable_mask].sum(axis=1)
    if rule.cut_off is not None and probabilities is not None:
        approved = rule.cut_off.approves(rule.compared(probabilities))
        return Decisions(approved, risk=risk, probabilities=probabilities)

    answers = model.predict(frame)
    predicted = class_places(answers, rule.classes)
    if (predicted < 0).any() and (model.classes or pd.isna(answers).any()):
        raise InputError(
            f"The model answered '{spell(answers[predicted < 0][0])}', which is not one of its "
            f"classes ({listing(map(spell, rule.classes))}). Check the model's predict method."
        )
    return Decisions(
        np.isin(predicted, rule.favourable) if rule.favourable else None,
        predicted,
        risk,
        probabilities=probabilities,
    )


def read_truth(labels: "pd.Series[Any]", rule: Rule) -> Truth:
    known = labels.notna().to_numpy()
    if rule.task == "regression":
        if not pd.api.types.is_numeric_dtype(labels):
            raise InputError(f"label: the model predicts a number, but '{labels.name}' holds text.")
        value = labels.to_numpy(float, na_value=np.nan)
        return Truth(known, rule.cut_off.approves(value) if rule.cut_off else None, value=value)
    actual = class_places(labels, rule.classes)
    strangers = labels[known & (actual < 0)].unique()
    if len(strangers):
        raise InputError(
            f"label: column '{labels.name}' holds {listing(map(spell, strangers), limit=4)}, but "
            f"the model's classes are {listing(map(spell, rule.classes))}. Choose the column that "
            "the model was trained to predict, written as it was in training."
        )
    return Truth(known, np.isin(actual, rule.favourable) if rule.favourable else None, actual)


def out_of_fold(
    model: Model, rule: Rule, frame: pd.DataFrame, truth: Truth, folds: int, seed: int
) -> Decisions:
    """Each row's decision from a copy of the model that was fitted without it."""
    parts, tested = [], []
    for train, test in fold_rows(rule, truth, folds, seed):
        copy = refit(model, frame.iloc[train], training_targets(rule, truth)[train])
        parts.append(decide(copy, rule, frame.iloc[test]))
        tested.append(test)
    order = np.argsort(np.concatenate(tested))
    return Decisions(
        **{
            field.name: np.concatenate([getattr(part, field.name) for part in parts])[order]
            for field in fields(Decisions)
            if getattr(parts[0], field.name) is not None
        }
    )


def fold_rows(rule: Rule, truth: Truth, folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and test rows of each fold. Rows with no label are only ever tested."""
    labelled, unlabelled = np.flatnonzero(truth.known), np.flatnonzero(~truth.known)
    strata = np.zeros(len(labelled), int) if truth.actual is None else truth.actual[labelled]
    fewest = np.bincount(strata, minlength=max(len(rule.classes), 1)).min()
    if fewest < folds:
        raise InputError(
            f"out_of_fold: {folds} folds need {folds} labelled rows of each outcome, and one has "
            f"{fewest}. Use fewer folds or more data."
        )
    kind = KFold if truth.actual is None else StratifiedKFold
    splits = kind(folds, shuffle=True, random_state=seed).split(labelled, strata)
    return [
        (labelled[train], np.concatenate([labelled[test], unlabelled[fold::folds]]))
        for fold, (train, test) in enumerate(splits)
    ]


def training_targets(rule: Rule, truth: Truth) -> Any:
    return truth.value if truth.actual is None else np.asarray(rule.classes)[truth.actual]


def refit(model: Model, frame: pd.DataFrame, targets: ArrayLike) -> Model:
    try:
        copy = clone(model.estimator)
        settings = copy.get_params()
        if any(type(part).__name__ == "FrozenEstimator" for part in [copy, *settings.values()]):
            raise TypeError("a frozen part keeps what it learnt from every row")
        # A model left unseeded would give another audit on every run.
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        copy.set_params(**dict.fromkeys(unseeded, 0))
        copy.fit(model.argument(frame), targets)
    except Exception as error:
        raise InputError(
            f"The model cannot be refitted ({cause(error)}). Audit it without 'out_of_fold', "
            "on data that it was not trained on."
        ) from None
    return replace(model, estimator=copy)
