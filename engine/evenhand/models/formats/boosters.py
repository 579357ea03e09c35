"""XGBoost's and LightGBM's own files, and their bare boosters, as estimators."""

import json
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import expit

from evenhand.errors import optional_library
from evenhand.records import Floats, Ints


class _LightGBM:
    """A bare booster as an estimator. It keeps no labels, so its classes are 0, 1 and so on."""

    def __init__(self, booster: Any) -> None:
        self.booster_ = booster
        self.n_features_in_ = booster.num_feature()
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


def is_xgboost(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("xgboost.")


def gives_log_odds(estimator: Any) -> bool:
    """Whether it is an XGBoost classifier whose `predict_proba` gives no probabilities."""
    return is_xgboost(estimator) and getattr(estimator, "objective", None) == "binary:logitraw"


def load_lightgbm(content: bytes, name: str) -> Any:
    lightgbm = optional_library("lightgbm", name)
    # LightGBM aborts its process on some damaged files, and on Windows line endings.
    text = "\n".join(content.decode("utf-8-sig").splitlines()) + "\n"
    if not text.startswith("tree\n") or "\nend of trees" not in text:
        raise ValueError("it is not the whole text of a LightGBM model")
    return lightgbm.Booster(model_str=text)


def load_xgboost(content: bytes, name: str) -> Any:
    booster = optional_library("xgboost", name).Booster()
    booster.load_model(bytearray(content))
    return booster


def lightgbm_estimator(booster: Any) -> Any:
    """A classifier or regressor around a bare booster, whose own `predict` gives scores."""
    objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
    is_classifier = objective in ("binary", "multiclass", "multiclassova", "cross_entropy")
    return LightGBMClassifier(booster) if is_classifier else LightGBMRegressor(booster)


def xgboost_objective(booster: Any) -> str:
    return str(json.loads(booster.save_config())["learner"]["objective"]["name"])


def xgboost_estimator(booster: Any) -> Any:
    """XGBoost's own classifier or regressor, around a copy of a bare booster."""
    xgboost = import_module("xgboost")
    has_classes = xgboost_objective(booster).startswith(("binary:", "multi:"))
    is_classifier = has_classes or "classifier" in (booster.attr("scikit_learn") or "")
    kind = xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor
    copy = booster.copy()
    copy.set_attr(scikit_learn=None)
    estimator = kind(enable_categorical=True)
    estimator.load_model(copy.save_raw("ubj"))
    return estimator


def with_logistic_link(booster: Any) -> Any:
    """The trees of a booster that gives log-odds, as one that gives probabilities."""
    saved = json.loads(booster.save_raw("json"))
    learner = saved["learner"]
    learner["objective"]["name"] = "binary:logistic"
    # The intercept is stored on the scale of the output.
    parameters = learner["learner_model_param"]
    log_odds = float(parameters["base_score"].strip("[]"))
    parameters["base_score"] = f"[{expit(log_odds):.9E}]"
    return load_xgboost(json.dumps(saved).encode(), "The model")
