"""Values of recorded decisions and outcomes that were not named as favourable."""

import numpy as np

from tests.helpers import audit_counts, by_name, counted, finding

FRAME = counted(a=(60, 100), b=(50, 100))


def test_a_closing_full_stop_or_quotes_make_no_other_value():
    clean = FRAME.assign(outcome=np.tile([">50K", "<=50K"], 100))
    marks = np.repeat(["", ".", "'", ""], 50)
    stray = clean.assign(outcome=clean.outcome + marks, decision=clean.decision + marks)
    keys = {"label": "outcome", "favourable_label": ">50K"}
    result = audit_counts(stray, **keys)
    assert result.groups == audit_counts(clean, **keys).groups
    assert ">50K." in result.scope.good_labels
    assert not finding(result, "adverse-values/outcome")


def test_several_adverse_values_are_named_with_their_counts():
    frame = FRAME.assign(outcome=["repaid"] * 120 + ["default"] * 77 + ["repiad"] * 3)
    frame.loc[:4, "decision"] = "withdrawn"
    result = audit_counts(frame, label="outcome", favourable_label="repaid")
    assert by_name(result)["a"].approved == 55
    assert "repiad (3 people)" in finding(result, "adverse-values/outcome").detail
    assert "withdrawn (5 people)" in finding(result, "adverse-values/decision").detail


def test_outcomes_that_repeat_the_decisions_are_named():
    result = audit_counts(FRAME.assign(outcome=FRAME.decision), label="outcome")
    assert finding(result, "outcomes-repeat-decisions").level == "caution"
