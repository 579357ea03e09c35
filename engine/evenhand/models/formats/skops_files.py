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
    untrusted = sorted(set(asked) - TRUSTED)
    if untrusted:
        raise InputError(
            f"{name} holds types that are not on the trusted list: {listing(untrusted)}. If you "
            "trust the file, save the model with joblib instead."
        )
    model = skops.loads(content, trusted=asked)
    if not all(map(_is_sound, _parts(model))):
        raise InputError(
            f"{name} is damaged: a tree in it points to a node or column that is not there."
        )
    return model


def _parts(model: Any) -> list[Any]:
    """The model, and every object that it holds at any depth."""
    parts = [model]
    seen = {id(model)}
    # The list grows while it is walked.
    for part in parts:
        for inner in _contents(part):
            if id(inner) not in seen:
                seen.add(id(inner))
                parts.append(inner)
    return parts


def _contents(part: Any) -> Iterable[Any]:
    """The items of a container, or the attributes of an object."""
    if isinstance(part, list | tuple):
        return part
    if isinstance(part, np.ndarray) and part.dtype == object:
        return part.flat
    if isinstance(part, dict):
        return part.values()
    if hasattr(part, "__dict__") and not isinstance(part, type | ModuleType):
        return list(vars(part).values())
    return ()


def _is_sound(part: Any) -> bool:
    """Whether any trees that the part holds itself have valid indices.

    scikit-learn follows them unchecked, so a bad one crashes it or never ends.
    """
    if type(getattr(part, "tree_", None)).__name__ == "Tree":
        nodes = part.tree_.__getstate__()["nodes"]
        return _has_valid_splits(
            is_split=nodes["left_child"] != -1,
            left=nodes["left_child"],
            right=nodes["right_child"],
            features=nodes["feature"],
            feature_count=part.n_features_in_,
        )
    if not type(part).__name__.startswith("HistGradient"):
        return True
    trees = [tree for stage in getattr(part, "_predictors", ()) for tree in stage]
    return all(
        _has_valid_splits(
            is_split=tree.nodes["is_leaf"] == 0,
            left=tree.nodes["left"],
            right=tree.nodes["right"],
            features=tree.nodes["feature_idx"],
            feature_count=part.n_features_in_,
        )
        for tree in trees
    )


def _has_valid_splits(
    is_split: Bools, left: Ints, right: Ints, features: Ints, feature_count: int
) -> bool:
    """Whether the tree has a root, and each split tests a real feature and leads to later nodes."""
    node_count = len(left)
    children_are_later = np.minimum(left, right) > np.arange(node_count)
    children_exist = np.maximum(left, right) < node_count
    feature_exists = (features >= 0) & (features < feature_count)
    is_valid = children_are_later & children_exist & feature_exists
    return node_count > 0 and bool(is_valid[is_split].all())
