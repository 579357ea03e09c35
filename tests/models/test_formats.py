"""Each model format, saved by its own library and compared with that library's answers."""

import os
import subprocess
import sys
from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import evenhand
from evenhand import InputError
from evenhand.models.loading import READERS
from tests.helpers import INPUTS, audit, finding, fitted, replayed
from tests.models.exporting import to_onnx
from tests.worker.unruly import Unruly

ORDERED = pd.CategoricalDtype(["rent", "free", "own"], ordered=True)
NAMES = ["bad", "good"]
QUIET_CATBOOST = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


def from_files(path, frame, **keys):
    """Audit the model file, with the data by way of a CSV, which loses every dtype."""
    frame.to_csv(path.with_name("data.csv"), index=False)
    usual = {
        "label": "outcome",
        "favourable": "good",
        "groups": ["sex"],
        "counterfactuals": {"rows": 12},
        "sections": ["groups", "counterfactuals"],
    }
    return evenhand.audit(path, path.with_name("data.csv"), jobs=1, **usual | keys)


def assert_same_model(result, frame, approves, method):
    """The audit's approvals and counterfactuals hold for `approves`, the library's own answers."""
    assert result.scope.approved == approves(frame).sum()
    assert result.search.method == method, result.search.reason
    changed = [entry for entry in result.counterfactuals if entry.changes]
    assert changed
    expected = [entry.direction == "better" for entry in changed]
    assert list(approves(replayed(frame, changed))) == expected


@pytest.mark.slow
@pytest.mark.parametrize("levels", ["category", ORDERED], ids=["unordered", "ordered"])
@pytest.mark.parametrize("name", ["model.txt", "booster.pkl", "model.joblib"])
def test_lightgbm(frame, tmp_path, name, levels):
    frame = frame.rename(columns={"debt": "total debt"}).astype({"housing": levels})
    columns = ["income", "total debt", "housing"]
    path = tmp_path / name
    model = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, min_data_per_group=5)
    model.fit(frame[columns], frame.outcome)
    if name == "model.txt":
        path.write_text(model.booster_.model_to_string(), newline="\r\n")
        with pytest.raises(InputError, match="name them in that order with 'classes'"):
            from_files(path, frame, favourable=1)
    else:
        joblib.dump(model.booster_ if name == "booster.pkl" else model, path)
    knows_its_classes = name == "model.joblib"
    result = from_files(path, frame, classes=[] if knows_its_classes else NAMES)
    assert list(result.scope.features) == columns
    assert_same_model(result, frame, lambda rows: model.predict(rows[columns]) == "good", "exact")


@pytest.mark.parametrize("name", ["model.json", "model.ubj", "booster.pkl"])
def test_xgboost(frame, tmp_path, name):
    frame = frame.astype({"housing": pd.CategoricalDtype(["rent", "own", "free"])})
    path = tmp_path / name
    model = xgboost.XGBClassifier(n_estimators=10, enable_categorical=True)
    model.fit(frame[INPUTS], frame.outcome == "good")
    if name == "booster.pkl":
        joblib.dump(model.get_booster(), path)
    else:
        model.save_model(path)
    result = from_files(path, frame, classes=NAMES)
    assert_same_model(result, frame, lambda rows: model.predict(rows[INPUTS]) == 1, "exact")


@pytest.mark.parametrize("name", ["model.txt", "model.json"])
def test_a_booster_fitted_on_an_array_to_predict_a_number(frame, tmp_path, name):
    rows = frame[["age", "debt"]].to_numpy()
    if name == "model.txt":
        model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(rows, frame.income)
        model.booster_.save_model(tmp_path / name)
    else:
        model = xgboost.XGBRegressor(n_estimators=5).fit(rows, frame.income)
        model.save_model(tmp_path / name)
    keys = {"label": "income", "favourable": "higher"}
    with pytest.raises(InputError, match="2 columns with no names"):
        from_files(tmp_path / name, frame, **keys)
    female = from_files(tmp_path / name, frame, inputs=["age", "debt"], **keys).groups[0]
    expected = model.predict(rows)[frame.sex == "female"].mean()
    assert female.metrics.mean_prediction.value == pytest.approx(expected)


@pytest.mark.parametrize("name", ["model.cbm", "model.pkl"])
def test_catboost(frame, tmp_path, name):
    frame["housing"] = frame.housing.map({"own": 1, "rent": 5, "free": 9})
    model = catboost.CatBoostClassifier(iterations=15, cat_features=["housing"], **QUIET_CATBOOST)
    model.fit(frame[INPUTS], frame.outcome)
    if name == "model.pkl":
        joblib.dump(model, tmp_path / name)
    else:
        model.save_model(str(tmp_path / name))
    result = from_files(tmp_path / name, frame)
    assert result.search.features[2].constraint == "any category"
    assert_same_model(result, frame, lambda rows: model.predict(rows[INPUTS]) == "good", "exact")


@pytest.mark.slow
def test_onnx_with_an_input_for_each_column(frame, tmp_path):
    model = fitted(frame.astype({"income": float}))
    example = frame[INPUTS].astype({"income": "float32", "debt": "float32", "housing": object})
    (tmp_path / "model.onnx").write_bytes(to_onnx(model, example).SerializeToString())
    result = from_files(tmp_path / "model.onnx", frame)
    assert result.groups[0].metrics.calibration_gap is not None
    assert_same_model(result, frame, lambda rows: model.predict(rows[INPUTS]) == "good", "exact")


