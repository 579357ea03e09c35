"""Models that are not plain estimators, or that lean on something outside their file."""

import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from statsmodels.miscmodels.ordinal_model import OrderedModel

from evenhand import InputError
from evenhand.definition import Definition
from evenhand.models.formats.foreign import ForeignModel
from evenhand.models.loading import load_model
from evenhand.storage.files import Sources
from tests.helpers import INPUTS, Rules, audit
from tests.models.exporting import to_onnx

NUMBERS = ["income", "debt"]


def approvals(model, frame, **keys):
    return audit(model, frame, "groups", **keys).scope.approved


@pytest.fixture
def numbered(frame):
    """The applicants with an outcome of 0 or 1, and the columns in reverse order."""
    return frame.assign(outcome=(frame.outcome == "good").astype(int))[frame.columns[::-1]]


@pytest.mark.parametrize(
    "kind", [sm.Logit, sm.Probit, lambda *data: sm.GLM(*data, family=sm.families.Binomial())]
)
@pytest.mark.parametrize("keys", [{"favourable": 1}, {"favourable": "higher", "approve_from": 0.5}])
def test_statsmodels_by_name_and_with_its_constant(numbered, kind, keys):
    rows = sm.add_constant(numbered[NUMBERS], prepend=False)
    result = kind(numbered.outcome, rows).fit(disp=0)
    expected = (result.predict(rows) > 0.5).sum()
    assert approvals(result, numbered, **keys) == expected
    result.remove_data()
    assert approvals(result, numbered, **keys) == expected


def test_statsmodels_fitted_on_an_array(numbered):
    rows = sm.add_constant(numbered[NUMBERS].to_numpy())
    result = sm.Logit(numbered.outcome.to_numpy(), rows).fit(disp=0)
    expected = (result.predict(rows) > 0.5).sum()
    with pytest.raises(InputError, match="2 columns with no names"):
        approvals(result, numbered, favourable=1)
    assert approvals(result, numbered, favourable=1, inputs=NUMBERS) == expected
    with_ones = numbered.assign(one=1)
    assert approvals(result, with_ones, favourable=1, inputs=["one", *NUMBERS]) == expected


def test_a_statsmodels_formula_with_a_text_outcome_predicts_its_first_level(frame):
    model = smf.glm("outcome ~ income + C(housing)", frame, family=sm.families.Binomial()).fit()
    result = audit(model, frame, "groups")
    assert result.scope.approved == (model.predict(frame) < 0.5).sum()
    assert result.scope.features == ("income", "housing")


def test_statsmodels_with_several_classes(frame):
    rows = sm.add_constant(frame[NUMBERS])
    result = sm.MNLogit(frame.housing, rows).fit(disp=0)
    expected = (result.predict(rows).to_numpy().argmax(axis=1) == 1).sum()
    assert approvals(result, frame, label="housing", favourable="own") == expected


def test_statsmodels_with_ordered_classes(frame):
    frame["grade"] = pd.cut(frame.income + frame.age / 4, 3, labels=["c", "b", "a"])
    result = OrderedModel(frame.grade, frame[NUMBERS]).fit(method="bfgs", disp=0)
    expected = (result.predict(frame[NUMBERS]).to_numpy().argmax(axis=1) == 2).sum()
    assert approvals(result, frame, label="grade", favourable="a") == expected


@pytest.mark.parametrize(
    "model",
    [
        VotingClassifier([("one", LogisticRegression())], voting="soft", flatten_transform=False),
        StackingClassifier([("one", LogisticRegression())], cv=2),
        BaggingClassifier(LogisticRegression(), 2, random_state=0),
    ],
    ids=["voting", "stacking", "bagging"],
)
@pytest.mark.parametrize("zipmap", [False, True])
def test_an_onnx_ensemble_has_its_own_classes(frame, tmp_path, model, zipmap):
    frame["outcome"] = np.where(frame.outcome == "good", 1, 2)
    rows = frame[NUMBERS].to_numpy(np.float32)
    model.fit(rows, frame.outcome)
    graph = to_onnx(model, rows, options={"zipmap": zipmap}, target_opset=18)
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    approved = approvals(
        tmp_path / "model.onnx", frame, inputs=NUMBERS, favourable=1, approve_from=0.7
    )
    assert approved == (model.predict_proba(rows)[:, 0] >= 0.7).sum()


def test_a_threshold_around_a_fitted_model(frame, model):
    strict = FixedThresholdClassifier(model, threshold=0.8, pos_label="good")
    result = audit(strict, frame, "groups")
    assert result.scope.approved == (strict.predict(frame) == "good").sum()
    assert list(result.scope.features) == INPUTS
    assert not hasattr(strict, "estimator_")


