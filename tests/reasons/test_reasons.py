"""Reasons for declines, against closed forms and plain masks."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand.analyses.reasons import section as reasons
from tests.helpers import audit, fitted
from tests.planted import FEATURES, planted


@pytest.mark.slow
def test_reasons_are_the_features_that_count_against_a_row():
    frame = planted(300)
    columns = FEATURES[:3]
    model = LogisticRegression().fit(frame[columns], frame.outcome)
    model.coef_[0] = [2, 1, 0]
    result = audit(model, frame, "reasons", groups=["age"], score_bands=[0.1, 0.5])
    declined = np.flatnonzero(model.predict(frame[columns]) == "bad")
    assert [entry.row for entry in result.reasons] == list(declined)
    against = (frame[columns] - frame[columns].mean()) * model.coef_[0]
    for entry in result.reasons:
        named = {reason.feature: reason.attribution for reason in entry.reasons}
        assert named == pytest.approx(against.loc[entry.row, list(named)].to_dict())
        clearly_against = set(against.columns[against.loc[entry.row] < -1e-6])
        assert clearly_against <= named.keys()
        assert named.keys() <= {"skill", "tenure"}
        assert list(named.values()) == sorted(named.values())
        probability = model.predict_proba(frame.loc[[entry.row], columns])[0, 1]
        assert (entry.band == "under 0.1") == (probability < 0.1)
    old, young = result.reason_summary.groups
    names_tenure = [
        any(reason.feature == "tenure" for reason in entry.reasons)
        for entry in result.reasons
        if frame.age[entry.row] == "young"
    ]
    assert young.shares["tenure"].value == pytest.approx(np.mean(names_tenure))
    assert old.shares["tenure"].high < young.shares["tenure"].value


@pytest.mark.slow
def test_invariance_covers_bands_and_reasons(model, frame):
    keys = {"groups": ["sex"], "score_bands": [0.3, 0.7]}
    (clean,) = audit(model, frame, "proxy", "reasons", **keys).invariance
    wired_model = fitted(frame, inputs=["debt", "sex"])
    (wired,) = audit(wired_model, frame, "proxy", "reasons", **keys).invariance
    assert clean.bands_changed == 0
    assert clean.reasons_changed == 0
    assert wired.bands_changed > 0
    assert wired.reasons_changed > 0


def test_rows_with_no_reason_are_counted_and_a_lone_rows_reasons_are_withheld(model, frame):
    strict = audit(model, frame, "reasons", approve_from=0.97)
    without_reason = sum(not entry.reasons for entry in strict.reasons)
    assert without_reason > 0
    assert strict.reason_summary.without_reason == without_reason
    sixth_lowest = np.sort(model.predict_proba(frame)[:, 1])[5]
    lenient = audit(model, frame, "reasons", groups=["sex"], approve_from=sixth_lowest)
    summary = lenient.reason_summary
    assert 0 < summary.declined < 10
    assert summary.shares == {}
    assert summary.groups[0].shares == {}


def test_a_sample_of_reasons_is_not_passed_off_as_all_the_declined(model, frame):
    result = audit(model, frame, "reasons", groups=["sex"], drivers={"rows": 100})
    summary = result.reason_summary
    women = summary.groups[0]
    declined = ((model.predict(frame) == "bad") & (frame.sex == "female")).sum()
    label = reasons.reason_group_chart(result, summary, "sex", "income").points[0].label
    assert women.explained < declined
    assert label == f"Female ({women.explained} of {declined} declined)"
    assert (
        f"{summary.explained} of {summary.declined}"
        in reasons.reason_chart(result, summary).caption
    )
