"""Random small problems with a model of every supported kind, and brute force over them."""

import warnings
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
import sklearn
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, KFold, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline

# Before version 1.9, scikit-learn's TargetEncoder takes no splitter.
TWO_FOLDS = (
    {"cv": 2, "shuffle": False} if sklearn.__version__.startswith("1.8") else {"cv": KFold(2)}
)
NUMBERS = ["count", "rate"]
CATEGORIES = ["colour", "grade"]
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
# The kinds that can take categories as they are.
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
    """Random rows, with a target of so many `classes`, or a number if that is 0."""
    frame = pd.DataFrame(
        {
            "count": rng.integers(0, 13, rows),
            "rate": rng.integers(0, 11, rows) / 10,
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
            "grade": rng.choice(GRADES, rows),
        }
    )
    signal = rng.normal(size=2) @ [frame["count"] / 4, frame.rate * 3] + rng.normal(0, 0.7, rows)
    signal += sum(_random_effects(rng, frame[name]) for name in CATEGORIES)
    frame["target"] = pd.qcut(signal, classes, labels=False) if classes else signal
    if has_gaps:
        frame.loc[rng.random(rows) < 0.15, "rate"] = None
        frame.loc[rng.random(rows) < 0.1, "colour"] = None
    return frame


def _random_effects(rng, column):
    """For each row, a random number that depends on its category alone."""
    codes, _ = pd.factorize(column)
    return rng.normal(size=4)[codes]


def small_model(rng, frame, kind, classes, wrapper=None, is_native=False):
    """A fitted model of the kind, behind random preprocessing unless it is native."""
    classifier, regressor = KINDS[kind]()
    model = classifier if classes else regressor
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    if not is_native:
        takes_gaps = kind in ("tree", "forest", *NATIVE)
        model = make_pipeline(_preprocessing(rng, classes, takes_gaps), model)
    if wrapper:
        model = WRAPPERS[wrapper](model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return model.fit(as_trained(frame[COLUMNS], is_native), frame.target)


def _preprocessing(rng, classes, takes_gaps):
    count_step = _number_step(rng, takes_gaps)
    rate_step = _number_step(rng, takes_gaps)
    category_step = _category_step(rng, classes)
    is_sparse = rng.random() < 0.3 and not takes_gaps
    return make_column_transformer(
        (count_step, ["count"]),
        (rate_step, ["rate"]),
        (category_step, CATEGORIES),
        sparse_threshold=1.0 if is_sparse else 0.0,
    )


def _number_step(rng, takes_gaps):
    straight_steps = [
        "passthrough",
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.RobustScaler(),
    ]
    steps = [
        *straight_steps,
        preprocessing.FunctionTransformer(np.log1p),
        preprocessing.FunctionTransformer(_wave),
        preprocessing.PowerTransformer(),
        preprocessing.KBinsDiscretizer(4, strategy="uniform"),
        preprocessing.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
    ]
    step = steps[rng.integers(len(steps))]
    is_straight = step in straight_steps
    if takes_gaps and is_straight and rng.random() < 0.5:
        return step
    return make_pipeline(SimpleImputer(add_indicator=is_straight), step)


def _category_step(rng, classes):
    encoders = [
        preprocessing.OneHotEncoder(handle_unknown="ignore"),
        preprocessing.OneHotEncoder(drop="first", sparse_output=False),
        preprocessing.OrdinalEncoder(),
        preprocessing.TargetEncoder(target_type="auto" if classes else "continuous", **TWO_FOLDS),
    ]
    fill = SimpleImputer(strategy="constant", fill_value="gap")
    return make_pipeline(fill, encoders[rng.integers(len(encoders))])


def _wave(values):
    return np.sin(3 * values)


def every_row(frame):
    """Every combination of the columns' values, the missing one too where the data has it."""
    tenths = range(round(10 * frame.rate.min()), round(10 * frame.rate.max()) + 1)
    values = {
        "count": list(range(frame["count"].min(), frame["count"].max() + 1)),
        "rate": [tenth / 10 for tenth in tenths],
    }
    for name in CATEGORIES:
        values[name] = sorted(frame[name].dropna().unique())
    for name in COLUMNS:
        if frame[name].isna().any():
            values[name].append(np.nan)
    return pd.DataFrame(product(*values.values()), columns=COLUMNS)


def as_trained(rows, is_native):
    """The rows with the column types that the model was fitted on."""
    return rows.astype(dict.fromkeys(CATEGORIES, "category")) if is_native else rows
