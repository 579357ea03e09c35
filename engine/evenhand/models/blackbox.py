"""One interface to any model: rows in, classes, probabilities or numbers out."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from evenhand.data.values import plain
from evenhand.errors import InputError
from evenhand.models.columns import was_fitted_on_array
from evenhand.models.formats.boosters import gives_log_odds, is_lightgbm
from evenhand.models.formats.catboost_files import is_catboost, loss_of
from evenhand.models.formats.foreign import ForeignError, ForeignModel
from evenhand.models.formats.hosted import HostedModel
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.formats.statsmodels_results import StatsmodelsRegressor
from evenhand.models.steps import is_scorecard, last_step, points_of, wrapped_models
from evenhand.records import Floats, Scalar
from evenhand.runtime.watchdog import watching

_BATCH = 100_000
_METADATA_ROWS = 1000
_LIGHTGBM_ONE_AGAINST_REST = ("multiclassova", "multiclass_ova", "ova", "ovr")


class ModelError(InputError):
    """The model raised an exception when it was asked about some rows."""

    # What the model itself said, without Evenhand's advice.
    own_message = ""


@dataclass(frozen=True)
class Model:
    """An estimator with the columns that it is sent. Its answers are checked as they come."""

    estimator: Any
    # The columns that the model is sent, in its own order.
    inputs: tuple[str, ...]
    # Inputs that the model drops unread, so that made-up rows need not hold them.
    placeholders: tuple[str, ...] = ()
    # The user's names for classes that the model knows only by number.
    class_names: tuple[Scalar, ...] = ()
    # One row of the placeholders that only a trial showed to be unread. Code that is not known
    # may still handle them, so made-up rows get these real values.
    stand_ins: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)
    # What was chosen or assumed in asking the model, for the statement of scope.
    remarks: tuple[str, ...] = ()
    # Whether it is XGBoost's trees alone, without the settings that they were fitted with.
    is_bare_xgboost: bool = False

    @property
    def unread_by_trial(self) -> tuple[str, ...]:
        """The columns that changed no answer when varied, though nothing rules that out."""
        return tuple(self.stand_ins.columns)

    def is_unread_by_construction(self, column: str) -> bool:
        """Whether the column is never sent, or known classes drop it and a trial agreed."""
        if column not in self.inputs:
            return True
        return column in self.placeholders and column not in self.unread_by_trial

    @property
    def classes(self) -> tuple[Scalar, ...]:
        """The classes under the user's names, if any were given."""
        return self.class_names or self.own_classes

    @property
    def own_classes(self) -> tuple[Scalar, ...]:
        """The classes as the estimator states them."""
        classes = getattr(self._describing_part, "classes_", None)
        return () if classes is None else tuple(plain(value) for value in classes)

    @property
    def is_regressor(self) -> bool:
        if isinstance(self._describing_part, BaseEstimator):
            return bool(is_regressor(self._describing_part))
        says_so = getattr(self.estimator, "is_regressor", None) is True
        return says_so or type(self.estimator).__name__ == "CatBoostRegressor"

    @property
    def has_probabilities(self) -> bool:
        """Whether it gives probabilities, and states the classes that name their columns."""
        if gives_log_odds(last_step(self.estimator)):
            return False
        return bool(self.classes) and hasattr(self.estimator, "predict_proba")

    @property
    def has_margins(self) -> bool:
        return len(self.classes) == 2 and hasattr(self.estimator, "decision_function")

    @property
    def _describing_part(self) -> Any:
        """The part that states the classes and the task."""
        last = last_step(self.estimator)
        return last.estimator_ if is_scorecard(last) else self.estimator

    @cached_property
    def _scores_classes_apart(self) -> bool:
        """Whether each class has a probability against the rest, so that they do not add up."""
        last = last_step(self.estimator)
        if is_catboost(last):
            return loss_of(last) == "MultiClassOneVsAll"
        objective = getattr(last, "objective", None) if is_lightgbm(last) else None
        return objective in _LIGHTGBM_ONE_AGAINST_REST

    def argument(self, frame: pd.DataFrame) -> pd.DataFrame | NDArray[Any]:
        """The rows in the form that the model was fitted on."""
        absent = [column for column in self.placeholders if column not in frame.columns]
        frame = frame.copy(deep=False)
        for column in absent:
            if column in self.stand_ins:
                frame[column] = self.stand_ins[column].repeat(len(frame)).set_axis(frame.index)
            else:
                frame[column] = 0
        frame = frame[list(self.inputs)]
        return frame.to_numpy() if was_fitted_on_array(self.estimator) else frame

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """One class or number for each row."""
        answers = self._ask("predict", frame)
        if answers.shape not in ((len(frame),), (len(frame), 1)):
            raise InputError(
                f"The model gave answers of shape {answers.shape} for {len(frame):,} rows. "
                "Evenhand audits models that give one answer a row.",
                setting=("model",),
            )
        if self.class_names:
            names = dict(zip(self.own_classes, self.class_names, strict=True))
            return pd.Series(answers.ravel()).map(names).to_numpy()
        return answers.ravel()

    def infer_metadata(self, frame: pd.DataFrame) -> None:
        """Let a format that cannot describe itself learn from its answers to some rows."""
        if isinstance(self.estimator, HostedModel | OnnxModel):
            step = max(len(frame) // _METADATA_ROWS, 1)
            self._ask("infer_metadata", frame.iloc[::step])

    def numbers(self, frame: pd.DataFrame) -> Floats:
        """A regression's predictions, all of them finite."""
        values = np.asarray(pd.to_numeric(self.predict(frame), errors="coerce"), dtype=float)
        if not np.isfinite(values).all():
            raise ModelError(
                "The model's predictions are not all finite numbers. Check the model.",
                setting=("model",),
            )
        return values

    def probabilities(self, frame: pd.DataFrame) -> Floats:
        """The probabilities by row and class. Each row adds up to 1."""
        shares = self._ask("predict_proba", frame).astype(float)
        if shares.shape != (len(frame), len(self.classes)):
            raise InputError(
                f"The model gave probabilities of shape {shares.shape} for {len(frame):,} rows "
                f"and {len(self.classes)} classes. It must give one a row and class.",
                setting=("model",),
            )
        if self._scores_classes_apart:
            shares = shares / shares.sum(axis=1, keepdims=True)
        none_is_negative = shares.min() >= -1e-6
        add_up = np.abs(shares.sum(axis=1) - 1).max() < 1e-3
        if not (none_is_negative and add_up):
            raise ModelError(
                f"The model's probabilities run from {shares.min():.3g} to {shares.max():.3g} and "
                "do not add up to 1.",
                setting=("model",),
            )
        return shares

    def points(self, frame: pd.DataFrame) -> Floats | None:
        """A scorecard's own points; None for any other model."""
        if not is_scorecard(last_step(self.estimator)):
            return None
        try:
            return np.asarray(points_of(self.estimator, self.argument(frame)), dtype=float)
        except Exception as error:
            raise _failure("score", error) from None

    def margins(self, frame: pd.DataFrame) -> Floats:
        """The decision function, which rises towards the second class."""
        margins = self._ask("decision_function", frame).astype(float).ravel()
        if np.isnan(margins).any():
            raise ModelError(
                "The model's decision function gave no number for some rows.", setting=("model",)
            )
        return margins

    def _ask(self, method: str, frame: pd.DataFrame) -> NDArray[Any]:
        """Call the estimator's method on the rows, and turn any failure into a ModelError."""
        if len(frame) > _BATCH:
            # A pipeline's encoded columns can take many times the data's own memory.
            batches = (frame.iloc[start : start + _BATCH] for start in range(0, len(frame), _BATCH))
            return np.concatenate([self._ask(method, batch) for batch in batches])
        argument = self.argument(frame)
        try:
            with warnings.catch_warnings(), watching(len(frame)):
                # The same warning would repeat for each of the search's calls.
                warnings.simplefilter("ignore")
                return np.asarray(getattr(self.estimator, method)(argument))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise _failure(method, error) from None


def _failure(method: str, error: BaseException) -> ModelError:
    """An error with the model's own message, whole, and what can be done about it."""
    message = " ".join(str(error).split()).rstrip(".")
    if not isinstance(error, ForeignError):
        message = f"{type(error).__name__}: {message}" if message else type(error).__name__
    fact = (
        f"The model's {method} failed ({message}). That message is the model's own. If it speaks "
        "of a column or a value, compare the data with what the model was trained on. If the model "
        f"needs more than a table, wrap it in an object whose {method} takes a DataFrame alone."
    )
    failure = ModelError(
        f"{fact} Or audit its recorded decisions, with 'decision' in place of 'model'.",
        setting=("model",),
        in_form=f"{fact} Or remove the model, and audit a column of its decisions.",
    )
    failure.own_message = message
    return failure


def require_model(estimator: Any, name: str) -> None:
    """Refuse an object that cannot predict, or that has not been fitted."""
    if isinstance(estimator, type) or not callable(getattr(estimator, "predict", None)):
        raise InputError(
            f"{name} holds a {type(estimator).__name__}, not a model: it has no predict method. "
            "Save the fitted classifier or pipeline itself.",
            setting=("model",),
        )
    if type(estimator).__module__.startswith("sklearn."):
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            raise InputError(
                f"{name} has not been fitted. Call fit before saving it.", setting=("model",)
            ) from None


def describe(estimator: Any) -> str:
    """The kind of model in words, such as `LogisticRegression in a pipeline`."""
    if isinstance(estimator, ForeignModel | StatsmodelsRegressor):
        return estimator.description
    if isinstance(estimator, Pipeline):
        return f"{describe(estimator.steps[-1][1])} in a pipeline"
    members = wrapped_models(estimator)
    inner = f" around {describe(members[0])}" if len(members) == 1 else ""
    return f"{type(estimator).__name__}{inner}"
