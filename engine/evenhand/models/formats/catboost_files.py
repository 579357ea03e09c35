"""CatBoost's own file, and its bare models, as classifiers and regressors."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evenhand.errors import optional_library


def is_catboost(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("catboost.")


def loss_of(model: Any) -> str:
    """The name of a fitted model's loss, without its parameters."""
    return str(model.get_all_params().get("loss_function", "")).split(":")[0]


def load_catboost(content: bytes, name: str) -> Any:
    return optional_library("catboost", name).CatBoost().load_model(blob=content)


def catboost_estimator(model: Any) -> Any:
    """A bare model as the estimator for its loss, whose `predict` applies that loss's link."""
    catboost = optional_library("catboost", "The model")
    kind = catboost.CatBoostClassifier if len(model.classes_) else catboost.CatBoostRegressor
    with TemporaryDirectory() as folder:
        # Only a model loaded from a path gets its parameters back, and with them its link.
        path = str(Path(folder, "model.cbm"))
        model.save_model(path)
        return kind().load_model(path)
