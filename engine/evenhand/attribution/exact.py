"""Exact attribution for tree and additive models, within a budget of work."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import partial

import numpy as np

from evenhand.analyses.drivers.results import AttributionMethod
from evenhand.attribution.method import (
    BACKGROUND_ROWS,
    STAGE,
    USUAL_ROWS,
    Attributions,
    evenly_spaced,
)
from evenhand.attribution.scale import additive_scale
from evenhand.attribution.scorer import Scorer
from evenhand.attribution.trees import Progress, TreeParts, cells_by_feature
from evenhand.exact.form import FeatureSum, Lowered, UnsupportedError
from evenhand.records import Bools, Floats
from evenhand.runtime.execution import Executor

# In the steps of `TreeParts`. On one core this is about half a minute.
MAX_WORK = 20e9
# Rows times features. Each takes 8 bytes, a few times over.
MAX_VALUES = 20_000_000


@dataclass(frozen=True)
class SumParts:
    """Divides a sum among the features: each gets its term, less that term's mean."""

    lowered: Lowered
    body: FeatureSum
    factors: Floats
    background: Floats

    def __call__(self, rows: Floats, progress: Progress) -> Floats:
        return np.asarray(self._terms(rows) - self._terms(self.background).mean(axis=0))

    def _terms(self, rows: Floats) -> Floats:
        terms = np.nan_to_num(rows) * (self.body.slopes @ self.factors)
        for feature, cells in enumerate(self.lowered.cells):
            table = self.body.tables[feature] @ self.factors
            terms[:, feature] += table[cells.locate(rows[:, feature])]
        return np.asarray(terms)


@dataclass(frozen=True)
class ExactAttributor:
    parts: SumParts | TreeParts
    method: AttributionMethod
    affordable_rows: int

    def attribute(
        self, rows: Floats, executor: Executor, needs_reasons: Bools | None = None
    ) -> Attributions:
        values = self.parts(rows, partial(executor.progress, STAGE))
        for_reasons = values[:0] if needs_reasons is None else values[needs_reasons]
        return Attributions(values, for_reasons, np.ones(len(for_reasons), dtype=bool))


def exact_attributor(lowered: Lowered, scorer: Scorer, matrix: Floats) -> ExactAttributor:
    """Ready the attribution against the data's `matrix`, or raise UnsupportedError."""
    background = evenly_spaced(matrix, BACKGROUND_ROWS)
    scale = additive_scale(lowered.head, lowered.raw(background), scorer)
    method = AttributionMethod(unit=scale.unit, background_rows=len(background))
    most_rows = min(len(matrix), max(MAX_VALUES // matrix.shape[1], USUAL_ROWS))
    body = lowered.body
    if isinstance(body, FeatureSum):
        sums = SumParts(lowered, body, scale.factors, background)
        return ExactAttributor(sums, method, most_rows)

    background_cells = cells_by_feature(lowered.cells, background)
    parts = TreeParts(body.trees, body.values @ scale.factors, lowered.cells, background_cells)
    fewest_rows = min(len(matrix), USUAL_ROWS)
    if parts.least_work(fewest_rows) > MAX_WORK or parts.work(fewest_rows) > MAX_WORK:
        raise UnsupportedError("its trees are too many and too deep for the budget of work")
    affordable = bisect_right(range(1, most_rows + 1), MAX_WORK, key=parts.work)
    return ExactAttributor(parts, method, affordable)
