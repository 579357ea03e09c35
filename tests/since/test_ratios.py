"""Changes in ratios and in findings, from counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.analyses.since.rates import rate_of
from evenhand.report.csv_tables import table_rows
from evenhand.report.document import document_of
from evenhand.report.front_page import front_facts
from evenhand.report.responses import responses_of
from evenhand.result import Audit, definition_of
from evenhand.stats.weighted import WeightedShare
from tests.helpers import audit, audit_counts, by_name, counted, finding
from tests.since.quarters import changes, finding_statuses, gate, saved, two_quarters

STEADY = {"A": (1200, 2000), "B": (570, 1000), "C": (300, 1000)}
FALLEN = STEADY | {"B": (400, 1000)}


def test_a_fall_is_the_first_matter_and_a_rise_is_better(tmp_path):
    result = two_quarters(tmp_path, STEADY, FALLEN | {"C": (420, 1000)})
    fall = changes(result)["B"]
    assert fall.status == "worse"
    assert fall.change.value == pytest.approx((0.4 - 0.57) / 0.6)
    assert fall.change.low < fall.change.value < fall.change.high < 0
    assert changes(result)["C"].status == "better"
    assert result.summary[0].findings == ("since/group/B", "since/group/C")
    assert "from 0.95 to 0.67" in result.summary[0].detail
    assert finding_statuses(result) == {"impact/group/B": "new", "impact/group/C": "better"}
    assert table_rows(result)["since.csv"][0]["status"] == "worse"
    assert Audit.from_json(result.to_json()).since == result.since


def test_no_change_is_one_line_that_says_what_could_be_missed(tmp_path):
    few = {"A": (30, 50), "B": (28, 50)}
    result = two_quarters(tmp_path, few, few | {"B": (22, 55)})
    assert changes(result)["B"].status == "no_clear_change"
    assert (
        "none shows a clear change in its ratio, though a fall of up to 0.4"
        in dict(front_facts(result))["Change"]
    )
    assert not any(name.startswith("since") for one in result.summary for name in one.findings)


def test_both_ratios_are_against_todays_reference(tmp_path):
    before = {"A": (700, 1000), "B": (600, 1000)}
    result = two_quarters(tmp_path, before, before | {"A": (450, 1000)}, reference=None)
    [change] = result.since.groups
    assert (change.group, change.reference, change.status) == ("A", "B", "worse")
    assert change.before.ratio.value == pytest.approx(7 / 6)


@pytest.mark.parametrize(
    ("now", "keys", "status"),
    [
        (STEADY | {"C": (600, 1000)}, {}, "gone"),
        (STEADY | {"C": (14, 31)}, {}, "not_clearly_better"),
        (STEADY | {"C": (10, 20)}, {}, "not_rechecked"),
        ({"A": (1200, 2000), "B": (570, 1000)}, {}, "not_rechecked"),
        (STEADY, {"screen": 0.3}, "not_rechecked"),
    ],
)
def test_a_finding_is_gone_only_if_it_was_looked_for(tmp_path, now, keys, status):
    result = two_quarters(tmp_path, STEADY, now, **keys)
    assert finding_statuses(result)["impact/group/C"] == status
    is_named = any(gap.id == "since/findings" for gap in result.not_assessed)
    assert is_named == (status == "not_rechecked")


def test_a_finding_whose_analysis_did_not_run_is_not_gone(tmp_path):
    frame = counted(**STEADY)
    previous = saved(audit_counts(frame, "A"), tmp_path / "last.json")
    keys = {"decision": "decision", "favourable": "yes", "groups": "group"}
    result = evenhand.audit(None, frame, sections=["population"], previous=previous, **keys)
    assert finding_statuses(result) == {"impact/group/C": "not_rechecked"}


@pytest.mark.parametrize(
    ("before", "now", "keys", "status"),
    [
        (STEADY, STEADY, {}, "passed"),
        (STEADY, FALLEN, {}, "failed"),
        (STEADY, STEADY | {"A": (600, 2000)}, {}, "failed"),
        (STEADY, STEADY | {"C": (5, 20)}, {}, "not_evaluable"),
        (STEADY, {"A": (1200, 2000), "B": (570, 1000)}, {}, "not_evaluable"),
        (STEADY, {"A": (600, 1000), "D": (10, 1000)}, {}, "not_evaluable"),
        (STEADY | {"D": (5, 10)}, STEADY | {"D": (5, 10)}, {}, "passed"),
        (STEADY, STEADY, {"favourable": "no"}, "not_evaluable"),
        ({"A": (15, 30), "B": (15, 30)}, {"A": (15, 30), "B": (10, 30)}, {}, "not_evaluable"),
    ],
)
def test_the_gate(tmp_path, before, now, keys, status):
    result = two_quarters(tmp_path, before, now, suite=gate(tmp_path), **keys)
    assert result.suite.results[0].status == status
    assert document_of(result).front


def test_the_gate_does_not_pass_without_a_sound_earlier_audit(tmp_path):
    frame = counted(**STEADY)
    assert not audit_counts(frame, suite=gate(tmp_path)).suite.passed
    edited = audit_counts(frame).model_copy(update={"title": "Edited"})
    result = audit_counts(frame, suite=gate(tmp_path), previous=saved(edited, tmp_path / "a.json"))
    assert result.suite.results[0].status == "not_evaluable"
    assert finding(result, "since-edited")


def test_the_gate_from_the_command_line(tmp_path, run):
    previous = saved(audit_counts(counted(**STEADY)), tmp_path / "last.json")
    settings = tmp_path / "audit.yaml"
    settings.write_text("{data: now.csv, decision: decision, favourable: 'yes', groups: [group]}")
    for counts, expected in ((STEADY, 0), (FALLEN, 1)):
        counted(**counts).to_csv(tmp_path / "now.csv", index=False)
        options = ["--settings", settings, "--suite", gate(tmp_path), "--previous", previous]
        status, text = run("validate", *options)
        assert status == expected, text


def test_other_bands_and_merges_are_compared_where_they_can_be(tmp_path):
    rng = np.random.default_rng(0)
    frame = counted(A=(600, 1000), B=(500, 1000), C=(50, 100), D=(50, 100))
    frame["age"] = rng.integers(20, 70, len(frame))

    def groups(edge, merged):
        by_age = {"column": "age", "bands": [30, 40, edge], "reference": "30-39"}
        return [by_age, {"column": "group", "reference": "A", "merge": {"Other": merged}}]

    previous = saved(audit_counts(frame, groups=groups(60, ["C"])), tmp_path / "last.json")
    result = audit_counts(frame, groups=groups(50, ["C", "D"]), previous=previous)
    assert [change.group for change in result.since.compared] == ["under 30", "B"]
    assert changes(result)["50+"].status == "new"
    assert changes(result)["60+"].status == "gone"
    assert [(one.group, one.cause) for one in result.since.uncompared] == [("Other", "redefined")]
    assert [change.key for change in result.since.settings] == ["groups"]


def test_a_format_1_audit_serves_and_says_what_it_lacks(model, frame):
    path = Path(__file__).parent.parent / "report" / "format_1.json"
    earlier = Audit.from_json(path.read_bytes())
    definition = definition_of(earlier)
    first = definition.groups[0]
    counts = {
        one.group: (one.approved, one.n) for one in earlier.groups if one.grouping == first.title
    }
    now = counted(**counts).rename(columns={"group": first.title})
    result = audit_counts(now, groups=[first.title], previous=path)
    assert [change.change.value for change in result.since.compared][:1] == [0]
    assert any("format 1" in gap.text for gap in result.not_assessed)
    assert "gone" not in finding_statuses(result).values()
    assert audit(model, frame, "groups", previous=path).since.format == 1


def test_weights_count_for_what_they_are_worth(tmp_path):
    frame = counted(**STEADY)
    frame["weight"] = np.random.default_rng(0).lognormal(0, 1, len(frame))
    earlier = audit_counts(frame, "A", weight="weight")
    own = frame[frame.group == "B"]
    share = WeightedShare.of((own.decision == "yes").to_numpy(), own.weight.to_numpy())
    assert rate_of(by_name(earlier)["B"]).rows == pytest.approx(share.effective_counts[1])
    now = frame.assign(weight=frame.weight * np.where(frame.index.isin(own.index[:570]), 0.3, 1))
    previous = saved(earlier, tmp_path / "last.json")
    result = audit_counts(now, "A", weight="weight", previous=previous)
    assert changes(result)["B"].status == "worse"
    assert changes(result)["C"].change.value == pytest.approx(0)


def test_probable_groups_are_compared_with_wider_intervals(tmp_path):
    def quarter(seed, rate, **keys):
        rng = np.random.default_rng(seed)
        chance = rng.beta(0.5, 0.5, 4000)
        is_b = rng.random(4000) < chance
        decision = np.where(rng.random(4000) < np.where(is_b, rate, 0.6), "yes", "no")
        frame = pd.DataFrame({"a": 1 - chance, "b": chance, "decision": decision})
        grouping = {"probabilities": {"A": "a", "B": "b"}, "reference": "A"}
        return audit_counts(frame, groups=[grouping], **keys)

    earlier = quarter(0, 0.6)
    result = quarter(1, 0.4, previous=saved(earlier, tmp_path / "last.json"))
    change = changes(result)["B"]
    assert change.status == "worse"
    ratios = [by_name(one)["B"].metrics.impact_ratio for one in (earlier, result)]
    width = np.hypot(*(ratio.high - ratio.low for ratio in ratios))
    assert change.change.high - change.change.low == pytest.approx(width, rel=0.1)


def test_responses_carry_over_with_their_date_and_figure(tmp_path):
    responses = {"impact/group/C": "Under review.", "impact/group/Z": "Long gone."}
    now = STEADY | {"C": (310, 1000)}
    result = two_quarters(tmp_path, STEADY, now, earlier_keys={"responses": responses})
    [response] = responses_of(result).values()
    assert response.standing == "moved"
    assert response.answered.date.isoformat() == result.since.date
    assert "0.50" in response.answered.finding


def test_a_file_that_is_no_audit_is_refused_by_name(tmp_path):
    (tmp_path / "last.json").write_text("{}")
    with pytest.raises(evenhand.InputError, match=r"last\.json cannot be opened") as refusal:
        audit_counts(counted(**STEADY), previous=tmp_path / "last.json")
    assert refusal.value.setting == ("previous",)
