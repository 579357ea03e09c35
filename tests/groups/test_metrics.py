import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from scipy import stats

from benchmarks import coverage
from evenhand.stats import intervals
from tests.helpers import audit, audit_counts, by_name, counted


@pytest.mark.slow
def test_metrics_agree_with_fairlearn(model, frame):
    result = audit(model, frame, "groups", groups=["sex"])
    approved = model.predict(frame) == "good"
    # Fairlearn's positive is approval, and ours is the adverse decision.
    peer = fairlearn.MetricFrame(
        metrics={
            "approval_rate": fairlearn.selection_rate,
            "false_positive_rate": fairlearn.false_negative_rate,
            "false_negative_rate": fairlearn.false_positive_rate,
        },
        y_true=frame.outcome == "good",
        y_pred=approved,
        sensitive_features=frame.sex,
        n_boot=100,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    for name, group in by_name(result).items():
        for metric, value in peer.by_group.loc[name].items():
            assert getattr(group.metrics, metric).value == pytest.approx(value)
        rate = group.metrics.approval_rate
        limits = [bound.approval_rate[name] for bound in peer.by_group_ci]
        assert [rate.low, rate.high] == pytest.approx(limits, abs=0.03)
    ratio = fairlearn.demographic_parity_ratio(approved, approved, sensitive_features=frame.sex)
    assert by_name(result)["female"].metrics.impact_ratio.value == pytest.approx(ratio)


def test_cost_and_calibration_match_plain_masks_and_skip_unlabelled_rows(model, frame):
    frame.loc[::7, "outcome"] = None
    costs = {"false_positive": 2, "false_negative": 7}
    result = audit(model, frame, "groups", groups=["sex"], decline_above="1/3", costs=costs)
    frame["risk"] = model.predict_proba(frame)[:, 0]
    for name, rows in frame.groupby("sex"):
        group = by_name(result)[name]
        known = rows.dropna()
        declined = known.risk > 1 / 3
        bad = known.outcome == "bad"
        assert group.n == len(rows)
        assert group.approved == (rows.risk <= 1 / 3).sum()
        cost = (2 * (declined & ~bad) + 7 * (~declined & bad)).mean()
        assert group.metrics.expected_cost.value == pytest.approx(cost)
        assert group.metrics.calibration_gap.value == pytest.approx(known.risk.mean() - bad.mean())


def test_propublicas_compas_table():
    tables = {"Black": (990, 805, 532, 1369), "White": (1139, 349, 461, 505)}
    cells = [("yes", "yes"), ("no", "yes"), ("yes", "no"), ("no", "no")]
    rows = [
        (race, *cell)
        for race, counts in tables.items()
        for cell, count in zip(cells, counts, strict=True)
        for _ in range(count)
    ]
    frame = pd.DataFrame(rows, columns=["group", "decision", "stayed_clear"])
    groups = by_name(audit_counts(frame, label="stayed_clear"))
    rates = [
        round(100 * getattr(groups[race].metrics, name).value, 2)
        for race in tables
        for name in ("false_positive_rate", "false_negative_rate")
    ]
    assert rates == [44.85, 27.99, 23.45, 47.72]


@pytest.mark.parametrize(("approved", "method"), [(9, "wilson"), (10, "bootstrap"), (31, "wilson")])
def test_rare_rates_use_wilsons_interval(approved, method):
    group = by_name(audit_counts(counted(a=(approved, 40), b=(90, 100))))["a"]
    assert group.metrics.approval_rate.method == method
    assert group.metrics.impact_ratio.method == ("mover" if method == "wilson" else "bootstrap")


@pytest.mark.parametrize("events", [0, 1, 9, 29, 30])
def test_wilson_agrees_with_scipy(events):
    expected = stats.binomtest(events, 30).proportion_ci(method="wilson")
    assert intervals.wilson(events, 30) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("top", "bottom"), [((3, 40), (50, 90)), ((35, 40), (4, 30))])
def test_mover_limits_are_where_the_difference_interval_touches_zero(top, bottom):
    top_rate = top[0] / top[1]
    bottom_rate = bottom[0] / bottom[1]
    top_low, top_high = intervals.wilson(*top)
    bottom_low, bottom_high = intervals.wilson(*bottom)
    ratio = intervals.mover(top_rate / bottom_rate, top, bottom)
    lower = (
        top_rate
        - ratio.low * bottom_rate
        - np.hypot(top_rate - top_low, ratio.low * (bottom_high - bottom_rate))
    )
    upper = (
        top_rate
        - ratio.high * bottom_rate
        + np.hypot(top_high - top_rate, ratio.high * (bottom_rate - bottom_low))
    )
    assert (lower, upper) == pytest.approx((0, 0), abs=1e-12)


def test_the_normal_interval_of_a_large_mean_matches_theory():
    values = np.random.default_rng(0).exponential(size=6000)
    estimate = intervals.mean(values, np.random.default_rng(0))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "rate"), [(30, 0.05), (30, 0.95), (100, 0.3)])
def test_intervals_cover_the_truth(size, rate):
    rng = np.random.default_rng(0)
    assert coverage.approval_coverage(size, rate, 300, rng) > 0.89
    assert min(coverage.error_coverage(size, rate, 300, rng)) > 0.89
    assert coverage.ratio_coverage(size, rate, 200, 0.6, 300, rng) > 0.89


@pytest.mark.slow
def test_equal_groups_are_rarely_flagged():
    assert coverage.false_flags(14, 40, 0.4, 60, np.random.default_rng(0)) <= 0.05
