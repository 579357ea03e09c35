"""From a model file to an object that predicts. Loading a pickle runs the code in it."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

import joblib
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from evenhand.errors import InputError, cause


@dataclass(frozen=True)
class LoadedModel:
    estimator: Any
    # The scikit-learn version that saved the model, where it is not the one installed.
    saved_with: str | None = None


def load_model(content: bytes, name: str) -> LoadedModel:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            estimator = joblib.load(io.BytesIO(content))
        except (Exception, SystemExit) as error:
            raise InputError(_why_not_loaded(name, error, _saved_with(caught))) from None
    return LoadedModel(estimator, _saved_with(caught))


def _saved_with(caught: list[warnings.WarningMessage]) -> str | None:
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            return str(warning.message.original_sklearn_version)
    return None


def _why_not_loaded(name: str, error: BaseException, saved_with: str | None) -> str:
    if saved_with:
        return (
            f"{name} was saved with scikit-learn {saved_with} and does not load in "
            f"{sklearn.__version__} ({cause(error)}). Refit and save it with {sklearn.__version__}."
        )
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{name} needs the Python module '{error.name}', which is not installed here. "
            "Install it beside Evenhand, or put its folder on PYTHONPATH."
        )
    if isinstance(error, AttributeError):
        return (
            f"{name} refers to code that is not here ({cause(error)}). Classes and functions in a "
            "model must live in an importable module, not in the notebook that trained it."
        )
    return (
        f"{name} is not a saved model, or it is damaged ({cause(error)}). "
        "Save the fitted model with joblib.dump(model, 'model.joblib') and try again."
    )
