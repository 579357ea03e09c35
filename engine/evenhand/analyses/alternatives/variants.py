"""Which other models to try, and how to build each.

A variant is made of scikit-learn's and pandas' own parts, so that it loads without Evenhand.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, product, zip_longest
from operator import itemgetter, methodcaller
from typing import Any, Literal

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

# From a setting's present value to others worth trying, mostly with more regularisation.
_SETTINGS: dict[str, Callable[[Any], Sequence[int | float]]] = {
    "C": lambda c: [c / 10, c / 100, c * 10] if math.isfinite(c) else [1.0, 0.1],
    "alpha": lambda alpha: [10 * alpha or 1.0, 100 * alpha or 10.0],
    "max_depth": lambda depth: [max(depth // 2, 1)] if depth and depth > 0 else [6, 3],
    "min_samples_leaf": lambda size: [5 * max(int(size), 4)],
    "min_child_samples": lambda size: [5 * size],
    "n_neighbors": lambda count: [3 * count],
    "reg_lambda": lambda size: [10 * (size or 1.0)],
    "l2_regularization": lambda size: [10 * (size or 1.0)],
}
_SIMPLER_FAMILIES: tuple[Literal["logistic", "boosted", "tree"], ...] = (
    "logistic",
    "boosted",
    "tree",
)
# A step of a pipeline, as a function of a data frame.
_Step = Callable[..., Any]


def propose(
    subject: Subject, drivers: Sequence[str], proxies: Sequence[str], count: int
) -> list[Variant]:
    """The first `count` variants to try, taking one of each kind in turn.

    Both `drivers` and `proxies` list the permitted features: the first by their part of the gap,
    and the second by how much they give away.
    """
    distinct = {}
    for turn in zip_longest(*_variants_by_kind(subject, drivers, proxies)):
        for variant in turn:
            if variant is not None and len(variant.dropped) < len(drivers):
                distinct[_identity(variant)] = variant
    protected = tuple(subject.schema.names[index] for index in sorted(subject.protected_indices))
    chosen = list(distinct.values())[:count]
    return [
        variant.model_copy(update={"dropped": protected + variant.dropped}) for variant in chosen
    ]


def _identity(variant: Variant) -> tuple[object, ...]:
    """A key that is equal for variants which make the same model."""
    return variant.family, frozenset(variant.dropped), variant.coarsened, str(variant.settings)


def _variants_by_kind(
    subject: Subject, drivers: Sequence[str], proxies: Sequence[str]
) -> list[list[Variant]]:
    """A list of variants for each kind of change, the most promising first."""
    assert subject.model is not None
    # No driver, the first, the first two, and so on.
    leading = [tuple(drivers[:size]) for size in range(min(len(drivers), 7))]
    other_settings = _other_settings(subject.model)

    without_one = [Variant(dropped=(name,)) for name in drivers[:12]]
    # Dropping no driver differs from the original only if that has protected inputs.
    without_leading = [
        Variant(dropped=names) for names in leading if names or subject.protected_indices
    ]
    # Once a driver is gone, a refitted model tends to lean on a proxy in its place.
    without_proxies = []
    for driver_count, proxy_count in product((1, 2), (1, 2, 3)):
        with_repeats = [*drivers[:driver_count], *proxies[:proxy_count]]
        without_proxies.append(Variant(dropped=tuple(dict.fromkeys(with_repeats))))
    coarsened = [
        Variant(coarsened=(name,))
        for name in drivers[:10]
        if _coarsening(subject, name) is not None
    ]
    retuned = [
        Variant(dropped=names, settings=settings)
        for names, settings in product(leading[:4], other_settings)
    ]
    simpler = [
        Variant(family=family, dropped=names)
        for names, family in product(leading[:4], _SIMPLER_FAMILIES)
    ]
    without_several = [
        Variant(dropped=names) for size in (2, 3) for names in combinations(drivers[:8], size)
    ]
    return [
        without_one,
        without_leading,
        without_proxies,
        coarsened,
        retuned,
        simpler,
        without_several,
    ]


def _other_settings(model: Model) -> list[dict[str, int | float]]:
    """Changes to the model's parameters that are worth trying, each to one parameter."""
    changes = []
    for key, value in unfitted_copy(model).get_params().items():
        name = key.split("__")[-1]
        if name not in _SETTINGS:
            continue
        may_be_unset = name.endswith(("depth", "lambda"))
        if isinstance(value, int | float) or (value is None and may_be_unset):
            changes += [{key: other} for other in _SETTINGS[name](value)]
    return changes


def build(subject: Subject, variant: Variant | None) -> Model:
    """The variant as an unfitted model. None stands for the original, protected inputs and all."""
    model = subject.model
    assert model is not None
    if variant is None:
        return replace(model, estimator=unfitted_copy(model), class_names=())
    permitted = [subject.schema.features[index] for index in subject.permitted_indices]
    kept = [feature for feature in permitted if feature.name not in variant.dropped]
    columns = tuple(column for feature in kept for column in feature.dtypes)
    if variant.family != "same":
        return Model(_simpler(subject, kept, variant.family), columns)

    coarsenings = [_coarsening(subject, name) for name in variant.coarsened]
    steps = [step for step in coarsenings if step is not None]
    steps += _restoring_steps(model, subject.frame, columns)
    estimator = unfitted_copy(model).set_params(**variant.settings)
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
    return _clipping_to_quartiles(name, subject.frame[name])


def _merging_rare_categories(name: str, column: pd.Series) -> _Step | None:
    """A step that turns all but the two commonest categories into one."""
    rare = column.value_counts().index[2:].tolist()
    if len(rare) < 2:
        return None
    replacements = dict.fromkeys(rare[1:], rare[0])
    return methodcaller("replace", {name: replacements})


def _clipping_to_quartiles(name: str, column: pd.Series) -> _Step | None:
    """A step that holds a number to its middle half."""
    if column.dtype.kind not in "iuf":
        return None
    low, high = column.quantile([0.25, 0.75], interpolation="nearest").tolist()
    # Also false for a column with no values, whose quartiles are NaN.
    has_spread = low < high
    if not has_spread:
        return None
    select = FunctionTransformer(itemgetter(name))
    clip = FunctionTransformer(methodcaller("clip", low, high))
    return methodcaller("assign", **{name: make_pipeline(select, clip).transform})


def _simpler(subject: Subject, features: Sequence[Feature], family: str) -> Pipeline:
    """A small model of the family, with its own preparation of the features."""
    categories = [
        feature.name for feature in features if feature.is_category and not feature.hot_columns
    ]
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = make_column_transformer((encode, categories), remainder=scale)
    return make_pipeline(prepare, _small_estimator(family, subject.rule.task == "regression"))


def _small_estimator(family: str, is_regression: bool) -> Any:
    if family == "logistic":
        return Ridge() if is_regression else LogisticRegression(max_iter=1000)
    if family == "tree":
        tree = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
        return tree(max_depth=4, min_samples_leaf=20, random_state=0)
    boosted = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
    return boosted(max_depth=2, max_iter=60, early_stopping=False, random_state=0)
