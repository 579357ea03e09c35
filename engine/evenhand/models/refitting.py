"""Copies of a model fitted on part of the data, so that no row is judged by its own lesson."""

import warnings
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold

from evenhand.errors import InputError, cause
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, Truth, decide
from evenhand.models.fit_settings import carry_over, clonable, nominal_positions
from evenhand.models.fold_comparison import require_alike
from evenhand.models.rule import DecisionRule
from evenhand.models.structure import dissect
from evenhand.records import Ints


class RefitError(Exception):
    """The model cannot be copied or fitted. The message is the cause."""


def out_of_fold(
    model: Model, rule: DecisionRule, frame: pd.DataFrame, truth: Truth, folds: int, seed: int
) -> Decisions:
    """Each row's decision from a copy of the model that was fitted without it."""
    parts: list[Decisions] = []
    tested = []
    for train, test in fold_rows(rule, truth, folds, seed):
        copy = refit(model, frame.iloc[train], own_targets(model, rule, truth)[train])
        if not parts:
            rows = frame.iloc[train]
            require_alike(decide(copy, rule, rows), decide(model, rule, rows), truth, train)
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


def fold_rows(rule: DecisionRule, truth: Truth, folds: int, seed: int) -> list[tuple[Ints, Ints]]:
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


def unfitted_copy(model: Model) -> Any:
    if not hasattr(model.estimator, "get_params"):
        raise RefitError("it does not give its settings, as scikit-learn's estimators do")
    try:
        copy = clone(clonable(model.estimator))
        settings = copy.get_params()
        if any(type(part).__name__ == "FrozenEstimator" for part in [copy, *settings.values()]):
            raise TypeError("a frozen part keeps what it learnt from every row")
        # A model left unseeded would give another audit on every run.
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        copy.set_params(**dict.fromkeys(unseeded, 0))
        carry_over(copy, model.estimator)
    except Exception as error:
        raise RefitError(cause(error)) from None
    return copy


def fit(estimator: Any, rows: Any, targets: ArrayLike) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            estimator.fit(rows, targets)
    except Exception as error:
        raise RefitError(cause(error)) from None


def own_targets(model: Model, rule: DecisionRule, truth: Truth) -> Any:
    """The labels as the model itself spells them."""
    return (
        truth.value
        if truth.actual is None
        else np.asarray(model.own_classes or rule.classes)[truth.actual]
    )


def refit(model: Model, frame: pd.DataFrame, targets: ArrayLike) -> Model:
    try:
        if model.is_bare_xgboost:
            raise RefitError("a saved booster does not keep the settings that it was fitted with")
        copy = unfitted_copy(model)
        fit(copy, model.argument(frame), targets)
        _require_same_columns(copy, model)
    except RefitError as error:
        raise InputError(
            f"The model cannot be refitted ({error}). Audit it without 'out_of_fold', "
            "on data that it was not trained on."
        ) from None
    return replace(model, estimator=copy)


def _require_same_columns(copy: Any, model: Model) -> None:
    if nominal_positions(copy) != nominal_positions(model.estimator):
        raise RefitError("its fit was told which columns are categories, and a copy takes others")
    ours = dissect(copy, model.inputs)
    theirs = dissect(model.estimator, model.inputs)
    # An older XGBoost knows that a column is a category, and not its levels.
    differing = (ours.categories.keys() ^ theirs.categories.keys()) - theirs.nominal
    if differing or ours.read != theirs.read:
        raise RefitError("it picks its columns by type, and the data's types are not the same")
