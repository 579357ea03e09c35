import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import chi2

from evenhand.stats.ratio_change import Rate, RatePair, RatioChange


def change_of(events, rows, correlations=(0, 0)):
    """From the group before and after, and then the reference before and after."""
    rates = [Rate(some / total, total) for some, total in zip(events, rows, strict=True)]
    return RatioChange(RatePair(*rates[:2], correlations[0]), RatePair(*rates[2:], correlations[1]))


@pytest.mark.filterwarnings("ignore:The Log link")
@pytest.mark.parametrize("events", [(50, 30, 520, 900), (20, 40, 300, 610), (3, 0, 100, 150)])
def test_the_test_is_that_of_a_log_binomial_model(events):
    rows = np.array([100, 90, 1000, 1800])
    counts = np.column_stack([events, rows - events]) + 0.5
    design = [[1, 1, 0], [1, 1, 1], [1, 0, 0], [1, 0, 1]]
    family = sm.families.Binomial(sm.families.links.Log())
    deviance = sm.GLM(counts, design, family=family).fit(tol=1e-12).deviance
    assert change_of(events, rows).p_value == pytest.approx(chi2.sf(deviance, 1), rel=1e-4)


@pytest.mark.parametrize("rows", [(40, 300, 2000, 60), (500, 500, 1000, 1000)])
def test_the_interval_holds_the_true_change(rows):
    rng = np.random.default_rng(0)
    rates = [0.6, 0.45, 0.8, 0.9]
    found = [change_of(rng.binomial(rows, rates), rows).estimate() for _ in range(1000)]
    coverage = np.mean([one.low <= 0.5 - 0.75 <= one.high for one in found])
    assert 0.93 <= coverage <= 0.97


def test_the_detectable_fall_is_found_four_times_in_five():
    rng = np.random.default_rng(1)
    rows = [1000] * 4
    fall = change_of([500] * 4, rows).detectable_fall(0.05)
    rates = [0.5, 0.5 * (1 - fall), 0.5, 0.5]
    found = [change_of(rng.binomial(rows, rates), rows).p_value < 0.05 for _ in range(500)]
    assert 0.72 <= np.mean(found) <= 0.86


def test_all_approved_or_none_has_an_answer():
    assert change_of([50, 50, 80, 80], [50, 50, 80, 80]).p_value == 1
    assert change_of([0, 0, 40, 80], [50, 50, 80, 80]).p_value == 1
    assert change_of([50, 0, 80, 80], [50, 50, 80, 80]).p_value < 1e-10
