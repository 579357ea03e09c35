"""Adapting a saved or passed model, so that it answers here as it did where it was made.

The user's own object is never changed.
"""

from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from evenhand.definition import Definition
from evenhand.models.columns import own_column_names
from evenhand.models.formats import boosters, catboost_files, statsmodels_results
from evenhand.models.known_classes import is_library_class, parts_of
from evenhand.models.rule import names_a_direction
from evenhand.models.steps import is_binning_process, is_scorecard, last_step, running_steps
from evenhand.settings.model_options import BoosterOptions
from evenhand.text.wording import spell

_EXPONENTIATED = "on the outcome's scale: e to its raw score"
_LOGARITHMS = "logarithms, as CatBoost gives them"
# What the predictions are, for each loss that leaves room for doubt.
_CATBOOST_SCALES = {
    "Poisson": _EXPONENTIATED,
    "Tweedie": _EXPONENTIATED,
    "LogLinQuantile": _LOGARITHMS,
    "Cox": _LOGARITHMS,
    "SurvivalAft": _LOGARITHMS,
}


@dataclass(frozen=True)
class Adapted:
    estimator: Any
    # Each choice that was made for the user.
    remarks: tuple[str, ...] = ()
    # Whether it is XGBoost's trees alone, without the settings that they were fitted with.
    is_bare_xgboost: bool = False


def adapt(saved: Any, definition: Definition) -> Adapted:
    """An estimator for the saved object, with a remark on each choice that this took."""
    library = type(saved).__module__.split(".")[0]
    kind = type(saved).__name__
    options = definition.booster
    if (library, kind) == ("xgboost", "Booster"):
        return _bare_xgboost(saved, options)

    if (library, kind) == ("lightgbm", "Booster"):
        adapted = _bare_lightgbm(saved, options)
    elif (library, kind) == ("catboost", "CatBoost") and saved.is_fitted():
        adapted = _bare_catboost(saved)
    elif statsmodels_results.is_statsmodels(saved):
        adapted = _statsmodels(saved, definition)
    else:
        estimator = _with_prefit_parts(saved)
        estimator = _with_pandas_output(estimator)
        adapted = _with_chosen_rounds(estimator, options)
        adapted = replace(adapted, remarks=(*adapted.remarks, *_remarks_on_use(estimator)))
    if options.missing is None:
        return adapted
    unused = "'booster > missing' was not used: it is for an XGBoost file or bare Booster."
    return Adapted(adapted.estimator, (*adapted.remarks, unused))


def _remarks_on_use(estimator: Any) -> list[str]:
    """What is left unused of a model that needs no adapting."""
    remarks = []
    last = last_step(estimator)
    if is_scorecard(last):
        answers = "probabilities" if hasattr(last.estimator_, "classes_") else "predictions"
        remarks.append(
            f"The scorecard's {answers} were used, not its points. Where points are rounded, the "
            "two may decide differently near the cut-off."
        )
    steps = estimator.steps[:-1] if isinstance(estimator, Pipeline) else ()
    samplers = [step for _, step in steps if hasattr(step, "fit_resample")]
    if any(sampler not in running_steps(estimator) for sampler in samplers):
        remarks.append("The model's resampling steps run only in training, so they were skipped.")
    return remarks


def _bare_xgboost(booster: Any, options: BoosterOptions) -> Adapted:
    remarks = []
    if boosters.xgboost_objective(booster) == "binary:logitraw":
        booster = boosters.with_logistic_link(booster)
        remarks.append(
            "The model's objective, binary:logitraw, gives log-odds. They were turned into "
            "probabilities, so it predicts its second class from log-odds above 0."
        )
    estimator = boosters.xgboost_estimator(booster)
    if options.missing is None:
        remarks.append(
            "A saved XGBoost booster does not record which number stood for a missing value, so "
            "only empty cells count as missing. If it was trained with one, such as -999, set "
            "'booster > missing'."
        )
    else:
        estimator.missing = options.missing
        remarks.append(f"The model takes {spell(options.missing)} as a missing value.")
    chosen = _with_chosen_rounds(estimator, options)
    return Adapted(chosen.estimator, (*chosen.remarks, *remarks), is_bare_xgboost=True)


def _bare_lightgbm(booster: Any, options: BoosterOptions) -> Adapted:
    best = booster.best_iteration
    total = booster.current_iteration()
    if not 0 < best < total:
        return Adapted(boosters.lightgbm_estimator(booster))
    rounds = best if options.rounds == "best" else total
    copy = type(booster)(model_str=booster.model_to_string(num_iteration=rounds))
    estimator = boosters.lightgbm_estimator(copy)
    return Adapted(estimator, (_rounds_remark(best, total, options),))


def _bare_catboost(model: Any) -> Adapted:
    estimator = catboost_files.catboost_estimator(model)
    loss = catboost_files.loss_of(estimator)
    if loss not in _CATBOOST_SCALES:
        return Adapted(estimator)
    remark = f"The model's loss is {loss}, and its predictions are {_CATBOOST_SCALES[loss]}."
    return Adapted(estimator, (remark,))