@pytest.mark.slow
@pytest.mark.parametrize("python", [None, sys.executable])
def test_a_pipeline_that_was_fitted_with_pandas_output(frame, tmp_path, python):
    scale = make_column_transformer((StandardScaler(), ["debt"]), remainder="passthrough")
    with sklearn.config_context(transform_output="pandas"):
        model = make_pipeline(SimpleImputer(), scale, LogisticRegression())
        model.fit(frame[NUMBERS], frame.outcome)
        expected = (model.predict(frame[NUMBERS]) == "good").sum()
    joblib.dump(model, tmp_path / "model.joblib")
    assert approvals(tmp_path / "model.joblib", frame, python=python) == expected


def test_an_optbinning_scorecard(numbered):
    optbinning = pytest.importorskip("optbinning")
    binning = optbinning.BinningProcess(INPUTS, categorical_variables=["housing"])
    card = optbinning.Scorecard(binning, LogisticRegression())
    card.fit(numbered[INPUTS], numbered.outcome)
    result = audit(card, numbered, "groups", favourable=1, approve_from=0.7)
    assert result.scope.approved == (card.predict_proba(numbered)[:, 1] >= 0.7).sum()
    assert list(result.scope.features) == INPUTS


def test_skops_with_splines_and_a_selector(frame, tmp_path):
    model = make_pipeline(SplineTransformer(), SelectKBest(k=6), LogisticRegression())
    model.fit(frame[NUMBERS], frame.outcome)
    skops.io.dump(model, tmp_path / "model.skops")
    expected = (model.predict(frame[NUMBERS]) == "good").sum()
    assert approvals(tmp_path / "model.skops", frame) == expected


def test_an_mlflow_folder(frame, model, files):
    (files / "MLmodel").write_text("flavors:\n  sklearn:\n    pickled_model: model.joblib\n")
    assert approvals(files, frame) == (model.predict(frame) == "good").sum()
    (files / "MLmodel").write_text("flavors:\n  sklearn:\n    pickled_model: ../model.joblib\n")
    with pytest.raises(InputError, match="outside"):
        approvals(files, frame)
    (files / "MLmodel").write_text("flavors:\n  python_function: {}\n")
    with pytest.raises(InputError, match="flavors 'python_function'"):
        approvals(files, frame)


def test_each_model_gets_the_module_that_lies_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for answer in (1, 2):
        folder = tmp_path / str(answer)
        folder.mkdir()
        code = f"class Policy:\n    def predict(self):\n        return {answer}\n"
        (folder / "lending_policy.py").write_text(code)
        (folder / "model.pkl").write_bytes(b"clending_policy\nPolicy\n)R.")
        estimator = load_model(Definition(model="model.pkl"), Sources(folder)).estimator
        assert estimator.predict() == answer
    in_a_helper = "import pickle, sys; sys.exit(pickle.load(sys.stdin.buffer).predict())"
    done = subprocess.run([sys.executable, "-c", in_a_helper], input=cloudpickle.dumps(estimator))
    assert done.returncode == 2


def test_another_interpreter_gets_the_users_own_values(tmp_path):
    code = (
        "class Echo:\n    def predict(self, rows):\n        return [repr(rows.to_dict('list'))]\n"
    )
    (tmp_path / "echo.py").write_text(code)
    (tmp_path / "model.pkl").write_bytes(b"cecho\nEcho\n)R.")
    rows = pd.DataFrame(
        {
            "band": pd.cut([1.0, 9.0], 2),
            "opened": pd.to_datetime(["2020-01-31 12:00", None]).tz_localize("Europe/Paris"),
            "born": [date(1990, 1, 2), None],
            "amount": [Decimal("1.10"), Decimal(2)],
            "children": pd.array([1, None], dtype="Int64"),
        }
    )
    foreign = ForeignModel(sys.executable, Path(tmp_path, "model.pkl"))
    assert foreign.predict(rows) == [repr(rows.to_dict("list"))]


def test_a_model_that_needs_more_than_a_table_is_told_the_way_round(numbered):
    model = ThresholdOptimizer(estimator=LogisticRegression(), predict_method="predict_proba")
    model.fit(numbered[NUMBERS], numbered.outcome, sensitive_features=numbered.sex)
    with pytest.raises(InputError, match=r"sensitive_features.*wrap it.*recorded decisions"):
        approvals(model, numbered, favourable=1, inputs=NUMBERS)


def test_an_error_inside_a_model_is_given_whole_and_not_blamed_on_a_gap(frame):
    message = "The finance service is down. " * 30 + "Call extension 4471"

    def fail(rows):
        raise RuntimeError(message)

    frame.loc[0, "debt"] = np.nan
    with pytest.raises(InputError, match=message) as refusal:
        approvals(Rules(fail), frame, inputs=NUMBERS)
    assert "missing values" not in str(refusal.value)
