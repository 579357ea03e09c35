"""Resamples that several figures of the same rows share, so that they vary together."""

import numpy as np

from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.estimator import estimate
from evenhand.stats.evidence import Members, Metric, MetricByCell, observe
from evenhand.stats.intervals import RESAMPLES

# Added to each cell's count, so that what was never seen can still occur in a resample.
_SMOOTHING = 0.5


class GroupEstimator:
    """Estimates any metric of one group. Rates over the same cells share their resamples."""

    def __init__(self, members: Members, rng: np.random.Generator) -> None:
        self._members = members
        self._rng = rng
        self._resampled_counts: Floats | None = None

    def estimate(self, metric: Metric) -> Estimate | None:
        """Give the metric its 95% interval. Returns None where no row counts."""
        table = metric.table
        members = self._members
        if table is None or metric.rows_among(members) == 0:
            return estimate(observe(metric, members), self._rng)
        if members.weights is not None:
            return self._weighted(metric, table)
        counts = members.cell_counts(table)[table.counted]
        values = table.values[table.counted]
        if values.dtype == bool:
            return intervals.rate(int(counts @ values), int(counts.sum()), self._rate_draws(table))
        draws = _smoothed_shares(counts, self._rng) @ values
        return intervals.percentile(counts @ values / counts.sum(), draws, "smoothed bootstrap")

    def _weighted(self, metric: Metric, table: MetricByCell) -> Estimate | None:
        evidence = observe(metric, self._members)
        if table.values.dtype == bool:
            return estimate(evidence, self._rng)
        shares = _smoothed_weighted_shares(table, metric.among(self._members), self._rng)
        draws = shares @ table.values[table.counted]
        return intervals.percentile(evidence.value, draws, "smoothed bootstrap")

    def _rate_draws(self, table: MetricByCell) -> Floats:
        """Draw the cells' counts directly, since resampling rows changes nothing else."""
        if self._resampled_counts is None:
            size = len(self._members)
            shares = self._members.cell_counts(table) / size
            self._resampled_counts = self._rng.multinomial(size, shares, RESAMPLES).astype(float)
        events = self._resampled_counts @ (table.values * table.counted)
        rows = self._resampled_counts @ table.counted
        with np.errstate(invalid="ignore"):
            return np.asarray(events / rows)


def joint_means(
    values: Floats, members: Members, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return each column's mean over a group, and draws of them all from the same resamples."""
    size = len(members)
    values = values[members.rows]
    weights = np.ones(size) if members.weights is None else members.weights
    means = np.average(values, axis=0, weights=weights)
    if size > intervals.LARGE:
        influence = (values - means) * (weights / weights.sum())[:, None]
        covariance = influence.T @ influence
        return means, rng.multivariate_normal(
            means, covariance, RESAMPLES, method="eigh", check_valid="ignore"
        )
    resampled = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES) * weights
    return means, resampled @ values / resampled.sum(axis=1, keepdims=True)


def paired_rate_draws(
    before: Bools | Floats, after: Bools | Floats, members: Members, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw a group's rate under each of two models, from the same resamples."""
    if members.weights is not None:
        _, draws = joint_means(np.column_stack([before, after]).astype(float), members, rng)
        return draws[:, 0], draws[:, 1]
    cells = (2 * before[members.rows] + after[members.rows]).astype(int)
    _, only_after, only_before, both = _smoothed_shares(np.bincount(cells, minlength=4), rng).T
    return only_before + both, only_after + both


def difference_draws(
    before: Metric, after: Metric, members: Members, rng: np.random.Generator
) -> Floats:
    """Draw the change in a group's figure from one model to another, pairing the rows."""
    if before.values.dtype == bool:
        before_draws, after_draws = paired_rate_draws(before.values, after.values, members, rng)
        return after_draws - before_draws
    changes = np.subtract(after.values[members.rows], before.values[members.rows], dtype=float)
    return intervals.resampled_means(changes, rng, members.weights)


def _smoothed_shares(counts: Ints, rng: np.random.Generator) -> Floats:
    """Draw each cell's share of the rows, by resample and cell."""
    size = counts.sum()
    smoothed = counts + _SMOOTHING
    return np.asarray(rng.multinomial(size, smoothed / smoothed.sum(), RESAMPLES) / size)


def _smoothed_weighted_shares(
    table: MetricByCell, members: Members, rng: np.random.Generator
) -> Floats:
    """The same by weight. A cell's total is a gamma variable with its design-based variance."""
    weights = members.row_weights
    cells = table.cells[members.rows]
    counted = np.flatnonzero(table.counted)
    by_cell = [members.typical_weight(table.cells == cell) for cell in counted]
    unseen = np.array([weight or max(by_cell) for weight in by_cell])
    totals = np.bincount(cells, weights, len(table.values))[counted] + _SMOOTHING * unseen
    squares = np.bincount(cells, weights**2, len(table.values))[counted] + _SMOOTHING * unseen**2
    draws = rng.gamma(totals**2 / squares, squares / totals, (RESAMPLES, len(totals)))
    return np.asarray(draws / draws.sum(axis=1, keepdims=True))
