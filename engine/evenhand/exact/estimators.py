"""Taking a fitted model apart into preprocessing steps, a core and a head."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from evenhand.exact import boosters, heads, sklearn_trees
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.known import require_known_class
from evenhand.exact.silas_trees import read_silas
from evenhand.exact.splits import Ensemble
from evenhand.models.formats.boosters import is_lightgbm
from evenhand.models.formats.silas import SilasForest
from evenhand.models.steps import wrapped
from evenhand.records import Floats

_FORESTS = ("DecisionTree", "ExtraTree", "ExtraTrees", "RandomForest")
_LOGISTIC = {"LogisticRegression", "LogisticRegressionCV", "LinearDiscriminantAnalysis"}
_KERNEL_MACHINES = {"SVC", "NuSVC", "SVR", "NuSVR"}
_LINEAR = {
    *_LOGISTIC,
    *("RidgeClassifier", "RidgeClassifierCV", "Perceptron", "LinearSVC", "LinearSVR"),
    *("SGDClassifier", "SGDRegressor", "PassiveAggressiveClassifier", "PassiveAggressiveRegressor"),
    *("LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV"),
    *("Lars", "LarsCV", "LassoLars", "LassoLarsCV", "LassoLarsIC", "BayesianRidge"),
    *("OrthogonalMatchingPursuit", "OrthogonalMatchingPursuitCV", "ARDRegression"),
    *("HuberRegressor", "QuantileRegressor", "TheilSenRegressor"),
    *("PoissonRegressor", "GammaRegressor", "TweedieRegressor"),
}
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"}
_HEAD_WRAPPERS = {
    "CalibratedClassifierCV": heads.calibrated,
    "FixedThresholdClassifier": heads.thresholded,
    "TunedThresholdClassifierCV": heads.thresholded,
}


@dataclass(frozen=True)
class Linear:
    # By column and score.
    weights: Floats
    intercepts: Floats
    is_single_precision: bool


@dataclass(frozen=True)
class Parts:
    steps: tuple[Any, ...]
    core: Ensemble | Linear
    head: Head


def take_apart(estimator: Any) -> Parts:
    require_known_class(estimator)
    library = type(estimator).__module__.split(".")[0]
    kind = type(estimator).__name__
    if is_lightgbm(estimator):
        return Parts((), *boosters.read_lightgbm(estimator))
    if library == "xgboost":
        return Parts((), *boosters.read_xgboost(estimator))
    if isinstance(estimator, SilasForest):
        return Parts((), *read_silas(estimator))
    if library != "sklearn":
        raise UnsupportedError(f"{kind} is neither a known tree model nor a known additive one")
    if kind == "Pipeline":
        inner = take_apart(estimator.steps[-1][1])
        return replace(inner, steps=(*(step for _, step in estimator.steps[:-1]), *inner.steps))
    if kind in _HEAD_WRAPPERS:
        if len(estimator.classes_) != 2:
            raise UnsupportedError(f"{kind} joins several classes' scores")
        inner = _with_one_score(take_apart(wrapped(estimator)[0]))
        return replace(inner, head=_HEAD_WRAPPERS[kind](inner.head, estimator))
    if kind == "FrozenEstimator" or kind in _SEARCHES:
        return take_apart(wrapped(estimator)[0])
    return Parts((), *_core(estimator, kind))


def _core(model: Any, kind: str) -> tuple[Ensemble | Linear, Head]:
    classes = len(getattr(model, "classes_", ()))
    family = kind.removesuffix("Classifier").removesuffix("Regressor")
    if family in _FORESTS:
        forest = sklearn_trees.read_forest(model)
        return forest, heads.average(len(forest.trees), is_classifier=classes > 0)
    if family in ("GradientBoosting", "HistGradientBoosting"):
        if not isinstance(model.loss, str):
            raise UnsupportedError("its loss is an object of its own, whose link is not known")
        is_histogram = kind.startswith("Hist")
        read = (
            sklearn_trees.read_histogram_boosting
            if is_histogram
            else sklearn_trees.read_gradient_boosting
        )
        if classes == 0:
            return read(model), heads.value(np.exp if model.loss in ("poisson", "gamma") else None)
        steepness = 2.0 if model.loss == "exponential" else 1.0
        return read(model), heads.logistic(steepness) if classes == 2 else heads.softmax()

    is_linear_svm = kind in _KERNEL_MACHINES and model.kernel == "linear"
    if not (kind in _LINEAR or is_linear_svm):
        raise UnsupportedError(f"{kind} is neither a tree model nor an additive one")
    if classes > 2 and hasattr(model, "kernel"):
        raise UnsupportedError(f"{kind} votes over pairs of classes")
    weights = np.atleast_2d(sparse.csr_array(model.coef_).toarray())
    intercepts = np.broadcast_to(model.intercept_, len(weights)).astype(float)
    return Linear(weights.T.astype(float), intercepts, weights.dtype == np.float32), _linear_head(
        model, classes
    )


def _linear_head(model: Any, classes: int) -> Head:
    if classes == 0:
        link = getattr(getattr(model, "_base_loss", None), "link", None)
        return heads.value(np.exp if type(link).__name__ == "LogLink" else None)
    if type(model).__name__ in _LOGISTIC:
        return heads.logistic() if classes == 2 else heads.softmax()
    loss = getattr(model, "loss", "")
    if classes == 2 and loss == "log_loss":
        return heads.logistic()
    if classes == 2 and loss == "modified_huber":
        return heads.clipped_margin()
    return heads.margins()


def _with_one_score(parts: Parts) -> Parts:
    if not (parts.head.is_average and isinstance(parts.core, Ensemble)):
        return parts
    trees = [replace(tree, values=tree.values[:, 1:]) for tree in parts.core.trees]
    return Parts(parts.steps, replace(parts.core, trees=trees), heads.of_second_class(parts.head))
