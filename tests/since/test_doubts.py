"""Changes that shared rows, other settings or other labels could hide from the gate."""

import joblib
import numpy as np
import pandas as pd
import pytest

from evenhand.report.front_page import front_facts
from tests.helpers import audit, audit_counts, counted
from tests.since.quarters import (
    Lender,
    borrowers,
    changes,
    finding_statuses,
    gate,
    saved,
    two_quarters,
)

GROUPS = [{"column": "sex", "reference": "male"}]
RECORD = {"decision": "decision", "favourable": "yes", "groups": GROUPS}
STEADY = {"A": (1200, 2000), "B": (570, 1000), "C": (300, 1000)}


def record(rows=4000, seed=0, women_declined=0.0):
    """Half are approved, less a share of the women."""
    frame = borrowers(rows, seed)
    rng = np.random.default_rng(seed + 1000)
    is_approved = rng.random(rows) < 0.5
    is_approved &= (frame.sex == "male") | (rng.random(rows) >= women_declined)
    return frame.assign(decision=np.where(is_approved, "yes", "no"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("record")
    earlier = audit(None, record(), "groups", **RECORD)
    saved(earlier, folder / "last.json")
    return folder


def next_audit(folder, frame, **keys):
    keys = RECORD | {"previous": folder / "last.json", "suite": gate(folder)} | keys
    return audit(None, frame, "groups", **keys)


def verdict(result):
    return result.suite.results[0]


def change_line(result):
    return dict(front_facts(result))["Change"]


def matter(result):
    [found] = [one for one in result.summary if one.findings[0].startswith("since")]
    return f"{found.headline} {found.detail}"


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_added_rows_are_tested_as_they_would_be_alone(folder, is_shuffled):
    added = record(150, seed=1, women_declined=0.7)
    both = pd.concat([record(), added])
    result = next_audit(folder, both.sample(frac=1, random_state=0) if is_shuffled else both)
    alone = changes(next_audit(folder, added))["female"]
    assert changes(result)["female"].change == alone.change
    assert changes(result)["female"].p_value == alone.p_value
    assert verdict(result).status == "failed"
    assert "added since" in change_line(result)


@pytest.mark.parametrize(("rows", "status"), [(2000, "passed"), (20, "not_evaluable")])
def test_quiet_added_rows_pass_if_they_are_enough(folder, rows, status):
    assert verdict(next_audit(folder, pd.concat([record(), record(rows, seed=1)]))).status == status


@pytest.mark.parametrize(
    "disguise",
    [
        lambda frame: frame,
        lambda frame: frame[:3600],
        lambda frame: pd.concat([frame, record(40, seed=1)]),
        lambda frame: frame.drop(columns="debt"),
        lambda frame: frame.rename(columns={"debt": "owed"})[:3990],
        lambda frame: frame.assign(income=frame.income + 1),
    ],
)
def test_the_same_people_decided_more_strictly_never_pass(folder, disguise):
    result = next_audit(folder, disguise(record(women_declined=0.06)))
    assert verdict(result).status == "not_evaluable"
    assert "the audits" in verdict(result).detail
    assert "but the audits" in change_line(result)


def test_independent_quarters_pass(folder, tmp_path):
    assert verdict(next_audit(folder, record(seed=2))).status == "passed"
    larger = {"A": (1290, 2100), "B": (590, 1080), "C": (345, 1040)}
    unsketched = two_quarters(tmp_path, STEADY, larger, suite=gate(tmp_path))
    assert verdict(unsketched).status == "passed"
    assert "share people is not known" in change_line(unsketched)


def test_a_fall_in_an_unrecognised_year_to_date_does_not_pass(tmp_path):
    before = {"A": (1800, 3000), "B": (1710, 3000)}
    steady = {"A": (2400, 4000), "B": (2280, 4000)}
    # The added thousand have a ratio of 0.75, which the earlier rows dilute to 0.90.
    fallen = steady | {"B": (2160, 4000)}
    result = two_quarters(tmp_path, before, fallen, suite=gate(tmp_path))
    assert result.since.overlap.kind == "unknown"
    assert verdict(result).status == "not_evaluable"
    assert "may include the last one's people" in change_line(result)
    assert "identifies each row" in matter(result)
    assert verdict(two_quarters(tmp_path, before, steady, suite=gate(tmp_path))).status == "passed"


def test_rows_that_cannot_be_told_apart_may_be_the_same(tmp_path):
    result = two_quarters(tmp_path, STEADY, STEADY | {"B": (540, 999)}, suite=gate(tmp_path))
    assert verdict(result).status == "not_evaluable"
    assert "may have the same people" in change_line(result)


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ({"where": {"income": {"min": 40}}}, "who is included"),
        ({"weight": "income"}, "the weights"),
        ({"read": {"missing": ["-999"]}}, "how the data is read"),
        ({"groups": [GROUPS[0] | {"unknown": ["other"]}]}, "count as unknown"),
    ],
)
def test_a_setting_that_changes_who_counts_bars_a_pass(folder, keys, name):
    frame = record(seed=2)
    frame.loc[0, "sex"] = "other"
    result = next_audit(folder, frame, **keys)
    assert verdict(result).status == "not_evaluable"
    assert all(
        name in text for text in (verdict(result).detail, matter(result), change_line(result))
    )


