"""Attribution for a model that can only be asked, within a budget of questions."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.drivers.results import AttributionMethod
from evenhand.attribution.method import (
    BACKGROUND_ROWS,
    STAGE,
    USUAL_ROWS,
    Attributions,
    evenly_spaced,
)
from evenhand.attribution.ranking import ranking_of
from evenhand.attribution.scorer import scorer_of
from evenhand.attribution.settling import TYPICAL_ROWS, Settler, typical_gains
from evenhand.attribution.walks import FIRST_ROWS, Walks, walks_from
from evenhand.records import Bools, Floats, Record
from evenhand.runtime.execution import Executor
from evenhand.subject.subject import Subject

# The most made-up rows that the model is asked about: for every row's first walks, for the walks
# of the declined rows in all, and for those of the typical rows.
FIRST_QUERIES = 2_000_000
SETTLING_QUERIES = 3_000_000
_TYPICAL_QUERIES = 160_000
_FEWEST_ROWS = 250
_CHUNK_ROWS = 250
# Other processes are worth starting for more queries than this.
_SPREAD_FROM_QUERIES = 300_000


class Attributed(Record):
    values: list[list[float]]
    for_reasons: list[list[float]]
    is_settled: list[bool]


class TypicalGains(Record):
    gains: list[list[list[float]]]


def queries_a_row(feature_count: int, background_rows: int = FIRST_ROWS) -> int:
    """The most made-up rows on the walks to one row, there and back."""
    return 2 * feature_count * background_rows


def sampled_rows(feature_count: int) -> int:
    """The rows that are attributed by default."""
    affordable = FIRST_QUERIES // queries_a_row(feature_count)
    return min(max(affordable, _FEWEST_ROWS), USUAL_ROWS)


@dataclass(frozen=True)
class SampledAttributor:
    subject: Subject
    # Why the values are not exact. It completes a sentence that ends in 'because'.
    reason: str

    @property
    def method(self) -> AttributionMethod:
        return AttributionMethod(
            unit=self._walks.scorer.unit,
            background_rows=min(FIRST_ROWS, len(self._walks)),
            why_sampled=self.reason,
            most_background_rows=self._most_background_rows,
        )

    @property
    def affordable_rows(self) -> int:
        return sampled_rows(self._feature_count)

    def attribute(
        self, rows: Floats, executor: Executor, needs_reasons: Bools | None = None
    ) -> Attributions:
        """Attribute the rows in chunks, which workers can share."""
        if needs_reasons is None:
            needs_reasons = np.zeros(len(rows), dtype=bool)
        first = self._walks.part(0, FIRST_ROWS)
        settler = self._settler(executor) if needs_reasons.any() else None
        settled_by = settler and (settler.ranking, settler.most_rows)
        chunks = np.array_split(np.arange(len(rows)), max(math.ceil(len(rows) / _CHUNK_ROWS), 1))
        chunked = [(rows[chunk], needs_reasons[chunk]) for chunk in chunks]
        parts = executor.map(
            STAGE,
            _attribute_chunk,
            [(first, settler, *chunk) for chunk in chunked],
            Attributed,
            keys=[(self.subject.fingerprint, settled_by, *chunk) for chunk in chunked],
            spread=len(rows) * queries_a_row(self._feature_count) > _SPREAD_FROM_QUERIES,
        )
        shape = (-1, self._feature_count)
        return Attributions(
            np.reshape([row for part in parts for row in part.values], shape),
            np.reshape([row for part in parts for row in part.for_reasons], shape),
            np.array([one for part in parts for one in part.is_settled], dtype=bool),
        )

    @property
    def _feature_count(self) -> int:
        return len(self.subject.schema.features)

    @cached_property
    def _walks(self) -> Walks:
        affordable = _TYPICAL_QUERIES // (TYPICAL_ROWS * queries_a_row(self._feature_count, 1))
        size = min(max(affordable, FIRST_ROWS), BACKGROUND_ROWS)
        return walks_from(evenly_spaced(self.subject.matrix, size), scorer_of(self.subject))

    @property
    def _most_background_rows(self) -> int:
        """Each declined row's equal share of the budget, so that it fares the same when alone."""
        approved = self.subject.decisions.approved
        declined = 0 if approved is None else int((~approved).sum())
        # A sample takes the two sides of the decision about equally, while both have rows left.
        others = min(len(self.subject.frame) - declined, self.affordable_rows // 2)
        sharing = min(max(declined, 1), self.affordable_rows - others)
        share = SETTLING_QUERIES // (sharing * queries_a_row(self._feature_count, 1))
        return min(max(share, FIRST_ROWS), len(self._walks))

    def _settler(self, executor: Executor) -> Settler:
        walks = self._walks
        typical = executor.cached(
            self.subject.fingerprint,
            TypicalGains,
            lambda: TypicalGains(gains=typical_gains(walks).tolist()),
        )
        gains = np.array(typical.gains)
        return Settler(
            walks=walks,
            ranking=ranking_of(self.subject),
            most_rows=self._most_background_rows,
            coverage=len(walks) / min(len(self.subject.matrix), BACKGROUND_ROWS),
            typical_errors=gains - gains.mean(axis=1, keepdims=True),
        )


def _attribute_chunk(
    first: Walks, settler: Settler | None, rows: Floats, needs_reasons: Bools
) -> Attributed:
    gains = first.gains(rows)
    values = gains.mean(axis=1).tolist()
    if settler is None:
        return Attributed(values=values, for_reasons=[], is_settled=[])
    finer, is_settled = settler(rows[needs_reasons], gains[needs_reasons])
    return Attributed(values=values, for_reasons=finer.tolist(), is_settled=is_settled.tolist())
