"""The model's part and the applicants', drift, and shared rows."""

import joblib
import numpy as np
import pandas as pd
import pytest

from evenhand import InputError
from evenhand.report.front_page import front_facts
from evenhand.result import Audit
from tests.helpers import audit
from tests.since.quarters import Lender, borrowers, changes, gate, saved

KEYS = {"groups": [{"column": "sex", "reference": "male"}], "approve_from": 0.5}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quarters")
    for name, penalty in {"old": 0, "new": 1, "tweaked": 0.12}.items():
        joblib.dump(Lender(penalty), folder / f"{name}.joblib")
    saved(audit(folder / "old.joblib", borrowers(), "groups", **KEYS), folder / "last.json")
    return folder


def next_audit(folder, model, frame, **keys):
    keys = KEYS | {"previous": folder / "last.json"} | keys
    return audit(folder / f"{model}.joblib", frame, "groups", **keys)


def ratio(model, frame, cut_off=0.5):
    rates = pd.Series(model.predict_proba(frame)[:, 1] >= cut_off).groupby(frame.sex).mean()
    return rates.female / rates.male


def moved(result):
    drifts = [drift for drift in result.since.drift if drift.is_shown]
    return {(drift.feature, drift.group): drift.direction for drift in drifts}


def test_a_new_model_is_the_cause(folder):
    frame = borrowers(seed=1)
    result = next_audit(folder, "new", frame, previous_model=folder / "old.joblib")
    change = changes(result)["female"]
    assert change.status == "worse"
    assert result.since.model == "changed"
    assert result.since.overlap.kind == "none"
    assert change.split.model.value == pytest.approx(
        ratio(Lender(1), frame) - ratio(Lender(), frame)
    )
    assert change.split.model.value + change.split.applicants == pytest.approx(change.change.value)
    assert {feature for feature, _ in moved(result)} == {None}


def test_new_applicants_are_the_cause_and_their_feature_is_named(folder):
    result = next_audit(folder, "old", borrowers(seed=2, debt_shift=0.5))
    assert changes(result)["female"].split.model.value == 0
    assert moved(result) == {("debt", "female"): "higher", (None, "female"): "lower"}
    assert "comes from the people. Among women, debt is higher." in result.summary[0].detail


def test_stronger_applicants_do_not_excuse_a_model_that_harms_them(folder):
    frame = borrowers(seed=1, debt_shift=-0.6)
    keys = {"previous_model": folder / "old.joblib", "suite": gate(folder)}
    result = next_audit(folder, "new", frame, **keys)
    assert changes(result)["female"].status != "worse"
    assert ratio(Lender(1), frame) < ratio(Lender(), frame) - 0.2
    assert "The change in the model leaves women worse off." in result.summary[0].headline
    assert result.suite.results[0].status == "failed"


def test_a_changed_model_that_cannot_be_checked_is_named(folder):
    frame = borrowers(seed=1, debt_shift=-0.6)
    alone = next_audit(folder, "new", frame, suite=gate(folder))
    assert "The model has changed" in " ".join(alone.suite.results[0].notes)
    assert "The model has changed" in dict(front_facts(alone))["Change"]
    overwritten = folder / "new.joblib"
    wrong = next_audit(folder, "new", frame, suite=gate(folder), previous_model=overwritten)
    assert wrong.suite.results[0].status == "not_evaluable"


def test_the_earlier_model_keeps_its_own_cut_off(folder):
    frame = borrowers(seed=3, debt_shift=0.5)
    result = next_audit(folder, "old", frame, approve_from=0.7)
    expected = ratio(Lender(), frame, 0.7) - ratio(Lender(), frame)
    assert changes(result)["female"].split.model.value == pytest.approx(expected)
    assert not result.since.is_same_cut_off


def test_a_missing_or_wrong_earlier_model_is_named(folder):
    frame = borrowers(seed=1)
    assert "since/split" in [gap.id for gap in next_audit(folder, "new", frame).not_assessed]
    wrong = next_audit(folder, "new", frame, previous_model=folder / "tweaked.joblib")
    assert "not the one that the last audit read" in wrong.summary[0].detail
    with pytest.raises(InputError, match="needs the last audit"):
        next_audit(folder, "new", frame, previous=None, previous_model=folder / "old.joblib")


