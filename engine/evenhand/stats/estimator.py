"""The one estimator: a group's figure with its interval, and its contrast with a reference.

Every analysis observes a `Metric` over a group's `Members`, and hands the evidence to these
functions. They alone tell exact counts from weighted means.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

import numpy as np
from scipy.stats import fisher_exact, ttest_ind_from_stats

from evenhand.records import Estimate, Floats
from evenhand.stats import intervals
from evenhand.stats.evidence import Evidence, Figure, Mean, Share
from evenhand.stats.intervals import RESAMPLES
from evenhand.stats.probable import ProbableRate
from evenhand.stats.randomness import stream
from evenhand.stats.weighted import WeightedShare, critical_value

Key = TypeVar("Key")
# The reference's ratio to itself.
OWN_RATIO = Estimate(value=1, low=1, high=1, method="reference")


def resample(evidence: Evidence, rng: np.random.Generator) -> Floats:
    """Draw the figure's values in bootstrap resamples of the group."""
    if isinstance(evidence, Share):
        return rng.binomial(evidence.rows, evidence.value, RESAMPLES) / evidence.rows
    if isinstance(evidence, WeightedShare):
        rows = math.ceil(evidence.effective_counts[1])
        return rng.binomial(rows, evidence.value, RESAMPLES) / rows
    if isinstance(evidence, ProbableRate):
        return evidence.draws
    return intervals.resampled_means(evidence.numbers, rng, evidence.weights)


def estimate(evidence: Evidence, rng: np.random.Generator) -> Estimate | None:
    """Give the rate or mean its 95% interval. Returns None where no row counts."""
    if evidence.rows == 0:
        return None
    if isinstance(evidence, Share):
        return intervals.rate(evidence.events, evidence.rows, resample(evidence, rng))
    if isinstance(evidence, WeightedShare):
        return _wilson(evidence.value, evidence.effective_counts[1], "design-based wilson")
    if isinstance(evidence, ProbableRate):
        return intervals.percentile(evidence.value, evidence.draws, evidence.method)
    mean = intervals.mean(evidence.numbers, rng, evidence.weights)
    return mean and _widened(mean, critical_value(evidence.weights) / intervals.Z)


def _widened(mean: Estimate, factor: float) -> Estimate:
    if factor == 1 or mean.low is None or mean.high is None:
        return mean
    low, high = (mean.value + factor * (end - mean.value) for end in (mean.low, mean.high))
    return mean.model_copy(update={"low": low, "high": high})


def wilson_estimate(rate: Evidence) -> Estimate:
    """Give a rate Wilson's interval, for which unequal weights count as fewer rows."""
    return _wilson(rate.value, rate.effective_rows, "wilson")


def _wilson(value: float, rows: float, method: str) -> Estimate:
    low, high = intervals.wilson(value * rows, rows)
    return Estimate(value=value, low=min(low, value), high=max(high, value), method=method)


def choose_reference(
    candidates: Mapping[Key, Figure], named: Key | None = None, better_direction: int = 1
) -> Key | None:
    """Pick the group that others are compared with: the named one, or else the best treated.

    `better_direction` is 1 where higher is better, and -1 where lower is. The larger group wins a
    tie, so 0 picks the largest. Returns None where there is no candidate.
    """
    if named is not None:
        return named

    def advantage(key: Key) -> tuple[Fraction, int]:
        return better_direction * candidates[key].exact, candidates[key].rows

    return max(candidates, key=advantage, default=None)


def ratio(group: Figure, reference: Figure) -> Fraction | None:
    """Divide the group's figure by the reference's. Of approval rates, it is the impact ratio.

    The ratio is exact, because floats put 20/30 against 25/30 just under 0.8. It is None where
    either has no rows, or the reference's figure is 0.
    """
    if group.rows == 0 or reference.rows == 0 or reference.exact == 0:
        return None
    return group.exact / reference.exact


def is_below_screen(group: Figure, reference: Figure, screen: Fraction) -> bool:
    """Whether the group's ratio to the reference is under the screen."""
    found = ratio(group, reference)
    return found is not None and found < screen


def estimate_ratio(group: Evidence, reference: Evidence, seed: int) -> Estimate | None:
    """Give the group's ratio to the reference its 95% interval.

    The resamples follow from the evidence and the seed alone. So the interval, and the verdict that
    rests on it, is the same whatever the groups are called and whichever analysis asks.
    """
    exact_value = ratio(group, reference)
    if exact_value is None:
        return None
    value = float(exact_value)
    if isinstance(group, ProbableRate) and isinstance(reference, ProbableRate):
        return intervals.percentile(value, group.draws / reference.draws, group.method)
    counts = (group.effective_counts, reference.effective_counts)
    if isinstance(group, WeightedShare):
        return intervals.mover(value, *counts, method="design-based mover")
    if isinstance(group, Share) and any(intervals.is_rare(*pair) for pair in counts):
        return intervals.mover(value, *counts)
    # Rounded, so that the last digits of weights do not choose other resamples.
    rng = stream(seed, "ratio", *(round(number, 4) for pair in counts for number in pair))
    group_draws = resample(group, rng)
    reference_draws = resample(reference, rng)
    return intervals.percentile(value, divide_draws(group_draws, reference_draws))


def divide_draws(group_draws: Floats, reference_draws: Floats) -> Floats:
    """Divide resample by resample. Where the reference drew 0, the result is not finite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return group_draws / reference_draws


def p_value(group: Evidence, reference: Evidence) -> float:
    """Test the difference, two-sided: by Fisher's test for rates, and by t tests for means.

    A weighted rate is tested on its effective counts.
    """
    if isinstance(group, ProbableRate) and isinstance(reference, ProbableRate):
        return _probable_p_value(group, reference)
    if not isinstance(group, Mean) or not isinstance(reference, Mean):
        counts = (group.effective_counts, reference.effective_counts)
        return _fisher_p_value(*(_whole_counts(*pair) for pair in counts))
    is_single_row = min(group.effective_rows, reference.effective_rows) < 2
    if is_single_row or math.isclose(group.value, reference.value, rel_tol=1e-9):
        return 1.0
    if group.standard_error == reference.standard_error == 0:
        return 0.0
    # A small sample that misses a long tail fools Welch's test, and one that meets it fools
    # Student's, so both have to agree.
    student = _t_test_p_value(group, reference, is_pooled=True)
    welch = _t_test_p_value(group, reference, is_pooled=False)
    return max(student, welch)


@lru_cache(maxsize=4096)
def _fisher_p_value(group: Share, reference: Share) -> float:
    table = [[share.events, share.complement.events] for share in (group, reference)]
    return float(fisher_exact(np.array(table)).pvalue)


def _t_test_p_value(group: Mean, reference: Mean, is_pooled: bool) -> float:
    test = ttest_ind_from_stats(
        group.value,
        group.deviation,
        round(group.effective_rows),
        reference.value,
        reference.deviation,
        round(reference.effective_rows),
        equal_var=is_pooled,
    )
    return float(test.pvalue)


def _probable_p_value(group: ProbableRate, reference: ProbableRate) -> float:
    """The larger p-value of Fisher's test on the effective counts, and of Wald's.

    Wald's is too eager on few rows. Fisher's does not see the noise that other groups' rows add.
    """
    counts = (group.counts_against(reference), reference.counts_against(group))
    fisher = _fisher_p_value(*(_whole_counts(*pair) for pair in counts))
    distance = abs(group.value - reference.value) / group.error_against(reference)
    return max(fisher, math.erfc(distance / math.sqrt(2)))


def _whole_counts(events: float, rows: float) -> Share:
    return Share(round(events), round(events) + round(rows - events))
