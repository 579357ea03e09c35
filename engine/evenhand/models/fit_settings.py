"""What a model was told or found while it was fitted, and a plain copy of it would lack."""

from copy import deepcopy
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from evenhand.models.booster_levels import LightGBMLevels
from evenhand.models.formats.boosters import is_lightgbm, is_xgboost
from evenhand.models.formats.catboost_files import is_catboost
from evenhand.models.known_classes import parts_of
from evenhand.models.steps import is_scorecard, wrapped_models

# The boosters accept each setting under many names.
_LIGHTGBM_ROUNDS = (
    "n_estimators",
    "num_iterations",
    "num_iteration",
    "n_iter",
    "num_tree",
    "num_trees",
    "num_round",
    "num_rounds",
    "nrounds",
    "num_boost_round",
    "max_iter",
)
_LIGHTGBM_STOPPING = (
    "early_stopping_round",
    "early_stopping_rounds",
    "early_stopping",
    "n_iter_no_change",
)
_CATBOOST_OUTPUT = ("verbose", "silent", "logging_level", "verbose_eval")
_CATBOOST_ROUNDS = (
    "n_estimators",
    "num_boost_round",
    "num_trees",
    "eta",
    "use_best_model",
    "early_stopping_rounds",
    "od_type",
    "od_wait",
    "od_pval",
)


def clonable(estimator: Any) -> Any:
    """The model, or a copy whose CatBoost parts hold tuples: `clone` refuses their lists."""
    if not any(map(is_catboost, parts_of(estimator))):
        return estimator
    estimator = deepcopy(estimator)
    for part in filter(is_catboost, parts_of(estimator)):
        categories = part._init_params.get("cat_features")
        if isinstance(categories, list):
            part._init_params["cat_features"] = tuple(categories)
    return estimator


def carry_over(copy: Any, original: Any) -> None:
    """Make an unfitted copy pick the same columns, categories and rounds as the original."""
    if type(copy) is not type(original):
        # A search may have put another kind of step there.
        return
    if isinstance(original, Pipeline):
        for (_, new), (_, old) in zip(copy.steps, original.steps, strict=False):
            carry_over(new, old)
    elif isinstance(original, ColumnTransformer):
        # Columns that were picked by dtype stay picked, though a CSV has lost those dtypes.
        picked = {name: columns for name, _, columns in original.transformers_}
        copy.transformers = [(name, step, picked[name]) for name, step, _ in copy.transformers]
    elif getattr(original, "is_categorical_", None) is not None:
        copy.categorical_features = original.is_categorical_
    elif is_lightgbm(original):
        _carry_over_lightgbm(copy, original)
    elif is_xgboost(original):
        _carry_over_xgboost(copy, original)
    elif is_catboost(original):
        _carry_over_catboost(copy, original)
    elif is_scorecard(original):
        if (original._metric_special, original._metric_missing) != (0, 0):
            raise TypeError("its fit was given a metric for missing or special values")
    else:
        for new, old in zip(_templates(copy), wrapped_models(original), strict=False):
            carry_over(new, old)


def nominal_positions(estimator: Any) -> set[tuple[int, ...]]:
    """The columns that each fitted LightGBM or CatBoost model inside takes as categories."""
    positions = set()
    for part in parts_of(estimator):
        if is_lightgbm(part) and getattr(part, "_Booster", None) is not None:
            positions.add(LightGBMLevels(part.booster_).nominal)
        elif is_catboost(part) and hasattr(part, "is_fitted") and part.is_fitted():
            positions.add(tuple(part.get_cat_feature_indices()))
    return positions


def _templates(wrapper: Any) -> list[Any]:
    """The unfitted models from which a wrapper makes its members."""
    members = getattr(wrapper, "estimators", None)
    if isinstance(members, list):
        # An ensemble lists pairs of a name and a model.
        models = [member[-1] for member in members if isinstance(member, tuple)]
        return [model for model in models if model != "drop"]
    return [getattr(wrapper, name) for name in ("estimator", "regressor") if hasattr(wrapper, name)]


def _carry_over_lightgbm(copy: Any, original: Any) -> None:
    settings = copy.get_params()
    nominal = LightGBMLevels(original.booster_).nominal
    is_already_set = "categorical_feature" in settings or "categorical_column" in settings
    if nominal and not is_already_set:
        copy.set_params(categorical_feature=list(nominal))
    if original.best_iteration_ > 0:
        rounds = {name: original.best_iteration_ for name in _LIGHTGBM_ROUNDS if name in settings}
        stopping = {name: 0 for name in _LIGHTGBM_STOPPING if name in settings}
        copy.set_params(**rounds, **stopping)


def _carry_over_xgboost(copy: Any, original: Any) -> None:
    booster = original.get_booster()
    if hasattr(booster, "best_iteration"):
        rounds = booster.best_iteration + 1
    elif original.early_stopping_rounds:
        rounds = booster.num_boosted_rounds()
    else:
        return
    callbacks = [
        callback for callback in copy.callbacks or () if type(callback).__name__ != "EarlyStopping"
    ]
    copy.set_params(n_estimators=rounds, early_stopping_rounds=None, callbacks=callbacks or None)


def _carry_over_catboost(copy: Any, original: Any) -> None:
    # Its `set_params` cannot take a setting away, and it refuses two names for one.
    for name in (*_CATBOOST_OUTPUT, *_CATBOOST_ROUNDS):
        copy._init_params.pop(name, None)
    copy.set_params(
        iterations=original.tree_count_,
        # By default the rate follows from the number of rounds.
        learning_rate=original.learning_rate_,
        logging_level="Silent",
        allow_writing_files=False,
    )
    nominal = original.get_cat_feature_indices()
    if nominal:
        copy.set_params(cat_features=tuple(nominal))
