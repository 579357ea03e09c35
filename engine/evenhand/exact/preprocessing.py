"""Running a model's fitted preprocessing on chosen values of each feature."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.data.schema import Schema
from evenhand.errors import cause
from evenhand.exact.columns import trace
from evenhand.exact.form import UnsupportedError
from evenhand.exact.origins import Column, Shape
from evenhand.models.blackbox import Model
from evenhand.records import Floats

_BATCH = 50_000


@dataclass(frozen=True)
class Preprocessing:
    """The steps that turn the user's features into the columns that the model's core reads."""

    model: Model
    schema: Schema
    steps: Sequence[Any]
    # Rows that the model accepts. The first supplies the features that are not being probed.
    sample: Floats
    sparse_is_missing: bool = False

    @cached_property
    def columns(self) -> list[Column]:
        """Where each column that leaves the last step comes from."""
        columns = [Column(self.schema.index_of(name)) for name in self.model.inputs]
        rows: Any = self.model.argument(self.schema.decode(self.sample[:2]))
        with _running_steps():
            for step in self.steps:
                rows, columns = trace(step, rows, columns)
        return columns

    @cached_property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.transform(self.sample[:2], self.steps)))

    def columns_of(self, feature: int) -> list[int]:
        """The indices of the columns that come from the feature."""
        return [index for index, column in enumerate(self.columns) if column.feature == feature]

    def has_shape(self, feature: int, *shapes: Shape) -> bool:
        """Whether any of the feature's columns has one of the shapes."""
        return any(self.columns[index].shape in shapes for index in self.columns_of(feature))

    def cuts_of(self, feature: int) -> Floats:
        """The values of the feature at which any of its binned columns may change."""
        return np.unique(
            [cut for index in self.columns_of(feature) for cut in self.columns[index].cuts]
        )

    def transform(self, matrix: Floats, steps: Sequence[Any]) -> Any:
        rows: Any = self.model.argument(self.schema.decode(matrix))
        with _running_steps():
            for step in steps:
                if step is not None and step != "passthrough":
                    rows = step.transform(rows)
        return rows

    def probe(self, values: Sequence[Floats]) -> list[Floats]:
        """Each feature's own columns at each of its values. One row probes them all."""
        batches = [
            self._probe_batch([feature_values[start : start + _BATCH] for feature_values in values])
            for start in range(0, _row_count(values), _BATCH)
        ]
        return [np.concatenate(tables) for tables in zip(*batches, strict=True)]

    def _probe_batch(self, values: Sequence[Floats]) -> list[Floats]:
        matrix = np.tile(self.sample[0], (_row_count(values), 1))
        for feature, feature_values in enumerate(values):
            matrix[: len(feature_values), feature] = feature_values
        rows = self.transform(matrix, self.steps)
        if sparse.issparse(rows):
            rows = sparse.csc_array(cast(Any, rows))
        return [
            self._numbers(rows, len(feature_values), self.columns_of(feature))
            for feature, feature_values in enumerate(values)
        ]

    def _numbers(self, rows: Any, row_count: int, columns: list[int]) -> Floats:
        """Some columns of the first rows of an array, a sparse matrix or a frame, as floats."""
        if row_count == 0 or not columns:
            return np.empty((row_count, len(columns)))
        if sparse.issparse(rows):
            stored = cast(Any, rows)[:, columns][:row_count].tocoo()
            numbers = np.full(stored.shape, np.nan if self.sparse_is_missing else 0.0)
            numbers[stored.row, stored.col] = stored.data
            return numbers
        if isinstance(rows, pd.DataFrame):
            return np.column_stack([_as_numbers(rows.iloc[:row_count, index]) for index in columns])
        return np.asarray(rows)[:row_count, columns].astype(float)


def _row_count(values: Sequence[Floats]) -> int:
    """The rows that it takes to try every feature's values. Steps refuse an empty table."""
    return max(1, *map(len, values))


@contextmanager
def _running_steps() -> Iterator[None]:
    """Run the user's own steps, which may warn of made-up values or raise anything at them."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except UnsupportedError:
        raise
    except Exception as error:
        raise UnsupportedError(
            f"its steps could not be run on made-up values ({cause(error)})"
        ) from None


def _as_numbers(column: "pd.Series[Any]") -> Floats:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.where(column.isna(), np.nan, column.cat.codes)
    return column.to_numpy(float, na_value=np.nan)
