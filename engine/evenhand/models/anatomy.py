"""What a fitted model knows about its columns, found by following them through its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import check_array

from evenhand.data.numbers import MISSING_TEXT
from evenhand.data.values import Vocabulary, own_value
from evenhand.models.formats.boosters import is_lightgbm
from evenhand.models.formats.foreign import ForeignModel
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.formats.silas import SilasForest
from evenhand.models.known_classes import is_exact

# For each position in a step's input, the user's column that arrives there unchanged.
Arrivals: TypeAlias = Sequence[str | None]

_NUMERIC_MODULES = tuple(
    f"sklearn.{name}"
    for name in (
        *("linear_model", "tree", "svm", "neighbors", "neural_network", "naive_bayes"),
        *("decomposition", "discriminant_analysis", "ensemble._forest", "ensemble._gb"),
        *("preprocessing._data", "preprocessing._discretization", "preprocessing._polynomial"),
    )
)


@dataclass
class Anatomy:
    read: set[str] = field(default_factory=set)
    # Those of `read` that enter, beside others, a step of the user's own, which may drop them.
    perhaps_read: set[str] = field(default_factory=set)
    numeric: set[str] = field(default_factory=set)
    categories: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    categorical_dtype: set[str] = field(default_factory=set)
    # What an imputer writes in place of a missing value, which is no category of the data.
    fillers: dict[str, Any] = field(default_factory=dict)

    # What the model itself states about its numbers.
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    whole: set[str] = field(default_factory=set)

    # Categories whose levels the model does not tell, and levels whose column it does not.
    nominal: set[str] = field(default_factory=set)
    texts: dict[str, frozenset[str]] = field(default_factory=dict)
    unplaced: list[list[Any]] = field(default_factory=list)

    def place_levels(self, frame: pd.DataFrame) -> None:
        """The lists are in the order of their columns, so each takes the next column that fits."""
        waiting = self.unplaced
        for name, column in frame.items():
            vocabulary = Vocabulary(waiting[0] if waiting else ())
            fits = [vocabulary.find(value) is not None for value in column.dropna().unique()[:1000]]
            if any(fits) and (column.dtype.kind not in "iuf" or all(fits)):
                self.learn(str(name), waiting.pop(0))
                self.categorical_dtype.add(str(name))
                self.numeric.discard(str(name))
        self.unplaced = []

    def learn(self, column: str | None, categories: Sequence[Any]) -> None:
        if column is not None:
            known = [own_value(value) for value in categories if not pd.isna(value)]
            filler = self.fillers.get(column)
            self.categories[column] = tuple(value for value in known if value != filler)


def dissect(estimator: Any, inputs: Sequence[str]) -> Anatomy:
    anatomy = Anatomy()
    _follow(estimator, inputs, anatomy)
    anatomy.numeric -= set(anatomy.categories)
    anatomy.perhaps_read -= anatomy.read
    anatomy.read |= anatomy.perhaps_read
    return anatomy


def wrapped(estimator: Any) -> list[Any]:
    """The fitted models to which a wrapper hands its input as it is."""
    # A class of the user's own may have a like name and other attributes.
    kind = type(estimator).__name__ if type(estimator).__module__.startswith("sklearn.") else ""
    if kind == "CalibratedClassifierCV":
        return [member.estimator for member in estimator.calibrated_classifiers_]
    if kind.startswith(("Voting", "Stacking", "OneVs")):
        return list(estimator.estimators_)
    inner = {
        "FrozenEstimator": "estimator",
        "FixedThresholdClassifier": "estimator_",
        "TunedThresholdClassifierCV": "estimator_",
        "TransformedTargetRegressor": "regressor_",
    }.get(kind, "best_estimator_")
    return [getattr(estimator, inner)] if hasattr(estimator, inner) else []


def passes_through(step: Any) -> bool:
    is_identity = isinstance(step, FunctionTransformer) and step.func is None
    return step is None or step == "passthrough" or is_identity


def _is_users_transformer(step: Any) -> bool:
    if isinstance(step, FunctionTransformer):
        # Histogram boosting passes its numbers through a mere check.
        function = getattr(step.func, "func", step.func)
        return not isinstance(function, np.ufunc) and function is not check_array
    return hasattr(step, "transform") and not hasattr(step, "predict") and not is_exact(step)


def _follow(step: Any, arrivals: Arrivals, anatomy: Anatomy) -> Arrivals:
    """Record what `step` does with the columns, and return those that leave it unchanged."""
    named = {column for column in arrivals if column is not None}
    if not named or passes_through(step):
        return arrivals
    if isinstance(step, Pipeline):
        for _, part in step.steps:
            arrivals = _follow(part, arrivals, anatomy)
        return arrivals
    if isinstance(step, ColumnTransformer):
        return _follow_branches(step, arrivals, anatomy)
    if members := wrapped(step):
        for member in members:
            _follow(member, arrivals, anatomy)
        if getattr(step, "passthrough", False):
            # A stack's final model gets the columns themselves, beside its members' answers.
            anatomy.read |= named
        return []
    if len(named) > 1 and _is_users_transformer(step):
        anatomy.perhaps_read |= named
        return []

    anatomy.read |= named
    if isinstance(step, SimpleImputer):
        if step.strategy == "constant" and step.statistics_.dtype == object:
            pairs = zip(arrivals, step.statistics_, strict=False)
            anatomy.fillers |= {
                name: fill for name, fill in pairs if name and isinstance(fill, str)
            }
        if step.strategy in ("mean", "median"):
            anatomy.numeric |= named
        pairs = zip(arrivals, step.statistics_, strict=False)
        return [column for column, fill in pairs if not pd.isna(fill)]
    if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        for column, categories in zip(arrivals, step.categories_, strict=False):
            anatomy.learn(column, categories)
    elif isinstance(step, SilasForest):
        anatomy.numeric |= named
        anatomy.categories |= step.categories
        anatomy.categorical_dtype |= step.categories.keys()
        anatomy.bounds, anatomy.whole = step.bounds, set(step.whole)
    elif type(step).__name__.startswith("HistGradientBoosting"):
        anatomy.numeric |= named
        if step._preprocessor is not None:
            _follow_branches(step._preprocessor, arrivals, anatomy)
    elif type(step).__module__.startswith("catboost."):
        anatomy.nominal |= {arrivals[place] or "" for place in step.get_cat_feature_indices()}
        anatomy.numeric |= named - anatomy.nominal
        # It refuses a missing category, so any such word was one in training.
        anatomy.texts = dict.fromkeys(anatomy.nominal, MISSING_TEXT)
    elif isinstance(step, OnnxModel):
        anatomy.texts = {arrivals[place] or "": step.words for place in step.text_inputs}
        anatomy.nominal |= anatomy.texts.keys()
    elif isinstance(step, ForeignModel):
        for place, levels in step.categories:
            anatomy.learn(arrivals[place], levels)
    elif is_lightgbm(step) or type(step).__module__.startswith("xgboost."):
        for place, levels in _booster_categories(step, arrivals, anatomy).items():
            anatomy.learn(arrivals[place], levels)
            anatomy.categorical_dtype |= {arrivals[place] or ""} - {""}
        anatomy.numeric |= named
    elif type(step).__module__.startswith(_NUMERIC_MODULES):
        anatomy.numeric |= named
    return []


def _booster_categories(model: Any, arrivals: Arrivals, anatomy: Anatomy) -> dict[int, list[Any]]:
    """By position, the levels of the columns that a booster was given as pandas categories."""
    if type(model).__module__.startswith("xgboost."):
        if model.booster == "gblinear":
            return {}
        stored = model.get_booster().get_categories(export_to_arrow=True)
        columns = [] if stored.empty() else stored.to_arrow()
        return {
            at: levels.to_pylist() for at, (_, levels) in enumerate(columns) if levels is not None
        }
    levels = model.booster_.pandas_categorical or []
    infos, names = (
        model.booster_.dump_model(num_iteration=1)["feature_infos"],
        model.booster_.feature_name(),
    )
    stated = (
        model.booster_.params.get(key) for key in ("categorical_column", "categorical_feature")
    )
    places = next(filter(None, stated), None)
    if not isinstance(places, list) or not all(isinstance(place, int) for place in places):
        places = [place for place, name in enumerate(names) if infos.get(name, {}).get("values")]
    anatomy.nominal |= {arrivals[place] or "" for place in places}
    if len(places) == len(levels):
        return dict(zip(places, levels, strict=True))
    # Ordered categories are stored with no position.
    anatomy.unplaced = list(levels)
    return {}


def _follow_branches(step: ColumnTransformer, arrivals: Arrivals, anatomy: Anatomy) -> Arrivals:
    width = max(part.stop for part in step.output_indices_.values())
    departures: list[str | None] = [None] * width
    for name, branch, _ in step.transformers_:
        if branch != "drop":
            places = step._transformer_to_input_indices[name]
            taken = [arrivals[place] if place < len(arrivals) else None for place in places]
            start = step.output_indices_[name].start
            unchanged = _follow(branch, taken, anatomy)
            departures[start : start + len(unchanged)] = unchanged
    return departures
