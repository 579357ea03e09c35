"""Copies of a model fitted in folds, so that each row is decided by a copy that never saw it."""

import warnings
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold

from evenhand.errors import cause, refusal_at, with_remedy
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, Truth, decide
from evenhand.models.fit_settings import carry_over, clonable, nominal_positions
from evenhand.models.fold_comparison import WITHOUT_FOLDS, WITHOUT_FOLDS_IN_FORM, require_alike
from evenhand.models.rule import DecisionRule
from evenhand.models.structure import structure_of
from evenhand.records import Ints

BARE_BOOSTER = "a saved booster does not keep the settings that it was fitted with"


class RefitError(Exception):
    """The model cannot be copied or fitted. The message is the cause."""


@dataclass(frozen=True)
class FoldCopies:
    """The model's copy for each fold, which is fitted when it is first asked for."""

    model: Model
    rule: DecisionRule
    frame: pd.DataFrame
    truth: Truth
    # Each fold's training rows and test rows.
    folds: list[tuple[Ints, Ints]]
    _fitted: dict[int, Model] = field(default_factory=dict)

    def copy_for(self, fold: int) -> Model:
        if fold not in self._fitted:
            train, _ = self.folds[fold]
            targets = training_targets(self.model, self.rule, self.truth)
            self._fitted[fold] = refit(self.model, self.frame.iloc[train], targets[train])
        return self._fitted[fold]


def out_of_fold(copies: FoldCopies) -> Decisions:
    """Each row's decision from a copy of the model that was fitted without it."""
    rule = copies.rule
    parts = []
    for fold, (train, test) in enumerate(copies.folds):
        copy = copies.copy_for(fold)
        if fold == 0:
            training = copies.frame.iloc[train]
            original = decide(copies.model, rule, training)
            require_alike(decide(copy, rule, training), original, copies.truth, train)
        parts.append(decide(copy, rule, copies.frame.iloc[test]))
    return _in_row_order(parts, [test for _, test in copies.folds])


def _in_row_order(parts: list[Decisions], rows: list[Ints]) -> Decisions:
    """Join the folds' decisions, given the rows of the data that each is about."""
    order = np.argsort(np.concatenate(rows))
    joined = {}
    for name in [one.name for one in fields(Decisions)]:
        arrays = [getattr(part, name) for part in parts]
        if arrays[0] is not None:
            joined[name] = np.concatenate(arrays)[order]
    return Decisions(**joined)


def fold_rows(rule: DecisionRule, truth: Truth, folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and test rows of each fold. Rows with no label are only ever tested."""
    labelled = np.flatnonzero(truth.known)
    unlabelled = np.flatnonzero(~truth.known)
    strata = np.zeros(len(labelled), int) if truth.actual is None else truth.actual[labelled]
    fewest = np.bincount(strata, minlength=max(len(rule.classes), 1)).min()
    if fewest < folds:
        raise refusal_at(
            ("out_of_fold",),
            f"{folds} folds need {folds} labelled rows of each outcome, and one has "
            f"{fewest}. Use fewer folds or more data.",
        )
    splitter = KFold if truth.actual is None else StratifiedKFold
    splits = splitter(folds, shuffle=True, random_state=seed).split(labelled, strata)
    return [
        (labelled[train], np.concatenate([labelled[test], unlabelled[fold::folds]]))
        for fold, (train, test) in enumerate(splits)
    ]


def unfitted_copy(model: Model) -> Any:
    """A seeded copy of the estimator, set to learn as the original did."""
    if not hasattr(model.estimator, "get_params"):
        raise RefitError("it does not give its settings, as scikit-learn's estimators do")
    try:
        copy = clone(clonable(model.estimator))
        settings = copy.get_params()
        if any(type(part).__name__ == "FrozenEstimator" for part in [copy, *settings.values()]):
            raise TypeError("a frozen part keeps what it learnt from every row")
        # A model left unseeded would give another audit on every run.
        unseeded = [
            name
            for name, value in settings.items()
            if name.endswith("random_state") and value is None
        ]
        copy.set_params(**dict.fromkeys(unseeded, 0))
        carry_over(copy, model.estimator)
    except Exception as error:
        raise RefitError(cause(error)) from None
    return copy


def fit(estimator: Any, rows: Any, targets: ArrayLike, **options: Any) -> None:
    """Fit the estimator without warnings, and raise any failure as a RefitError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            estimator.fit(rows, targets, **options)
    except Exception as error:
        raise RefitError(cause(error)) from None


def training_targets(model: Model, rule: DecisionRule, truth: Truth) -> Any:
    """The labels as the model itself spells them."""
    if truth.actual is None:
        return truth.value
    return np.asarray(model.own_classes or rule.classes)[truth.actual]


def refit(model: Model, frame: pd.DataFrame, targets: ArrayLike) -> Model:
    """The model with a copy of its estimator that was fitted on these rows."""
    try:
        if model.is_bare_xgboost:
            raise RefitError(BARE_BOOSTER)
        copy = unfitted_copy(model)
        fit(copy, model.argument(frame), targets)
        _require_same_columns(copy, model)
    except RefitError as error:
        raise with_remedy(
            f"The model cannot be refitted ({error}).",
            WITHOUT_FOLDS,
            in_form=WITHOUT_FOLDS_IN_FORM,
            setting=("out_of_fold",),
        ) from None
    return replace(model, estimator=copy)


def _require_same_columns(copy: Any, model: Model) -> None:
    if nominal_positions(copy) != nominal_positions(model.estimator):
        raise RefitError("its fit was told which columns are categories, and a copy takes others")
    refitted = structure_of(copy, model.inputs)
    original = structure_of(model.estimator, model.inputs)
    # An older XGBoost knows that a column is a category, and not its levels.
    differing = (refitted.categories.keys() ^ original.categories.keys()) - original.nominal
    if differing or refitted.read != original.read:
        raise RefitError("it picks its columns by type, and the data's types are not the same")
