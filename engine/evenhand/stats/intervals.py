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
    low, high = np.quantile(draws[np.isfinite(draws)], [0.025, 0.975])
    return Estimate(value=value, low=min(low, value), high=max(high, value), method=method)


def normal(value: float, error: float, method: str = "normal") -> Estimate:
    margin = Z * error
    return Estimate(value=value, low=value - margin, high=value + margin, method=method)


def excludes_zero(estimate: Estimate) -> bool:
    return (estimate.low or 0) * (estimate.high or 0) > 0


def is_rare(events: int, trials: int) -> bool:
    return min(events, trials - events) < RARE


def wilson(events: float, trials: float) -> tuple[float, float]:
    centre = (events + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(events * (trials - events) / trials + Z**2 / 4) / (trials + Z**2)
    return (0.0 if events == 0 else centre - margin, 1.0 if events == trials else centre + margin)


def rate(events: int, trials: int, draws: Floats) -> Estimate | None:
    """A proportion; `draws` are its resampled values."""
    if trials == 0:
        return None
    if is_rare(events, trials):
        low, high = wilson(events, trials)
        return Estimate(value=events / trials, low=low, high=high, method="wilson")
    return percentile(events / trials, draws)


def mover(top: tuple[int, int], bottom: tuple[int, int]) -> Estimate:
    """MOVER-R (Donner and Zou, 2012), in a form that never divides by zero."""
    value = (top[0] * bottom[1]) / (top[1] * bottom[0])
    top_rate, bottom_rate = top[0] / top[1], bottom[0] / bottom[1]
    (top_low, top_high), (bottom_low, bottom_high) = wilson(*top), wilson(*bottom)
    product = top_rate * bottom_rate

    def root(top_limit: float, bottom_limit: float) -> float:
        spread = top_limit * (2 * top_rate - top_limit)
        spread *= bottom_limit * (2 * bottom_rate - bottom_limit)
        return product + math.sqrt(max(product**2 - spread, 0.0))

    low = top_low * (2 * top_rate - top_low) / root(top_low, bottom_high) if top[0] else 0.0
    high = root(top_high, bottom_low) / (bottom_low * (2 * bottom_rate - bottom_low))
    return Estimate(value=value, low=min(low, value), high=max(high, value), method="mover")


def resampled_means(
    values: Floats, rng: np.random.Generator, weights: Floats | None = None
) -> Floats:
    """Draws from the sampling distribution of a weighted mean."""
    count = len(values)
    weights = np.ones(count) if weights is None else weights
    if count > LARGE:
        centre = np.average(values, weights=weights)
        return rng.normal(centre, standard_error(values, weights), RESAMPLES)
    totals = values * weights
    blocks = (rng.integers(count, size=(RESAMPLES // 10, count)) for _ in range(10))
    return np.concatenate([totals[rows].sum(1) / weights[rows].sum(1) for rows in blocks])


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
