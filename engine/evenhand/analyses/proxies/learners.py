"""The two probes' models. Each scores every row with a fit to the other folds."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from evenhand.records import Bools, Floats, Ints

# Each fold's training rows and test rows.
Folds: TypeAlias = Sequence[tuple[Ints, Ints]]

_MAX_LEVELS = 100
# As many as scikit-learn's trees tell apart.
_MAX_BINS = 255
# Far below every real value, so that one split can set the missing ones apart.
_MISSING_NUMBER = -1e30
# A table with fewer of its cells filled is quicker to fit as a sparse one.
_DENSE_FROM = 0.15


def logistic_scores(
    matrix: Floats, is_category: Bools, classes: Ints, weights: Floats, folds: Folds
) -> Floats:
    """The logistic probe's probabilities, by row and class."""
    indicators = sparse.csr_matrix((len(matrix), 0))
    if is_category.any():
        encoder = OneHotEncoder(max_categories=_MAX_LEVELS)
        indicators = encoder.fit_transform(matrix[:, is_category])
    numbers = matrix[:, ~is_category]
    scores = np.zeros((len(classes), classes.max() + 1))
    for train, test in folds:
        inputs = _side_by_side(indicators, _standardised(numbers, train))
        model = LogisticRegression(max_iter=300)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(inputs[train], classes[train], sample_weight=weights[train])
        scores[test] = model.predict_proba(inputs[test])
    return scores


def _standardised(numbers: Floats, train: Ints) -> Floats:
    """Fill and mark the gaps, and scale each column, all by the training rows."""
    if not numbers.size:
        return numbers
    impute = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    steps = make_pipeline(impute, StandardScaler()) if np.isnan(numbers).any() else StandardScaler()
    return np.asarray(steps.fit(numbers[train]).transform(numbers))


def _side_by_side(indicators: Any, numbers: Floats) -> Any:
    filled = indicators.nnz + numbers.size
    cells = len(numbers) * indicators.shape[1] + numbers.size
    if filled >= _DENSE_FROM * cells:
        return np.hstack([indicators.toarray(), numbers])
    return sparse.hstack([indicators, sparse.csr_matrix(numbers)], format="csr")


def boosted_scores(
    matrix: Floats, is_category: Bools, classes: Ints, weights: Floats, folds: Folds, seed: int
) -> Floats:
    """The boosted probe's probabilities, by row and class."""
    levels = matrix[:, is_category]
    if is_category.any():
        levels = OrdinalEncoder(max_categories=_MAX_LEVELS).fit_transform(levels)
    numbers = matrix[:, ~is_category]
    numbers = np.where(np.isnan(numbers), _MISSING_NUMBER, numbers)
    scores = np.zeros((len(classes), classes.max() + 1))
    for train, test in folds:
        inputs = np.column_stack([levels, *(_binned(column, train) for column in numbers.T)])
        model = HistGradientBoostingClassifier(
            max_iter=40,
            max_depth=4,
            learning_rate=0.15,
            l2_regularization=1.0,
            early_stopping=False,
            # The categories stand first.
            categorical_features=np.sort(is_category)[::-1],
            random_state=seed,
        )
        model.fit(inputs[train], classes[train], sample_weight=weights[train])
        scores[test] = model.predict_proba(inputs[test])
    return scores


def _binned(values: Floats, train: Ints) -> Floats:
    """Replace a number that has many values by its quantile among the training rows.

    scikit-learn would do so itself, but with weights it sorts the column again for every bin.
    """
    known = np.sort(values[train])
    if len(np.unique(known)) <= _MAX_BINS:
        return values
    percents = np.linspace(0, 100, _MAX_BINS + 1)[1:-1]
    edges = np.unique(np.percentile(known, percents, method="averaged_inverted_cdf"))
    return np.searchsorted(edges, values).astype(float)
