"""Randomly built models, with stacking, passthrough, calibration and each link."""

import inspect

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

from tests.rules.random_rules import pick

NUMBERS = ["income", "debts"]
COLUMNS = [*NUMBERS, "region", "male"]
_FEW = {"n_estimators": 6, "max_depth": 3}
_LIGHT = _FEW | {"min_child_samples": 5, "learning_rate": 0.5, "verbose": -1, "n_jobs": 1}
_XGB = _FEW | {"learning_rate": 0.7, "n_jobs": 1}
_HISTOGRAM = {"max_iter": 6, "max_depth": 3, "min_samples_leaf": 5, "learning_rate": 0.5}


def random_data(rng, classes, rows=120):
    """A frame and its target, which is a positive amount if `classes` is 0.

    Income takes any number, on both sides of 0.
    """
    frame = pd.DataFrame(
        {
            "income": rng.normal(0.5, 1, rows),
            "debts": rng.integers(9, size=rows),
            "region": rng.integers(4, size=rows),
            "male": rng.integers(2, size=rows),
        }
    )
    score = 1.5 * frame.income - 0.3 * frame.debts + rng.normal(0, 0.5, rows)
    score += pick(rng, [0, 1.5]) * frame.male + rng.normal(0, 0.5, 4)[frame.region]
    target = pd.qcut(score, classes, labels=False) if classes else np.exp(score / 3)
    if rng.random() < 0.3:
        frame.loc[rng.random(rows) < 0.1, "income"] = np.nan
    return frame, target


def classifiers(classes):
    """Unfitted classifiers, each with whether it takes missing values."""
    for loss in ("log_loss", "modified_huber", "hinge"):
        yield linear_model.SGDClassifier(loss=loss, alpha=0.01), False
    yield linear_model.LogisticRegression(), False
    yield linear_model.RidgeClassifier(), False
    yield LinearDiscriminantAnalysis(), False
    yield svm.LinearSVC(), False
    yield svm.SVC(kernel="linear", probability=True), False
    yield tree.DecisionTreeClassifier(), True
    yield ensemble.RandomForestClassifier(**_FEW), True
    yield ensemble.ExtraTreesClassifier(**_FEW), True
    loss = "exponential" if classes == 2 else "log_loss"
    yield ensemble.GradientBoostingClassifier(**_FEW, loss=loss, learning_rate=0.5), False
    yield ensemble.HistGradientBoostingClassifier(**_HISTOGRAM), True
    for keys in ({}, {"sigmoid": 2}, {"boosting_type": "dart"}, {"zero_as_missing": True}):
        yield lightgbm.LGBMClassifier(**_LIGHT, **keys), True
    yield lightgbm.LGBMClassifier(**_LIGHT, linear_tree=True), True
    yield xgboost.XGBClassifier(**_XGB), True
    yield xgboost.XGBClassifier(**_XGB, booster="dart", rate_drop=0.3), True
    if "categorical_features" in inspect.signature(tree.DecisionTreeClassifier).parameters:
        yield tree.ExtraTreeClassifier(categorical_features=[0]), True


def regressors():
    """Unfitted regressors, each with whether it takes missing values."""
    yield linear_model.LinearRegression(), False
    yield linear_model.PoissonRegressor(alpha=0.01), False
    yield linear_model.GammaRegressor(alpha=0.01), False
    yield linear_model.TweedieRegressor(power=0, link="log", alpha=0.01), False
    yield ensemble.RandomForestRegressor(**_FEW), True
    for loss in ("poisson", "gamma", "absolute_error"):
        yield ensemble.HistGradientBoostingRegressor(**_HISTOGRAM, loss=loss), True
    for objective in ("regression", "tweedie", "quantile"):
        yield lightgbm.LGBMRegressor(**_LIGHT, objective=objective), True
    for objective in ("reg:squarederror", "count:poisson", "reg:gamma", "reg:squaredlogerror"):
        yield xgboost.XGBRegressor(**_XGB, objective=objective), True


def random_number_step(rng, name, takes_gaps):
    """A step that prepares one column of numbers, with an imputer where one is needed."""
    bins = {"n_bins": 4, "strategy": "uniform"}
    steps = [
        "passthrough",
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.KBinsDiscretizer(**bins),
        preprocessing.KBinsDiscretizer(**bins, encode="ordinal"),
    ]
    # A curved step on income would be tried at a million values.
    if name == "debts":
        steps.append(preprocessing.FunctionTransformer(np.log1p))
    step = pick(rng, steps)
    if not takes_gaps or isinstance(step, preprocessing.KBinsDiscretizer):
        return make_pipeline(SimpleImputer(), step)
    return step


def random_pipeline(rng, classes):
    estimators = classifiers(classes) if classes else regressors()
    estimator, takes_gaps = pick(rng, list(estimators))
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    region_step = pick(rng, ["passthrough", preprocessing.OneHotEncoder()])
    branches = [(region_step, ["region"])]
    for name in NUMBERS:
        branches.append((random_number_step(rng, name, takes_gaps), [name]))
    remainder = pick(rng, ["drop", "passthrough"])
    steps = make_column_transformer(*branches, remainder=remainder, sparse_threshold=0)
    return make_pipeline(steps, estimator)


def random_model(rng, classes, wrapper):
    inner = random_pipeline(rng, classes)
    if wrapper in ("stack", "passthrough"):
        stack = ensemble.StackingClassifier if classes else ensemble.StackingRegressor
        last = tree.DecisionTreeClassifier if classes else tree.DecisionTreeRegressor
        final = last(max_depth=4, random_state=0)
        return stack([("base", inner)], final, cv=2, passthrough=wrapper == "passthrough")
    if wrapper in ("sigmoid", "isotonic") and classes:
        return CalibratedClassifierCV(inner, method=wrapper, cv=2, ensemble=False)
    if wrapper == "threshold" and classes == 2:
        return FixedThresholdClassifier(inner, threshold=0.3, pos_label=pick(rng, [0, 1]))
    return inner
