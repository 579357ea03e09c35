"""Random small problems with a model of every supported kind, and brute force over them."""

import warnings
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, KFold, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline

NUMBERS, CATEGORIES = ["count", "rate"], ["colour", "grade"]
COLUMNS = NUMBERS + CATEGORIES
GRADES = ["low", "mid", "top"]

_FEW = {"n_estimators": 5, "max_depth": 3}
_LIGHT = _FEW | {
    "min_child_samples": 3,
    "min_data_per_group": 3,
    "cat_smooth": 1,
    "verbose": -1,
    "n_jobs": 1,
    "learning_rate": 0.5,
}
_XGB = _FEW | {"enable_categorical": True, "max_cat_to_onehot": 1, "n_jobs": 1}
_HISTOGRAM = {"max_iter": 5, "max_depth": 3, "min_samples_leaf": 3, "learning_rate": 0.5}

# Each kind's classifier and regressor.
KINDS = {
    "tree": lambda: (tree.DecisionTreeClassifier(), tree.DecisionTreeRegressor(max_depth=5)),
    "forest": lambda: (ensemble.RandomForestClassifier(4), ensemble.RandomForestRegressor(**_FEW)),
    "extra trees": lambda: (
        ensemble.ExtraTreesClassifier(**_FEW),
        ensemble.ExtraTreesRegressor(**_FEW),
    ),
    "boosting": lambda: (
        ensemble.GradientBoostingClassifier(**_FEW, learning_rate=0.5),
        ensemble.GradientBoostingRegressor(**_FEW, learning_rate=0.5),
    ),
    "histogram": lambda: (
        ensemble.HistGradientBoostingClassifier(**_HISTOGRAM),
        ensemble.HistGradientBoostingRegressor(**_HISTOGRAM),
    ),
    "lightgbm": lambda: (lightgbm.LGBMClassifier(**_LIGHT), lightgbm.LGBMRegressor(**_LIGHT)),
    "xgboost": lambda: (xgboost.XGBClassifier(**_XGB), xgboost.XGBRegressor(**_XGB)),
    "linear": lambda: (linear_model.LogisticRegression(), linear_model.LinearRegression()),
    "svm": lambda: (svm.LinearSVC(), svm.LinearSVR()),
}
NATIVE = ("histogram", "lightgbm", "xgboost")
WRAPPERS = {
    "sigmoid": lambda model: CalibratedClassifierCV(model, cv=2, ensemble=False),
    "isotonic": lambda model: CalibratedClassifierCV(
        model, cv=2, ensemble=False, method="isotonic"
    ),
    "fixed": lambda model: FixedThresholdClassifier(model, threshold=0.25, pos_label=0),
    "tuned": lambda model: TunedThresholdClassifierCV(model, cv=2),
}


def small_data(rng, classes, has_gaps, rows=70):
    """`classes` is 0 for regression."""
    frame = pd.DataFrame(
        {
            "count": rng.integers(0, 13, rows),
            "rate": rng.integers(0, 11, rows) / 10,
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
            "grade": rng.choice(GRADES, rows),
        }
    )
    signal = rng.normal(size=2) @ [frame["count"] / 4, frame.rate * 3] + rng.normal(0, 0.7, rows)
    signal += sum(rng.normal(size=4)[pd.factorize(frame[name])[0]] for name in CATEGORIES)
    frame["target"] = pd.qcut(signal, classes, labels=False) if classes else signal
    if has_gaps:
        frame.loc[rng.random(rows) < 0.15, "rate"] = None
        frame.loc[rng.random(rows) < 0.1, "colour"] = None
    return frame


def small_model(rng, frame, kind, classes, wrapper=None, is_native=False):
    core = KINDS[kind]()[classes == 0]
    if "random_state" in core.get_params():
        core.set_params(random_state=0)
    features = frame[COLUMNS]
    if is_native:
        model, features = core, features.astype(dict.fromkeys(CATEGORIES, "category"))
    else:
        model = make_pipeline(
            _preprocessing(rng, classes, takes_gaps=kind in ("tree", "forest", *NATIVE)), core
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return (WRAPPERS[wrapper](model) if wrapper else model).fit(features, frame.target)


def _preprocessing(rng, classes, takes_gaps):
    def number():
        steps = [
            "passthrough",
            preprocessing.StandardScaler(),
            preprocessing.MinMaxScaler(),
            preprocessing.RobustScaler(),
            preprocessing.FunctionTransformer(np.log1p),
            preprocessing.FunctionTransformer(_wave),
            preprocessing.PowerTransformer(),
            preprocessing.KBinsDiscretizer(4, strategy="uniform"),
            preprocessing.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
        ]
        choice = rng.integers(len(steps))
        if takes_gaps and choice < 4 and rng.random() < 0.5:
            return steps[choice]
        return make_pipeline(SimpleImputer(add_indicator=choice < 4), steps[choice])

    encoders = [
        preprocessing.OneHotEncoder(handle_unknown="ignore"),
        preprocessing.OneHotEncoder(drop="first", sparse_output=False),
        preprocessing.OrdinalEncoder(),
        preprocessing.TargetEncoder(target_type="auto" if classes else "continuous", cv=KFold(2)),
    ]
    fill = SimpleImputer(strategy="constant", fill_value="gap")
    return make_column_transformer(
        (number(), ["count"]),
        (number(), ["rate"]),
        (make_pipeline(fill, encoders[rng.integers(4)]), CATEGORIES),
        sparse_threshold=float(rng.random() < 0.3 and not takes_gaps),
    )


def _wave(values):
    return np.sin(3 * values)


def every_row(frame):
    """Every combination of the columns' values, the missing one too where the data has it."""
    values = {
        "count": np.arange(frame["count"].min(), frame["count"].max() + 1),
        "rate": np.arange(round(10 * frame.rate.min()), round(10 * frame.rate.max()) + 1) / 10,
    } | {name: sorted(frame[name].dropna().unique()) for name in CATEGORIES}
    with_gaps = ([*values[name], *[np.nan] * int(frame[name].isna().any())] for name in COLUMNS)
    return pd.DataFrame(product(*with_gaps), columns=COLUMNS)


def as_trained(rows, is_native):
    return rows.astype(dict.fromkeys(CATEGORIES, "category")) if is_native else rows
