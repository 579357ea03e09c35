"""The names of the columns that a model takes."""

import re
from collections.abc import Sequence
from typing import Any

from evenhand.errors import InputError, listing
from evenhand.models.formats.boosters import is_lightgbm
from evenhand.models.formats.catboost_files import is_catboost
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.steps import first_step, is_scorecard


def own_column_names(estimator: Any) -> tuple[str, ...]:
    names = getattr(estimator, "feature_names_in_", None)
    first = first_step(estimator)
    if is_catboost(first):
        names = first.feature_names_
    elif is_scorecard(first):
        names = first.binning_process_.variable_names
    own = () if names is None else tuple(str(name) for name in names)
    # What LightGBM and CatBoost make up for the columns of an array.
    is_made_up = all(name in (str(place), f"Column_{place}") for place, name in enumerate(own))
    return () if is_made_up and not type(first).__module__.startswith("sklearn.") else own


def columns_in_data(
    estimator: Any, columns: Sequence[str], names: Sequence[str]
) -> tuple[str, ...]:
    """LightGBM and ONNX write `loan amount` as `loan_amount`, and take columns by position."""
    first = first_step(estimator)
    if not (is_lightgbm(first) or isinstance(first, OnnxModel)):
        return tuple(columns)
    respelt = {re.sub(pattern, "_", name): name for pattern in (r"\W", " ") for name in names}
    return tuple(column if column in names else respelt.get(column, column) for column in columns)


def was_fitted_on_array(estimator: Any) -> bool:
    return hasattr(estimator, "n_features_in_") and not own_column_names(estimator)


def input_columns(estimator: Any, chosen: Sequence[str]) -> tuple[str, ...]:
    """The model's columns as far as it and the definition name them; empty if neither does."""
    own = own_column_names(estimator)
    if own and chosen and set(own) != set(chosen):
        raise InputError(
            f"inputs: the model knows its own columns ({listing(own)}). Remove 'inputs'."
        )
    if chosen and was_fitted_on_array(estimator) and len(chosen) != estimator.n_features_in_:
        raise InputError(
            f"inputs: {len(chosen)} columns are listed, but the model takes "
            f"{estimator.n_features_in_}. List them all, in the order used for training."
        )
    return own or tuple(chosen)
