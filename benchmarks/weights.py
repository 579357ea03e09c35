"""A seeded simulation of how often the intervals cover the truth, with sample weights."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.stats import norm

from benchmarks.coverage import COSTS, GOOD_SHARE, RULE, covers
from benchmarks.measuring import print_coverage
from evenhand.analyses.groups.metrics import group_metrics
from evenhand.analyses.performance.analysis import r_squared
from evenhand.models.decisions import Decisions, Truth
from evenhand.stats.auroc import auroc_difference, delong_estimate
from evenhand.stats.estimator import estimate, estimate_ratio
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.joint import GroupEstimator
from evenhand.stats.ks import ks_estimate

SIZES = (100, 300, 1000)
RATES = (0.05, 0.3, 0.7, 0.95)
# The spread of the weights' logarithms, and how many times too often declined rows are drawn.
DESIGNS = ((0.5, 1), (1, 1), (0, 5), (0.5, 5))
REFERENCE = (500, 0.6)
FEWEST = 30


def draw(size, rate, design, rng):
    """Draw a sample's decisions and weights, from people who are approved at this rate."""
    spread, oversampling = design
    approved = rng.random(size) < rate / (rate + oversampling * (1 - rate))
    weights = rng.lognormal(0, spread, size) * np.where(approved, oversampling, 1)
    return approved, weights


def one_sample(size, rate, design, rng):
    """Return each estimate with its truth, or nothing where the group would be insufficient."""
    groups = (draw(size, rate, design, rng), draw(*REFERENCE, design, rng))
    approved, weights = map(np.concatenate, zip(*groups, strict=True))
    is_member = np.arange(len(approved)) < size
    members = Members.of(is_member, weights)
    if members.effective_rows < FEWEST:
        return {}
    own = observe(Metric(approved), members)
    reference = observe(Metric(approved), Members.of(~is_member, weights))
    # An amount goes with the decision, and so with the weights.
    amounts = approved + rng.normal(size=len(approved))
    errors = rng.normal(size=size)
    outcomes = amounts[is_member] + errors
    spread = rate * (1 - rate) + 1
    found = {
        "Rate": (estimate(own, rng), rate),
        "Ratio of rates": (estimate_ratio(own, reference, seed=0), rate / REFERENCE[1]),
        "Mean": (estimate(observe(Metric(amounts), members), rng), rate),
        "R squared": (r_squared(errors, outcomes, members.weights), spread / (spread + 1)),
    }
    return found | with_outcomes(approved, members, rate, rng)


def with_outcomes(approved, members, rate, rng):
    size = len(members)
    weights = members.weights
    good = rng.random(len(approved)) < GOOD_SHARE
    if min(members.where(side).effective_rows for side in (good, ~good)) < 10:
        return {}
    # Here the rows that the design counts as approved are those that are decided wrongly.
    truth = Truth(np.ones(len(good), bool), good)
    metrics = group_metrics(RULE, Decisions(good != approved), truth, COSTS)
    (cost,) = [metric.by_row for metric in metrics if metric.name == "expected_cost"]
    price = GOOD_SHARE * COSTS.false_positive + (1 - GOOD_SHARE) * COSTS.false_negative
    good = good[members.rows]
    scores = good + rng.normal(size=size)
    noisier = scores + rng.normal(size=size)
    auroc = norm.cdf(1 / np.sqrt(2))
    by_class = np.column_stack([-scores, scores])
    return {
        "Expected cost": (GroupEstimator(members, rng).estimate(cost), rate * price),
        "AUROC": (delong_estimate(good.astype(int), by_class, weights), auroc),
        "Change in AUROC": (
            auroc_difference(good, scores, noisier, weights),
            norm.cdf(0.5) - auroc,
        ),
        "KS": (ks_estimate(good, scores, weights), 2 * norm.cdf(0.5) - 1),
    }


def main(trials=500):
    rng = np.random.default_rng(0)
    coverage = defaultdict(list)
    for setting in product(SIZES, RATES, DESIGNS):
        hits = defaultdict(list)
        for _ in range(trials):
            for name, (found, truth) in one_sample(*setting, rng).items():
                hits[name].append(covers(found, truth))
        for name, own in hits.items():
            coverage[name].append(np.mean(own))
    print_coverage(coverage)


if __name__ == "__main__":
    main()