def test_the_stability_index_is_that_of_the_rows(folder):
    now = borrowers(seed=2, debt_shift=0.5)
    result = next_audit(folder, "old", now)
    earlier = Audit.from_json((folder / "last.json").read_bytes())
    [edges] = [one.edges for one in earlier.snapshot.histograms if one.feature == "debt"]
    old, new = (
        pd.cut(one.debt[one.sex == "female"], [-np.inf, *edges, np.inf]).value_counts(True)
        for one in (borrowers(), now)
    )
    [drift] = [one for one in result.since.drift if (one.feature, one.group) == ("debt", "female")]
    assert drift.index == pytest.approx(((new - old) * np.log(new / old)).sum(), abs=0.015)


def test_the_same_rows_are_paired(folder):
    shuffled = borrowers().sample(frac=1, random_state=0)
    keys = {"suite": gate(folder)}
    unchanged = next_audit(folder, "old", shuffled, **keys)
    assert unchanged.since.overlap.kind == "same"
    assert unchanged.suite.passed

    unpaired = next_audit(folder, "tweaked", shuffled, **keys)
    assert changes(unpaired)["female"].needs_pairing
    assert unpaired.suite.results[0].status == "not_evaluable"

    paired = next_audit(folder, "tweaked", shuffled, previous_model=folder / "old.joblib", **keys)
    change = changes(paired)["female"]
    assert change.status == "worse"
    assert paired.suite.results[0].status == "failed"
    resampled = change.split.model
    width = resampled.high - resampled.low
    assert change.change.high - change.change.low == pytest.approx(width, rel=0.15)


def test_a_file_that_was_added_to_shares_rows(folder):
    result = next_audit(folder, "old", pd.concat([borrowers(), borrowers(2000, seed=5)]))
    assert result.since.overlap.kind == "some"
    assert result.since.overlap.rows == pytest.approx(4000, rel=0.1)
    assert changes(result)["female"].after.n == (borrowers(2000, seed=5).sex == "female").sum()


def test_a_moving_window_is_paired(folder):
    result = next_audit(folder, "old", pd.concat([borrowers()[1500:], borrowers(2000, seed=5)]))
    assert result.since.overlap.rows == pytest.approx(2500, rel=0.1)
    assert changes(result)["female"].change.method == "paired mover"


def test_the_snapshot_is_small_and_shows_no_single_row(folder):
    frame = borrowers()
    frame.loc[0, ["income", "housing", "sex"]] = [987654.0, "castle", "other"]
    snapshot = audit(Lender(), frame, "groups", **KEYS).snapshot
    text = snapshot.model_dump_json(indent=1)
    assert len(text) < 3000
    assert not any(telltale in text for telltale in ("98765", "castle", "other"))
    counts = " ".join(line for one in snapshot.histograms for line in one.counts)
    assert {int(count) % 5 for count in counts.split()} == {0}
    assert audit(Lender(), frame[:99], "groups", **KEYS).snapshot.histograms == ()


@pytest.mark.parametrize(
    "cells",
    [
        [[1], [2, 3]],
        [None, None],
        [1e300, -1e300],
        [np.inf, 1.0],
        [b"a", 2],
        pd.to_timedelta([1, 2], unit="D"),
        pd.to_datetime(["2026-01-01", None]),
        pd.array([True, None], dtype="boolean"),
        pd.Categorical([1, 2]),
    ],
)
def test_an_odd_column_stops_neither_audit(tmp_path, cells):
    frame = borrowers(200).assign(decision=["yes", "no"] * 100)
    frame["odd"] = pd.Series(cells).take([0, 0, 1, 1] * 50).reset_index(drop=True)
    keys = {"decision": "decision", "favourable": "yes", "groups": "sex"}
    previous = saved(audit(None, frame, "groups", **keys), tmp_path / "last.json")
    assert audit(None, frame, "groups", previous=previous, **keys).since.overlap.kind == "same"
