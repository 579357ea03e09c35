"""What each test says when it could not look, or when a summary would hide the answer."""

import pytest

from tests.helpers import counted
from tests.suites.running import results


def on_decisions(frame, kind, reference=None, **params):
    """One test's result on recorded decisions."""
    return results(
        None,
        frame,
        (kind, params),
        label="target" if "target" in frame else None,
        decision="decision",
        favourable="yes",
        groups=[{"column": "group", "reference": reference}],
    )[0]


def test_rare_bad_outcomes_hide_no_flag():
    frame = counted(a=(200, 500), b=(3200, 4000))
    frame["target"] = frame.decision.where(frame.decision == "yes")
    frame.loc[[*range(6), *range(500, 700)], "target"] = "no"
    result = on_decisions(frame, "no_flagged_group")
    assert result.detail == "Flagged in group: 'a'"
    assert result.values["group: a"] == pytest.approx(0.5)


def test_a_disadvantaged_reference_fails_and_is_named():
    result = on_decisions(counted(a=(60, 200), b=(180, 200)), "no_flagged_group", reference="a")
    assert result.status == "failed"
    assert "'a' is the reference" in result.detail
    assert "the reference 'a' has 60 of 200 approved, against 180 of 200" in result.notes[0]


@pytest.mark.parametrize("others", [{}, {"c": (170, 200)}])
def test_a_small_group_fails_if_significant_and_is_named_if_not(others):
    significant = on_decisions(counted(a=(180, 200), b=(1, 20), **others), "no_flagged_group")
    assert significant.detail == "Flagged in group: 'b'"
    unsettled = on_decisions(counted(a=(180, 200), b=(3, 4), **others), "no_flagged_group")
    assert unsettled.status == ("passed" if others else "not_evaluable")
    assert "In group, insufficient n: 'b'." in unsettled.notes
