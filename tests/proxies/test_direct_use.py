"""Direct use has a direction and a size, and "nothing changed" says what it rests on."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from evenhand.analyses.proxies.section import direct_use_tables
from evenhand.report.csv_tables import csv_tables
from tests.helpers import INPUTS, Rules, applicants, audit, finding, fitted


class Pricing:
    """Women pay 5.9% more, all else equal."""

    is_regressor = True

    def predict(self, frame):
        return (100 + 10 * frame.debt) * np.where(frame.sex == "female", 1.059, 1)


@pytest.mark.parametrize("reference", [None, "female"])
def test_a_surcharge_is_given_with_its_direction_and_size(frame, reference):
    groups = [{"column": "sex", "reference": reference}]
    keys = {"favourable": "lower", "label": None, "inputs": ["debt", "sex"], "groups": groups}
    result = audit(Pricing(), frame, "proxy", **keys)
    (effect,) = result.invariance[0].effects
    members = frame[frame.sex == effect.group]
    expected = Pricing().predict(members.assign(sex=effect.reference)) - Pricing().predict(members)
    assert effect.reference == (reference or "male")
    assert effect.rows == len(members)
    assert effect.score_change.value == pytest.approx(expected.mean())
    words = "(5.6%) lower" if reference else "(5.9%) higher"
    assert words in finding(result, "direct-use/sex").detail
    assert b"sex,sex," in csv_tables(result)["direct_use.csv"]


def test_approvals_gained_and_lost_are_counted_at_the_median_of_the_references_band(frame):
    def approves(rows):
        return np.where(rows.is_young, rows.debt < 2, rows.income > 45)

    frame = frame.assign(is_young=frame.age < 30)
    groups = [{"column": "age", "bands": [30], "reference": "30+"}]
    keys = {"inputs": ["income", "debt", "is_young"], "groups": groups}
    (effect,) = audit(Rules(approves), frame, "proxy", **keys).invariance[0].effects
    young = frame[frame.is_young]
    assert effect.gained == ((young.debt >= 2) & (young.income > 45)).sum()
    assert effect.lost == ((young.debt < 2) & (young.income <= 45)).sum()
    assert effect.value == str(frame.age[frame.age >= 30].quantile(0.5, interpolation="lower"))


def test_a_column_that_is_only_excluded_is_set_against_its_largest_group(frame):
    model = fitted(frame, inputs=INPUTS)
    result = audit(model, frame, "proxy", excluded=["housing"])
    references = {effect.reference for effect in result.invariance[0].effects}
    assert references == {frame.housing.mode()[0]}
    assert "Average change in chance of approval" in direct_use_tables(result)[1].columns


def test_a_margin_that_moves_counts_though_no_decision_does():
    frame = applicants(100)
    model = fitted(frame, LinearSVC(), ["income", "sex"])
    model[-1].coef_[0, 1:] = [1e-4, 0]
    (check,) = audit(model, frame, "proxy", groups=["sex"]).invariance
    assert check.decisions_changed == 0
    assert check.scores_changed == 100


def test_by_construction_is_said_only_of_a_model_that_cannot_see_the_column(model, frame):
    blind = audit(model, frame, "proxy", groups=["sex"])
    assert "by construction" in finding(blind, "not-inputs").detail
    box = audit(Rules(lambda rows: rows.income > 45), frame, "proxy", groups=["sex"])
    assert box.invariance[0].values_tried == 2
    assert "by construction" not in finding(box, "not-inputs").detail
    assert "by construction" not in direct_use_tables(box)[0].model_dump_json()


def test_namesakes_that_were_left_alone_are_named(frame):
    frame = frame.assign(age_of_car=frame.debt * 3, sex_other=0)
    model = fitted(frame, inputs=["income", "age_of_car", "sex_other"])
    result = audit(model, frame, "proxy", excluded=["age", "sex"])
    assert "did not vary age of car" in finding(result, "not-inputs").detail
    assert "sex_other" in result.invariance[1].not_evaluable


def test_an_input_that_is_finer_than_the_attribute_is_named(frame):
    frame = frame.assign(senior=frame.age >= 62)
    result = audit(fitted(frame, inputs=["debt", "age"]), frame, "proxy", groups=["senior"])
    assert result.invariance[0].given_away_by == ("age",)
    assert "vary age, though senior can be read off" in finding(result, "near-copy/senior").detail
