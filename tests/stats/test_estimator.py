"""The estimator against repeated rows, planted truths and other libraries."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import ttest_ind
from sklearn.metrics import roc_auc_score

from evenhand.analyses.groups.analysis import analyse_groups
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import DecisionRule
from evenhand.stats.auroc import binary_auroc
from evenhand.stats.estimator import choose_reference, estimate, estimate_ratio, p_value, ratio
from evenhand.stats.evidence import Members, Metric, Share, observe, observe_up_to
from evenhand.stats.joint import difference_draws
from evenhand.subject.grouping import Grouping
from evenhand.subject.population import Population

RULE = DecisionRule("classification", ("bad", "good"), (1,))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def analysed(codes, approved, good, weights=None):
    definition = Definition()
    truth = Truth(np.ones(len(good), dtype=bool), good)
    groupings = [Grouping("g", ("a", "b"), codes)]
    population = Population(len(codes), groupings, truth, definition.small_n, weights)
    return analyse_groups(population, RULE, Decisions(approved), definition).groups


def test_a_ratio_is_exact():
    assert ratio(Share(20, 30), Share(25, 30)) == Fraction(4, 5)
    assert ratio(Share(1, 30), Share(0, 30)) is None


@pytest.mark.parametrize(("direction", "expected"), [(1, "c"), (-1, "a"), (0, "d")])
def test_the_reference_is_the_best_treated_and_then_the_largest(direction, expected):
    rates = {"a": Share(1, 10), "b": Share(8, 10), "c": Share(16, 20), "d": Share(50, 100)}
    assert choose_reference(rates, better_direction=direction) == expected
    assert choose_reference(rates, "b", direction) == "b"


def test_weights_give_the_figures_of_repeated_rows(rng):
    codes = rng.integers(2, size=800)
    good = rng.random(800) < 0.6
    approved = rng.random(800) < np.where(codes == 0, 0.4, 0.7)
    copies = rng.integers(1, 4, size=800) + 2 * approved * codes
    weighted = analysed(codes, approved, good, copies.astype(float))
    repeated = analysed(*(np.repeat(column, copies) for column in (codes, approved, good)))
    for group, expected in zip(weighted, repeated, strict=True):
        assert group.verdict == expected.verdict
        for name in ("approval_rate", "impact_ratio", "false_positive_rate", "expected_cost"):
            value = getattr(group.metrics, name).value
            assert value == pytest.approx(getattr(expected.metrics, name).value)


def test_weighted_intervals_cover_the_truth(rng):
    """Heavy rows are approved at 0.2 and light ones at 0.6, so the weighted rate is 0.28."""
    is_heavy = np.arange(200) % 2 == 0
    members = Members.of(np.ones(200, dtype=bool), np.where(is_heavy, 4.0, 1.0))
    covered = 0
    for _ in range(200):
        approved = rng.random(200) < np.where(is_heavy, 0.2, 0.6)
        rate = estimate(observe(Metric(approved), members), rng)
        covered += rate.low <= 0.28 <= rate.high
    assert 180 <= covered <= 198


def test_a_rate_of_none_allows_for_the_weight_that_such_rows_have_elsewhere(rng):
    approved = np.arange(200) >= 150
    members = Members.of(np.arange(200) < 100, np.where(approved, 5.0, 1.0))
    rate = estimate(observe(Metric(approved), members), rng)
    # One approved row among the hundred would already make it 5 of 104.
    assert rate.value == 0
    assert rate.high > 5 / 104


def test_an_amount_has_a_ratio_and_a_test(rng):
    is_member = np.arange(600) < 300
    prices = rng.normal(np.where(is_member, 110, 100), 40)
    group = observe(Metric(prices), Members.of(is_member))
    reference = observe(Metric(prices), Members.of(~is_member))
    found = estimate_ratio(group, reference, seed=0)
    assert found.low < 1.1 < found.high
    expected = ttest_ind(prices[is_member], prices[~is_member], equal_var=False).pvalue
    assert p_value(group, reference) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, np.arange(1.0, 51)])
def test_rates_up_to_limits_equal_one_at_a_time(weights, rng):
    scores = rng.integers(10, size=50).astype(float)
    members = Members.of(np.arange(50) % 3 > 0, weights)
    limits = np.array([-1.0, 3.0, 9.0])
    expected = [observe(Metric(scores <= limit), members).value for limit in limits]
    assert [rate.value for rate in observe_up_to(scores, limits, members)] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("weights", [None, np.full(1000, 2.0)])
def test_paired_draws_vary_only_by_the_rows_that_differ(weights, rng):
    before = rng.random(1000) < 0.5
    after = before | (np.arange(1000) < 100)
    members = Members.of(np.ones(1000, dtype=bool), weights)
    draws = difference_draws(Metric(before), Metric(after), members, rng)
    assert draws.std() == pytest.approx((after ^ before).std() / np.sqrt(1000), rel=0.1)


def test_auroc_equals_scikit_learns(rng):
    is_positive = rng.random(300) < 0.3
    scores = (rng.normal(size=300) + is_positive).round(1)
    assert binary_auroc(is_positive, scores) == pytest.approx(roc_auc_score(is_positive, scores))
