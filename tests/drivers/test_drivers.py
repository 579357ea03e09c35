"""Attribution and drivers, against closed forms and plain masks."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from evenhand.analyses.drivers.findings import driver_findings
from evenhand.attribution.choice import attributor_of
from evenhand.definition import Definition
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from tests.helpers import INPUTS, Rules, audit, finding
from tests.planted import FEATURES, planted


def by_feature(result):
    return {driver.feature: driver for driver in result.drivers}


def test_attributions_match_shapley_values_over_every_order(frame):
    class Interacting:
        is_regressor = True

        def predict(self, rows):
            return rows.income * rows.debt + 9 * (rows.housing == "own") * (rows.debt > 2)

    definition = Definition(inputs=INPUTS)
    rows = frame[:20]
    subject = prepare(definition, load_inputs(definition, Path(), Interacting(), rows))
    expected = dict.fromkeys(INPUTS, 0.0)
    for order in permutations(INPUTS):
        walked = rows.copy()
        for name in order:
            before = Interacting().predict(walked).mean()
            walked[name] = rows[name][0]
            expected[name] += (Interacting().predict(walked).mean() - before) / 6
    values = attributor_of(subject).attribute(subject.matrix[:1], Executor(1)).values
    assert values[0] == pytest.approx(list(expected.values()))


def test_a_linear_models_parts_have_their_closed_form_and_add_up():
    frame = planted(is_needless=False)
    columns = FEATURES[:3]
    model = LogisticRegression().fit(frame[columns], frame.outcome)
    result = audit(model, frame, "drivers", groups=["age"])
    means = frame.groupby("age")[columns].mean()
    expected = (means.loc["young"] - means.loc["old"]) * model.coef_[0]
    parts = {driver.feature: driver.part.value for driver in result.drivers}
    assert parts == pytest.approx(expected.to_dict())
    assert result.score_gaps[0].gap.value == pytest.approx(expected.sum())
    assert sum(driver.share.value for driver in result.drivers) == pytest.approx(1)


@pytest.mark.parametrize("is_sampled", [False, True])
def test_the_planted_driver_of_a_black_box_is_found_and_not_the_decoy(is_sampled):
    frame = planted(800)
    box = Rules(lambda rows: rows.skill + rows.tenure > 0)
    result = audit(
        box,
        frame,
        "drivers",
        groups=["age"],
        inputs=FEATURES,
        drivers={"rows": 300 if is_sampled else "all"},
    )
    drivers = by_feature(result)
    gap = result.score_gaps[0]
    assert result.drivers[0].feature == "tenure"
    assert drivers["tenure"].share.low > 0.6
    assert drivers["decoy"].part.value == 0
    assert drivers["decoy"].performance == 0
    assert drivers["decoy"].proxy_auroc > drivers["tenure"].proxy_auroc
    is_approved = box.predict(frame) == "good"
    truth = is_approved[frame.age == "young"].mean() - is_approved[frame.age == "old"].mean()
    assert gap.is_sampled == is_sampled
    if is_sampled:
        assert gap.gap.low < truth < gap.gap.high
    else:
        assert gap.gap.value == pytest.approx(truth)


def test_shares_are_withheld_when_the_gap_may_be_nothing():
    frame = pd.DataFrame(
        {"x": [9] * 14 + [0] * 26 + [9] * 18 + [0] * 22, "group": ["a"] * 40 + ["b"] * 40}
    )
    model = Rules(lambda rows: rows.x > 5)
    (driver,) = audit(model, frame, "drivers", groups=["group"], inputs=["x"]).drivers
    assert driver.share is None
    assert driver.part.value == pytest.approx(-0.1)


def test_a_regression_with_no_threshold_has_drivers_for_the_group_behind():
    frame = planted(400).assign(outcome=lambda rows: 10 - rows.tenure)
    model = LinearRegression().fit(frame[FEATURES[:3]], frame.outcome)
    result = audit(model, frame, "drivers", groups=["age"], favourable="lower")
    assert result.drivers[0].group == "young"
    assert result.drivers[0].share.value == pytest.approx(1)


def test_noise_adds_nothing_to_performance_when_the_data_trained_the_model():
    frame = planted(600, is_needless=False).assign(noise=np.random.default_rng(1).random(600))
    model = RandomForestClassifier(10, max_features=1, random_state=0).fit(
        frame[["tenure", "noise"]], frame.outcome
    )
    drivers = by_feature(audit(model, frame, "drivers", groups=["age"], out_of_fold=3))
    assert abs(drivers["noise"].performance) < 0.04
    assert drivers["tenure"].performance > 0.15


def test_a_gap_in_the_groups_favour_is_not_blamed_on_a_feature():
    frame = pd.DataFrame(
        {"x": [4] * 36 + [6] * 4 + [0] * 20 + [6] * 20, "group": ["a"] * 40 + ["b"] * 40}
    )
    model = LinearRegression().fit(frame[["x"]], frame.x)
    result = audit(model, frame, "drivers", groups=["group"], favourable="higher", approve_from=5)
    assert "do not score worse on average" in finding(result, "drivers/group/a").headline


def test_a_runner_up_is_never_called_the_largest_driver(full_audit):
    (before,) = [one for one in full_audit.findings if one.id.startswith("drivers/sex/")]
    assert "Income carries the largest part" in before.headline
    largest, second, *others = full_audit.drivers
    doubtful = largest.model_copy(update={"adjusted_p_value": 0.06})
    certain = largest.model_copy(update={"feature": second.feature})
    changed = full_audit.model_copy(update={"drivers": (doubtful, certain, *others)})
    after = next(driver_findings(changed, Definition()))
    assert after.headline == "Debt carries part of the gap for women."
    assert "Another input may carry more" in after.detail
