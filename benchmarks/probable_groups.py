"""A seeded simulation of groups known only by probabilities: coverage, flags and the gap kept."""

from collections import defaultdict
from itertools import product

import numpy as np

from benchmarks.coverage import RULE, covers
from benchmarks.measuring import print_coverage, print_table
from evenhand.analyses.groups.analysis import analyse_groups
from evenhand.definition import definition_from
from evenhand.models.decisions import Decisions
from evenhand.subject.population import Population
from evenhand.subject.probable_groupings import ProbableGrouping

LABELS = ("reference", "second", "third", "fourth")
SHARES = np.array([0.6, 0.2, 0.15, 0.05])
# The Dirichlet's concentration. The lower it is, the more the probabilities tell.
CONCENTRATIONS = (0.3, 1, 3)
SIZES = (1000, 5000)
RATES = ((0.7, 0.45, 0.6, 0.7), (0.95, 0.85, 0.9, 0.97), (0.15, 0.05, 0.1, 0.3))
DEFINITION = definition_from({})


def draw(size, concentration, rng):
    """Draw each row's probabilities, and from those its true group."""
    probabilities = rng.dirichlet(concentration * SHARES, size)
    below = rng.random(size)[:, None] > probabilities.cumsum(axis=1)[:, :-1]
    return probabilities, below.sum(axis=1)


def audit(probabilities, approved, weights=None):
    population = Population(len(approved), [], None, DEFINITION.small_n, weights)
    grouping = ProbableGrouping("probable", LABELS, probabilities, reference=0)
    return analyse_groups(population, RULE, Decisions(approved), DEFINITION, [grouping]).groups


def one_audit(size, concentration, rates, is_weighted, rng):
    probabilities, groups = draw(size, concentration, rng)
    weights = rng.lognormal(0, 0.7, size) if is_weighted else None
    return audit(probabilities, rng.random(size) < np.array(rates)[groups], weights)


def estimates_with_truths(groups, rates, concentration):
    """Yield each estimate's name, group and truth. The mean's truth is the shrunken one."""
    means = (concentration * (SHARES @ rates) + np.array(rates)) / (concentration + 1)
    for index, group in enumerate(groups):
        metrics = group.metrics
        mean = group.probability_weighted
        if mean is None:
            continue
        yield "Rate, EM", index, metrics.approval_rate, rates[index]
        yield "Rate, weighted mean", index, mean.approval_rate, means[index]
        if index == 0:
            continue
        yield "Impact ratio, EM", index, metrics.impact_ratio, rates[index] / rates[0]
        yield "Denial ratio, EM", index, metrics.denial_ratio, (1 - rates[index]) / (1 - rates[0])
        yield "Impact ratio, weighted mean", index, mean.impact_ratio, means[index] / means[0]


def coverage(trials, rng):
    """Each group of each setting counts apart, where it has an estimate in half the audits."""
    shares = defaultdict(list)
    for size, concentration, rates, is_weighted in product(SIZES, CONCENTRATIONS, RATES, (0, 1)):
        hits = defaultdict(list)
        for _ in range(trials):
            groups = one_audit(size, concentration, rates, is_weighted, rng)
            for name, index, found, truth in estimates_with_truths(groups, rates, concentration):
                if found:
                    hits[name, index].append(covers(found, truth))
        for (name, _), own in hits.items():
            if 2 * len(own) >= trials:
                shares[name].append(np.mean(own))
    print_coverage(shares)


def false_flags(trials, rng):
    """Count the audits of 1,000 rows in truly equal groups that flag any group."""
    shares = []
    for concentration, rate in product(CONCENTRATIONS, (0.1, 0.5)):
        audits = (one_audit(1000, concentration, [rate] * 4, False, rng) for _ in range(trials))
        shares.append(np.mean([any(group.flag for group in groups) for groups in audits]))
    row = [len(shares), f"{np.mean(shares):.1%}", f"{max(shares):.1%}"]
    print_table(["Settings of equal groups", "Audits with a flag, mean", "Highest"], [row])


def gaps_kept(concentration, place_effect, rng, size=200_000):
    """The share of the second group's true gap that each method finds.

    With a `place_effect`, everyone is approved less often where that group is likelier to live.
    """
    probabilities, groups = draw(size, concentration, rng)
    chances = np.array(RATES[0])[groups] - place_effect * probabilities[:, 1]
    approved = rng.random(size) < chances
    reference, second, *_ = audit(probabilities, approved)
    likeliest = probabilities.argmax(axis=1)
    means = [group.probability_weighted.approval_rate.value for group in (reference, second)]
    gaps = [
        reference.rate - second.rate,
        means[0] - means[1],
        approved[likeliest == 0].mean() - approved[likeliest == 1].mean(),
    ]
    true_gap = approved[groups == 0].mean() - approved[groups == 1].mean()
    shares = [np.mean(likeliest == groups), *(gap / true_gap for gap in gaps)]
    return [f"{share:.0%}" for share in shares]


def main(trials=400):
    rng = np.random.default_rng(0)
    rows = [
        ["Group and place" if effect else "Group", *gaps_kept(concentration, effect, rng)]
        for effect, concentration in product((0, 0.1), CONCENTRATIONS)
    ]
    methods = ["EM", "Weighted mean", "Likeliest group"]
    print_table(["The gap comes from", "Likeliest group is right", *methods], rows)
    coverage(trials, rng)
    false_flags(1000, np.random.default_rng(1))


if __name__ == "__main__":
    main()
