"""Restating a linear model as one term for each of the user's own features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.exact.form import Cells, Domain, FeatureSum, Head, Lowered, UnsupportedError
from evenhand.exact.heads import SINGLE_NOISE
from evenhand.exact.origins import Shape
from evenhand.exact.parts import Linear
from evenhand.exact.preprocessing import Preprocessing
from evenhand.exact.probing import columns_by_cell, find_cells
from evenhand.records import Bools, Floats

# Roundings that a score may go through, beside one for each column.
_EXTRA_ROUNDINGS = 8


def lower_sum(
    linear: Linear, head: Head, preprocessing: Preprocessing, domains: Sequence[Domain]
) -> Lowered:
    columns = preprocessing.columns
    if any(column.feature is None and not column.is_constant for column in columns):
        raise UnsupportedError("it reads a column that is not in the data")
    constants = np.array([column.offset if column.is_constant else 0 for column in columns])
    linear = replace(linear, intercepts=linear.intercepts + constants @ linear.weights)
    exhaustive = [
        preprocessing.has_shape(feature, Shape.MONOTONE, Shape.ARBITRARY)
        for feature in range(len(domains))
    ]
    cells = find_cells(preprocessing, domains, partial(_marks, preprocessing), exhaustive)

    is_single = linear.is_single_precision or _has_single_precision_input(preprocessing)
    epsilon = float(np.finfo(np.float32 if is_single else float).eps)
    precision = (len(columns) + _EXTRA_ROUNDINGS) * epsilon
    if is_single:
        head = replace(head, noise=max(head.noise, SINGLE_NOISE))
    body = _feature_sum(linear, preprocessing, cells, precision)
    return Lowered(cells, body, linear.intercepts, head)


def _is_straight(preprocessing: Preprocessing, feature: int) -> Bools:
    """Which of the feature's columns are straight lines, and so need no table."""
    columns = preprocessing.columns_of(feature)
    if preprocessing.schema.features[feature].is_category:
        return np.zeros(len(columns), dtype=bool)
    shapes = np.array([preprocessing.columns[column].shape for column in columns])
    return np.asarray(shapes == Shape.AFFINE)


def _marks(preprocessing: Preprocessing, feature: int, column_values: Floats) -> Floats:
    """The columns that must stay the same throughout a cell: all but the straight lines."""
    return column_values[:, ~_is_straight(preprocessing, feature)]


def _has_single_precision_input(preprocessing: Preprocessing) -> bool:
    features = preprocessing.schema.features
    return any(dtype == np.float32 for feature in features for dtype in feature.dtypes.values())


def _feature_sum(
    linear: Linear, preprocessing: Preprocessing, cells: Sequence[Cells], precision: float
) -> FeatureSum:
    """Weigh each feature's columns. A straight line is a slope, with its offset in the table."""
    tables = []
    slopes = []
    fixed_size = np.abs(linear.intercepts)
    for feature, by_cell in enumerate(columns_by_cell(preprocessing, cells)):
        indices = preprocessing.columns_of(feature)
        is_straight = _is_straight(preprocessing, feature)
        column_slopes = np.array([preprocessing.columns[index].slope for index in indices])
        column_offsets = np.array([preprocessing.columns[index].offset for index in indices])
        # A missing value is not on the line, so its cell keeps what the steps made of it.
        first_on_line = 1 if cells[feature].has_missing else 0
        by_cell[first_on_line:, is_straight] = column_offsets[is_straight]
        if not np.isfinite(by_cell).all():
            name = preprocessing.schema.features[feature].name
            raise UnsupportedError(f"its steps give no number for some values of '{name}'")

        weights = linear.weights[indices]
        tables.append(by_cell @ weights)
        slopes.append(column_slopes[is_straight] @ weights[is_straight])
        fixed_size = fixed_size + (np.abs(by_cell) @ np.abs(weights)).max(axis=0)
    return FeatureSum(tables, np.array(slopes), precision, float(fixed_size.max()))
