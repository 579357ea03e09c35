import pytest

from tests.controls.lending import applications, audit, from_counts, gap, omissions
from tests.helpers import finding

BERKELEY = {
    "A": {"men": (512, 825), "women": (89, 108)},
    "B": {"men": (353, 560), "women": (17, 25)},
    "C": {"men": (120, 325), "women": (202, 593)},
    "D": {"men": (138, 417), "women": (131, 375)},
    "E": {"men": (53, 191), "women": (94, 393)},
    "F": {"men": (22, 373), "women": (24, 341)},
}
BY_INCOME = {
    "low": {"Hispanic": (40, 242), "others": (352, 1285)},
    "middle": {"Hispanic": (74, 183), "others": (684, 1210)},
    "high": {"Hispanic": (53, 83), "others": (1036, 1313)},
}


def test_berkeleys_gap_goes_within_departments():
    result = audit(from_counts(BERKELEY), "men", within="product")
    raw, within = (gap(result, basis, "women") for basis in ("raw", "within"))
    assert raw.demographic_disparity == pytest.approx(0.143826, abs=1e-6)
    assert within.demographic_disparity == pytest.approx(-0.019283, abs=1e-6)
    assert 1 / within.odds_ratio.value == pytest.approx(0.904697, abs=1e-6)
    assert within.p_value == pytest.approx(0.2169, abs=5e-5)
    assert within.breslow_day_p_value == pytest.approx(0.00207, abs=5e-6)
    assert (raw.verdict, within.verdict) == ("flagged", "clear")
    assert "Within the same product, most of the gap goes" in result.summary[0].detail


def test_a_gap_that_survives_income_thirds_is_flagged():
    result = audit(from_counts(BY_INCOME), "others", within="product")
    within = gap(result, "within", "Hispanic")
    assert gap(result, "raw", "Hispanic").ratio.value == pytest.approx(0.604, abs=5e-4)
    assert within.ratio.value == pytest.approx(0.710, abs=5e-4)
    assert within.breslow_day_p_value == pytest.approx(0.929, abs=5e-4)
    assert within.verdict == "flagged"
    low = next(stratum for stratum in within.strata if stratum.stratum == "low")
    assert low.ratio.value == pytest.approx((40 / 242) / (352 / 1285))


def test_strata_that_lack_a_group_or_a_decision_are_left_out_and_counted():
    extra = {
        "alone": {"Hispanic": (3, 9)},
        "all approved": {"Hispanic": (5, 5), "others": (50, 50)},
    }
    within = gap(
        audit(from_counts(BY_INCOME | extra), "others", within="product"), "within", "Hispanic"
    )
    assert within.ratio.value == pytest.approx(0.710, abs=5e-4)
    assert (within.left_out, within.reference_left_out) == (14, 50)
    assert {one.stratum for one in within.strata if not one.is_pooled} == set(extra)


def test_gaps_that_cancel_out_are_not_clear():
    strata = {
        "cars": {"Black": (200, 500), "White": (300, 500)},
        "homes": {"Black": (300, 500), "White": (200, 500)},
    }
    result = audit(from_counts(strata), within="product")
    within = gap(result, "within")
    assert within.odds_ratio.value == 1
    assert within.breslow_day_p_value < 1e-9
    assert within.verdict == "inconclusive"
    assert finding(result, "within/race/Black").headline.endswith("where the product is cars.")


@pytest.mark.parametrize(
    ("column", "reason"), [("race", "made from race"), ("desk", "no desk has both groups")]
)
def test_strata_that_are_the_groups_give_no_number(column, reason):
    frame = applications(600).assign(desk=lambda rows: rows.race.str[0])
    result = audit(frame, within=column)
    assert gap(result, "within").difference is None
    assert reason in omissions(result)


@pytest.mark.parametrize("weight", [None, "copies"])
def test_a_group_that_is_never_approved_is_flagged_without_an_odds_ratio(weight):
    strata = {name: {"Black": (0, 40), "White": (20, 40)} for name in ("cars", "homes")}
    frame = from_counts(strata).assign(copies=lambda rows: 1 + rows.index % 2)
    within = gap(audit(frame, within="product", weight=weight), "within")
    assert (within.ratio.value, within.odds_ratio, within.verdict) == (0, None, "flagged")
