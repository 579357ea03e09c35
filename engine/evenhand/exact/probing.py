"""Finding each feature's cells by running the fitted preprocessing over its values.

Asking the real steps, and not restating their arithmetic, keeps every rounding as it is.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.data.schema import Feature, Schema
from evenhand.errors import cause
from evenhand.exact.columns import Column, Shape, trace
from evenhand.exact.form import Cells, Domain, UnsupportedError
from evenhand.exact.ladder import between
from evenhand.models.blackbox import Model
from evenhand.records import Floats

# A feature that must be tried at every value may have this many.
MAX_GRID = 5_000_000
_BATCH = 50_000
_NOTHING = np.empty(0)


@dataclass(frozen=True)
class Preprocessing:
    model: Model
    schema: Schema
    steps: Sequence[Any]
    # Rows that the model accepts. The first supplies the features that are not being probed.
    sample: Floats
    sparse_is_missing: bool = False

    @cached_property
    def columns(self) -> list[Column]:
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
        return [place for place, column in enumerate(self.columns) if column.feature == feature]

    def transform(self, matrix: Floats, steps: Sequence[Any]) -> Any:
        rows: Any = self.model.argument(self.schema.decode(matrix))
        with _running_steps():
            for step in steps:
                rows = rows if step is None or step == "passthrough" else step.transform(rows)
        return rows

    def at(self, values: Sequence[Floats]) -> list[Floats]:
        """For each feature, its own columns at each of its values. One row probes them all."""
        parts: list[list[Floats]] = [[] for _ in values]
        for start in range(0, max(1, *map(len, values)), _BATCH):
            batches = [column[start : start + _BATCH] for column in values]
            matrix = np.tile(self.sample[0], (max(1, *map(len, batches)), 1))
            for feature, batch in enumerate(batches):
                matrix[: len(batch), feature] = batch
            rows = self.transform(matrix, self.steps)
            rows = sparse.csc_array(cast(Any, rows)) if sparse.issparse(rows) else rows
            for feature, batch in enumerate(batches):
                parts[feature].append(self._numbers(rows, len(batch), self.columns_of(feature)))
        return [np.concatenate(part) for part in parts]

    def _numbers(self, rows: Any, count: int, places: list[int]) -> Floats:
        if count == 0 or not places:
            return np.empty((count, len(places)))
        if sparse.issparse(rows):
            stored = cast(Any, rows)[:, places][:count].tocoo()
            numbers = np.full(stored.shape, np.nan if self.sparse_is_missing else 0.0)
            numbers[stored.row, stored.col] = stored.data
            return numbers
        if isinstance(rows, pd.DataFrame):
            return np.column_stack([_as_numbers(rows.iloc[:count, place]) for place in places])
        return np.asarray(rows)[:count, places].astype(float)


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


def every_value(feature: Feature, domain: Domain, seen: Floats) -> Floats:
    """The feature's grid, and any values in `seen` that lie off it."""
    per_unit, step = 10.0 ** max(feature.decimals, 0), 10.0 ** max(-feature.decimals, 0)
    first, last = np.floor(domain.low * per_unit / step), np.ceil(domain.high * per_unit / step)
    if last - first > MAX_GRID:
        raise UnsupportedError(
            f"'{feature.name}' passes through a curved or custom step and has too many values to "
            "try them all"
        )
    values = np.union1d(np.arange(first, last + 1) * step / per_unit, seen[~np.isnan(seen)])
    return values[(domain.low <= values) & (values <= domain.high)]


def find_cells(
    preprocessing: Preprocessing,
    domains: Sequence[Domain],
    signature: Callable[[int, Floats], Floats],
    exhaustive: Sequence[bool],
) -> list[Cells]:
    """Cut each feature wherever `signature` of its columns changes.

    Unless a feature is tried at every value, equal signatures at two values must mean that
    nothing changes between them.
    """
    features = preprocessing.schema.features
    values = list(_first_probes(preprocessing, domains, exhaustive))
    marks = [signature(at, rows) for at, rows in enumerate(preprocessing.at(values))]
    while True:
        middles = []
        for at, (feature, domain) in enumerate(zip(features, domains, strict=True)):
            changes = _changes(marks[at])
            low, high = values[at][changes], values[at][changes + 1]
            middle = between(low, high, domain.is_whole)
            is_settled = feature.is_category or exhaustive[at]
            middles.append(_NOTHING if is_settled else middle[(low < middle) & (middle < high)])
        if not any(map(len, middles)):
            break
        for at, rows in enumerate(preprocessing.at(middles)):
            merged = np.concatenate([values[at], middles[at]])
            order = np.argsort(merged)
            mark = np.concatenate([marks[at], signature(at, rows)])[order]
            changes = _changes(mark)
            # Only the ends, and the two sides of each change, say anything.
            kept = np.unique([0, *changes, *(changes + 1), len(order) - 1])
            if len(middles[at]):
                values[at], marks[at] = merged[order][kept], mark[kept]

    cells = []
    for feature, domain, tried, mark, is_grid_only in zip(
        features, domains, values, marks, exhaustive, strict=True
    ):
        changes = np.arange(len(tried) - 1) if feature.is_category else _changes(mark)
        starts, ends = np.r_[tried[:1], tried[changes + 1]], np.r_[tried[changes], tried[-1:]]
        cells.append(Cells(starts, ends, domain.has_missing, is_grid_only))
    return cells


def columns_by_cell(preprocessing: Preprocessing, cells: Sequence[Cells]) -> list[Floats]:
    """For each feature, its columns in each cell. Without a missing value, cell 0 is a copy."""
    return preprocessing.at(
        [np.r_[[np.nan] if one.has_missing else one.starts[:1], one.starts] for one in cells]
    )


def is_shaped(preprocessing: Preprocessing, feature: int, *shapes: Shape) -> bool:
    return any(
        preprocessing.columns[at].shape in shapes for at in preprocessing.columns_of(feature)
    )


def _first_probes(
    preprocessing: Preprocessing, domains: Sequence[Domain], exhaustive: Sequence[bool]
) -> Iterator[Floats]:
    for at, (feature, domain) in enumerate(
        zip(preprocessing.schema.features, domains, strict=True)
    ):
        if feature.is_category:
            yield np.arange(len(feature.categories), dtype=float)
        elif exhaustive[at]:
            yield every_value(feature, domain, preprocessing.sample[:, at])
        else:
            # Any values would do beside the ends; an even spread saves rounds of bisection.
            spread = np.linspace(domain.low, domain.high, 512)
            spread = spread.round() if domain.is_whole else spread
            yield np.unique(np.r_[spread, domain.low, domain.high, 0].clip(domain.low, domain.high))


def _changes(marks: Floats) -> Any:
    same = (marks[1:] == marks[:-1]) | (np.isnan(marks[1:]) & np.isnan(marks[:-1]))
    return np.flatnonzero(~same.all(axis=1))
