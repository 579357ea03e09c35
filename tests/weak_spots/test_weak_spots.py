"""Planted weak spots are found and told truly, and a right model has none."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from evenhand.analyses.weak_spots.beam import Departure, Objective, SearchTable, best_segment
from evenhand.analyses.weak_spots.binning import BinnedFeature
from evenhand.analyses.weak_spots.section import weak_spots_section
from evenhand.data.schema import Feature
from evenhand.report.csv_tables import csv_tables
from evenhand.result import Audit
from tests.helpers import applicants, audit, fitted
from tests.text.test_reviewers_words import FAULTS, FIELDS, sentences_of
from tests.weak_spots.simulated import (
    PLANTED_FEATURES,
    in_planted,
    overlap,
    rows_of,
    scored,
    searched,
    with_outcomes,
)


@pytest.fixture(scope="module")
def people():
    return scored(20_000, features=8)


@pytest.fixture(scope="module")
def riskier(people):
    return with_outcomes(people, people.risk + 0.3 * in_planted(people))


@pytest.fixture(scope="module")
def found(riskier):
    return searched(riskier, use="lending")


def reason(result):
    return " ".join(gap.text for gap in result.not_assessed if gap.section == "weak_spots")


def said(result):
    return weak_spots_section(result).model_dump_json()


def assert_in_reviewers_words(result):
    for text in sentences_of(result):
        assert not any(re.search(fault, text) for fault in [*FAULTS.values(), FIELDS["lending"]])


def test_a_planted_spot_is_found_once_and_measured(found, riskier):
    (spot,) = found.weak_spots
    inside = rows_of(spot, riskier)
    assert spot.kind == "understated"
    assert set(spot.features) == PLANTED_FEATURES
    assert overlap(inside, in_planted(riskier)) > 0.8
    assert spot.n == inside.sum()
    assert spot.observed.low < (riskier.outcome[inside] == "defaulted").mean() < spot.observed.high
    assert spot.expected == pytest.approx(riskier.risk[inside].mean(), abs=0.04)
    assert "whose region is east or north" in spot.description


def test_it_is_a_matter_and_is_exported(found):
    (finding,) = [one for one in found.findings if one.section == "weak_spots"]
    assert any(finding.id in matter.findings for matter in found.summary)
    assert "do worse than others with the same scores" in finding.headline
    assert_in_reviewers_words(found)
    assert "weak_spots.csv" in csv_tables(found)
    assert Audit.from_json(found.to_json()).weak_spots == found.weak_spots


def test_errors_that_cancel_in_the_rate_are_found(people):
    frame = people.assign(risk=expit(2 * people.debt))
    is_flipped = in_planted(frame)
    frame = with_outcomes(frame, np.where(is_flipped, 1 - frame.risk, frame.risk))
    spot = searched(frame, decline_above=0.5).weak_spots[0]
    assert spot.kind == "wrong"
    assert overlap(rows_of(spot, frame), is_flipped) > 0.8


SCALES = {
    "right": (lambda risk: risk, 0.4),
    "class weights": (lambda risk: expit(logit(risk) + 1.5), 0.7),
    "overconfident": (lambda risk: expit(3 * logit(risk)), 0.4),
    "points": (lambda risk: (600 + 50 * logit(risk)).round(), 580),
    "odds": (lambda risk: risk / (1 - risk), 0.7),
}


@pytest.mark.parametrize("scale", SCALES)
def test_scores_that_are_off_everywhere_make_no_spot_and_hide_none(people, riskier, scale):
    rescale, cut_off = SCALES[scale]
    frame = with_outcomes(people, people.risk).assign(risk=rescale(people.risk))
    result = searched(frame, decline_above=cut_off)
    assert result.weak_spots == ()
    assert result.weak_spot_search.misranking is None
    assert "not a pass" in said(result)
    planted = searched(riskier.assign(risk=frame.risk), decline_above=cut_off)
    assert [set(spot.features) for spot in planted.weak_spots] == [PLANTED_FEATURES]


@pytest.mark.parametrize("is_described", [True, False])
@pytest.mark.parametrize("in_points", [False, True])
def test_a_fallback_score_that_hides_a_high_risk_is_a_matter(people, in_points, is_described):
    frame = people.head(5000)
    falls_back = frame.region == "west" if is_described else frame.index % 5 == 0
    frame = with_outcomes(frame, np.where(falls_back, 0.5, frame.risk))
    frame["risk"] = np.where(falls_back, 0.02, 0.05 + 0.9 * frame.risk)
    keys = {"decline_above": None, "approve_from": 600} if in_points else {}
    frame["risk"] = 1000 - 1000 * frame.risk if in_points else frame.risk
    result = searched(frame, use="lending", **keys)
    found = result.weak_spot_search.misranking
    (matter,) = [one for one in result.summary if "weak-spot/misranking" in one.findings]
    assert found.n == falls_back.sum()
    assert found.observed == pytest.approx(0.5, abs=0.06)
    who = "region is west" if is_described else f"a score of {980 if in_points else 0.02}"
    assert f"{who} do worse than others who have worse scores" in matter.headline
    assert_in_reviewers_words(result)


def test_outcomes_filled_in_for_the_declined_put_no_scores_out_of_order(people):
    frame = with_outcomes(people, people.risk * (people.risk <= 0.4)).head(3000)
    assert searched(frame).weak_spot_search.misranking is None


def test_a_large_spot_is_not_mirrored_by_the_rest(people):
    is_inside = (people.tenure < 10) & (people.other_0 > 0)
    frame = with_outcomes(people, people.risk + 0.4 * is_inside)
    (spot,) = searched(frame).weak_spots
    assert overlap(rows_of(spot, frame), is_inside) > 0.9


def test_a_segment_that_is_scored_rightly_is_not_said_to_be_overstated(people):
    is_right = people.region == "west"
    frame = people.assign(risk=people.risk * 0.7)
    result = searched(with_outcomes(frame, frame.risk + 0.3 * ~is_right))
    (spot,) = result.weak_spots
    (finding,) = [one for one in result.findings if one.section == "weak_spots"]
    risks = spot.face_value
    assert finding.headline.endswith("is west do better than others with the same scores.")
    assert risks.predicted == pytest.approx(spot.observed.value, abs=0.03)
    assert risks.rest_observed - risks.rest_predicted == pytest.approx(0.3, abs=0.02)
    assert f"for everyone else, where {risks.rest_observed:.1%} is observed" in finding.detail


def test_at_most_five_are_reported(people):
    frame = people.assign(branch=np.arange(len(people)) % 25).astype({"branch": str})
    shift = sum(0.5 * (frame[f"other_{index}"] > 1.6) for index in range(3))
    shift += 0.5 * (frame.branch == "7") + 0.5 * (frame.tenure == 19)
    frame = with_outcomes(frame, frame.risk + shift)
    frame.loc[(frame.sex == "female") & (frame.region == "west"), "risk"] += 0.4
    result = searched(frame)
    assert len(result.weak_spots) == 5
    assert result.weak_spot_search.further_spots > 0


@pytest.mark.parametrize("reference", ["male", "female"])
def test_a_wider_gap_is_found_whichever_group_is_the_reference(people, reference):
    is_inside = ((people.region == "west") & (people.tenure >= 10)).to_numpy()
    frame = with_outcomes(people, people.risk)
    is_approved = (frame.risk < 0.4) & ~(is_inside & (frame.sex == "female") & (frame.debt > -0.3))
    frame = frame.assign(final=np.where(is_approved, "yes", "no")).drop(columns=["risk", "debt"])
    keys = {"score": None, "decline_above": None, "decision": "final", "favourable": "yes"}
    groups = [{"column": "sex", "reference": reference}]
    result = searched(frame, groups=groups, use="lending", **keys)
    (spot,) = result.weak_spots
    inside = rows_of(spot, frame)
    rates = is_approved[inside].groupby(frame.sex[inside]).mean()
    assert spot.group == "female"
    assert overlap(inside, is_inside) > 0.8
    assert spot.observed.low < rates["male"] - rates["female"] < spot.observed.high
    assert "no scores" in reason(result)
    assert_in_reviewers_words(result)


def test_a_gap_is_not_made_of_one_groups_best_category_and_the_others_worst(people):
    is_woman = people.sex == "female"
    role = np.select(
        [people.debt < -0.5, people.debt > 0.5],
        [np.where(is_woman, "wife", "husband"), np.where(is_woman, "widow", "widower")],
        "single",
    )
    frame = with_outcomes(people.assign(role=role), people.risk)
    assert searched(frame).weak_spots == ()


def test_weights_decide_what_a_segment_shows(people):
    is_heavy = np.arange(len(people)) % 2 == 0
    is_inside = (people.region == "west").to_numpy()
    # The heavy rows' excess is hidden, in a count, by the light rows' shortfall.
    frame = people.assign(risk=0.3 + people.risk / 3, w=np.where(is_heavy, 9, 1))
    frame = with_outcomes(frame, frame.risk + is_inside * np.where(is_heavy, 0.25, -0.25))
    assert searched(frame.drop(columns="w")).weak_spots == ()
    (spot,) = searched(frame, weight="w").weak_spots
    rate = np.average(frame.outcome[is_inside] == "defaulted", weights=frame.w[is_inside])
    assert spot.features == ("region",)
    assert spot.observed.low < rate < spot.observed.high


def test_columns_with_a_role_and_copies_of_the_outcome_are_no_conditions(riskier):
    frame = riskier.head(3000)
    frame = frame.assign(
        key=range(3000),
        w=1 + frame.tenure % 2,
        written_off=np.where(frame.outcome == "defaulted", frame.income, np.nan),
        note=[f"note {index}" for index in range(3000)],
        tags=[[index] for index in range(3000)],
        empty=np.nan,
    )
    result = searched(frame, id="key", weight="w", excluded=["debt"])
    others = {f"other_{index}" for index in range(4)}
    assert set(result.weak_spot_search.features) == PLANTED_FEATURES | others
    assert "left out written off" in said(result)
    named = searched(frame, inputs=["income", "sex"])
    assert named.weak_spot_search.features == ("income",)


def test_missing_values_and_dates_make_segments(people):
    days = pd.to_timedelta(np.arange(len(people)) % 700, unit="D")
    frame = people.assign(applied=pd.Timestamp("2024-01-01") + days)
    frame.loc[frame.other_0 > 0.5, "other_1"] = np.nan
    is_inside = frame.other_1.isna() & (frame.applied >= "2025-03-01")
    frame = with_outcomes(frame.drop(columns="other_0"), frame.risk + 0.3 * is_inside)
    (spot,) = searched(frame).weak_spots
    assert "other 1 is missing" in spot.description
    assert "applied is on or after 2025-0" in spot.description
    assert spot.n == rows_of(spot, frame).sum()


def test_columns_of_any_kind_can_be_conditions(people):
    frame = people.head(2000)
    is_inside = (frame.other_0 > 0.8).to_numpy()
    frame = with_outcomes(frame, frame.risk + 0.5 * is_inside)
    steps = pd.Series(np.arange(2000) % 50 + 100 * is_inside)
    columns = {
        "flag": is_inside,
        "nullable": steps.astype("Int64").mask(steps == 3),
        "infinite": np.where(is_inside, np.inf, steps),
        "huge": steps * 1e30,
        "tiny": steps * -1e-9,
        "duration": pd.to_timedelta(steps, unit="D"),
        "moment": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(steps * 1001, unit="s"),
        "grade": pd.cut(steps, [-1, 20, 60, 200]),
        "mixed": ["x" if inside else 7 for inside in is_inside],
        "blank": np.where(is_inside, None, "given"),
    }
    for name, column in columns.items():
        result = searched(frame[["sex", "risk", "outcome"]].assign(**{name: column}), use="lending")
        (spot,) = Audit.from_json(result.to_json()).weak_spots
        # Either side of one condition tells the same story.
        assert min(spot.n, 2000 - spot.n) == pytest.approx(is_inside.sum(), rel=0.15), name
        assert_in_reviewers_words(result)


def test_a_model_of_classes_with_no_approval_has_spots():
    frame = applicants(4000)
    frame["tier"] = pd.cut(frame.income, [-99, 40, 50, 999], labels=["a", "b", "c"]).astype(str)
    model = fitted(frame, label="tier")
    frame.loc[(frame.housing == "rent") & (frame.debt < 1), "tier"] = "a"
    result = audit(model, frame, "weak_spots", label="tier", favourable=None, groups=["sex"])
    assert result.weak_spots[0].kind == "wrong"
    assert {"debt", "housing"} <= set(result.weak_spots[0].features)
    assert "no outcome counts as approval" in reason(result)


def test_with_outcomes_for_the_approved_alone_only_they_are_searched(riskier):
    frame = riskier.assign(outcome=riskier.outcome.where(riskier.risk <= 0.6))
    result = searched(frame, decline_above=0.6)
    assert set(result.weak_spots[0].features) == PLANTED_FEATURES
    assert "Only approved people have outcomes" in said(result)


def test_a_predicted_amount_has_spots_and_an_exact_one_has_none(people):
    noise = np.random.default_rng(3).normal(0, 1000, len(people))
    frame = people.assign(risk=people.income / 2)
    keys = {"decline_above": None, "favourable_label": None, "favourable": "higher"}
    assert searched(frame.assign(outcome=frame.risk), **keys).weak_spots == ()
    frame["outcome"] = frame.risk + noise - 900 * in_planted(frame)
    (spot,) = searched(frame, **keys).weak_spots
    assert spot.kind == "overstated"
    assert spot.excess.value == pytest.approx(-900, abs=200)


def test_a_model_is_searched_over_its_own_inputs():
    frame = applicants(4000)
    model = fitted(frame)
    frame.loc[(frame.housing == "rent") & (frame.debt < 1), "outcome"] = "bad"
    result = audit(model, frame, "weak_spots")
    assert set(result.weak_spot_search.features) == {"income", "debt", "housing"}
    assert {"debt", "housing"} <= set(result.weak_spots[0].features)


@pytest.mark.parametrize(
    ("change", "keys", "lack"),
    [
        (lambda frame: frame.head(200), {}, "too few people have a known outcome to both choose"),
        (lambda frame: frame.head(900), {"label": None, "favourable_label": None}, "no outcomes"),
        (lambda frame: frame[["risk", "outcome", "sex"]], {}, "no other column"),
        (lambda frame: frame.assign(outcome="repaid"), {"groups": []}, "too rare"),
    ],
)
def test_what_cannot_be_searched_gives_its_reason_and_no_result(riskier, change, keys, lack):
    result = searched(change(riskier), **keys)
    assert lack in reason(result)
    assert result.weak_spots == ()
    assert result.weak_spot_search is None


def test_a_list_of_sections_without_it_neither_runs_nor_misses_it(riskier):
    result = searched(riskier.head(500), sections=["groups"])
    assert "weak_spots" not in result.analyses
    assert reason(result) == ""


@pytest.mark.parametrize("seed", range(3))
def test_the_best_range_is_that_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 8, 600).astype(float)
    excess = rng.normal(0, 1, 600) + np.isin(values, rng.choice(8, 3))
    binned = BinnedFeature.of(Feature("x", "integer", {}), values)
    table = SearchTable([binned], [binned.bins_of(values)])

    def departure(sums):
        return Departure(sums[1] / np.sqrt(sums[0] + 1e-9), sums[0] / 30, sums[1] > 0)

    def gain(ends):
        inside = excess[(values >= ends[0]) & (values < ends[1])]
        return inside.sum() * abs(inside.mean()) / 2 - 5 - 1.5 * (ends[0] > 0 and ends[1] < 8)

    quantities = np.column_stack([np.ones(600), excess])
    best = best_segment(table, Objective(np.ones(600, dtype=bool), quantities, departure))
    ranges = [ends for ends in combinations(range(9), 2) if ends != (0, 8)]
    assert best.gain == pytest.approx(max(map(gain, ranges)))
