"""What an estimate rests on: a metric's values over the members of one group.

Whole rows with yes-or-no values give a `Share`, which has exact tests and fractions. Weighted rows
give a `WeightedShare`, and amounts a `Mean`. A `ProbableRate` comes from a fit of several groups.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from evenhand.records import Bools, Floats, Ints
from evenhand.stats.intervals import standard_error
from evenhand.stats.probable import ProbableRate
from evenhand.stats.weighted import (
    WeightedShare,
    WeightSums,
    as_fraction,
    effective_size,
    shares_up_to,
)


@dataclass(frozen=True)
class Members:
    """A group's rows, and how much each counts."""

    rows: Ints
    # None where every row counts once.
    weights: Floats | None = None
    # The weight of every row, member or not. It tells what a member who was not drawn might weigh.
    all_weights: Floats | None = field(default=None, repr=False)
    # The last cells that were counted, and their counts. A group's rates share them.
    _counted_cells: list[Ints] = field(default_factory=list, init=False, repr=False)

    @classmethod
    def of(cls, is_member: Bools, weights: Floats | None = None) -> Self:
        """Gather a group from a mask over all rows, and their weights."""
        if weights is None:
            return cls(np.flatnonzero(is_member))
        rows = np.flatnonzero(is_member * weights)
        return cls(rows, np.asarray(weights[rows], dtype=float), weights)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def total_weight(self) -> float:
        return float(len(self.rows) if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.rows)) if self.weights is None else self.weights

    @property
    def effective_rows(self) -> float:
        """The number of rows, or with weights Kish's effective number."""
        return len(self.rows) if self.weights is None else effective_size(self.weights)

    def where(self, is_kept: Bools) -> "Members":
        """Keep the members that a mask over all rows marks."""
        kept = is_kept[self.rows]
        if kept.all():
            return self
        weights = None if self.weights is None else self.weights[kept]
        return Members(self.rows[kept], weights, self.all_weights)

    def typical_weight(self, is_of_kind: Bools) -> float:
        """What a row of some kind is likely to weigh, going by all rows. 0 if there is none."""
        if self.all_weights is None:
            return WeightSums.of(self.where(is_of_kind).row_weights).typical
        return WeightSums.of(self.all_weights[is_of_kind]).typical

    def cell_counts(self, table: "MetricByCell") -> Ints:
        """Count the members in each of the table's cells, whatever their weights."""
        if not self._counted_cells or self._counted_cells[0] is not table.cells:
            counts = np.bincount(table.cells[self.rows], minlength=len(table.values))
            self._counted_cells[:] = [table.cells, counts]
        return self._counted_cells[1]


@dataclass(frozen=True)
class MetricByCell:
    """A metric that depends only on which of a few cells a row falls in."""

    # Each row's cell.
    cells: Ints
    # By cell: the metric's value, and whether the cell's rows count.
    values: Bools | Floats
    counted: Bools


@dataclass(frozen=True)
class Metric:
    """A value for each row, and the rows that count. Yes-or-no values make a rate."""

    values: Bools | Floats
    # None where every row counts.
    counted: Bools | None = None
    table: MetricByCell | None = None

    @classmethod
    def of_cells(cls, table: MetricByCell) -> Self:
        return cls(table.values[table.cells], table.counted[table.cells], table)

    def among(self, members: Members) -> Members:
        """Keep the members that count towards the metric."""
        return members if self.counted is None else members.where(self.counted)

    def rows_among(self, members: Members) -> int:
        """Count those members, without gathering them."""
        if self.counted is None:
            return len(members)
        if self.table is not None:
            return int(members.cell_counts(self.table) @ self.table.counted)
        return int(np.count_nonzero(self.counted[members.rows]))


class Share(NamedTuple):
    """The evidence behind a rate of whole rows."""

    events: int
    rows: int

    @property
    def value(self) -> float:
        return self.events / self.rows

    @property
    def exact(self) -> Fraction:
        return Fraction(self.events, self.rows)

    @property
    def complement(self) -> "Share":
        """The rate of the opposite event, such as declines for approvals."""
        return Share(self.rows - self.events, self.rows)

    @property
    def effective_rows(self) -> int:
        return self.rows

    @property
    def effective_counts(self) -> tuple[int, int]:
        return self


class KnownRate(NamedTuple):
    """A saved rate that no counts give. It can be compared with another, but not tested."""

    value: float
    rows: int

    @property
    def exact(self) -> Fraction:
        return as_fraction(self.value)

    @property
    def complement(self) -> "KnownRate":
        return KnownRate(1 - self.value, self.rows)


@dataclass(frozen=True)
class Mean:
    """The evidence behind a weighted mean."""

    values: Bools | Floats
    weights: Floats

    @property
    def rows(self) -> int:
        return len(self.values)

    @cached_property
    def numbers(self) -> Floats:
        return np.asarray(self.values, dtype=float)

    @cached_property
    def value(self) -> float:
        return float(np.average(self.numbers, weights=self.weights))

    @property
    def exact(self) -> Fraction:
        return Fraction(self.value)

    @property
    def complement(self) -> "Mean":
        """The rate of the opposite event, where the values are yes or no."""
        return Mean(np.logical_not(self.values), self.weights)

    @cached_property
    def standard_error(self) -> float:
        return standard_error(self.numbers, self.weights)

    @cached_property
    def effective_rows(self) -> float:
        """Kish's effective size, which is under `rows` where the weights differ."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    @property
    def effective_counts(self) -> tuple[float, float]:
        """The total and the rows of an unweighted sample that would be about as precise."""
        return self.value * self.effective_rows, self.effective_rows

    @property
    def deviation(self) -> float:
        """The sample standard deviation that goes with the standard error."""
        return self.standard_error * self.effective_rows / math.sqrt(self.effective_rows - 1)


Evidence: TypeAlias = Share | WeightedShare | ProbableRate | Mean
Figure: TypeAlias = Evidence | KnownRate


def observe(metric: Metric, members: Members) -> Evidence:
    """Collect a metric's values over one group."""
    table = metric.table
    if table is not None and table.values.dtype == bool and members.weights is None:
        counts = members.cell_counts(table)[table.counted]
        return Share(int(counts @ table.values[table.counted]), int(counts.sum()))
    counted = metric.among(members)
    values = metric.values[counted.rows]
    if counted.weights is not None and values.dtype == bool:
        return _weighted_share(metric, counted)
    if counted.weights is not None:
        return Mean(values, counted.weights)
    if values.dtype == bool:
        return Share(int(np.count_nonzero(values)), len(values))
    return Mean(values, np.ones(len(values)))


def _weighted_share(metric: Metric, counted: Members) -> WeightedShare:
    is_event = np.asarray(metric.values, dtype=bool)
    share = WeightedShare.of(is_event[counted.rows], counted.row_weights)
    if not share.is_rare:
        return share
    are_events_rarer = share.events.effective_rows < share.others.effective_rows
    is_rarer_kind = is_event == are_events_rarer
    if metric.counted is not None:
        is_rarer_kind &= metric.counted
    return share._replace(unseen_weight=counted.typical_weight(is_rarer_kind))


def observe_up_to(scores: Floats, limits: Floats, members: Members) -> list[Evidence]:
    """Collect, for each limit, the rate at which a group's scores are at most that."""
    if members.weights is not None:
        return [*shares_up_to(scores[members.rows], members.weights, limits)]
    counts = np.searchsorted(np.sort(scores[members.rows]), limits, side="right")
    return [Share(count, len(members)) for count in counts.tolist()]
