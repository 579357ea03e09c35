"""Robustness, explainability, burden and the fairness score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.counterfactuals.results import Burden, FairnessBaseline
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.intervals import RESAMPLES
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import Grouping

# The relative distance that scores 50.
ROBUSTNESS_MIDPOINT = 0.05
# Points for changing 1, 2, 3, 4, 5, and 6 or more features.
EXPLAINABILITY_POINTS = np.array([100.0, 90.0, 75.0, 50.0, 20.0, 0.0])
ROUGH_BELOW = 30
PERMUTATIONS = 2000


def robustness(mean_distance: Estimate, typical_distance: float) -> Estimate:
    def score(distance: float | None) -> float:
        relative = max(distance or 0, 0) / typical_distance
        return 100 * relative / (relative + ROBUSTNESS_MIDPOINT)

    value, low, high = map(score, (mean_distance.value, mean_distance.low, mean_distance.high))
    return Estimate(value=value, low=low, high=high, method=mean_distance.method)


def explainability_points(changes: Ints) -> Floats:
    return np.take(EXPLAINABILITY_POINTS, changes - 1, mode="clip")


def explainability(changes: Ints, weights: Floats, rng: np.random.Generator) -> Estimate | None:
    return intervals.mean(explainability_points(changes), rng, weights)


def fairness(burdens: Floats) -> Floats:
    """100 less the normalised Gini index of the last axis; NaN where no group has a burden."""
    count = burdens.shape[-1]
    differences = 2 * np.sort(burdens) @ (2 * np.arange(count) - count + 1)
    with np.errstate(invalid="ignore"):
        gini = differences / (2 * (count - 1) * burdens.sum(axis=-1))
    return np.asarray(np.clip(100 * (1 - gini), 0, 100))


@dataclass(frozen=True)
class DeclinedDistances:
    """Who bears a burden, and how far those of them that were searched have to go."""

    # One entry for each row of the data.
    declined: Bools
    # One entry for each declined row that was searched. A distance is NaN if nothing was found
    # for any row, so that there is no largest distance to count it at.
    rows: Ints
    distance: Floats
    lower_bound: Floats
    is_found: Bools
    weights: Floats


def group_burden(
    declined_distances: DeclinedDistances,
    grouping: Grouping,
    place: int,
    is_sufficient: bool,
    seed: int,
) -> Burden:
    """The share declined, which every row shows, times the mean distance of those searched."""
    members, mine = grouping.codes == place, grouping.codes[declined_distances.rows] == place
    size, declined = int(members.sum()), int(declined_distances.declined[members].sum())
    distance, weights = declined_distances.distance[mine], declined_distances.weights[mine]
    counts = Burden(
        grouping=grouping.name,
        group=grouping.labels[place],
        n=size,
        declined=declined,
        searched=len(distance),
        without_counterfactual=int((~declined_distances.is_found[mine]).sum()),
        is_sufficient=is_sufficient,
        is_rough=len(distance) < ROUGH_BELOW,
    )
    if not is_sufficient or (declined and not len(distance)) or np.isnan(distance).any():
        return counts
    if declined == 0:
        nothing = Estimate(value=0, low=0, high=0, method="bootstrap, rough")
        return counts.model_copy(update={"burden": nothing, "lower_bound": 0.0})

    rng, share = stream(seed, "burden", grouping.name, grouping.labels[place]), declined / size
    distance_draws = intervals.resampled_means(distance, rng, weights)
    share_draws = rng.binomial(size, share, RESAMPLES) / size
    method = "bootstrap, rough" if counts.is_rough else "bootstrap"
    mean = float(np.average(distance, weights=weights))
    is_found = declined_distances.is_found[mine]
    where_found = None
    if is_found.any():
        where_found = float(np.average(distance[is_found], weights=weights[is_found]))
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    spread = np.quantile(distance, levels, weights=weights, method="inverted_cdf")
    return counts.model_copy(
        update={
            "burden": intervals.percentile(share * mean, share_draws * distance_draws, method),
            "distance": intervals.percentile(mean, distance_draws, method),
            "distance_where_found": where_found,
            "lower_bound": share
            * float(np.average(declined_distances.lower_bound[mine], weights=weights)),
            "spread": tuple(spread.tolist()),
        }
    )


def fairness_score(
    declined_distances: DeclinedDistances, grouping: Grouping, burdens: Sequence[Burden], seed: int
) -> tuple[Estimate, FairnessBaseline] | None:
    """The score over the groups that have a burden estimate, and what chance alone would give."""
    places = [place for place, entry in enumerate(burdens) if entry.burden]
    values = np.array([entry.burden.value for entry in burdens if entry.burden])
    if len(places) < 2 or not values.any():
        return None
    score = float(fairness(values))
    rng = stream(seed, "permutation", grouping.name)
    by_chance = fairness(_shuffled_burdens(declined_distances, grouping, burdens, places, rng))
    baseline = FairnessBaseline(
        grouping=grouping.name,
        expected=float(np.nanmean(by_chance)),
        p_value=(1 + int((by_chance <= score + 1e-9).sum())) / (1 + PERMUTATIONS),
    )
    return Estimate(value=score, low=None, high=None, method="gini"), baseline


def _shuffled_burdens(
    declined_distances: DeclinedDistances,
    grouping: Grouping,
    burdens: Sequence[Burden],
    places: Sequence[int],
    rng: np.random.Generator,
) -> Floats:
    """Group burdens after dealing the rows out to the groups at random, many times over."""
    sizes, declined, searched = np.array(
        [(burdens[place].n, burdens[place].declined, burdens[place].searched) for place in places]
    ).T
    codes = grouping.codes[declined_distances.rows]
    mine = np.flatnonzero(np.isin(codes, places))
    mine = mine[np.argsort(codes[mine], kind="stable")]
    distance, weights = declined_distances.distance[mine], declined_distances.weights[mine]
    dealt = rng.multivariate_hypergeometric(sizes, declined.sum(), PERMUTATIONS)
    is_census = bool((searched == declined).all())
    result = np.empty(dealt.shape)
    for draw, counts in enumerate(dealt):
        # A sample keeps its design: each group as many searched rows, with the same weights.
        owner = np.repeat(np.arange(len(places)), counts if is_census else searched)
        total = np.bincount(owner, rng.permutation(distance) * weights, len(places))
        weight = np.bincount(owner, weights, len(places))
        means = np.divide(
            total, weight, out=np.full(len(places), distance.mean()), where=weight > 0
        )
        result[draw] = means * counts / sizes
    return result