def test_a_change_under_another_setting_is_not_put_down_to_the_people(tmp_path):
    model = tmp_path / "model.joblib"
    joblib.dump(Lender(), model)
    previous = saved(audit(model, borrowers(), "groups", groups=GROUPS), tmp_path / "last.json")
    keys = {"previous": previous, "suite": gate(tmp_path), "where": {"income": {"min": 30}}}
    result = audit(model, borrowers(seed=2, debt_shift=0.5), "groups", groups=GROUPS, **keys)
    assert verdict(result).status == "failed"
    assert "who is included" in verdict(result).detail
    assert matter(result).count("who is included") == 1
    assert "from the people" not in matter(result)


@pytest.mark.parametrize("label", [None, "Not available", "C people"])
def test_declined_people_under_another_label_are_no_gain(tmp_path, label):
    previous = saved(audit_counts(counted(**STEADY), "A"), tmp_path / "last.json")
    now = counted(A=(1260, 2100), B=(600, 1050), C=(300, 500), moved=(0, 500))
    now["group"] = now.group.mask(now.group == "moved", label)
    result = audit_counts(now, "A", previous=previous, suite=gate(tmp_path))
    assert verdict(result).status == "not_evaluable"
    assert finding_statuses(result)["impact/group/C"] == "not_clearly_better"
    assert "1 seems better off" in change_line(result)
    assert "like for like" in matter(result)


def test_another_spelling_of_a_value_is_no_other_setting(tmp_path):
    frame = counted(**STEADY).replace({"yes": "1", "no": "0"})
    previous = saved(audit_counts(frame, favourable="1"), tmp_path / "last.json")
    assert audit_counts(frame, favourable=1, previous=previous).since.settings == ()


def test_findings_follow_a_label_into_another_case(tmp_path):
    lower = {label.lower(): counts for label, counts in STEADY.items()}
    previous = saved(audit_counts(counted(**STEADY), "A"), tmp_path / "last.json")
    result = audit_counts(counted(**lower | {"c": (600, 1000)}), "a", previous=previous)
    assert finding_statuses(result) == {"impact/group/c": "gone"}


def test_a_fallen_reference_is_told_without_ambiguity(tmp_path):
    result = two_quarters(tmp_path, STEADY, STEADY | {"A": (700, 2000), "C": (270, 1000)})
    assert "Their" not in matter(result)
    assert "though their own approval rate fell" in matter(result)
    assert "1 with a lower approval rate" in change_line(result)


def test_the_gate_names_the_worst_group_of_any_grouping_first(folder, tmp_path):
    keys = {"groups": [{"column": "housing", "reference": "own"}, *GROUPS]}
    previous = saved(audit(None, record(), "groups", **RECORD | keys), tmp_path / "last.json")
    result = next_audit(folder, record(seed=2, women_declined=0.6), previous=previous, **keys)
    assert verdict(result).detail.endswith("in sex: 'female'; in housing: 'rent'")
