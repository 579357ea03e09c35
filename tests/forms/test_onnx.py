"""Proofs about ONNX graphs, held against the runtime's own answers."""

import catboost
import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from tests.counterfactuals.small_models import CATEGORIES, COLUMNS, NUMBERS, small_data
from tests.forms.checks import SEEDS, check_proofs, generator, why_not_exact
from tests.helpers import audit
from tests.models.exporting import to_onnx

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

FEW = {"n_estimators": 5, "max_depth": 3, "random_state": 0}
TYPES = {"tensor(float)": np.float32, "tensor(double)": float, "tensor(string)": object}


class Runtime:
    """A graph's first output, from onnxruntime alone."""

    def __init__(self, path):
        self.session = onnxruntime.InferenceSession(path)

    def run(self, rows):
        inputs = self.session.get_inputs()
        tables = [rows] if len(inputs) == 1 else [rows[[entry.name]] for entry in inputs]
        feed = {
            entry.name: table.to_numpy(TYPES[entry.type])
            for entry, table in zip(inputs, tables, strict=True)
        }
        return self.session.run(None, feed)

    def predict(self, rows):
        return self.run(rows)[0].ravel()


class ClassifierRuntime(Runtime):
    def predict_proba(self, rows):
        return pd.DataFrame(self.run(rows)[1]).to_numpy()


def saved(graph, folder):
    onnx.save(graph, folder / "model.onnx")
    return folder / "model.onnx"


def scaled():
    numbers = make_pipeline(SimpleImputer(), preprocessing.StandardScaler())
    categories = preprocessing.OneHotEncoder(drop="first", sparse_output=False)
    return make_column_transformer((numbers, NUMBERS), (categories, CATEGORIES))


def binned():
    return make_column_transformer(
        (preprocessing.KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform"), ["count"]),
        (make_pipeline(SimpleImputer(), preprocessing.MinMaxScaler()), ["rate"]),
        (preprocessing.OrdinalEncoder(), CATEGORIES),
    )


def in_double_precision():
    categories = preprocessing.OneHotEncoder(sparse_output=False)
    return make_column_transformer(
        (preprocessing.RobustScaler(), NUMBERS), (categories, CATEGORIES)
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("steps", "estimator", "classes"),
    [
        (binned, linear_model.LogisticRegression(), 2),
        (in_double_precision, linear_model.LinearRegression(), 0),
        (scaled, ensemble.RandomForestClassifier(**FEW), 2),
        (binned, ensemble.GradientBoostingClassifier(**FEW, learning_rate=0.5), 3),
    ],
    ids=["logistic", "linear", "forest", "boosting"],
)
def test_pipelines_against_brute_force(tmp_path, steps, estimator, classes, seed):
    rng = generator(seed, type(estimator).__name__)
    is_double = steps is in_double_precision
    frame = small_data(rng, classes, has_gaps=not is_double).fillna({"colour": "grey"})
    rows = frame[COLUMNS].astype(dict.fromkeys(NUMBERS, float if is_double else np.float32))
    model = make_pipeline(steps(), estimator).fit(rows, frame.target)
    path = saved(to_onnx(model, rows[:1]), tmp_path)
    check_proofs(rng, frame, path, (ClassifierRuntime if classes else Runtime)(path), classes)


def from_scikit_learn(estimator, dtype=np.float32, **options):
    def export(rows, target, folder):
        rows = rows.astype(dtype)
        return saved(to_onnx(estimator.fit(rows, target), rows[:1], options=options), folder)

    return export


def from_booster(converter, estimator, **options):
    def export(rows, target, folder):
        onnxmltools = pytest.importorskip("onnxmltools", exc_type=ImportError)
        table = onnxmltools.convert.common.data_types.FloatTensorType([None, 2])
        estimator.fit(rows, target, **options)
        graph = getattr(onnxmltools, converter)(estimator, initial_types=[("rows", table)])
        return saved(graph, folder)

    return export


def from_catboost(rows, target, folder):
    model = catboost.CatBoostClassifier(5, depth=3, verbose=0, allow_writing_files=False)
    model.fit(rows, target).save_model(str(folder / "model.onnx"), format="onnx")
    return folder / "model.onnx"


LIGHT = FEW | {"verbose": -1, "min_child_samples": 3, "min_data_per_group": 3, "n_jobs": 1}
EXPORTS = {
    "double logistic": from_scikit_learn(linear_model.LogisticRegression(), float, zipmap=False),
    "histogram": from_scikit_learn(ensemble.HistGradientBoostingClassifier(max_iter=5)),
    "lightgbm": from_booster(
        "convert_lightgbm", lightgbm.LGBMClassifier(**LIGHT), categorical_feature=[0]
    ),
    "xgboost": from_booster("convert_xgboost", xgboost.XGBClassifier(**FEW, n_jobs=1)),
    "catboost": from_catboost,
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_exporter_against_brute_force(tmp_path, kind):
    frame = small_data(generator(0), 2, has_gaps=False)
    path = EXPORTS[kind](frame[NUMBERS].to_numpy(np.float32), frame.target, tmp_path)
    grid = pd.MultiIndex.from_product([range(13), np.arange(11) / 10], names=NUMBERS).to_frame()
    is_approved = Runtime(path).predict(grid) == 1
    search = {"method": "exact", "scale": "range", "sparsity": 0}
    keys = {"favourable": 1, "inputs": NUMBERS, "counterfactuals": search}
    result = audit(path, frame, "counterfactuals", **keys)
    assert result.search.statuses == {"optimal": len(frame)}
    for entry in result.counterfactuals:
        own = frame.loc[entry.row, NUMBERS].astype(float)
        costs = ((grid - own).abs() / np.ptp(frame[NUMBERS].to_numpy(), axis=0)).sum(axis=1)
        is_valid = is_approved == (entry.direction == "better")
        assert entry.distance == pytest.approx(costs[is_valid].min())


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (make_pipeline(PCA(2), linear_model.LogisticRegression()), "MatMul in its graph may"),
        (
            make_pipeline(preprocessing.PolynomialFeatures(), linear_model.LogisticRegression()),
            "in its graph",
        ),
        (MLPClassifier(3, solver="lbfgs", random_state=0), "its graph ends in the step"),
    ],
    ids=["components", "products", "network"],
)
def test_any_other_graph_says_why(tmp_path, model, reason):
    frame = small_data(generator(0), 2, has_gaps=False)
    path = from_scikit_learn(model)(frame[NUMBERS].to_numpy(), frame.target, tmp_path)
    assert reason in why_not_exact(path, frame, inputs=NUMBERS)


def test_bins_that_share_a_column_of_ones_are_refused_where_a_gap_spoils_it(tmp_path):
    frame = small_data(generator(0), 2, has_gaps=False)
    bins = preprocessing.KBinsDiscretizer(3, encode="onehot-dense")
    model = make_pipeline(bins, linear_model.LogisticRegression())
    path = from_scikit_learn(model)(frame[NUMBERS].to_numpy(), frame.target, tmp_path)
    frame["count"] = frame["count"].mask(frame.index == 5)
    assert "missing value in one column" in why_not_exact(path, frame, inputs=NUMBERS)
