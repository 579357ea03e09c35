"""Restating a linear model as one term for each of the user's own features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.exact.columns import Shape
from evenhand.exact.estimators import Linear
from evenhand.exact.form import Domain, FeatureSum, Head, Lowered, UnsupportedError
from evenhand.exact.heads import SINGLE_NOISE
from evenhand.exact.probing import Preprocessing, columns_by_cell, find_cells, is_shaped
from evenhand.records import Bools, Floats


def lower_sum(
    linear: Linear, head: Head, preprocessing: Preprocessing, domains: Sequence[Domain]
) -> Lowered:
    features, columns = preprocessing.schema.features, preprocessing.columns
    if any(column.feature is None for column in columns):
        raise UnsupportedError("it reads a column that is not in the data")

    def straight(feature: int) -> Bools:
        """Which of the feature's columns are straight lines, and so need no table."""
        shapes = np.array([columns[at].shape for at in preprocessing.columns_of(feature)])
        return np.asarray((shapes == Shape.AFFINE) & (not features[feature].is_category))

    def signature(feature: int, rows: Floats) -> Floats:
        return rows[:, ~straight(feature)]

    places = range(len(features))
    exhaustive = [is_shaped(preprocessing, at, Shape.MONOTONE, Shape.ARBITRARY) for at in places]
    cells = find_cells(preprocessing, domains, signature, exhaustive)

    tables, slopes, size = [], [], np.abs(linear.intercepts)
    for feature, table in enumerate(columns_by_cell(preprocessing, cells)):
        own, is_straight = preprocessing.columns_of(feature), straight(feature)
        weights = linear.weights[own]
        lines = np.array([(columns[at].slope, columns[at].offset) for at in own]).reshape(-1, 2)
        # A missing value has no place on the line, so its cell keeps what the steps made of it.
        table[int(cells[feature].has_missing) :, is_straight] = lines[is_straight, 1]
        if not np.isfinite(table).all():
            raise UnsupportedError(
                f"its steps give no number for some values of '{features[feature].name}'"
            )
        tables.append(table @ weights)
        slopes.append(lines[is_straight, 0] @ weights[is_straight])
        size = size + (np.abs(table) @ np.abs(weights)).max(axis=0)

    dtypes = [dtype for feature in features for dtype in feature.dtypes.values()]
    is_single = linear.is_single_precision or any(dtype == np.float32 for dtype in dtypes)
    precision = (len(columns) + 8) * float(np.finfo(np.float32 if is_single else float).eps)
    body = FeatureSum(tables, np.array(slopes), precision, float(size.max()))
    if is_single:
        head = replace(head, noise=max(head.noise, SINGLE_NOISE))
    return Lowered(cells, body, linear.intercepts, head)
