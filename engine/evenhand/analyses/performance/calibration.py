"""What was predicted against what happened, in bands of the score."""

import math
from collections.abc import Iterator

import numpy as np

from evenhand.analyses.performance.results import Band, Calibration, Scale
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions, Truth
from evenhand.records import Bools, Floats
from evenhand.stats.estimator import estimate
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.randomness import stream

_MOST_BANDS = 10
# Whatever `small_n` says, since the means of fewer rows would give their values away.
_FEWEST_ROWS = 10


def calibration_of(
    decisions: Decisions, truth: Truth, members: Members, definition: Definition
) -> Calibration | None:
    """Compare scores with outcomes. Returns None without a score, or rows for one band."""
    compared = _scores_and_outcomes(decisions, truth)
    fewest = max(definition.small_n.rows, _FEWEST_ROWS)
    if compared is None or len(members) < fewest:
        return None
    scale, scores, outcomes = compared
    bands = []
    for number, band in enumerate(_bands(scores, members, fewest)):
        rng = stream(definition.seed, "calibration curve", number)
        observed = estimate(observe(Metric(outcomes), band), rng)
        assert observed is not None
        predicted = observe(Metric(scores), band).value
        bands.append(Band(rows=len(band), predicted=predicted, observed=observed))
    return Calibration(scale=scale, bands=tuple(bands))


def _scores_and_outcomes(
    decisions: Decisions, truth: Truth
) -> tuple[Scale, Floats, Bools | Floats] | None:
    if truth.value is not None and decisions.value is not None:
        return "amount", decisions.value, truth.value
    if truth.good is not None and decisions.risk is not None:
        return "probability", decisions.risk, ~truth.good
    if truth.good is not None and decisions.value is not None:
        return "score", decisions.value, ~truth.good
    return None


def _bands(scores: Floats, members: Members, fewest: int) -> Iterator[Members]:
    """Cut the members into bands of about equal size, from the lowest score. Ties stay together."""
    order = np.argsort(scores[members.rows], kind="stable")
    ordered = scores[members.rows[order]]
    total = len(order)
    size = max(math.ceil(total / _MOST_BANDS), fewest)
    start = 0
    while start < total:
        highest = ordered[min(start + size, total) - 1]
        end = int(np.searchsorted(ordered, highest, side="right"))
        if total - end < fewest:
            end = total
        places = order[start:end]
        weights = None if members.weights is None else members.weights[places]
        yield Members(members.rows[places], weights)
        start = end
