"""Loading a skops file, which runs no code of its own: inspect, decide, then load."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from evenhand.errors import InputError, listing
from evenhand.records import Bools, Ints
from evenhand.storage.files import opened_zip

# Beside what skops trusts by itself. Each holds data, and calls only what is checked in its turn.
TRUSTED = frozenset(
    {
        "collections.OrderedDict",
        "functools.partial",
        "numpy.dtype",
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
        "scipy._lib.array_api_compat.numpy._aliases.asarray",
        "scipy.interpolate._bsplines.BSpline",
        "scipy.interpolate._bsplines._BSpline",
        "sklearn._loss.loss.HalfTweedieLossIdentity",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._TemperatureScaling",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.feature_selection._mutual_info.mutual_info_classif",
        "sklearn.feature_selection._mutual_info.mutual_info_regression",
        "sklearn.feature_selection._univariate_selection.chi2",
        "sklearn.feature_selection._univariate_selection.f_classif",
        "sklearn.feature_selection._univariate_selection.f_regression",
        "sklearn.feature_selection._univariate_selection.r_regression",
        "sklearn.metrics._classification.accuracy_score",
        "sklearn.metrics._classification.balanced_accuracy_score",
        "sklearn.metrics._classification.f1_score",
        "sklearn.metrics._classification.log_loss",
        "sklearn.metrics._ranking.roc_auc_score",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._dist_metrics.ManhattanDistance64",
        "sklearn.metrics._scorer._CurveScorer",
        "sklearn.metrics._scorer._PassthroughScorer",
        "sklearn.metrics._scorer._Scorer",
        "sklearn.model_selection._split.KFold",
        "sklearn.model_selection._split.ShuffleSplit",
        "sklearn.model_selection._split.StratifiedKFold",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
        "sklearn.utils._metadata_requests.MetadataRequest",
        "sklearn.utils._metadata_requests.MethodMetadataRequest",
        "sklearn.utils.validation.check_array",
    }
)


def load_skops(content: bytes, name: str) -> Any:
    with opened_zip(content, name):
        skops = import_module("skops.io")
    asked = skops.get_untrusted_types(data=content)
    if strangers := sorted(set(asked) - TRUSTED):
        raise InputError(
            f"{name} holds types that are not on the trusted list: {listing(strangers)}. If you "
            "trust the file, save the model with joblib instead."
        )
    model = skops.loads(content, trusted=asked)
    if not all(map(_is_sound, _parts(model))):
        raise InputError(
            f"{name} is damaged: a tree in it points to a node or column that is not there."
        )
    return model


def _parts(model: Any) -> list[Any]:
    parts, seen = [model], {id(model)}
    for part in parts:
        inside: Iterable[Any] = ()
        if isinstance(part, list | tuple) or (
            isinstance(part, np.ndarray) and part.dtype == object
        ):
            inside = part.flat if isinstance(part, np.ndarray) else part
        elif isinstance(part, dict):
            inside = part.values()
        elif hasattr(part, "__dict__") and not isinstance(part, type | ModuleType):
            inside = vars(part).values()
        for inner in inside:
            if id(inner) not in seen:
                seen.add(id(inner))
                parts.append(inner)
    return parts


def _is_sound(part: Any) -> bool:
    """scikit-learn follows a tree's indices unchecked, so a bad one crashes it or never ends."""
    if type(getattr(part, "tree_", None)).__name__ == "Tree":
        nodes = part.tree_.__getstate__()["nodes"]
        return _leads_on(
            nodes["left_child"] != -1,
            nodes["left_child"],
            nodes["right_child"],
            nodes["feature"],
            part.n_features_in_,
        )
    stages = (
        getattr(part, "_predictors", ()) if type(part).__name__.startswith("HistGradient") else ()
    )
    tables = [tree.nodes for stage in stages for tree in stage]
    return all(
        _leads_on(
            nodes["is_leaf"] == 0,
            nodes["left"],
            nodes["right"],
            nodes["feature_idx"],
            part.n_features_in_,
        )
        for nodes in tables
    )


def _leads_on(is_split: Bools, left: Ints, right: Ints, columns: Ints, width: int) -> bool:
    is_later = (np.minimum(left, right) > np.arange(len(left))) & (
        np.maximum(left, right) < len(left)
    )
    return len(left) > 0 and bool((is_later & (columns >= 0) & (columns < width))[is_split].all())
