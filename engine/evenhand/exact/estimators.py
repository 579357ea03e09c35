"""Taking a fitted model apart into preprocessing steps, a core and a head."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from evenhand.exact import heads, sklearn_trees
from evenhand.exact.binning import ScorecardBins
from evenhand.exact.catboost_trees import read_catboost
from evenhand.exact.ebm_terms import read_ebm
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.known import require_known_class
from evenhand.exact.lightgbm_trees import read_lightgbm
from evenhand.exact.onnx_cores import read_onnx
from evenhand.exact.parts import Linear, Parts
from evenhand.exact.silas_trees import read_silas
from evenhand.exact.splits import Ensemble
from evenhand.exact.statsmodels_sums import read_statsmodels
from evenhand.exact.xgboost_trees import read_xgboost
from evenhand.models.formats.boosters import is_lightgbm
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.formats.silas import SilasForest
from evenhand.models.formats.statsmodels_results import StatsmodelsRegressor
from evenhand.models.steps import is_ebm, is_scorecard, running_steps, wrapped_models

_FORESTS = ("DecisionTree", "ExtraTree", "ExtraTrees", "RandomForest", "BalancedRandomForest")
_BOOSTING_READERS = {
    "GradientBoosting": sklearn_trees.read_gradient_boosting,
    "HistGradientBoosting": sklearn_trees.read_histogram_boosting,
}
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
# Once fitted, these answer as the classes of scikit-learn's that they extend.
_IMBALANCED_LEARN = {("imblearn", "Pipeline"), ("imblearn", "BalancedRandomForestClassifier")}
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"}
_HEAD_WRAPPERS = {
    "CalibratedClassifierCV": heads.calibrated,
    "FixedThresholdClassifier": heads.thresholded,
    "TunedThresholdClassifierCV": heads.thresholded,
}


def take_apart(estimator: Any) -> Parts:
    """The estimator's parts, from inside any wrappers. Any unknown part is refused."""
    require_known_class(estimator)
    library = type(estimator).__module__.split(".")[0]
    kind = type(estimator).__name__
    if is_lightgbm(estimator):
        return Parts((), *read_lightgbm(estimator))
    if library == "xgboost":
        return Parts((), *read_xgboost(estimator))
    if isinstance(estimator, SilasForest):
        return Parts((), *read_silas(estimator))
    if isinstance(estimator, StatsmodelsRegressor):
        return read_statsmodels(estimator)
    if is_scorecard(estimator):
        return take_apart(estimator.estimator_).behind(ScorecardBins(estimator))
    if isinstance(estimator, OnnxModel):
        return read_onnx(estimator)
    if is_ebm(estimator):
        return read_ebm(estimator)
    if library == "catboost":
        return read_catboost(estimator)
    if library != "sklearn" and (library, kind) not in _IMBALANCED_LEARN:
        raise UnsupportedError(f"{kind} is neither a known tree model nor a known additive one")
    if kind == "Pipeline":
        *steps, last_step = running_steps(estimator)
        return take_apart(last_step).behind(*steps)
    if kind in _HEAD_WRAPPERS:
        if len(estimator.classes_) != 2:
            raise UnsupportedError(f"{kind} joins several classes' scores")
        inner = _with_one_score(take_apart(wrapped_models(estimator)[0]))
        wrap_head = _HEAD_WRAPPERS[kind]
        return replace(inner, head=wrap_head(inner.head, estimator))
    if kind == "FrozenEstimator" or kind in _SEARCHES:
        return take_apart(wrapped_models(estimator)[0])
    return Parts((), *_read_sklearn(estimator, kind))


def _read_sklearn(model: Any, kind: str) -> tuple[Ensemble | Linear, Head]:
    # A regressor has no classes.
    class_count = len(getattr(model, "classes_", ()))
    family = kind.removesuffix("Classifier").removesuffix("Regressor")
    if family in _FORESTS:
        forest = sklearn_trees.read_forest(model)
        return forest, heads.average(len(forest.trees), is_classifier=class_count > 0)
    if family in _BOOSTING_READERS:
        head = _boosting_head(model, class_count)
        return _BOOSTING_READERS[family](model), head

    is_linear_svm = kind in _KERNEL_MACHINES and model.kernel == "linear"
    if not (kind in _LINEAR or is_linear_svm):
        raise UnsupportedError(f"{kind} is neither a tree model nor an additive one")
    if class_count > 2 and hasattr(model, "kernel"):
        raise UnsupportedError(f"{kind} votes over pairs of classes")
    return _read_linear(model), _linear_head(model, class_count)


def _boosting_head(model: Any, class_count: int) -> Head:
    if not isinstance(model.loss, str):
        raise UnsupportedError("its loss is an object of its own, whose link is not known")
    if class_count == 0:
        return heads.value(np.exp if model.loss in ("poisson", "gamma") else None)
    if class_count == 2:
        return heads.logistic(steepness=2.0 if model.loss == "exponential" else 1.0)
    return heads.softmax()


def _read_linear(model: Any) -> Linear:
    # The coefficients may be sparse or dense, and a row or a table.
    weights = np.atleast_2d(sparse.csr_array(model.coef_).toarray())
    intercepts = np.broadcast_to(model.intercept_, len(weights)).astype(float)
    is_single_precision = weights.dtype == np.float32
    return Linear(weights.T.astype(float), intercepts, is_single_precision)


def _linear_head(model: Any, class_count: int) -> Head:
    if class_count == 0:
        base_loss = getattr(model, "_base_loss", None)
        link = getattr(base_loss, "link", None)
        return heads.value(np.exp if type(link).__name__ == "LogLink" else None)
    if type(model).__name__ in _LOGISTIC:
        return heads.logistic() if class_count == 2 else heads.softmax()
    loss = getattr(model, "loss", "")
    if class_count == 2 and loss == "log_loss":
        return heads.logistic()
    if class_count == 2 and loss == "modified_huber":
        return heads.clipped_margin()
    return heads.margins()


def _with_one_score(parts: Parts) -> Parts:
    """A two-class model with one raw score. A forest keeps only its second class's votes."""
    if not (parts.head.is_average and isinstance(parts.core, Ensemble)):
        return parts
    trees = [replace(tree, values=tree.values[:, 1:]) for tree in parts.core.trees]
    return Parts(parts.steps, replace(parts.core, trees=trees), heads.of_second_class(parts.head))
