"""The probes' models against scikit-learn's own pipelines, fitted afresh in each fold."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.analyses.proxies.learners import boosted_scores, logistic_scores

IS_CATEGORY = np.array([False, True, False])


def table(levels):
    """Two numbers, of which one has gaps, around a category that has gaps too."""
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=600)
    matrix = np.c_[rng.normal(classes), rng.integers(levels + classes), rng.normal(size=600)]
    matrix[rng.random(600) < 0.1 + 0.2 * classes, 2] = np.nan
    matrix[:20, 1] = np.nan
    return matrix, classes, list(StratifiedKFold(3).split(matrix, classes))


@pytest.mark.parametrize("levels", [4, 60])
def test_the_logistic_probe_is_that_of_a_pipeline(levels):
    matrix, classes, folds = table(levels)
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    prepare = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), IS_CATEGORY), (numbers, ~IS_CATEGORY)
    )
    peer = make_pipeline(prepare, LogisticRegression(max_iter=300))
    expected = cross_val_predict(peer, matrix, classes, cv=folds, method="predict_proba")
    found = logistic_scores(matrix, IS_CATEGORY, classes, np.ones(600), folds)
    assert found == pytest.approx(expected, abs=1e-4)


def test_the_boosted_probe_loses_nothing_by_its_own_bins():
    matrix, classes, folds = table(4)
    peer = HistGradientBoostingClassifier(
        max_iter=40,
        max_depth=4,
        learning_rate=0.15,
        l2_regularization=1.0,
        categorical_features=IS_CATEGORY,
    )
    expected = cross_val_predict(peer, matrix, classes, cv=folds, method="predict_proba")
    found = boosted_scores(matrix, IS_CATEGORY, classes, np.ones(600), folds, seed=0)
    expected_area = roc_auc_score(classes, expected[:, 1])
    assert roc_auc_score(classes, found[:, 1]) == pytest.approx(expected_area, abs=0.015)
