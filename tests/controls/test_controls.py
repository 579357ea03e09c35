import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import evenhand
from evenhand.analyses.controls.section import controls_section
from evenhand.errors import InputError
from tests.controls.lending import CONTROLS, applications, audit, gap, omissions
from tests.helpers import INPUTS, applicants, finding, fitted

RACE = "C(race, Treatment('White'))"


def test_the_adjusted_gap_is_that_of_a_plain_logit():
    frame = applications(penalty=0.7)
    result = audit(frame, controls=CONTROLS)
    fit = smf.logit(f"approved ~ {RACE} + score + debt + housing", frame).fit(
        cov_type="HC0", disp=0
    )
    black, white = (fit.predict(frame.assign(race=race)).mean() for race in ("Black", "White"))
    adjusted = gap(result, "controls")
    name = f"{RACE}[T.Black]"
    assert adjusted.rows == len(frame)
    assert adjusted.difference.value == pytest.approx(black - white)
    assert adjusted.ratio.value == pytest.approx(black / white)
    odds = adjusted.odds_ratio
    assert odds.value == pytest.approx(np.exp(fit.params[name]))
    assert [odds.low, odds.high] == pytest.approx(np.exp(fit.conf_int().loc[name]), rel=2e-3)
    coefficient = result.adjustments[0].coefficients[0]
    assert coefficient.estimate.value == pytest.approx(fit.params["score"])
    assert adjusted.verdict == "flagged"
    assert [proxy.control for proxy in adjusted.proxies] == ["score"]
    (matter,) = result.summary
    assert matter.findings[:2] == ("impact/race/Black", "adjusted/race/Black")
    assert "remains, too large for chance" in matter.detail
    assert "Score is itself a proxy for race" in matter.detail


def test_a_gap_that_the_controls_explain_keeps_its_raw_flag():
    result = audit(applications(), controls=CONTROLS)
    assert gap(result, "raw").verdict == "flagged"
    assert gap(result, "controls").verdict == "clear"
    assert result.summary[0].level == "flag"
    assert "most of the gap goes" in result.summary[0].detail


def test_a_wide_interval_is_neither_clear_nor_explained():
    result = audit(applications(260, penalty=0.3, seed=1), controls=CONTROLS)
    assert gap(result, "raw").verdict == "flagged"
    assert gap(result, "controls").verdict == "inconclusive"
    assert "cannot be ruled out" in result.summary[0].detail


def test_a_gap_that_only_the_controls_show_is_a_matter():
    frame = applications(penalty=1, lag=-35)
    result = audit(frame, controls=CONTROLS)
    assert gap(result, "raw").verdict == "clear"
    assert result.summary[0].findings == ("adjusted/race/Black",)
    assert result.summary[0].level == "flag"

    # With better scores still, the group that is behind becomes the default reference.
    unnamed = audit(applications(penalty=1, lag=-60), reference=None, controls=CONTROLS)
    assert gap(unnamed, "controls", "White").is_reversed
    assert "Black people are behind by" in unnamed.summary[0].detail


def test_words_among_numbers_and_unknown_groups_are_left_out_and_counted():
    frame = applications()
    typed = frame.astype({"debt": str})
    typed.loc[:99, "debt"] = "Exempt"
    typed.loc[100:119, "debt"] = "NA"
    typed.loc[120:149, "race"] = None
    result = audit(typed, controls=CONTROLS)
    clean = audit(frame[150:], controls=CONTROLS)
    adjusted = gap(result, "controls")
    assert adjusted.difference.value == pytest.approx(gap(clean, "controls").difference.value)
    assert adjusted.unadjusted == gap(clean, "raw").difference
    assert {one.group for one in result.disparities} == {"Black", "Asian"}
    text = str(controls_section(result))
    assert "30 whose race is not known and 120 with no debt (some have Exempt)" in text


def test_a_gap_is_not_clear_where_much_of_the_group_is_left_out():
    frame = applications(6000)
    frame.loc[(frame.race == "Black") & (frame.index < 2000), "debt"] = None
    assert gap(audit(frame, controls=CONTROLS), "controls").verdict == "inconclusive"


def test_ranges_among_numbers_are_ordered_categories():
    frame = applications()
    ranges = pd.cut(frame.debt, [0, 20, 36, 40, 50, 99], right=False, labels=False)
    texts = ranges.map({0: "<20%", 1: "20%-<36%", 3: "40%-<50%", 4: ">50%"})
    frame["dti"] = texts.fillna(frame.debt.astype(int).astype(str))
    frame.loc[:49, "dti"] = "Exempt"
    result = audit(frame, controls=["score", "dti"])
    fit = smf.logit(f"approved ~ {RACE} + score + dti", frame[50:]).fit(disp=0)
    expected = np.exp(fit.params[f"{RACE}[T.Black]"])
    assert gap(result, "controls").odds_ratio.value == pytest.approx(expected)
    order = ["<20%", "20%-<36%", "36", "37", "38", "39", "40%-<50%", ">50%"]
    assert result.matched_pairs
    for pair in result.matched_pairs:
        assert order.index(pair.match_values["dti"]) >= order.index(pair.values["dti"])


