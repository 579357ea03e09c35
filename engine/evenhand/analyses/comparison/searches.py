"""Changes in the figures that come from two models' counterfactual searches of the same rows."""

import numpy as np

from evenhand.analyses.comparison.paired import change
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.counterfactuals.analysis import CounterfactualAnalysis
from evenhand.analyses.counterfactuals.scores import ROBUSTNESS_MIDPOINT
from evenhand.analyses.groups.results import Group
from evenhand.records import Estimate, Floats
from evenhand.stats import intervals
from evenhand.stats.evidence import Metric
from evenhand.stats.joint import difference_draws
from evenhand.subject.population import Population


def score_changes(
    first: CounterfactualAnalysis, second: CounterfactualAnalysis, rng: np.random.Generator
) -> list[Change]:
    """Estimate the changes in robustness, explainability and the fairness of burden."""
    # The same seed gives both models the same resamples.
    seed = int(rng.integers(2**32))
    rows = len(first.rows)
    draws = {
        "robustness": _robustness_draws(second, seed) - _robustness_draws(first, seed),
        "explainability": _explainability_draws(second, seed) - _explainability_draws(first, seed),
    }
    changes = []
    for name, differences in draws.items():
        before = _value(getattr(first.scores, name))
        after = _value(getattr(second.scores, name))
        changes.append(change(name, before, after, differences, rows))
    for grouping, fairness in first.scores.fairness.items():
        after = _value(second.scores.fairness.get(grouping))
        changes.append(change("fairness", _value(fairness), after, None, rows).about(grouping))
    return changes


def burden_change(
    first: CounterfactualAnalysis,
    second: CounterfactualAnalysis,
    population: Population,
    group: Group,
    rng: np.random.Generator,
) -> Change:
    """Estimate the change in a group's burden."""
    members = population.sampled_members(group.grouping, group.group, first.rows, first.weights)
    draws = None
    if len(members):
        before = Metric(first.by_row.burden)
        after = Metric(second.by_row.burden)
        draws = difference_draws(before, after, members, rng)
    return change("burden", _burden(first, group), _burden(second, group), draws, len(members))


def _burden(search: CounterfactualAnalysis, group: Group) -> float | None:
    by_group = {(entry.grouping, entry.group): entry.burden for entry in search.summary.burdens}
    return _value(by_group[group.grouping, group.group])


def _robustness_draws(search: CounterfactualAnalysis, seed: int) -> Floats:
    distances = _mean_draws(search.by_row.distance, search.weights, seed)
    midpoint = ROBUSTNESS_MIDPOINT * (search.summary.typical_distance or np.nan)
    return 100 / (1 + midpoint / distances)


def _explainability_draws(search: CounterfactualAnalysis, seed: int) -> Floats:
    points = search.by_row.points
    return _mean_draws(points, np.where(np.isnan(points), 0, search.weights), seed)


def _mean_draws(values: Floats, weights: Floats, seed: int) -> Floats:
    """Resample a weighted mean, drawing the same rows for the same seed."""
    values = np.nan_to_num(values)
    if len(values) > intervals.LARGE:
        # Blocks of rows stand in for single ones, which keeps the pairing at a fixed cost.
        blocks = np.random.default_rng(seed).permutation(len(values)) % intervals.LARGE
        totals = np.bincount(blocks, values * weights)
        weights = np.bincount(blocks, weights).astype(float)
        values = totals / weights.clip(1e-300)
    with np.errstate(invalid="ignore"):
        return intervals.resampled_means(values, np.random.default_rng(seed), weights)


def _value(estimate: Estimate | None) -> float | None:
    return None if estimate is None else estimate.value
