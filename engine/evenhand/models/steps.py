"""Finding the steps of a model inside pipelines and wrappers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

# Where each wrapper of a single model keeps it.
_INNER_ATTRIBUTES = {
    "FrozenEstimator": "estimator",
    "FixedThresholdClassifier": "estimator_",
    "TunedThresholdClassifierCV": "estimator_",
    "TransformedTargetRegressor": "regressor_",
}


def wrapped_models(estimator: Any) -> list[Any]:
    """The fitted models to which a wrapper hands its input as it is."""
    # A class of the user's own may have a like name and other attributes.
    is_sklearn = type(estimator).__module__.startswith("sklearn.")
    kind = type(estimator).__name__ if is_sklearn else ""
    if kind == "CalibratedClassifierCV":
        return [member.estimator for member in getattr(estimator, "calibrated_classifiers_", ())]
    if kind.startswith(("Voting", "Stacking", "OneVs")):
        return list(getattr(estimator, "estimators_", ()))
    # A search of any library keeps its model as `best_estimator_`.
    attribute = _INNER_ATTRIBUTES.get(kind, "best_estimator_")
    return [getattr(estimator, attribute)] if hasattr(estimator, attribute) else []


def running_steps(pipeline: Pipeline) -> list[Any]:
    """The steps that a row goes through. imbalanced-learn's samplers run only in training."""
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    if any(kind.__module__ == "imblearn.pipeline" for kind in type(pipeline).__mro__):
        return [step for step in steps if not hasattr(step, "fit_resample")]
    return steps


def first_step(estimator: Any) -> Any:
    """The step or model that gets the columns first, inside any pipelines and wrappers."""
    if isinstance(estimator, Pipeline):
        steps = running_steps(estimator)
        return first_step(steps[0]) if steps else estimator
    members = wrapped_models(estimator)
    return first_step(members[0]) if members else estimator


def last_step(estimator: Any) -> Any:
    """The model whose own answers a pipeline, a search or a frozen estimator hands on."""
    if isinstance(estimator, Pipeline):
        return last_step(estimator.steps[-1][1])
    if isinstance(estimator, FrozenEstimator):
        return last_step(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return last_step(estimator.best_estimator_)
    return estimator


def is_scorecard(estimator: Any) -> bool:
    """Whether it is a fitted Scorecard of optbinning's, which has its model in `estimator_`."""
    is_optbinning = type(estimator).__module__.startswith("optbinning.")
    return is_optbinning and getattr(estimator, "binning_process_", None) is not None


def points_of(estimator: Any, rows: Any) -> Any:
    """The points that a model whose last step is a scorecard gives to the rows."""
    if is_scorecard(estimator):
        return estimator.score(rows)
    if not isinstance(estimator, Pipeline):
        return points_of(wrapped_models(estimator)[0], rows)
    *steps, last = running_steps(estimator)
    for step in steps:
        rows = step.transform(rows)
    return points_of(last, rows)


def is_ebm(estimator: Any) -> bool:
    """Whether it is a fitted explainable boosting machine of InterpretML's."""
    is_interpret = type(estimator).__module__.startswith("interpret.")
    return is_interpret and hasattr(estimator, "term_scores_")


def is_binning_process(step: Any) -> bool:
    """Whether it is a fitted BinningProcess of optbinning's."""
    kind = type(step)
    is_process = kind.__module__.startswith("optbinning.") and kind.__name__ == "BinningProcess"
    return is_process and step._is_fitted


def binning_in(step: Any) -> Any:
    """The BinningProcess that the step is, or that it holds as a Scorecard; otherwise None."""
    process = step.binning_process_ if is_scorecard(step) else step
    return process if is_binning_process(process) else None


def special_numbers(special_codes: Any) -> list[float]:
    """The numbers among special codes, which are a list, or named lists and single codes."""
    if special_codes is None:
        return []
    groups = special_codes.values() if isinstance(special_codes, dict) else [special_codes]
    codes = [code for group in groups for code in np.ravel(np.array(group, dtype=object))]
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce")
    return numbers.dropna().astype(float).tolist()


def passes_through(step: Any) -> bool:
    """Whether the step hands on its input unchanged."""
    is_identity = isinstance(step, FunctionTransformer) and step.func is None
    return step is None or step == "passthrough" or is_identity
