"""Boosters' links, rounds, missing values and category levels, against their libraries' answers."""

import json
import sys

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import evenhand
from evenhand import InputError
from tests.helpers import finding

NUMBERS = ["income", "debt"]
QUIET_CATBOOST = {"iterations": 8, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture
def frame(frame):
    return frame.assign(outcome=(frame.outcome == "good").astype(int))


def groups_of(model, data, **keys):
    usual = {"favourable": 1, "groups": ["sex"], "sections": ["groups"]}
    return evenhand.audit(model, data, jobs=1, **usual | keys)


def assert_approves(result, frame, approved):
    """The audit approves as many of each sex as the mask `approved` does."""
    expected = pd.Series(np.ravel(approved)).groupby(frame.sex).sum().tolist()
    assert [group.approved for group in result.groups] == expected


def remarks(result):
    return " ".join(result.scope.remarks)


def as_csv(frame, folder):
    frame.to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


def small_lightgbm(**settings):
    return lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1, **settings)


def trained_xgboost(frame, objective="binary:logistic", missing=np.nan):
    rows = xgboost.DMatrix(frame[NUMBERS], frame.outcome, missing=missing)
    return xgboost.train({"objective": objective, "nthread": 1}, rows, 10), rows


@pytest.mark.parametrize("loss", ["Poisson", "Tweedie:variance_power=1.5", "MAE"])
def test_a_catboost_file_keeps_its_link(frame, tmp_path, loss):
    model = catboost.CatBoostRegressor(loss_function=loss, **QUIET_CATBOOST)
    model.fit(frame[NUMBERS], frame.age / 10)
    model.save_model(str(tmp_path / "model.cbm"))
    women = groups_of(tmp_path / "model.cbm", frame, favourable="lower").groups[0]
    expected = model.predict(frame[NUMBERS])[frame.sex == "female"].mean()
    assert women.metrics.mean_prediction.value == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        catboost.CatBoostClassifier(loss_function="MultiClassOneVsAll", **QUIET_CATBOOST),
        small_lightgbm(objective="multiclassova"),
    ],
    ids=["catboost", "lightgbm"],
)
def test_classes_scored_one_against_the_rest(frame, model):
    model.fit(frame[NUMBERS], frame.housing)
    result = groups_of(model, frame, favourable="own")
    assert_approves(result, frame, model.predict(frame[NUMBERS]) == "own")


def test_bare_boosters_passed_as_objects(frame):
    booster, rows = trained_xgboost(frame)
    assert_approves(groups_of(booster, frame), frame, booster.predict(rows) > 0.5)
    booster = small_lightgbm().fit(frame[NUMBERS], frame.outcome).booster_
    assert_approves(groups_of(booster, frame), frame, booster.predict(frame[NUMBERS]) > 0.5)
    bare = catboost.CatBoost({"loss_function": "Logloss", **QUIET_CATBOOST})
    bare.fit(frame[NUMBERS], frame.outcome)
    assert_approves(groups_of(bare, frame), frame, bare.predict(frame[NUMBERS]) > 0)


def test_log_odds_from_xgboost(frame):
    frame["outcome"] &= frame.debt < 3
    booster, rows = trained_xgboost(frame, "binary:logitraw")
    result = groups_of(booster, frame, approve_from=0.3)
    assert_approves(result, frame, booster.predict(rows) >= np.log(0.3 / 0.7))
    assert "logitraw" in remarks(result)
    model = xgboost.XGBClassifier(n_estimators=5, objective="binary:logitraw", n_jobs=1)
    model.fit(frame[NUMBERS], frame.outcome)
    assert_approves(groups_of(model, frame), frame, model.predict(frame[NUMBERS]))


def stopped_xgboost(frame):
    """A booster that was stopped early, and its scores with the best rounds and with all."""
    early = frame[:200]
    late = frame[200:]
    booster = xgboost.train(
        {"objective": "binary:logistic", "nthread": 1},
        xgboost.DMatrix(early[NUMBERS], early.outcome),
        100,
        evals=[(xgboost.DMatrix(late[NUMBERS], late.outcome), "late")],
        early_stopping_rounds=30,
        verbose_eval=False,
    )
    rows = xgboost.DMatrix(frame[NUMBERS])
    best = booster.predict(rows, iteration_range=(0, booster.best_iteration + 1))
    every = booster.predict(rows)
    return booster, best, every


def stopped_lightgbm(frame):
    """A booster that was stopped early, and its scores with the best rounds and with all."""
    early = frame[:200]
    late = frame[200:]
    booster = lightgbm.train(
        {"objective": "binary", "verbose": -1, "num_threads": 1, "learning_rate": 0.5},
        lightgbm.Dataset(early[NUMBERS], early.outcome),
        valid_sets=[lightgbm.Dataset(late[NUMBERS], late.outcome)],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
        keep_training_booster=True,
    )
    best = booster.predict(frame[NUMBERS])
    every = booster.predict(frame[NUMBERS], num_iteration=-1)
    return booster, best, every


