"""Differences between two models on the same rows, with intervals that use the pairing."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from evenhand.analyses.comparison.results import Change
from evenhand.records import Bools, Estimate, Floats
from evenhand.stats import intervals
from evenhand.stats.auroc import auroc_difference, binary_auroc
from evenhand.stats.estimator import divide_draws, ratio
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.joint import difference_draws, paired_rate_draws
from evenhand.stats.significance import holm


def change(
    measure: str, before: float | None, after: float | None, draws: Floats | None, rows: int
) -> Change:
    """Record a measure under both models. Without resampled differences it has no interval."""
    difference = None
    if before is not None and after is not None:
        difference = Estimate(value=after - before, low=None, high=None, method="none")
        if draws is not None and np.isfinite(draws).any():
            difference = intervals.percentile(after - before, draws, "paired bootstrap")
    return Change(measure=measure, before=before, after=after, difference=difference, rows=rows)


def metric_change(
    measure: str, before: Metric, after: Metric, members: Members, rng: np.random.Generator
) -> Change:
    """Estimate the change in a rate or mean, for which both models count the same rows."""
    counted = before.among(members)
    if len(counted) == 0:
        return change(measure, None, None, None, 0)
    old = observe(before, counted).value
    new = observe(after, counted).value
    return change(measure, old, new, difference_draws(before, after, counted, rng), len(counted))


def impact_ratio(approved: Bools, members: Members, reference: Members) -> float | None:
    """Return a group's impact ratio under these approvals, or None where it is undefined."""
    metric = Metric(approved)
    found = ratio(observe(metric, members), observe(metric, reference))
    return None if found is None else float(found)


def ratio_change(
    before: Bools, after: Bools, members: Members, reference: Members, rng: np.random.Generator
) -> Change:
    """Estimate the change in a group's impact ratio, with its unadjusted test."""
    old = impact_ratio(before, members, reference)
    new = impact_ratio(after, members, reference)
    if old is None or new is None:
        return change("impact_ratio", old, new, None, len(members))
    group_before, group_after = paired_rate_draws(before, after, members, rng)
    reference_before, reference_after = paired_rate_draws(before, after, reference, rng)
    old_draws = divide_draws(group_before, reference_before)
    new_draws = divide_draws(group_after, reference_after)
    with np.errstate(invalid="ignore"):
        draws = new_draws - old_draws
    # There are too few draws to count a tail that many comparisons have made thin.
    error = draws[np.isfinite(draws)].std()
    p_value = float(2 * norm.sf(abs(new - old) / error)) if error > 0 else 1.0
    found = change("impact_ratio", old, new, draws, len(members))
    return found.model_copy(update={"p_value": p_value})


def auroc_change(
    good: Bools, before: Floats, after: Floats, weights: Floats | None = None
) -> Change:
    """Estimate the change in AUROC between two models' scores."""
    if min(good.sum(), (~good).sum()) < 2:
        return change("auroc", None, None, None, len(good))
    return Change(
        measure="auroc",
        before=binary_auroc(good, before, weights),
        after=binary_auroc(good, after, weights),
        difference=auroc_difference(good, before, after, weights),
        rows=len(good),
    )


def with_adjustment(changes: Sequence[Change], family: int) -> list[Change]:
    """Apply Holm's adjustment to the tested changes, in a family of at least this size."""
    p_values = {index: one.p_value for index, one in enumerate(changes) if one.p_value is not None}
    adjusted = holm(list(p_values.values()), max(family, len(p_values)))
    found = list(changes)
    for index, value in zip(p_values, adjusted, strict=True):
        found[index] = changes[index].model_copy(update={"adjusted_p_value": value})
    return found
