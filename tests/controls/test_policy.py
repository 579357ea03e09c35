import numpy as np
import pytest

from tests.controls.lending import CONTROLS, applications, from_counts
from tests.policy.running import results

KEYS = {
    "decision": "approved",
    "favourable": 1,
    "groups": [{"column": "race", "reference": "White"}],
    "label": None,
}
RATE = {"amounts": {"column": "rate", "better": "lower"}}


def judged(kind, frame, params=None, **keys):
    return results(None, frame, (kind, params or {}), **KEYS | keys)[0]


@pytest.mark.parametrize(
    ("kind", "params", "planted", "status"),
    [
        ("adjusted_gap", {}, {}, "passed"),
        ("adjusted_gap", {}, {"penalty": 0.7}, "failed"),
        ("within_strata_gap", {}, {"lag": 0}, "passed"),
        ("within_strata_gap", {}, {}, "failed"),
        ("amount_gap", {}, {"lag": 0}, "passed"),
        ("amount_gap", {}, {}, "failed"),
        ("amount_gap", {"basis": "controls"}, {}, "passed"),
        ("amount_gap", {"basis": "controls"}, {"surcharge": 0.3}, "failed"),
        ("amount_gap", {"amount": "debt"}, {}, "error"),
    ],
)
def test_a_planted_gap_fails(kind, params, planted, status):
    frame = applications(**planted)
    result = judged(kind, frame, params, controls=CONTROLS, within="product", **RATE)
    assert result.status == status
    assert ("'Black'" in result.detail) == (status == "failed")


@pytest.mark.parametrize("kind", ["adjusted_gap", "within_strata_gap", "amount_gap"])
def test_it_cannot_pass_without_its_key_or_with_probable_groups(kind):
    frame = applications(600, lag=0)
    assert "the audit has none" in judged(kind, frame).detail
    frame["p"] = np.where(frame.race == "White", 0.9, 0.1)
    frame["q"] = 1 - frame.p
    groups = [{"name": "likely", "probabilities": {"White": "p", "Other": "q"}}]
    result = judged(kind, frame, groups=groups, controls=CONTROLS, within="product", **RATE)
    assert result.status == "not_evaluable"
    assert "needs known groups" in result.detail


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"approved": lambda rows: 1 * (rows.score > 660)}, "the controls fix the result"),
        ({"approved": lambda rows: rows.approved * (rows.race != "Black")}, "the same decision"),
        ({"debt": lambda rows: rows.debt.where(rows.race != "Black")}, "too few of the group"),
        ({"debt": lambda rows: rows.debt.where(rows.index % 2 == 0)}, "had to be left out"),
    ],
)
def test_a_gap_that_was_not_assessed_is_no_pass(change, reason):
    result = judged("adjusted_gap", applications().assign(**change), controls=CONTROLS)
    assert result.status == "not_evaluable"
    assert reason in result.detail


def test_gaps_that_cancel_out_are_no_pass():
    strata = {
        "cars": {"Black": (200, 500), "White": (300, 500)},
        "homes": {"Black": (300, 500), "White": (200, 500)},
    }
    result = judged("within_strata_gap", from_counts(strata), within="product")
    assert result.status == "not_evaluable"
