"""Today's rows in the earlier audit's bins, and how far each histogram has moved."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc

from evenhand.analyses.since.histograms import SampledRows, rounded_counts
from evenhand.analyses.since.rates import label_key
from evenhand.analyses.since.results import COUNT_STEP, Drift, Histogram, Snapshot
from evenhand.records import Floats
from evenhand.stats.significance import holm

# What a count that was rounded to 0 is taken for.
_EMPTY_BIN = COUNT_STEP / 4
_ROUNDING_VARIANCE = COUNT_STEP**2 / 12


def measure_drift(
    snapshot: Snapshot,
    sample: SampledRows,
    is_same_group: Callable[[str, str], bool],
    is_same_score: bool,
) -> tuple[list[Drift], list[str]]:
    """Return each drift, and the features that the two audits do not both have."""
    earlier = {histogram.feature: histogram for histogram in snapshot.histograms}
    lines = {label_key(*group): line for line, group in enumerate(snapshot.groups, start=1)}
    drifts = []
    matched = set()
    for column in sample.columns:
        histogram = earlier.get(column.name)
        if histogram is None or histogram.is_category != (column.levels is not None):
            continue
        if column.name is None and not is_same_score:
            continue
        matched.add(column.name)
        bins = column.bins_in(histogram)
        counts = rounded_counts(bins, histogram.bins, sample.everyone)
        drifts.append(_drift(histogram, 0, counts.astype(float), None, None))
        for group, members in sample.groups.items():
            line = lines.get(label_key(*group))
            if line is not None and is_same_group(*group):
                counts = rounded_counts(bins, histogram.bins, members)
                drifts.append(_drift(histogram, line, counts.astype(float), *group))
    adjusted = holm([drift.adjusted_p_value for drift in drifts], len(drifts))
    drifts = [
        drift.model_copy(update={"adjusted_p_value": p_value})
        for drift, p_value in zip(drifts, adjusted, strict=True)
    ]
    names = dict.fromkeys([*earlier, *(column.name for column in sample.columns)])
    return drifts, [name for name in names if name is not None and name not in matched]


def _drift(
    histogram: Histogram, line: int, after: Floats, grouping: str | None, group: str | None
) -> Drift:
    """Compare one line of a histogram with today's counts. The p-value is not yet adjusted."""
    before = np.array(histogram.counts[line].split(), dtype=float)
    is_used = before + after > 0
    before = np.where(is_used, np.maximum(before, _EMPTY_BIN), 0)
    after = np.where(is_used, np.maximum(after, _EMPTY_BIN), 0)
    gains = after / after.sum() - before / before.sum()
    drift = Drift(
        feature=histogram.feature,
        grouping=grouping,
        group=group,
        index=stability_index(before[is_used], after[is_used]),
        adjusted_p_value=_p_value(before[is_used], after[is_used]),
        direction="spread",
    )
    return drift.model_copy(update=_direction(histogram, gains))


def stability_index(before: Floats, after: Floats) -> float:
    """The population stability index of two histograms with no empty bin."""
    old = before / before.sum()
    new = after / after.sum()
    return float((new - old) @ np.log(new / old))


def _p_value(before: Floats, after: Floats) -> float:
    """Pearson's test of two histograms, with the variance that rounding adds to each count."""
    if len(before) < 2:
        return 1.0
    sizes = np.array([before.sum(), after.sum()])
    pooled = (before + after) / sizes.sum()
    variances = pooled * (1 / sizes).sum() + _ROUNDING_VARIANCE * (1 / sizes**2).sum()
    statistic = ((after / sizes[1] - before / sizes[0]) ** 2 / variances).sum()
    return float(chdtrc(len(before) - 1, statistic))


def _direction(histogram: Histogram, gains: Floats) -> dict[str, str | None]:
    """Say where rows went, from the share that each bin has gained."""
    gainer = int(gains.argmax())
    if gainer == histogram.bins - 1 and gains[gainer] > 0:
        return {"direction": "missing"}
    if histogram.is_category:
        levels = (*histogram.levels, None, None)
        return {"direction": "level", "level": levels[gainer]}
    # Fewer missing values raise every other bin, which is no move up or down.
    present = gains[:-1] - gains[:-1].mean()
    gained_below = present.cumsum()
    if abs(gained_below.sum()) <= np.abs(gained_below).sum() / 2:
        return {"direction": "spread"}
    return {"direction": "lower" if gained_below.sum() > 0 else "higher"}
