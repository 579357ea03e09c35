"""How to build each variant of the model.

A variant is made of scikit-learn's and pandas' own parts, so that it loads without Evenhand.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from evenhand.analyses.alternatives.results import Variant
from evenhand.data.schema import Feature
from evenhand.models.blackbox import Model
from evenhand.models.columns import was_fitted_on_array
from evenhand.models.refitting import unfitted_copy
from evenhand.subject.subject import Subject

# A step of a pipeline, as a function of a data frame.
_Step = Callable[..., Any]


def build(subject: Subject, variant: Variant | None) -> Model:
    """The variant as an unfitted model. None stands for the original, protected inputs and all."""
    model = subject.model
    assert model is not None
    if variant is None:
        return replace(model, estimator=unfitted_copy(model), class_names=())
    permitted = [subject.schema.features[index] for index in subject.permitted_indices]
    kept = [feature for feature in permitted if feature.name not in variant.dropped]
    columns = tuple(column for feature in kept for column in feature.dtypes)
    blunting = [
        step_for(subject, name)
        for way, step_for in BLUNTINGS.items()
        for name in getattr(variant, way)
    ]
    steps = [step for step in blunting if step is not None]
    if variant.family == "same":
        steps += _restoring_steps(model, subject.frame, columns)
        estimator = unfitted_copy(model).set_params(**variant.settings)
    else:
        estimator = _challenger(subject, kept, variant.family)
    return Model(make_pipeline(*map(FunctionTransformer, steps), estimator), columns)


def _restoring_steps(model: Model, frame: pd.DataFrame, kept: Sequence[str]) -> list[_Step]:
    """Steps that turn the kept columns into the input that the original model expects.

    It expects every column, so one that is left out becomes a constant.
    """
    constants = {name: _commonest(frame[name]) for name in model.inputs if name not in kept}
    categorical = {
        name: frame[name].dtype for name in model.inputs if frame[name].dtype == "category"
    }
    steps: list[_Step] = [
        methodcaller("assign", **constants),
        methodcaller("astype", categorical),
        itemgetter(list(model.inputs)),
    ]
    if was_fitted_on_array(model.estimator):
        steps.append(methodcaller("to_numpy"))
    return steps


def _commonest(column: pd.Series) -> Any:
    return column.mode().iloc[0] if column.notna().any() else np.nan


def _coarsening(subject: Subject, name: str) -> _Step | None:
    """A step that takes detail out of a feature, or None if that cannot be done."""
    feature = subject.schema.features[subject.schema.names.index(name)]
    if feature.hot_columns:
        return None
    if feature.is_category:
        return _merging_rare_categories(name, subject.frame[name])
    numbers = _numbers(subject, name)
    return None if numbers is None else _clipping(name, numbers, 0.25)


def _capping(subject: Subject, name: str) -> _Step | None:
    """A step that cuts off a number's highest and lowest twentieth, or None for any other."""
    numbers = _numbers(subject, name)
    return None if numbers is None else _clipping(name, numbers, 0.05)


def _banding(subject: Subject, name: str) -> _Step | None:
    """A step that replaces a number by the middle value of its quarter, or None for any other."""
    numbers = _numbers(subject, name)
    if numbers is None or numbers.nunique() <= 4:
        return None
    quartiles = np.unique(numbers.quantile([0.25, 0.5, 0.75], interpolation="nearest"))
    edges = [-np.inf, *quartiles[quartiles < numbers.max()].tolist(), np.inf]
    bands = numbers.groupby(pd.cut(numbers, edges))
    middles = bands.quantile(0.5, interpolation="nearest").tolist()
    if len(middles) < 2:
        return None
    cut = partial(pd.cut, bins=edges, labels=middles, include_lowest=True)
    return _changing(name, cut, methodcaller("astype", float))


# By the field of a variant that lists the features, the way to take detail out of one.
BLUNTINGS = {"coarsened": _coarsening, "capped": _capping, "banded": _banding}


def _numbers(subject: Subject, name: str) -> "pd.Series[Any] | None":
    """The finite values of a feature that is a plain number. None for any other feature."""
    feature = subject.schema.features[subject.schema.names.index(name)]
    if feature.is_category or subject.frame[name].dtype.kind not in "iuf":
        return None
    column = subject.frame[name].dropna()
    return column[column.abs() < np.inf]


def _merging_rare_categories(name: str, column: pd.Series) -> _Step | None:
    """A step that turns all but the two commonest categories into one."""
    rare = column.value_counts().index[2:].tolist()
    if len(rare) < 2:
        return None
    replacements = dict.fromkeys(rare[1:], rare[0])
    return methodcaller("replace", {name: replacements})


def _clipping(name: str, numbers: pd.Series, share: float) -> _Step | None:
    """A step that cuts off this share of a number's values at each end."""
    low, high = numbers.quantile([share, 1 - share], interpolation="nearest").tolist()
    # Also false for a column with no values, whose quantiles are NaN.
    has_spread = low < high
    if not has_spread or numbers.between(low, high).all():
        return None
    return _changing(name, methodcaller("clip", low, high))


def _changing(name: str, *functions: Callable[..., Any]) -> _Step:
    """A step that passes one column through the functions."""
    change = make_pipeline(*map(FunctionTransformer, [itemgetter(name), *functions]))
    return methodcaller("assign", **{name: change.transform})


def _challenger(subject: Subject, features: Sequence[Feature], family: str) -> Pipeline:
    """A new model of the family, with its own preparation of the features."""
    categories = [
        feature.name for feature in features if feature.is_category and not feature.hot_columns
    ]
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = make_column_transformer((encode, categories), remainder=scale)
    return make_pipeline(prepare, _new_estimator(family, subject.rule.task == "regression"))


def _new_estimator(family: str, is_regression: bool) -> Any:
    if family == "logistic":
        return Ridge() if is_regression else LogisticRegression(max_iter=1000)
    if family == "tree":
        tree = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
        return tree(max_depth=4, min_samples_leaf=20, random_state=0)
    boosted = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
    if family == "boosted":
        return boosted(max_depth=2, max_iter=60, early_stopping=False, random_state=0)
    return boosted(max_leaf_nodes=8, early_stopping=False, random_state=0)
