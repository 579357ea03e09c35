"""Inputs that are a product, ratio, sum or difference of a number and one other column.

Columns are compared by their ranks, so a scale, a logarithm or an outlier hides nothing.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.records import Floats

_OPERATIONS = (np.multiply, np.divide, np.add, np.subtract)
_SAMPLE_ROWS = 500
# With fewer values or rows, ranks could agree by chance.
_MIN_VALUES = 10
_MIN_ROWS = 20
# Shares of the variance of an input's ranks. The formula may leave a little, for rounding.
_MAX_LEFT_BY_FORMULA = 0.02
_MIN_LEFT_BY_PARTNER = 0.005
# The partner alone must leave this many times more than the formula does.
_MIN_GAIN = 20


def arithmetic_partners(
    frame: pd.DataFrame, attribute: str, inputs: Sequence[str]
) -> dict[str, list[str]]:
    """The inputs that are arithmetic on the attribute, each with the columns that complete it."""
    step = math.ceil(len(frame) / _SAMPLE_ROWS)
    numbers = frame.iloc[::step].select_dtypes(["number", "bool"], exclude="timedelta")
    if attribute not in numbers.columns:
        return {}
    numbers = numbers.astype(float)
    partners = numbers.drop(columns=attribute)
    varied = partners.columns[partners.nunique() >= _MIN_VALUES]
    candidates = [name for name in inputs if name in varied]
    if not candidates:
        return {}

    candidate_ranks = _ranks(partners[candidates].to_numpy())
    left_by_partner = _unexplained(candidate_ranks, _ranks(partners.to_numpy()))
    allowed = np.minimum(_MAX_LEFT_BY_FORMULA, left_by_partner / _MIN_GAIN)
    fits = np.zeros(allowed.shape, dtype=bool)
    for operation in _OPERATIONS:
        with np.errstate(all="ignore"):
            formulas = operation(partners.to_numpy(), numbers[[attribute]].to_numpy())
        fits |= _unexplained(candidate_ranks, _ranks(formulas)) <= allowed
    fits &= left_by_partner >= _MIN_LEFT_BY_PARTNER
    return {
        name: list(partners.columns[fits_with])
        for name, fits_with in zip(candidates, fits, strict=True)
        if fits_with.any()
    }


def _ranks(columns: Floats) -> Floats:
    """Each column's ranks, with NaN where a value is missing or infinite."""
    finite = np.where(np.isfinite(columns), columns, np.nan)
    return pd.DataFrame(finite).rank().to_numpy()


def _unexplained(first: Floats, second: Floats) -> Floats:
    """One less the squared correlation, for each column of `first` with each of `second`.

    Each pair is judged on the rows that have both. It is NaN where those are too few or all alike.
    """
    in_first = np.isfinite(first).astype(float)
    in_second = np.isfinite(second).astype(float)
    first = np.nan_to_num(first)
    second = np.nan_to_num(second)
    rows = in_first.T @ in_second
    first_sum = first.T @ in_second
    second_sum = in_first.T @ second
    covariance = rows * (first.T @ second) - first_sum * second_sum
    first_variance = rows * (first.T**2 @ in_second) - first_sum**2
    second_variance = rows * (in_first.T @ second**2) - second_sum**2
    with np.errstate(all="ignore"):
        explained = covariance**2 / (first_variance * second_variance)
    return np.where(rows >= _MIN_ROWS, 1 - explained, np.nan)
