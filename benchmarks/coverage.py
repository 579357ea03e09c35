"""A seeded simulation of how often the intervals cover the truth, and of false flags."""

from itertools import product

import numpy as np

from benchmarks.measuring import print_coverage, print_table
from evenhand.analyses.groups.analysis import analyse_groups
from evenhand.analyses.groups.metrics import group_metrics
from evenhand.definition import definition_from
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import DecisionRule
from evenhand.settings.people import Costs
from evenhand.stats.estimator import estimate_ratio
from evenhand.stats.evidence import Members, Share
from evenhand.stats.joint import GroupEstimator
from evenhand.subject.grouping import Grouping
from evenhand.subject.population import Population

SIZES = (30, 50, 100, 300, 1000)
RATES = (0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.95)
COSTS = Costs(false_positive=1, false_negative=5)
GOOD_SHARE = 0.6
RULE = DecisionRule("classification", (0, 1), (1,))


def covers(estimate, truth):
    return estimate.low - 1e-12 <= truth <= estimate.high + 1e-12


def draw_group(size, good_declined, bad_approved, rng):
    """Draw one group's outcomes and decisions, and estimate its rates and its cost."""
    good = rng.random(size) < GOOD_SHARE
    chance_of_approval = np.where(good, 1 - good_declined, bad_approved)
    decisions = Decisions(rng.random(size) < chance_of_approval)
    metrics = group_metrics(RULE, decisions, Truth(np.ones(size, bool), good), COSTS)
    estimator = GroupEstimator(Members(np.arange(size)), rng)
    return {one.name: estimator.estimate(one.by_row) for one in metrics if one.by_row.table}


def approval_coverage(size, rate, trials, rng):
    groups = (draw_group(size, 1 - rate, rate, rng) for _ in range(trials))
    return np.mean([covers(group["approval_rate"], rate) for group in groups])


def error_coverage(size, rate, trials, rng):
    """Measure the coverage of the false-positive rate, the false-negative rate and the cost."""
    cost = rate * (GOOD_SHARE * COSTS.false_positive + (1 - GOOD_SHARE) * COSTS.false_negative)
    truths = {"false_positive_rate": rate, "false_negative_rate": rate, "expected_cost": cost}
    groups = [draw_group(size, rate, rate, rng) for _ in range(trials)]
    return [
        np.mean([covers(group[name], truth) for group in groups if group[name]])
        for name, truth in truths.items()
    ]


def ratio_coverage(size, rate, reference_size, reference_rate, trials, rng):
    hits = []
    for _ in range(trials):
        group = Share(int(rng.binomial(size, rate)), size)
        reference = Share(int(rng.binomial(reference_size, reference_rate)), reference_size)
        if ratio := estimate_ratio(group, reference, seed=0):
            hits.append(covers(ratio, rate / reference_rate))
    return np.mean(hits)


def false_flags(groups, size, rate, trials, rng):
    """The share of audits of truly equal groups in which any group is flagged."""
    grouping = Grouping("g", tuple(map(str, range(groups))), np.repeat(np.arange(groups), size))
    definition = definition_from({})
    population = Population(groups * size, [grouping], None, definition.small_n)
    audits = (
        analyse_groups(population, RULE, Decisions(rng.random(groups * size) < rate), definition)
        for _ in range(trials)
    )
    return np.mean([any(group.verdict == "flagged" for group in found.groups) for found in audits])


def main(trials=2000):
    rng = np.random.default_rng(0)
    cells = list(product(SIZES, RATES))
    errors = np.array([error_coverage(*cell, trials, rng) for cell in cells])
    results = {
        "Approval rate": [approval_coverage(*cell, trials, rng) for cell in cells],
        "False-positive rate": errors[:, 0],
        "False-negative rate": errors[:, 1],
        "Expected cost": errors[:, 2],
        "Impact ratio": [
            ratio_coverage(size, rate, *reference, trials, rng)
            for size, rate in cells
            for reference in [(size, rate), (500, 0.6), (30, 0.95)]
        ],
    }
    print_coverage(results)
    rows = []
    for groups in (2, 4, 8, 14):
        settings = product((30, 100, 1000), (0.05, 0.3, 0.7))
        shares = [false_flags(groups, *setting, trials // 2, rng) for setting in settings]
        rows.append([groups, f"{np.mean(shares):.1%}", f"{max(shares):.1%}"])
    print_table(["Equal groups", "Audits with a flag, mean", "Highest"], rows)


if __name__ == "__main__":
    main()
