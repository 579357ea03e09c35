"""Which other models to try, and how to build each.

A variant is made of scikit-learn's and pandas' own parts, so that it loads without Evenhand.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, combinations, zip_longest
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np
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


def propose(
    subject: Subject, drivers: Sequence[str], proxies: Sequence[str], count: int
) -> list[Variant]:
    """Both list the permitted features: by their part of the gap, and by what they give away."""
    assert subject.model is not None
    leading = [tuple(drivers[:size]) for size in range(min(len(drivers), 7))]
    settings = [
        {key: other}
        for key, value in unfitted_copy(subject.model).get_params().items()
        if key.split("__")[-1] in _SETTINGS
        and isinstance(value, int | float | None)
        and (value is not None or key.endswith(("depth", "lambda")))
        for other in _SETTINGS[key.split("__")[-1]](value)
    ]
    families: list[Any] = ["logistic", "boosted", "tree"]
    kinds = [
        [Variant(dropped=(name,)) for name in drivers[:12]],
        [Variant(dropped=names) for names in leading if names or subject.protected_indices],
        # Once a driver is gone, a refitted model tends to lean on a proxy in its place.
        [
            Variant(dropped=tuple(dict.fromkeys([*drivers[:few], *proxies[:size]])))
            for few in (1, 2)
            for size in (1, 2, 3)
        ],
        [Variant(coarsened=(name,)) for name in drivers[:10] if _coarse_steps(subject, name)],
        [Variant(dropped=names, settings=one) for names in leading[:4] for one in settings],
        [Variant(family=family, dropped=names) for names in leading[:4] for family in families],
        [Variant(dropped=names) for size in (2, 3) for names in combinations(drivers[:8], size)],
    ]
    variants = {
        (
            variant.family,
            frozenset(variant.dropped),
            variant.coarsened,
            str(variant.settings),
        ): variant
        for variant in chain(*zip_longest(*kinds))
        if variant and len(variant.dropped) < len(drivers)
    }
    protected = tuple(subject.schema.names[place] for place in sorted(subject.protected_indices))
    return [
        one.model_copy(update={"dropped": protected + one.dropped}) for one in variants.values()
    ][:count]


def build(subject: Subject, variant: Variant | None) -> Model:
    """Unfitted. None stands for the original, protected inputs and all."""
    model = subject.model
    assert model is not None
    if variant is None:
        return replace(model, estimator=unfitted_copy(model), class_names=())
    permitted = [subject.schema.features[place] for place in subject.permitted_indices]
    kept = [feature for feature in permitted if feature.name not in variant.dropped]
    columns = tuple(column for feature in kept for column in feature.dtypes)
    steps = [step for name in variant.coarsened for step in _coarse_steps(subject, name)]
    if variant.family != "same":
        return Model(_simpler(subject, kept, variant.family), columns)
    # The original's steps expect every column, so one that is left out becomes a constant.
    frame = subject.frame
    fixed = [name for name in model.inputs if name not in columns]
    usual = {
        name: frame[name].mode().iloc[0] if frame[name].notna().any() else np.nan for name in fixed
    }
    categorical = {
        name: frame[name].dtype for name in model.inputs if frame[name].dtype == "category"
    }
    steps += [
        methodcaller("assign", **usual),
        methodcaller("astype", categorical),
        itemgetter(list(model.inputs)),
    ]
    steps += [methodcaller("to_numpy")] * was_fitted_on_array(model.estimator)
    inner = unfitted_copy(model).set_params(**variant.settings)
    return Model(make_pipeline(*map(FunctionTransformer, steps), inner), columns)


def _coarse_steps(subject: Subject, name: str) -> list[Any]:
    """A number is held to its middle half. All but the two commonest categories become one."""
    feature = subject.schema.features[subject.schema.names.index(name)]
    if feature.hot_columns:
        return []
    column = subject.frame[name]
    if feature.is_category:
        rare = column.value_counts().index[2:].tolist()
        return (
            [methodcaller("replace", {name: dict.fromkeys(rare[1:], rare[0])})] if rare[1:] else []
        )
    if column.dtype.kind not in "iuf":
        return []
    low, high = column.quantile([0.25, 0.75], interpolation="nearest").tolist()
    clip = make_pipeline(
        *map(FunctionTransformer, (itemgetter(name), methodcaller("clip", low, high)))
    )
    return [methodcaller("assign", **{name: clip.transform})] if low < high else []


def _simpler(subject: Subject, features: Sequence[Feature], family: str) -> Pipeline:
    categories = [
        feature.name for feature in features if feature.is_category and not feature.hot_columns
    ]
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    tree = {"max_depth": 4, "min_samples_leaf": 20, "random_state": 0}
    boosted = {"max_depth": 2, "max_iter": 60, "early_stopping": False, "random_state": 0}
    models = {
        "logistic": (LogisticRegression(max_iter=1000), Ridge()),
        "tree": (DecisionTreeClassifier(**tree), DecisionTreeRegressor(**tree)),
        "boosted": (
            HistGradientBoostingClassifier(**boosted),
            HistGradientBoostingRegressor(**boosted),
        ),
    }
    return make_pipeline(
        make_column_transformer((levels, categories), remainder=numbers),
        models[family][subject.rule.task == "regression"],
    )