def _statsmodels(result: Any, definition: Definition) -> Adapted:
    remarks = []
    if any(getattr(result.model, name, None) is not None for name in ("offset", "exposure")):
        remarks.append("The model is asked with no offset and an exposure of 1 for every row.")
    classes = statsmodels_results.classes_of(result)
    # With 'favourable: higher' or 'lower', the probability is audited as a number.
    if not classes or names_a_direction(definition):
        regressor = statsmodels_results.StatsmodelsRegressor(result, definition.inputs)
        return Adapted(regressor, tuple(remarks))
    if not definition.has_cut_off:
        remarks.append(
            "statsmodels gives probabilities and no decision, so the likeliest class counts as "
            "its prediction. A cut-off changes that."
        )
    classifier = statsmodels_results.StatsmodelsClassifier(result, definition.inputs, classes)
    return Adapted(classifier, tuple(remarks))


def _with_chosen_rounds(estimator: Any, options: BoosterOptions) -> Adapted:
    """The estimator with its XGBoost parts set to use the best rounds or all, as chosen.

    XGBoost keeps the rounds after its best one. Its estimators skip them; a Booster does not.
    """
    stopped = _stopped_early(estimator)
    if not stopped:
        return Adapted(estimator)
    first = stopped[0]
    remark = _rounds_remark(first.best_iteration + 1, first.num_boosted_rounds(), options)
    if options.rounds == "all":
        estimator = deepcopy(estimator)
        for booster in _stopped_early(estimator):
            booster.set_attr(best_iteration=None, best_score=None)
    return Adapted(estimator, (remark,))


def _stopped_early(estimator: Any) -> list[Any]:
    """The XGBoost boosters inside the estimator that hold rounds beyond their best."""
    stopped = []
    for part in filter(boosters.is_xgboost, parts_of(estimator)):
        booster = getattr(part, "_Booster", None)
        if booster is None or not hasattr(booster, "best_iteration"):
            continue
        if booster.best_iteration + 1 < booster.num_boosted_rounds():
            stopped.append(booster)
    return stopped


def _rounds_remark(best: int, total: int, options: BoosterOptions) -> str:
    stop = f"The model was stopped early, and the best of its {total:,} rounds was round {best:,}."
    if options.rounds == "all":
        return f"{stop} All of them are used."
    return (
        f"{stop} Only the trees up to that are used. If it runs with all of them, as XGBoost's "
        "Booster.predict does, set 'booster > rounds' to all."
    )


def _with_prefit_parts(estimator: Any) -> Any:
    """The estimator with the attributes of `fit` filled in on any threshold that skipped it.

    A threshold around a fitted model predicts without `fit`, but lacks what `fit` records.
    """
    if not _prefit_thresholds(estimator):
        return estimator
    estimator = deepcopy(estimator)
    for wrapper in _prefit_thresholds(estimator):
        wrapper.estimator_ = wrapper.estimator
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(wrapper.estimator, name):
                setattr(wrapper, name, getattr(wrapper.estimator, name))
    return estimator


def _prefit_thresholds(estimator: Any) -> list[Any]:
    """The threshold wrappers that hold a fitted model, and were never fitted themselves."""
    return [
        part
        for part in parts_of(estimator)
        if isinstance(part, FixedThresholdClassifier)
        and not hasattr(part, "estimator_")
        and hasattr(part, "classes_")
    ]


def _with_pandas_output(estimator: Any) -> Any:
    """The estimator with each step set to give frames, if it was fitted that way.

    `set_config(transform_output="pandas")` is global, and is not saved with a model.
    """
    pipelines = [part for part in parts_of(estimator) if isinstance(part, Pipeline)]
    if not any(map(_was_fitted_with_pandas_output, pipelines)):
        return estimator
    estimator = deepcopy(estimator)
    for part in parts_of(estimator):
        if isinstance(part, BaseEstimator) and _follows_global_output(part):
            # `set_output` would also go on to the steps that have a setting of their own.
            part._sklearn_output_config = {"transform": "pandas"}
    return estimator


def _was_fitted_with_pandas_output(pipeline: Pipeline) -> bool:
    """Whether a step that gives arrays by itself gave the next one named columns."""
    steps = running_steps(pipeline)
    return any(
        _gives_arrays(step) and own_column_names(following) for step, following in pairwise(steps)
    )


def _gives_arrays(step: Any) -> bool:
    if isinstance(step, Pipeline):
        return _gives_arrays(step.steps[-1][1])
    hands_frames_on = isinstance(step, FunctionTransformer)
    hands_frames_on |= is_binning_process(step)
    return is_library_class(step) and _follows_global_output(step) and not hands_frames_on


def _follows_global_output(step: Any) -> bool:
    """Whether the step is a transformer with no output setting of its own."""
    is_transformer = hasattr(step, "transform") and not isinstance(step, Pipeline)
    return is_transformer and "transform" not in getattr(step, "_sklearn_output_config", {})
