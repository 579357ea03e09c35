"""Each group's burden: its two factors, their tests, and the fairness score against chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.counterfactuals.results import Burden, FairnessBaseline
from evenhand.analyses.counterfactuals.scores import fairness
from evenhand.analyses.groups.contrasts import contrast
from evenhand.analyses.groups.results import Contrast, GroupingSummary
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.estimator import resample
from evenhand.stats.evidence import Evidence, Members, Metric, Share, observe
from evenhand.stats.randomness import stream
from evenhand.subject.population import Population

ROUGH_BELOW = 30
PERMUTATIONS = 2000
# A mean distance over fewer searched rows than this is not tested.
FEWEST_SEARCHED = 10
_ROWS_A_BLOCK = 200_000
_SPREAD_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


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

    def searched(self, population: Population, grouping: str, label: str) -> Members:
        """Find a group's declined rows that were searched, as positions in `rows`."""
        return population.sampled_members(grouping, label, self.rows, self.weights)


def group_burden(
    distances: DeclinedDistances, population: Population, grouping: str, label: str, seed: int
) -> Burden:
    """Multiply the share declined, which every row shows, by the searched rows' mean distance."""
    members = population.members(grouping, label)
    searched = distances.searched(population, grouping, label)
    counts = Burden(
        grouping=grouping,
        group=label,
        n=len(members),
        declined=len(members.where(distances.declined)),
        searched=len(searched),
        without_counterfactual=len(searched.where(~distances.is_found)),
        is_sufficient=population.is_sufficient(members),
        is_rough=len(searched) < ROUGH_BELOW,
    )
    share = observe(Metric(distances.declined), members)
    if members.weights is not None:
        weighted = {"effective_n": members.effective_rows, "weighted_share": share.value}
        counts = counts.model_copy(update=weighted)
    own_distances = distances.distance[searched.rows]
    is_unsearched = counts.declined > 0 and len(searched) == 0
    if not counts.is_sufficient or is_unsearched or np.isnan(own_distances).any():
        return counts
    if counts.declined == 0:
        nothing = Estimate(value=0, low=0, high=0, method="bootstrap, rough")
        return counts.model_copy(update={"burden": nothing, "lower_bound": 0.0})

    distance = observe(Metric(distances.distance), searched)
    where_found = observe(Metric(distances.distance, distances.is_found), searched)
    proved = observe(Metric(distances.lower_bound), searched)
    rng = stream(seed, "burden", grouping, label)
    distance_draws = resample(distance, rng)
    burden_draws = resample(share, rng) * distance_draws
    method = "bootstrap, rough" if counts.is_rough else "bootstrap"
    spread = np.quantile(
        own_distances, _SPREAD_LEVELS, weights=searched.weights, method="inverted_cdf"
    )
    return counts.model_copy(
        update={
            "burden": intervals.percentile(share.value * distance.value, burden_draws, method),
            "distance": intervals.percentile(distance.value, distance_draws, method),
            "distance_where_found": where_found.value if where_found.rows else None,
            "lower_bound": share.value * proved.value,
            "spread": tuple(spread.tolist()),
        }
    )


def burden_contrasts(
    burdens: Sequence[Burden],
    distances: DeclinedDistances,
    population: Population,
    summary: GroupingSummary,
) -> list[Contrast]:
    """Contrast the share declined, their mean distance, and their share with no way out."""
    shares: dict[str, Evidence] = {}
    means: dict[str, Evidence] = {}
    stuck: dict[str, Evidence] = {}
    for entry in burdens:
        if entry.grouping != summary.name or entry.burden is None:
            continue
        members = population.members(entry.grouping, entry.group)
        shares[entry.group] = observe(Metric(distances.declined), members)
        if entry.searched >= FEWEST_SEARCHED:
            searched = distances.searched(population, entry.grouping, entry.group)
            means[entry.group] = observe(Metric(distances.distance), searched)
            stuck[entry.group] = Share(entry.without_counterfactual, entry.searched)
            if population.weights is not None:
                stuck[entry.group] = observe(Metric(~distances.is_found), searched)
    contrasts = []
    if not distances.declined.all():
        contrasts += contrast(summary, "declined_share", shares)
    contrasts += contrast(summary, "distance", means)
    if any(share.value for share in stuck.values()):
        contrasts += contrast(summary, "no_way_out", stuck)
    return contrasts


def fairness_score(
    distances: DeclinedDistances, population: Population, burdens: Sequence[Burden], seed: int
) -> tuple[Estimate, FairnessBaseline] | None:
    """Score one grouping's burdens, and say what chance alone would give."""
    scored = [entry for entry in burdens if entry.burden]
    values = np.array([entry.burden.value for entry in burdens if entry.burden])
    if len(scored) < 2 or not values.any():
        return None
    grouping = scored[0].grouping
    score = float(fairness(values))
    searched = [distances.searched(population, grouping, entry.group).rows for entry in scored]
    rng = stream(seed, "permutation", grouping)
    by_chance = fairness(_shuffled_burdens(distances, np.concatenate(searched), scored, rng))
    baseline = FairnessBaseline(
        grouping=grouping,
        expected=float(np.nanmean(by_chance)),
        p_value=(1 + int((by_chance <= score + 1e-9).sum())) / (1 + PERMUTATIONS),
    )
    return Estimate(value=score, low=None, high=None, method="gini"), baseline


def _shuffled_burdens(
    distances: DeclinedDistances, rows: Ints, burdens: Sequence[Burden], rng: np.random.Generator
) -> Floats:
    """Deal the rows out to the groups at random, many times over, and give the groups' burdens.

    `rows` holds the searched rows of each group in turn.
    """
    sizes = np.array([round(entry.effective_n or entry.n) for entry in burdens])
    declined = np.round(sizes * [entry.declined_share for entry in burdens]).astype(int)
    searched = np.array([entry.searched for entry in burdens])
    distance = distances.distance[rows]
    weights = distances.weights[rows]
    dealt = rng.multivariate_hypergeometric(sizes, declined.sum(), PERMUTATIONS)
    is_census = bool((searched == declined).all()) and burdens[0].effective_n is None
    # A sample keeps its design: each group as many searched rows, with the same weights.
    owned = dealt if is_census else np.broadcast_to(searched, dealt.shape)
    at_once = math.ceil(_ROWS_A_BLOCK / max(len(rows), 1))
    blocks = [owned[first : first + at_once] for first in range(0, PERMUTATIONS, at_once)]
    means = np.vstack([_dealt_means(distance, weights, block, rng) for block in blocks])
    return np.asarray(means * dealt / sizes)


def _dealt_means(
    distance: Floats, weights: Floats, owned: Ints, rng: np.random.Generator
) -> Floats:
    """Each group's mean of the shuffled distances. `owned` is its rows, by shuffle and group."""
    shuffled = rng.permuted(np.tile(distance, (len(owned), 1)), axis=1)
    owner = np.repeat(np.arange(owned.size), owned.ravel())
    total = np.bincount(owner, (shuffled * weights).ravel(), owned.size)
    weight = np.bincount(owner, np.tile(weights, len(owned)), owned.size)
    means = np.divide(total, weight, out=np.full(owned.size, distance.mean()), where=weight > 0)
    return np.asarray(means.reshape(owned.shape))
