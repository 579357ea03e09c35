"""The names of the columns that a model takes."""

import re
from collections.abc import Sequence
from typing import Any

from evenhand.errors import listing, refusal_at
from evenhand.models.formats.boosters import is_lightgbm
from evenhand.models.formats.catboost_files import is_catboost
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.steps import first_step, is_binning_process, is_scorecard


def own_column_names(estimator: Any) -> tuple[str, ...]:
    """The column names that the model was fitted with; empty if it had none."""
    stated = getattr(estimator, "feature_names_in_", None)
    first = first_step(estimator)
    if is_catboost(first):
        stated = first.feature_names_
    elif is_scorecard(first):
        stated = first.binning_process_.variable_names
    elif stated is None and first is not estimator and is_binning_process(first):
        # Only at the head of a model are its variables sure to be the data's columns.
        stated = first.variable_names
    if stated is None:
        return ()
    names = tuple(str(name) for name in stated)
    if type(first).__module__.startswith("sklearn."):
        return names
    # CatBoost, LightGBM and InterpretML make up names for the columns of an array.
    are_made_up = all(
        name in (str(index), f"Column_{index}", f"feature_{index:04}")
        for index, name in enumerate(names)
    )
    return () if are_made_up else names


def columns_in_data(
    estimator: Any, columns: Sequence[str], names: Sequence[str]
) -> tuple[str, ...]:
    """The model's `columns` as they are spelt among the data's `names`.

    LightGBM and ONNX write `loan amount` as `loan_amount`, and take columns by position.
    """
    first = first_step(estimator)
    if not (is_lightgbm(first) or isinstance(first, OnnxModel)):
        return tuple(columns)
    onnx_spellings = {re.sub(r"\W", "_", name): name for name in names}
    lightgbm_spellings = {name.replace(" ", "_"): name for name in names}
    unchanged = {name: name for name in names}
    data_names = onnx_spellings | lightgbm_spellings | unchanged
    return tuple(data_names.get(column, column) for column in columns)


def was_fitted_on_array(estimator: Any) -> bool:
    return hasattr(estimator, "n_features_in_") and not own_column_names(estimator)


def input_columns(estimator: Any, chosen: Sequence[str]) -> tuple[str, ...]:
    """The model's columns as far as it and the definition name them; empty if neither does."""
    stated = own_column_names(estimator)
    if stated and chosen and set(stated) != set(chosen):
        problem = f"the model knows its own columns ({listing(stated)})."
        raise refusal_at(
            ("inputs",), f"{problem} Remove 'inputs'.", in_form=f"{problem} Clear this list."
        )
    if chosen and was_fitted_on_array(estimator) and len(chosen) != estimator.n_features_in_:
        raise refusal_at(
            ("inputs",),
            f"{len(chosen)} columns are listed, but the model takes "
            f"{estimator.n_features_in_}. List them all, in the order used for training.",
        )
    return stated or tuple(chosen)