@pytest.mark.parametrize("train", [stopped_xgboost, stopped_lightgbm])
@pytest.mark.parametrize("rounds", ["best", "all"])
def test_the_rounds_of_a_booster_that_was_stopped_early(frame, train, rounds):
    booster, best, every = train(frame)
    assert np.sum(best >= 0.7) != np.sum(every >= 0.7)
    result = groups_of(booster, frame, approve_from=0.7, booster={"rounds": rounds})
    assert_approves(result, frame, (best if rounds == "best" else every) >= 0.7)
    assert "stopped early" in remarks(result)
    assert booster.best_iteration > 0


def test_the_number_that_stood_for_a_missing_value(frame, tmp_path):
    frame.loc[(frame.outcome == 1) & (frame.age < 35), "income"] = -999
    booster, rows = trained_xgboost(frame, missing=-999)
    booster.save_model(tmp_path / "model.json")
    unset = groups_of(tmp_path / "model.json", frame)
    assert "'booster > missing'" in remarks(unset)
    assert "income" in finding(unset, "missing-marker").headline
    result = groups_of(tmp_path / "model.json", frame, booster={"missing": -999})
    assert_approves(result, frame, booster.predict(rows) > 0.5)
    assert result.scope.approved != unset.scope.approved
    assert finding(result, "missing-marker") is None


def graded(frame, grades, counts, ordered=True):
    """The applicants with an outcome that follows a `grade`, after a count of `children`."""
    rng = np.random.default_rng(0)
    codes = rng.integers(len(grades), size=len(frame))
    return frame.assign(
        children=rng.choice(counts, len(frame)),
        grade=pd.Categorical.from_codes(codes, grades, ordered=ordered),
        outcome=(codes >= 3).astype(int),
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_foreign", [False, True])
def test_xgboost_levels_that_the_model_lacks_are_asked_for(frame, tmp_path, is_foreign):
    grades = [5, 4, 3, 2, 1]
    frame = graded(frame, grades, [1, 2], ordered=False)
    model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1)
    model.fit(frame[["income", "grade"]], frame.outcome)
    # Before version 3.1, XGBoost did not save the levels.
    saved = json.loads(model.get_booster().save_raw("json"))
    del saved["learner"]["gradient_booster"]["model"]["cats"]
    path = tmp_path / "model.json"
    path.write_text(json.dumps(saved))
    keys = {}
    if is_foreign:
        path = tmp_path / "model.joblib"
        joblib.dump(model, path)
        keys["python"] = sys.executable
    else:
        assert_approves(groups_of(path, frame), frame, frame.outcome)
        with pytest.raises(InputError, match="also holds '1'"):
            groups_of(path, frame, categories={"grade": grades[:-1]})
    data = as_csv(frame, tmp_path)
    with pytest.raises(InputError, match="'grade' as a category"):
        groups_of(path, data, **keys)
    result = groups_of(path, data, categories={"grade": grades}, **keys)
    assert_approves(result, frame, frame.outcome)


@pytest.mark.parametrize(
    ("counts", "nominal"),
    [([1, 2, 3], "auto"), ([0, 1], "auto"), ([0, 1, 2, 3, 4], "auto"), ([1, 2, 3], ["children"])],
)
def test_lightgbm_levels_go_to_their_own_column(frame, tmp_path, counts, nominal):
    frame = graded(frame, [1, 2, 3, 4, 5], counts)
    rows = frame[["children", "grade"]]
    model = small_lightgbm().fit(rows, frame.outcome, categorical_feature=nominal)
    assert_approves(groups_of(model, as_csv(frame, tmp_path)), frame, model.predict(rows))


def test_lightgbm_levels_that_fit_two_columns_are_asked_for(frame, tmp_path):
    grades = [4, 3, 2, 1, 0]
    frame = graded(frame, grades, grades)
    model = small_lightgbm().fit(frame[["children", "grade"]], frame.outcome)
    data = as_csv(frame, tmp_path)
    with pytest.raises(InputError, match="may belong to 'children', 'grade'"):
        groups_of(model, data)
    assert_approves(groups_of(model, data, categories={"grade": grades}), frame, frame.outcome)
    assert_approves(groups_of(model, frame), frame, frame.outcome)


@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        lambda model: GridSearchCV(model, {"num_leaves": [4]}, cv=2),
        lambda model: CalibratedClassifierCV(model, cv=2),
    ],
    ids=["pipeline", "search", "calibration"],
)
def test_lightgbm_in_a_wrapper_with_spaces_in_names(frame, wrap):
    frame = frame.rename(columns={"income": "annual income"})
    rows = frame[["annual income", "debt"]]
    model = wrap(small_lightgbm()).fit(rows, frame.outcome)
    assert_approves(groups_of(model, frame), frame, model.predict(rows))
