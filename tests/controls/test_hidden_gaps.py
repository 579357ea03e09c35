"""Planted gaps that a flaw in the data, or one way of adjusting, would hide."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from evenhand import Audit
from evenhand.analyses.amounts.section import amounts_section
from evenhand.analyses.amounts.spread import resistant_deviation
from evenhand.analyses.controls.far_values import far_rows
from evenhand.analyses.controls.section import controls_section
from tests.controls.lending import CONTROLS, applications, audit, gap, omissions
from tests.controls.test_policy import judged
from tests.helpers import finding

RATE = {"column": "rate", "better": "lower"}


def noise(frame, deviation):
    return np.random.default_rng(7).normal(0, deviation, len(frame))


def decided(frame, log_odds):
    return (np.random.default_rng(8).random(len(frame)) < expit(log_odds)).astype(int)


def test_the_resistant_deviation_suits_normal_wild_and_lumpy_amounts():
    normal = np.random.default_rng(0).normal(5, 2, 20_000)
    weights = np.ones(len(normal))
    assert resistant_deviation(normal, weights) == pytest.approx(2, rel=0.02)
    wild = np.where(np.arange(len(normal)) < 100, 1e6, normal)
    assert resistant_deviation(wild, weights) == pytest.approx(2, rel=0.03)
    for others in (10, 500, 3000):
        assert resistant_deviation(1.0 * (np.arange(len(normal)) < others), weights) > 0


@pytest.mark.parametrize("wild", [[1111], np.linspace(7, 60, 600)])
def test_rows_of_unknown_group_do_not_widen_the_tolerance(wild):
    frame = applications(surcharge=0.25, lag=0)
    frame.loc[: len(wild) - 1, "race"] = None
    frame.loc[: len(wild) - 1, "rate"] = wild
    result = audit(frame, amounts=RATE)
    assert result.amounts[0].tolerance == pytest.approx(0.2 * frame.rate[600:].std(), rel=0.05)
    raw = gap(result, "raw", outcome="rate")
    assert raw.verdict == "flagged"
    assert raw.standardised.value == pytest.approx(raw.difference.value / frame.rate.std(ddof=0))
    assert "None was chosen, so it is a fifth" in str(amounts_section(result))


@pytest.mark.parametrize(("share", "status"), [(0.9, "failed"), (1, "passed")])
def test_the_spread_between_jobs_does_not_widen_the_tolerance_within_them(share, status):
    frame = applications(6000, lag=0)
    frame["pay"] = frame.housing.map({"own": 40_000, "rent": 130_000, "free": 400_000})
    frame["pay"] *= np.exp(noise(frame, 0.05)) * np.where(frame.race == "Black", share, 1)
    keys = {"within": "housing", "amounts": {"column": "pay", "better": "higher"}}
    assert judged("amount_gap", frame, **keys).status == status


@pytest.mark.parametrize(
    ("usual", "far"),
    [
        ("scores", [9999] * 30),
        ("scores", [999] * 30),
        ("scores", [0] * 400),
        ("scores", [-9999] * 200 + [7777, 8888] * 100),
        ("counts", [96, 98] * 20),
        ("incomes", range(40_000, 90_000, 250)),
        ("scores", []),
        ("counts", []),
        ("incomes", []),
        ("deposits", []),
        ("terms", []),
    ],
)
def test_far_values_are_the_planted_ones(usual, far):
    rng = np.random.default_rng(0)
    numbers = {
        "scores": rng.normal(700, 40, 3000).round(),
        "counts": rng.poisson(0.4, 3000),
        "incomes": rng.lognormal(4, 0.8, 3000).round(),
        "deposits": rng.lognormal(10, 0.4, 3000) * (rng.random(3000) < 0.6),
        "terms": rng.choice([120, 180, 240, 360], 3000, p=[0.02, 0.1, 0.03, 0.85]),
    }[usual]
    is_far = far_rows(np.concatenate([numbers, far, [np.nan]]))
    assert np.flatnonzero(is_far).tolist() == list(range(3000, 3000 + len(far)))


def test_codes_in_a_control_hide_no_gap():
    frame = applications(penalty=0.8, lag=-35)
    frame.loc[:29, "score"] = 9999
    result = audit(frame, controls=CONTROLS)
    adjusted = gap(result, "controls")
    clean = gap(audit(frame[30:], controls=CONTROLS), "controls")
    assert (adjusted.verdict, adjusted.without_far.verdict) == ("inconclusive", "flagged")
    assert adjusted.without_far.difference == clean.difference
    assert f"the gap is {-100 * clean.difference.value:.1f} points" in result.summary[0].detail
    caution = finding(result, "far-values/score")
    assert caution.level == "caution"
    assert "9,999, for 30 people" in caution.headline
    assert judged("adjusted_gap", frame, controls=CONTROLS).status == "not_evaluable"
    assert Audit.from_json(result.to_json()) == result


@pytest.mark.parametrize(("surcharge", "status"), [(0.4, "not_evaluable"), (0, "passed")])
def test_codes_in_an_amount_hide_no_gap(surcharge, status):
    frame = applications(surcharge=surcharge, lag=0)
    frame.loc[frame.index[frame.race == "White"][:10], "rate"] = 1111
    result = audit(frame, amounts=RATE)
    assert (gap(result, "raw", outcome="rate").verdict == "clear") == (surcharge == 0)
    assert finding(result, "far-values/rate").level == "caution"
    assert judged("amount_gap", frame, amounts=RATE).status == status


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ("controls", lambda approved, row: np.where(approved, 10, 1 + row % 3)),
        ("controls", lambda approved, row: approved * (5 + row / 3000)),
        ("controls", lambda approved, row: np.where(approved, row / 3000, np.nan)),
        ("controls", lambda approved, row: np.where(approved, "booked", "closed")),
        ("within", lambda approved, row: np.where(approved, "booked", "closed")),
    ],
)
def test_the_decision_with_a_few_slips_explains_nothing(key, told):
    frame = applications(penalty=0.7)
    frame["status"] = told(frame.approved, frame.index)
    frame.loc[:19, "approved"] = 1 - frame.approved[:20]
    result = audit(frame, **{key: "status"})
    assert gap(result, key).difference is None
    assert "follows from status with few or no exceptions" in omissions(result)
    kind = "adjusted_gap" if key == "controls" else "within_strata_gap"
    assert judged(kind, frame, **{key: "status"}).status == "not_evaluable"


def test_a_very_strong_control_still_serves():
    frame = applications()
    frame["approved"] = decided(frame, (frame.score - 670) / 5 - 1.5 * (frame.race == "Black"))
    assert (frame.approved == (frame.score > 670)).mean() > 0.93
    assert gap(audit(frame, controls=CONTROLS), "controls").verdict == "flagged"


def test_an_amounts_gap_in_one_product_is_not_pooled_away():
    frame = applications()
    frame["product"] = np.where(frame.index % 8 == 0, "insured", "plain")
    is_hit = (frame.race == "Black") & (frame["product"] == "insured")
    frame["rate"] = 6 + 0.6 * is_hit + noise(frame, 0.2)
    keys = {"within": "product", "amounts": RATE | {"tolerance": 0.125}}
    result = audit(frame, **keys)
    pooled = gap(result, "within", outcome="rate")
    means = frame[frame["product"] == "insured"].groupby("race").rate.mean()
    assert pooled.strata[0].difference.value == pytest.approx(means.Black - means.White)
    assert (pooled.verdict, pooled.strata_behind) == ("inconclusive", ["insured"])
    assert gap(result, "within", "Asian", "rate").verdict == "clear"
    assert "where the product is insured" in finding(result, "amount/rate/race/Black").headline
    assert "Past the tolerance" in str(amounts_section(result))
    assert judged("amount_gap", frame, **keys).status == "not_evaluable"


def test_a_gap_that_needs_both_the_controls_and_the_strata_is_flagged():
    frame = applications(6000, lag=-50)
    is_black = frame.race == "Black"
    is_easy = np.random.default_rng(9).random(len(frame)) < np.where(is_black, 0.75, 0.3)
    frame["product"] = np.where(is_easy, "easy", "hard")
    merit = 1.5 * is_easy + (frame.score - 680) / 70 - 0.55 * is_black
    frame["approved"] = decided(frame, merit)
    frame["rate"] = 6 - 0.4 * merit + noise(frame, 0.2)
    keys = {"controls": "score", "within": "product", "amounts": RATE}
    result = audit(frame, **keys)
    formula = "approved ~ C(race, Treatment('White')) + score + product"
    odds = np.exp(smf.logit(formula, frame).fit(disp=0).params.filter(like="Black").item())
    assert gap(result, "both").odds_ratio.value == pytest.approx(odds)
    for outcome in ("approval", "rate"):
        assert gap(result, "both", outcome=outcome).verdict == "flagged"
        for basis in ("controls", "within"):
            assert gap(result, basis, outcome=outcome).verdict == "inconclusive"
    alone = gap(audit(frame, controls="score"), "controls")
    assert (alone.verdict, alone.difference) == ("clear", gap(result, "controls").difference)
    assert finding(result, "adjusted-within/race/Black").level == "flag"
    assert "after allowing for score within the same product" in str(controls_section(result))
    tests = {"adjusted_gap": {}, "within_strata_gap": {}, "amount_gap": {"basis": "controls"}}
    for kind, params in tests.items():
        assert judged(kind, frame, params, **keys).status == "failed"


def test_one_value_for_the_declined_is_no_amount():
    frame = applications(surcharge=0.5)
    zeros = frame.assign(rate=frame.rate.where((frame.approved == 1) | (frame.index < 20), 0))
    result = audit(zeros, amounts=RATE)
    clean = audit(frame[frame.approved == 1], amounts=RATE)
    assert gap(result, "raw", outcome="rate") == gap(clean, "raw", outcome="rate")
    assert "among the approved only" in finding(result, "amount-placeholder/rate").headline
    flat_fee = frame.assign(rate=np.where(frame.index % 20 == 0, 0, 50))
    assert audit(flat_fee, amounts=RATE).amounts[0].rows == len(frame)