def test_a_rare_category_with_one_decision_is_left_out():
    frame = applications()
    frame.loc[:19, ["housing", "approved"]] = ["boat", 0]
    result = audit(frame, controls=CONTROLS)
    rest = gap(audit(frame[20:], controls=CONTROLS), "controls")
    assert gap(result, "controls").odds_ratio.value == pytest.approx(rest.odds_ratio.value)
    assert "20 whose housing is boat" in str(controls_section(result))


@pytest.mark.parametrize("key", ["controls", "within"])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("approved", "is the decision itself"),
        ("action", "the decision under another name"),
        ("granted_rate", "the decision under another name"),
        ("scroe", "Did you mean 'score'"),
        ("number", "600 different values"),
        ("blank", "is empty"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(key, column, message):
    frame = applications(600).assign(blank=None)
    frame["action"] = np.where(frame.approved, frame["product"], "denied")
    frame["granted_rate"] = frame.rate.where(frame.approved == 1)
    with pytest.raises(InputError, match=message) as caught:
        audit(frame, **{key: column})
    assert caught.value.setting == (key,)


@pytest.mark.parametrize(
    ("change", "control", "cause"),
    [
        ({}, "race", "is_protected"),
        (
            {"code": lambda rows: rows.race.map({"White": 1, "Black": 5, "Asian": 7})},
            "code",
            "collinear",
        ),
        ({"code": lambda rows: rows.race.str.lower()}, "code", "collinear"),
        ({"approved": lambda rows: 1 * (rows.score > 660)}, "debt", "fixed"),
        ({"approved": lambda rows: 1 * (rows.score - 3 * rows.debt > 560)}, "debt", "fixed"),
        ({"approved": lambda rows: 1 * ((rows.score > 640) & (rows.debt < 43))}, "debt", "fixed"),
        ({"liens": lambda rows: (1 - rows.approved) * (rows.index % 3)}, "liens", "fixed"),
        (
            {"approved": lambda rows: rows.approved * (rows.race != "Black")},
            "debt",
            "separated_group",
        ),
        (
            {"approved": lambda rows: rows.approved | (rows.race == "White")},
            "debt",
            "separated_reference",
        ),
        ({"approved": 1}, "debt", "no_variation"),
    ],
)
def test_a_fit_that_cannot_be_made_gives_its_reason_and_no_number(change, control, cause):
    frame = applications(900).assign(**change).astype({"approved": int})
    result = audit(frame, controls=["score", control])
    adjusted = gap(result, "controls")
    assert adjusted.obstacle.cause == cause
    assert adjusted.verdict == "not_evaluable"
    assert (adjusted.difference, adjusted.odds_ratio, adjusted.p_value) == (None, None, None)
    assert not [pair for pair in result.matched_pairs if pair.group == "Black"]
    assert f"after allowing for score and {control} could not be assessed" in omissions(result)


def test_all_of_a_models_inputs_fix_its_decisions():
    frame = applicants()
    keys = {"favourable": "good", "groups": ["sex"], "sections": [], "jobs": 1}
    result = evenhand.audit(fitted(frame), frame, controls=INPUTS, **keys)
    assert gap(result, "controls", "female").obstacle.cause == "model_inputs"
    assert finding(result, "adjusted/sex/female") is None


def test_a_repeated_or_constant_control_changes_nothing():
    frame = applications(900).assign(points=lambda rows: 2 * rows.score + 1, year=2024)
    result = audit(frame, controls=[*CONTROLS, "points", "year"])
    plain = gap(audit(frame, controls=CONTROLS), "controls")
    assert gap(result, "controls").difference.value == pytest.approx(plain.difference.value)
    assert result.adjustments[0].redundant == ("points", "year")


def test_whole_weights_give_the_estimates_of_repeated_rows():
    frame = applications(900, penalty=0.5, surcharge=0.2)
    frame["copies"] = 1 + frame.index % 3 + frame.approved
    keys = {
        "controls": CONTROLS,
        "within": "product",
        "amounts": {"column": "rate", "better": "lower"},
    }
    weighted = audit(frame, weight="copies", **keys)
    repeated = audit(frame.loc[frame.index.repeat(frame.copies)], **keys)
    assert len(weighted.disparities) == 16
    assert weighted.amounts[0].within_tolerance == repeated.amounts[0].within_tolerance
    for one, other in zip(weighted.disparities, repeated.disparities, strict=True):
        for name in ("difference", "ratio", "odds_ratio", "standardised", "unadjusted"):
            if estimate := getattr(other, name):
                assert getattr(one, name).value == pytest.approx(estimate.value), (one, name)
        assert one.difference.low < other.difference.low


@pytest.mark.slow
def test_an_audit_without_controls_does_not_load_statsmodels():
    code = "import sys, evenhand.runner; sys.exit('statsmodels' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
