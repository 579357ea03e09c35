"""Roughly how long the probes will take."""

from collections.abc import Sequence
from time import thread_time

import numpy as np
from threadpoolctl import threadpool_limits

from evenhand.analyses.proxies import learners
from evenhand.analyses.proxies.probes import FOLDS, SAMPLE_ROWS, affordable_rows, scored_classes

# One fold's fit of one class's trees. Finding a feature's splits takes as long as these many rows.
_SECONDS_A_FIT = 0.03
_SECONDS_A_VALUE = 1.6e-7
_ROWS_A_SPLIT = 2900
# The logistic probe, the intervals and each feature's own figure, over the boosted probe.
_OVERHEAD = 1.25
# Shorter work is not worth a trial.
_TRIED_FROM_SECONDS = 8
_TRIAL_ROWS = 4000
_TRIAL_FEATURES = 100


def probe_seconds(
    row_count: int, feature_count: int, class_counts: Sequence[int], is_sampled: bool
) -> float:
    """The seconds on one core, for attributes with these numbers of classes."""
    seconds = 0.0
    for class_count in class_counts:
        rows = row_count
        if is_sampled:
            rows = min(rows, SAMPLE_ROWS, affordable_rows(feature_count, class_count))
        fits = FOLDS * scored_classes(class_count)
        seconds += _OVERHEAD * fits * _fit_seconds(rows, feature_count)
    if seconds < _TRIED_FROM_SECONDS:
        return seconds
    # The first fit includes setting up.
    trial = min(_trial_seconds(), _trial_seconds())
    return seconds * trial / _fit_seconds(_TRIAL_ROWS, _TRIAL_FEATURES)


def _fit_seconds(row_count: int, feature_count: int) -> float:
    return _SECONDS_A_FIT + _SECONDS_A_VALUE * feature_count * (row_count + _ROWS_A_SPLIT)


def _trial_seconds() -> float:
    """The processor time of one fit to made-up rows, which a busy moment does not distort."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(_TRIAL_ROWS, _TRIAL_FEATURES))
    is_category = np.zeros(_TRIAL_FEATURES, dtype=bool)
    classes = rng.integers(2, size=_TRIAL_ROWS)
    test, train = np.split(np.arange(_TRIAL_ROWS), [_TRIAL_ROWS // FOLDS])
    weights = np.ones(_TRIAL_ROWS)
    with threadpool_limits(1):
        started = thread_time()
        learners.boosted_scores(matrix, is_category, classes, weights, [(train, test)], seed=0)
        return thread_time() - started
