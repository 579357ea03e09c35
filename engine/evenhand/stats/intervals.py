"""95% intervals for rates, ratios and means."""

import math

import numpy as np

from evenhand.records import Estimate, Floats

RESAMPLES = 2000
Z = 1.959963984540054
# With fewer events than this on either side, the bootstrap's intervals are too narrow.
RARE = 10
# Above this many rows a normal interval matches the bootstrap at a fraction of its cost.
LARGE = 5000


def percentile(value: float, draws: Floats, method: str = "bootstrap") -> Estimate:
    """Give a value the interval of its finite draws, widened if need be to hold the value."""
    low, high = np.quantile(draws[np.isfinite(draws)], [0.025, 0.975])
    return Estimate(value=value, low=min(low, value), high=max(high, value), method=method)


def normal(value: float, error: float, method: str = "normal") -> Estimate:
    margin = Z * error
    return Estimate(value=value, low=value - margin, high=value + margin, method=method)


def excludes_zero(estimate: Estimate) -> bool:
    return (estimate.low or 0) * (estimate.high or 0) > 0


def is_rare(events: float, trials: float) -> bool:
    return min(events, trials - events) < RARE


def wilson(events: float, trials: float) -> tuple[float, float]:
    """Return the ends of Wilson's score interval for a proportion."""
    centre = (events + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(events * (trials - events) / trials + Z**2 / 4) / (trials + Z**2)
    low = 0.0 if events == 0 else centre - margin
    high = 1.0 if events == trials else centre + margin
    return low, high


def rate(events: int, trials: int, draws: Floats) -> Estimate | None:
    """Give a proportion its interval. `draws` are its resampled values."""
    if trials == 0:
        return None
    if is_rare(events, trials):
        low, high = wilson(events, trials)
        return Estimate(value=events / trials, low=low, high=high, method="wilson")
    return percentile(events / trials, draws)


def mover(
    value: float, top: tuple[float, float], bottom: tuple[float, float], method: str = "mover"
) -> Estimate:
    """Give a ratio of two rates, each as (events, trials), the MOVER-R interval.

    This is the method of Donner and Zou (2012), in a form that never divides by zero.
    """
    top_rate = top[0] / top[1]
    bottom_rate = bottom[0] / bottom[1]
    top_low, top_high = wilson(*top)
    bottom_low, bottom_high = wilson(*bottom)
    product = top_rate * bottom_rate

    def root(top_limit: float, bottom_limit: float) -> float:
        spread = top_limit * (2 * top_rate - top_limit)
        spread *= bottom_limit * (2 * bottom_rate - bottom_limit)
        return product + math.sqrt(max(product**2 - spread, 0.0))

    low = top_low * (2 * top_rate - top_low) / root(top_low, bottom_high) if top[0] else 0.0
    high = root(top_high, bottom_low) / (bottom_low * (2 * bottom_rate - bottom_low))
    return Estimate(value=value, low=min(low, value), high=max(high, value), method=method)


def resampled_means(
    values: Floats, rng: np.random.Generator, weights: Floats | None = None
) -> Floats:
    """Draw from the sampling distribution of a weighted mean."""
    count = len(values)
    weights = np.ones(count) if weights is None else weights
    if count > LARGE:
        centre = np.average(values, weights=weights)
        return rng.normal(centre, standard_error(values, weights), RESAMPLES)
    blocks = (rng.integers(count, size=(RESAMPLES // 10, count)) for _ in range(10))
    if (weights == 1).all():
        return np.concatenate([values.take(rows).sum(1) / count for rows in blocks])
    totals = values * weights
    return np.concatenate([totals.take(rows).sum(1) / weights.take(rows).sum(1) for rows in blocks])


def mean(
    values: Floats, rng: np.random.Generator, weights: Floats | None = None
) -> Estimate | None:
    if len(values) == 0:
        return None
    weights = np.ones(len(values)) if weights is None else weights
    value = float(np.average(values, weights=weights))
    if len(values) > LARGE:
        return normal(value, standard_error(values, weights))
    return percentile(value, resampled_means(values, rng, weights))


def standard_error(values: Floats, weights: Floats) -> float:
    """The standard error of a weighted mean."""
    deviations = weights * (values - np.average(values, weights=weights))
    return float(np.sqrt((deviations**2).sum()) / weights.sum())
