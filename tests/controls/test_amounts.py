import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy.stats import ttest_ind
from sklearn.linear_model import LinearRegression

import evenhand
from evenhand.errors import InputError
from tests.controls.lending import CONTROLS, applications, audit, gap, omissions

RATE = {"column": "rate", "better": "lower"}
RACE = "C(race, Treatment('White'))"


def test_gaps_are_those_of_welch_and_of_least_squares():
    frame = applications(surcharge=0.25)
    frame["rate"] = frame.rate.where(frame.approved == 1)
    result = audit(frame, controls=CONTROLS, within="product", amounts=RATE)
    black, white = (frame.rate[frame.race == race].dropna() for race in ("Black", "White"))
    raw = gap(result, "raw", outcome="rate")
    welch = ttest_ind(black, white, equal_var=False).confidence_interval()
    assert (raw.difference.low, raw.difference.high) == pytest.approx(tuple(welch))
    assert raw.ratio.value == pytest.approx(black.mean() / white.mean())
    assert raw.standardised.value == pytest.approx(raw.difference.value / frame.rate.std(ddof=0))
    for basis, terms in {"controls": "score + debt + housing", "within": "product"}.items():
        fit = smf.ols(f"rate ~ {RACE} + {terms}", frame).fit(cov_type="HC2")
        difference = gap(result, basis, outcome="rate").difference
        name = f"{RACE}[T.Black]"
        assert difference.value == pytest.approx(fit.params[name])
        assert [difference.low, difference.high] == pytest.approx(
            fit.conf_int().loc[name], abs=5e-4
        )
    matter = next(one for one in result.summary if "amount/rate/race/Black" in one.findings)
    assert matter.headline.startswith("The rate is higher for Black people than for White people")


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "flagged"),
        ({"tolerance": 0.5}, "clear"),
        ({"tolerance": 0.28}, "inconclusive"),
        ({"better": "higher"}, "clear"),
    ],
)
def test_a_flag_needs_an_adverse_gap_past_the_tolerance(settings, verdict):
    result = audit(applications(surcharge=0.25, lag=0), amounts=RATE | settings)
    assert gap(result, "raw", outcome="rate").verdict == verdict
    assert any(matter.level == "flag" for matter in result.summary) == (verdict == "flagged")


def test_a_default_reference_that_is_behind_is_flagged():
    result = audit(applications(surcharge=0.9, lag=-40), reference=None, amounts=RATE)
    assert result.groupings[0].reference == "Black"
    matter = next(one for one in result.summary if one.findings[0].startswith("amount/"))
    assert matter.level == "flag"
    assert matter.headline.startswith("The rate is higher for Black people")


def test_words_among_amounts_are_left_out_and_text_is_refused():
    frame = applications(600)
    typed = frame.astype({"rate": str})
    typed.loc[:49, "rate"] = "Exempt"
    result = audit(typed, amounts=RATE)
    clean = gap(audit(frame[50:], amounts=RATE), "raw", outcome="rate")
    assert gap(result, "raw", outcome="rate").difference == clean.difference
    assert (result.amounts[0].missing_rows, result.amounts[0].words) == (50, ("Exempt",))
    refusals = {"housing": "holds text", "rat": "Did you mean 'rate'", "prediction": "has none"}
    for column, message in refusals.items():
        with pytest.raises(InputError, match=message):
            audit(frame, amounts=RATE | {"column": column})


def test_an_amount_that_its_controls_fix_has_no_adjusted_gap():
    frame = applications(600).assign(cents=lambda rows: 100 * rows.rate)
    result = audit(frame, controls=["cents"], amounts=RATE)
    assert gap(result, "controls", outcome="rate").difference is None
    assert "the rate follows from cents" in omissions(result)

    own = audit(frame, controls=["rate", "debt"], amounts=RATE)
    other = audit(frame, controls=["debt"], amounts=RATE)
    assert gap(own, "controls", outcome="rate") == gap(other, "controls", outcome="rate")


def test_a_prediction_is_an_amount_with_actual_over_expected():
    frame = applications(900, surcharge=1)
    model = LinearRegression().fit(frame[["score", "debt"]], frame.rate)
    result = evenhand.audit(
        model,
        frame,
        label="rate",
        favourable="lower",
        groups=[{"column": "race", "reference": "White"}],
        controls="debt",
        amounts={"column": "prediction", "better": "lower"},
        sections=["groups"],
        jobs=1,
    )
    black = frame[frame.race == "Black"]
    expected = black.rate.sum() / np.sum(model.predict(black[["score", "debt"]]))
    measured = next(group for group in result.amounts[0].groups if group.group == "Black")
    assert measured.actual_over_expected.value == pytest.approx(expected)
    assert measured.actual_over_expected.low > 1
    assert "amount/prediction/race/Black" in result.summary[0].findings
    assert "After allowing for debt, a gap of" in result.summary[0].detail
