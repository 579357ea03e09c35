"""The scores of robustness, explainability and fairness, each out of 100."""

import numpy as np

from evenhand.records import Estimate, Floats, Ints
from evenhand.stats import intervals

# The relative distance that scores 50.
ROBUSTNESS_MIDPOINT = 0.05
# Points for changing 1, 2, 3, 4, 5, and 6 or more features.
EXPLAINABILITY_POINTS = np.array([100.0, 90.0, 75.0, 50.0, 20.0, 0.0])


def robustness(mean_distance: Estimate, typical_distance: float) -> Estimate:
    """Turn the mean counterfactual distance, with its interval, into a score out of 100."""

    def score(distance: float | None) -> float:
        relative = max(distance or 0, 0) / typical_distance
        return 100 * relative / (relative + ROBUSTNESS_MIDPOINT)

    return Estimate(
        value=score(mean_distance.value),
        low=score(mean_distance.low),
        high=score(mean_distance.high),
        method=mean_distance.method,
    )


def explainability_points(changes: Ints) -> Floats:
    return np.take(EXPLAINABILITY_POINTS, changes - 1, mode="clip")


def explainability(changes: Ints, weights: Floats, rng: np.random.Generator) -> Estimate | None:
    return intervals.mean(explainability_points(changes), rng, weights)


def fairness(burdens: Floats) -> Floats:
    """Return 100 less the normalised Gini index of the last axis; NaN if no group has a burden."""
    count = burdens.shape[-1]
    differences = 2 * np.sort(burdens) @ (2 * np.arange(count) - count + 1)
    with np.errstate(invalid="ignore"):
        gini = differences / (2 * (count - 1) * burdens.sum(axis=-1))
    return np.asarray(np.clip(100 * (1 - gini), 0, 100))
