"""Attribution, drivers, reasons and cut-offs, against closed forms and plain masks."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from evenhand.attribution.shapley import attributor_of
from evenhand.definition import Definition
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from tests.helpers import INPUTS, Rules, audit, finding, fitted
from tests.remedies.planted import FEATURES, planted


def by_feature(result):
    return {driver.feature: driver for driver in result.drivers}


def test_attributions_match_shapley_values_over_every_order(frame):
    class Interacting:
        is_regressor = True

        def predict(self, rows):
            return rows.income * rows.debt + 9 * (rows.housing == "own") * (rows.debt > 2)

    definition, rows = Definition(inputs=INPUTS), frame[:20]
    subject = prepare(definition, load_inputs(definition, Path(), Interacting(), rows))
    expected = dict.fromkeys(INPUTS, 0.0)
    for order in permutations(INPUTS):
        walked = rows.copy()
        for name in order:
            before, walked[name] = Interacting().predict(walked).mean(), rows[name][0]
            expected[name] += (Interacting().predict(walked).mean() - before) / 6
    assert attributor_of(subject)(subject.matrix[:1])[0] == pytest.approx(list(expected.values()))


def test_a_linear_models_parts_have_their_closed_form_and_add_up():
    frame, columns = planted(is_needless=False), FEATURES[:3]
    model = LogisticRegression().fit(frame[columns], frame.outcome)
    result = audit(model, frame, "drivers", groups=["age"])
    means = frame.groupby("age")[columns].mean()
    expected = (means.loc["young"] - means.loc["old"]) * model.coef_[0]
    assert {name: one.part.value for name, one in by_feature(result).items()} == pytest.approx(
        expected.to_dict()
    )
    assert result.score_gaps[0].gap.value == pytest.approx(expected.sum())
    assert sum(driver.share.value for driver in result.drivers) == pytest.approx(1)


@pytest.mark.parametrize("is_sampled", [False, True])
def test_the_planted_driver_of_a_black_box_is_found_and_not_the_decoy(is_sampled):
    frame, box = planted(800), Rules(lambda rows: rows.skill + rows.tenure > 0)
    result = audit(
        box,
        frame,
        "drivers",
        groups=["age"],
        inputs=FEATURES,
        drivers={"rows": 300 if is_sampled else "all"},
    )
    drivers, gap = by_feature(result), result.score_gaps[0]
    assert result.drivers[0].feature == "tenure"
    assert drivers["tenure"].share.low > 0.6
    assert drivers["decoy"].part.value == drivers["decoy"].performance == 0
    assert drivers["decoy"].proxy_auroc > drivers["tenure"].proxy_auroc
    rates = (box.predict(frame) == "good") * 1.0
    truth = rates[frame.age == "young"].mean() - rates[frame.age == "old"].mean()
    assert gap.is_sampled == is_sampled
    assert (
        gap.gap.low < truth < gap.gap.high if is_sampled else gap.gap.value == pytest.approx(truth)
    )


def test_shares_are_withheld_when_the_gap_may_be_nothing():
    frame = pd.DataFrame(
        {"x": [9] * 14 + [0] * 26 + [9] * 18 + [0] * 22, "group": ["a"] * 40 + ["b"] * 40}
    )
    (driver,) = audit(
        Rules(lambda rows: rows.x > 5), frame, "drivers", groups=["group"], inputs=["x"]
    ).drivers
    assert (driver.share, driver.part.value) == (None, pytest.approx(-0.1))


def test_a_regression_with_no_threshold_has_drivers_for_the_group_behind():
    frame = planted(400).assign(outcome=lambda rows: 10 - rows.tenure)
    result = audit(
        LinearRegression().fit(frame[FEATURES[:3]], frame.outcome),
        frame,
        "drivers",
        groups=["age"],
        favourable="lower",
    )
    assert (result.drivers[0].group, result.drivers[0].share.value) == ("young", pytest.approx(1))


def test_reasons_are_the_features_that_count_against_a_row():
    frame, columns = planted(300), FEATURES[:3]
    model = LogisticRegression().fit(frame[columns], frame.outcome)
    model.coef_[0] = [2, 1, 0]
    result = audit(model, frame, "reasons", groups=["age"], score_bands=[0.1, 0.5])
    assert [entry.row for entry in result.reasons] == list(
        np.flatnonzero(model.predict(frame[columns]) == "bad")
    )
    against = (frame[columns] - frame[columns].mean()) * model.coef_[0]
    for entry in result.reasons:
        named = {reason.feature: reason.attribution for reason in entry.reasons}
        assert named == pytest.approx(against.loc[entry.row, list(named)].to_dict(), abs=0.2)
        assert (
            set(against.columns[against.loc[entry.row] < -0.2])
            <= named.keys()
            <= {"skill", "tenure"}
        )
        assert list(named.values()) == sorted(named.values())
        assert (entry.band == "under 0.1") == (
            model.predict_proba(frame.loc[[entry.row], columns])[0, 1] < 0.1
        )
    old, young = result.reason_summary.groups
    given = [
        "tenure" in {r.feature for r in e.reasons}
        for e in result.reasons
        if frame.age[e.row] == "young"
    ]
    assert old.shares["tenure"].high < young.shares["tenure"].value == pytest.approx(np.mean(given))


def test_invariance_covers_bands_and_reasons(model, frame):
    keys = {"groups": ["sex"], "score_bands": [0.3, 0.7]}
    (clean,) = audit(model, frame, "proxy", "reasons", **keys).invariance
    (wired,) = audit(
        fitted(frame, inputs=["debt", "sex"]), frame, "proxy", "reasons", **keys
    ).invariance
    assert (clean.bands_changed, clean.reasons_changed) == (0, 0)
    assert min(wired.bands_changed, wired.reasons_changed) > 0


@pytest.mark.parametrize("key", ["decline_above", "approve_from"])
def test_each_point_of_the_curves_is_an_audit_at_that_cut_off(frame, key):
    model, keys = (
        fitted(frame, RandomForestClassifier(10, random_state=0)),
        {"groups": [{"column": "sex", "reference": "male"}], "costs": {"false_negative": 5}},
    )
    curves = audit(model, frame, "cut_offs", **keys, **{key: "1/6"}).cut_offs
    for threshold in (curves.own, 0.3, 0.8):
        other, at = (
            audit(model, frame, "groups", **keys, **{key: threshold}),
            curves.thresholds.index(threshold),
        )
        assert curves.groups[0].ratios[at].value == other.groups[0].metrics.impact_ratio.value
        assert curves.approval_rates[at] == other.scope.approved / 300
        assert curves.costs[at] == pytest.approx(
            sum(g.metrics.expected_cost.value * g.n for g in other.groups) / 300
        )


def test_noise_adds_nothing_to_performance_when_the_data_trained_the_model():
    frame = planted(600, is_needless=False).assign(noise=np.random.default_rng(1).random(600))
    model = RandomForestClassifier(10, max_features=1, random_state=0).fit(
        frame[["tenure", "noise"]], frame.outcome
    )
    drivers = by_feature(audit(model, frame, "drivers", groups=["age"], out_of_fold=3))
    assert abs(drivers["noise"].performance) < 0.04 < 0.15 < drivers["tenure"].performance


def test_a_gap_in_the_groups_favour_is_not_blamed_on_a_feature():
    frame = pd.DataFrame(
        {"x": [4] * 36 + [6] * 4 + [0] * 20 + [6] * 20, "group": ["a"] * 40 + ["b"] * 40}
    )
    result = audit(
        LinearRegression().fit(frame[["x"]], frame.x),
        frame,
        "drivers",
        groups=["group"],
        favourable="higher",
        approve_from=5,
    )
    assert "does not score worse on average" in finding(result, "drivers/group/a").headline


def test_rows_with_no_reason_are_counted_and_a_lone_rows_reasons_are_withheld(model, frame):
    strict = audit(model, frame, "reasons", approve_from=0.97)
    assert (
        strict.reason_summary.without_reason
        == sum(not entry.reasons for entry in strict.reasons)
        > 0
    )
    lenient = audit(
        model,
        frame,
        "reasons",
        groups=["sex"],
        approve_from=np.sort(model.predict_proba(frame)[:, 1])[5],
    ).reason_summary
    assert (0 < lenient.declined < 10, lenient.shares, lenient.groups[0].shares) == (True, {}, {})