@pytest.mark.parametrize(
    ("model", "has_probabilities"), [(LogisticRegression(), True), (LinearSVC(), False)]
)
def test_onnx_with_one_matrix(frame, tmp_path, model, has_probabilities):
    columns = ["income", "debt"]
    example = frame[columns].to_numpy(np.float32)
    model.fit(example, frame.outcome)
    (tmp_path / "model.onnx").write_bytes(to_onnx(model, example).SerializeToString())
    result = from_files(tmp_path / "model.onnx", frame, inputs=columns)
    assert (result.groups[0].metrics.calibration_gap is not None) == has_probabilities

    def approves(rows):
        return model.predict(rows[columns].to_numpy()) == "good"

    assert_same_model(result, frame, approves, "exact" if has_probabilities else "search")


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(5), HistGradientBoostingClassifier(max_iter=5)]
)
def test_skops(frame, tmp_path, estimator):
    model = fitted(frame, estimator)
    skops.io.dump(model, tmp_path / "model.skops")
    result = from_files(tmp_path / "model.skops", frame)
    assert_same_model(result, frame, lambda rows: model.predict(rows) == "good", "exact")


def test_skops_refuses_unlisted_types_and_broken_trees(frame, tmp_path):
    skops.io.dump(FunctionTransformer(os.getcwd), tmp_path / "model.skops")
    with pytest.raises(InputError, match=r"not on the trusted list: .*getcwd"):
        from_files(tmp_path / "model.skops", frame)
    model = fitted(frame, RandomForestClassifier(2))
    model[-1].estimators_[1].tree_.children_right[0] = 10**6
    skops.io.dump(model, tmp_path / "model.skops")
    with pytest.raises(InputError, match="points to a node"):
        from_files(tmp_path / "model.skops", frame)


@pytest.mark.parametrize("ending", READERS)
def test_a_pickle_under_another_formats_name_is_never_unpickled(frame, tmp_path, ending):
    marker = tmp_path / "ran"
    pickle_that_makes_it = f"cos\nmkdir\n(V{marker.as_posix()}\ntR."
    (tmp_path / f"model{ending}").write_bytes(pickle_that_makes_it.encode())
    with pytest.raises(InputError):
        from_files(tmp_path / f"model{ending}", frame)
    assert not marker.exists()


def test_a_missing_library_gives_its_install_command(frame, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    for name, content in (("model.txt", b"tree\n"), ("model.pkl", b"clightgbm\nBooster\n.")):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="pip install lightgbm"):
            from_files(tmp_path / name, frame)


def saved_as_version(model, path, version, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", version)
        joblib.dump(model, path)


def test_another_version_is_a_finding_and_nonsense_from_it_is_refused(frame, tmp_path, monkeypatch):
    model = fitted(frame, RandomForestClassifier(3))
    path = tmp_path / "model.joblib"
    saved_as_version(model, path, "1.3.2", monkeypatch)
    assert "1.3.2" in finding(from_files(path, frame), "version-mismatch").detail
    # Before version 1.4, leaves held counts and not shares.
    model[-1].estimators_[0].tree_.value[:] *= 70
    saved_as_version(model, path, "1.3.2", monkeypatch)
    with pytest.raises(
        InputError,
        match=r"1\.3\.2, and \S+ is installed.*pip install scikit-learn==1\.3\.2.*python: ",
    ):
        from_files(path, frame)


@pytest.mark.slow
def test_a_model_runs_in_another_interpreter_as_a_black_box(model, frame, files):
    result = from_files(files / "model.joblib", frame, python=sys.executable)
    local = audit(model, frame, "groups", groups=["sex"])
    assert result.groups[0].metrics.calibration_gap == local.groups[0].metrics.calibration_gap
    assert_same_model(result, frame, lambda rows: model.predict(rows) == "good", "search")
    with pytest.raises(InputError, match="cannot be started"):
        from_files(files / "model.joblib", frame, python="no-such-python")


def test_a_model_that_does_not_load_in_the_other_interpreter_names_the_cause(frame, tmp_path):
    (tmp_path / "model.pkl").write_bytes(b"cno_such_library\nModel\n.")
    with pytest.raises(InputError, match=r"model\.pkl does not work in .*no_such_library"):
        from_files(tmp_path / "model.pkl", frame, python=sys.executable)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "message"),
    [("crashes", "ended without warning"), ("hangs", "no answer within 1 seconds")],
)
def test_a_command_outlives_its_model(files, habit, message):
    joblib.dump(Unruly(habit), files / "model.joblib")
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "EVENHAND_MODEL_SECONDS": "1"}
    command = [sys.executable, "-m", "evenhand", "audit", "audit.yaml", "--out", "out"]
    done = subprocess.run(command, cwd=files, env=env, capture_output=True, text=True)
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model.onnx", "model.cbm", "model.joblib"])
def test_categories_that_look_like_numbers_or_gaps_reach_the_model_as_they_are(
    frame, tmp_path, name
):
    good = frame.outcome == "good"
    columns = ["branch", "country"]
    frame = frame.assign(
        branch=np.where(good & (frame.debt < 3), "01", "10"),
        country=np.where(good & (frame.debt > 2), "NA", "ZA"),
    )
    path = tmp_path / name
    python = None
    model = fitted(frame, inputs=columns, unknown="ignore")
    if name == "model.cbm":
        model = catboost.CatBoostClassifier(iterations=9, cat_features=columns, **QUIET_CATBOOST)
        model.fit(frame[columns], frame.outcome)
        model.save_model(str(path))
    elif name == "model.onnx":
        graph = to_onnx(model, frame[columns].astype(object))
        path.write_bytes(graph.SerializeToString())
    else:
        joblib.dump(model, path)
        python = sys.executable
    result = from_files(path, frame, sections=["groups"], python=python)
    assert result.scope.approved == good.sum()
