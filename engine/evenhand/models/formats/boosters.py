"""XGBoost's, LightGBM's and CatBoost's own files, and their bare boosters, as estimators."""

import json
from importlib import import_module
from typing import Any

import numpy as np

from evenhand.errors import optional_library
from evenhand.records import Floats, Ints


class _LightGBM:
    """The text format keeps no class labels, so classes are 0, 1 and so on."""

    def __init__(self, booster: Any) -> None:
        self.booster_, self.n_features_in_ = booster, booster.num_feature()
        self.feature_names_in_ = booster.feature_name()


class LightGBMRegressor(_LightGBM):
    is_regressor = True

    def predict(self, rows: Any) -> Floats:
        return np.asarray(self.booster_.predict(rows))


class LightGBMClassifier(_LightGBM):
    @property
    def classes_(self) -> Ints:
        return np.arange(max(self.booster_.num_model_per_iteration(), 2))

    def predict(self, rows: Any) -> Ints:
        return np.asarray(self.predict_proba(rows).argmax(axis=1))

    def predict_proba(self, rows: Any) -> Floats:
        shares = np.asarray(self.booster_.predict(rows))
        if shares.ndim == 1:
            return np.column_stack([1 - shares, shares])
        # One-against-the-rest shares do not add up by themselves.
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def is_lightgbm(estimator: Any) -> bool:
    return isinstance(estimator, _LightGBM) or type(estimator).__module__.startswith("lightgbm.")


def load_lightgbm(content: bytes, name: str) -> Any:
    lightgbm = optional_library("lightgbm", name)
    # LightGBM aborts its process on some damaged files, and on Windows line endings.
    text = "\n".join(content.decode("utf-8-sig").splitlines()) + "\n"
    if not text.startswith("tree\n") or "\nend of trees" not in text:
        raise ValueError("it is not the whole text of a LightGBM model")
    return as_estimator(lightgbm.Booster(model_str=text))


def load_xgboost(content: bytes, name: str) -> Any:
    booster = optional_library("xgboost", name).Booster()
    booster.load_model(bytearray(content))
    return as_estimator(booster)


def load_catboost(content: bytes, name: str) -> Any:
    catboost = optional_library("catboost", name)
    has_classes = len(catboost.CatBoost().load_model(blob=content).classes_) > 0
    return (
        catboost.CatBoostClassifier if has_classes else catboost.CatBoostRegressor
    )().load_model(blob=content)


def as_estimator(model: Any) -> Any:
    """A bare booster's `predict` gives scores, where an estimator's gives classes."""
    library = type(model).__module__.split(".")[0] if type(model).__name__ == "Booster" else ""
    if library == "lightgbm":
        objective = model.dump_model(num_iteration=1).get("objective", "custom").split()[0]
        is_classifier = objective in ("binary", "multiclass", "multiclassova", "cross_entropy")
        return (LightGBMClassifier if is_classifier else LightGBMRegressor)(model)
    if library != "xgboost":
        return model
    xgboost = import_module("xgboost")
    objective = json.loads(model.save_config())["learner"]["objective"]["name"]
    kind = (
        xgboost.XGBClassifier
        if objective.startswith(("binary:", "multi:"))
        or "classifier" in (model.attr("scikit_learn") or "")
        else xgboost.XGBRegressor
    )
    estimator = kind(enable_categorical=True)
    model.set_attr(scikit_learn=None)
    estimator.load_model(model.save_raw("ubj"))
    return estimator
