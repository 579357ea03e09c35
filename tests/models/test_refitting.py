"""Copies refitted in folds are like the original, or refused."""

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

from evenhand import InputError
from tests.helpers import audit

COLUMNS = ["income", "branch"]
FOLDS = 3


@pytest.fixture
def frame(frame):
    branch = np.random.default_rng(0).integers(12, size=len(frame))
    is_good = (frame.outcome == "good") ^ (branch % 3 == 1)
    return frame.assign(branch=branch, outcome=is_good.astype(int))


def out_of_fold(model, frame):
    return audit(model, frame, "groups", favourable=1, groups=["sex"], out_of_fold=FOLDS)


def assert_like_folds_by_hand(original, fit_copy, frame):
    rows = frame[COLUMNS]
    scores = np.empty(len(frame))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for train, test in folds.split(rows, frame.outcome):
        copy = fit_copy(rows.iloc[train], frame.outcome.iloc[train])
        scores[test] = copy.predict_proba(rows.iloc[test])[:, 1]
    result = out_of_fold(original, frame)
    remarks = " ".join(result.scope.remarks)
    own_scores = original.predict_proba(rows)[:, 1]
    assert result.scope.approved == np.sum(scores > 0.5)
    assert f"copies' AUROC is {roc_auc_score(frame.outcome, scores):.3f}" in remarks
    assert f"model's is {roc_auc_score(frame.outcome, own_scores):.3f}" in remarks


def small_lightgbm(rounds):
    settings = {"min_data_per_group": 5, "cat_smooth": 1, "verbose": -1, "n_jobs": 1}
    return lightgbm.LGBMClassifier(n_estimators=rounds, random_state=0, **settings)


@pytest.mark.slow
@pytest.mark.parametrize("wrapper", ["none", "pipeline", "search"])
def test_lightgbm_keeps_the_categories_that_fit_was_given(frame, wrapper):
    def fit(rows, labels):
        return small_lightgbm(10).fit(rows, labels, categorical_feature=["branch"])

    if wrapper == "pipeline":
        model = make_pipeline(small_lightgbm(10))
        model.fit(frame[COLUMNS], frame.outcome, lgbmclassifier__categorical_feature=["branch"])
    elif wrapper == "search":
        model = GridSearchCV(small_lightgbm(10), {"max_depth": [-1]}, cv=2)
        model.fit(frame[COLUMNS], frame.outcome, categorical_feature=["branch"])
    else:
        model = fit(frame[COLUMNS], frame.outcome)
    assert_like_folds_by_hand(model, fit, frame)


def test_lightgbm_keeps_the_rounds_at_which_it_stopped(frame):
    model = small_lightgbm(300).fit(
        frame[COLUMNS][:200],
        frame.outcome[:200],
        eval_set=[(frame[COLUMNS][200:], frame.outcome[200:])],
        callbacks=[lightgbm.early_stopping(5, verbose=False)],
    )
    assert_like_folds_by_hand(model, small_lightgbm(model.best_iteration_).fit, frame)


def test_xgboost_keeps_the_rounds_at_which_it_stopped(frame):
    model = xgboost.XGBClassifier(early_stopping_rounds=5, n_jobs=1)
    late = [(frame[COLUMNS][200:], frame.outcome[200:])]
    model.fit(frame[COLUMNS][:200], frame.outcome[:200], eval_set=late, verbose=False)
    copy = xgboost.XGBClassifier(n_estimators=model.best_iteration + 1, n_jobs=1)
    assert_like_folds_by_hand(model, copy.fit, frame)
    with pytest.raises(InputError, match="does not keep the settings"):
        out_of_fold(model.get_booster(), frame)


@pytest.mark.parametrize("told", ["fit", "constructor"])
def test_catboost_keeps_its_categories_and_rounds(frame, told):
    settings = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "learning_rate": 0.7}
    categories = {"cat_features": ["branch"]}
    in_constructor = categories if told == "constructor" else {}
    model = catboost.CatBoostClassifier(n_estimators=100, **settings, **in_constructor)
    late = (frame[COLUMNS][200:], frame.outcome[200:])
    model.fit(
        frame[COLUMNS][:200],
        frame.outcome[:200],
        eval_set=late,
        early_stopping_rounds=3,
        **categories,
    )

    def fit(rows, labels):
        copy = catboost.CatBoostClassifier(iterations=model.tree_count_, **settings)
        return copy.fit(rows, labels, **categories)

    assert_like_folds_by_hand(model, fit, frame)


def test_a_model_that_was_fitted_with_weights_is_refused(frame):
    weights = np.where(frame.outcome == 0, 5, 1)
    model = LogisticRegression().fit(frame[COLUMNS], frame.outcome, sample_weight=weights)
    with pytest.raises(InputError, match="not like the model"):
        out_of_fold(model, frame)
