"""Files and models whose figures keep a limit, though they cannot show that it is kept."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.helpers import INPUTS, Rules, applicants, audit, counted, finding, fitted
from tests.policy.running import results

PARITY = ("statistical_parity", {"protected": "sex", "pos_label": "approve"})
OPPORTUNITY = ("equal_opportunity", {"protected": "sex", "max_diff": 0.3})
RECORDED = {"decision": "final", "favourable": "good", "groups": ["sex"]}


def loans():
    frame = applicants(1000)
    return frame.assign(final=fitted(frame).predict(frame[INPUTS]))


def test_real_outcomes_pass():
    (result,) = results(None, loans(), OPPORTUNITY, label="outcome", **RECORDED)
    assert result.status == "passed"


@pytest.mark.parametrize("test", [OPPORTUNITY, ("minimum_accuracy", {"metric": "recall"})])
def test_outcomes_filled_in_for_the_declined_pass_nothing(test):
    frame = loans()
    frame.loc[frame.final == "bad", "outcome"] = "bad"
    (result,) = results(None, frame, test, label="outcome", **RECORDED)
    assert result.status == "not_evaluable"
    assert "may be filled in" in result.detail


def test_reversed_outcomes_are_named_and_pass_nothing():
    frame = loans()
    assert finding(audit(None, frame, "groups", **RECORDED), "reversed-outcomes") is None
    frame["outcome"] = frame.outcome.map({"good": "bad", "bad": "good"})
    assert finding(audit(None, frame, "groups", **RECORDED), "reversed-outcomes")
    (result,) = results(None, frame, OPPORTUNITY, label="outcome", **RECORDED)
    assert "may be reversed" in result.detail


def test_a_file_of_approved_rows_alone_shows_no_parity():
    frame = counted(a=(50, 50), b=(60, 60))
    test = ("statistical_parity", {"protected": "group"})
    (result,) = results(None, frame, test, label=None, decision="decision", favourable="yes")
    assert result.status == "not_evaluable"


@pytest.mark.parametrize("test", [PARITY, ("no_flagged_group", {})])
@pytest.mark.parametrize(("slights_women", "status"), [(True, "not_evaluable"), (False, "passed")])
def test_a_fair_record_does_not_pass_for_an_unfair_model(test, slights_women, status):
    frame = applicants(2000)
    frame["final"] = np.where(frame.debt < 3, "approve", "decline")
    limit_for_women = 2 if slights_women else 2.9
    model = Rules(lambda rows: rows.debt < np.where(rows.sex == "female", limit_for_women, 2.9))
    keys = RECORDED | {"favourable": "approve", "favourable_label": "good"}
    (result,) = results(model, frame, test, label=None, inputs=["debt", "sex"], **keys)
    assert result.status == status


def test_a_test_of_the_model_says_that_the_record_differs():
    frame = loans()
    frame.loc[:19, "final"] = frame.final[:20].map({"good": "bad", "bad": "good"})
    test = ("minimum_accuracy", {"threshold": 0.5})
    (result,) = results(fitted(frame), frame, test, label="outcome", **RECORDED)
    assert "differs in 20 of 1,000 rows" in result.notes[0]


def test_a_group_with_no_way_out_does_not_bear_an_equal_burden():
    """A guarantor cures a late payment for men alone."""
    flags = np.random.default_rng(0).random((600, 3)) < [0.5, 0.3, 0.1]
    frame = pd.DataFrame(flags.astype(int), columns=["female", "late", "guarantor"])
    is_good = (frame.late == 0) | ((frame.guarantor == 1) & (frame.female == 0))
    model = DecisionTreeClassifier(random_state=0).fit(frame, np.where(is_good, "good", "bad"))
    keys = {"favourable": "good", "groups": ["female"], "features": {"late": {"change": "never"}}}
    keys["counterfactuals"] = {"rows": "declined"}
    burden = finding(audit(model, frame, "groups", "counterfactuals", **keys), "burden/female")
    assert burden.level == "caution"
    assert "People recorded as female are left with no known way" in burden.headline
    (result,) = results(model, frame, ("burden_fairness", {"min_score": 50}), label=None, **keys)
    assert "have no way out" in result.detail


@pytest.mark.parametrize(("rows", "status"), [(20, "not_evaluable"), (400, "passed")])
def test_a_handful_of_searched_rows_shows_no_fair_burden(rows, status):
    frame = applicants(1000)
    keys = {"favourable": "good", "groups": ["sex"], "counterfactuals": {"rows": rows}}
    test = ("burden_fairness", {"min_score": 10})
    (result,) = results(fitted(frame), frame, test, label=None, **keys)
    assert result.status == status
