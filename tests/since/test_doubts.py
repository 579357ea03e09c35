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


def test_added_rows_are_tested_as_they_would_be_alone(folder):
    added = record(150, seed=1, women_declined=0.7)
    result = next_audit(folder, pd.concat([added, record().sample(frac=1, random_state=0)]))
    alone = changes(next_audit(folder, added))["female"]
    assert changes(result)["female"].change == alone.change
    assert changes(result)["female"].p_value == alone.p_value
    assert verdict(result).status == "failed"
    assert "added since" in change_line(result)


def with_ids(frame):
    return frame.assign(person=np.arange(len(frame)) + 7_000_000_000).reset_index(drop=True)


def test_an_id_finds_the_earlier_rows_in_any_order(tmp_path):
    saved(audit(None, with_ids(record()), "groups", id="person", **RECORD), tmp_path / "last.json")
    both = with_ids(pd.concat([record(), record(2000, seed=1)])).sample(frac=1, random_state=0)
    result = next_audit(tmp_path, both, id="person")
    assert result.since.is_of_added
    assert verdict(result).status == "passed"


@pytest.mark.parametrize("fate", ["approved on appeal", "removed"])
def test_changes_among_the_earlier_rows_cannot_make_up_for_a_fall(folder, fate):
    earlier = record()
    declined = earlier.index[(earlier.sex == "female") & (earlier.decision == "no")]
    if fate == "removed":
        earlier = earlier.drop(declined[:100])
    else:
        earlier.loc[declined[:50], "decision"] = "yes"
    result = next_audit(folder, pd.concat([earlier, record(500, seed=1, women_declined=0.4)]))
    assert not result.since.is_of_added
    assert verdict(result).status == "not_evaluable"
    assert "may have changed or gone" in change_line(result)


@pytest.mark.parametrize("keys", [{}, {"id": "person"}])
def test_a_refreshed_column_does_not_hide_shared_rows(tmp_path, keys):
    def on_the_books(frame, months):
        if keys:
            # With this, only the id is left to tell by.
            frame = with_ids(frame).assign(income=frame.income.to_numpy() + months)
        return frame.assign(months=months + np.arange(len(frame)) % 12)

    earlier = audit(None, on_the_books(record(), 0), "groups", **RECORD | keys)
    saved(earlier, tmp_path / "last.json")
    both = pd.concat([record(), record(1000, seed=1, women_declined=0.25)])
    result = next_audit(tmp_path, on_the_books(both, 3), **keys)
    assert result.since.overlap.rows == pytest.approx(4000, rel=0.1)
    assert verdict(result).status == "not_evaluable"


def test_row_numbers_do_not_hide_a_moving_window(tmp_path):
    def numbered(frame):
        return frame.assign(line=np.arange(1, len(frame) + 1))

    saved(audit(None, numbered(record()), "groups", **RECORD), tmp_path / "last.json")
    result = next_audit(tmp_path, numbered(pd.concat([record()[1000:], record(1000, seed=1)])))
    assert result.since.overlap.kind == "some"


def test_a_fall_among_those_of_unknown_group_bars_a_pass(tmp_path):
    def quarter(unknown_approved):
        frame = counted(**STEADY, unknown=(unknown_approved, 1000))
        return frame.assign(group=frame.group.mask(frame.group == "unknown"))

    previous = saved(audit_counts(quarter(400), "A"), tmp_path / "last.json")
    result = audit_counts(quarter(200), "A", previous=previous, suite=gate(tmp_path))
    assert verdict(result).status == "not_evaluable"
    assert "fallen for people whose group is unknown" in change_line(result)


def test_a_fall_for_everyone_is_told_though_no_ratio_moves(tmp_path):
    halved = {label: (approved // 2, rows) for label, (approved, rows) in STEADY.items()}
    line = change_line(two_quarters(tmp_path, STEADY, halved))
    assert "The overall approval rate went from 51.7% to 25.9%." in line


def test_a_flag_on_the_reference_does_not_go_by_chance(tmp_path):
    before = {"A": (1000, 2000), "B": (640, 1000), "C": (450, 1000)}
    result = two_quarters(tmp_path, before, before | {"B": (560, 900), "C": (200, 1000)})
    assert finding_statuses(result)["low-reference/group/A"] == "not_clearly_better"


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


def test_a_gain_by_the_references_fall_is_told_as_that(tmp_path):
    before = {"A": (1320, 2000), "B": (1060, 2000)}
    now = {"A": (1000, 1800), "B": (965, 1800)}
    result = two_quarters(tmp_path, before, now, reference=None, suite=gate(tmp_path))
    assert "relative to people whose group is A, whose own rate fell" in matter(result)
    assert "better off relative to the reference" in change_line(result)
    assert "gained mostly by a fall" in " ".join(verdict(result).notes)


def test_ids_in_another_format_do_not_hide_the_same_rows(tmp_path):
    saved(audit(None, with_ids(record()), "groups", id="person", **RECORD), tmp_path / "last.json")
    stricter = with_ids(record(women_declined=0.06))[:3900]
    result = next_audit(
        tmp_path, stricter.assign(person="L" + stricter.person.astype(str)), id="person"
    )
    assert verdict(result).status == "not_evaluable"
