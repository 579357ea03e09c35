import numpy as np
import pandas as pd
import pytest

from evenhand import InputError
from evenhand.report.csv_tables import table_rows
from evenhand.report.document import document_of
from tests.helpers import audit_counts, counted
from tests.since.quarters import gate, saved


def ratios(result):
    rows = table_rows(result)["history.csv"]
    return {row["period"]: row["ratio"] for row in rows if row["group"] == "B"}


def test_each_audit_hands_on_a_flat_history(tmp_path):
    paths = []
    sizes = []
    for quarter, approved in enumerate([100, 90, 80, 70], start=1):
        keys = {"previous": paths[-1]} if paths else {}
        frame = counted(A=(100, 200), B=(approved, 200))
        result = audit_counts(frame, "A", data_period=f"Q{quarter}", **keys)
        paths.append(saved(result, tmp_path / f"{quarter}.json"))
        sizes.append(len(result.to_json()))
    assert ratios(result) == pytest.approx({"Q1": 1, "Q2": 0.9, "Q3": 0.8, "This audit": 0.7})
    assert sizes[3] - sizes[2] < 2000
    assert "history" in [section.key for section in document_of(result).sections]
    again = audit_counts(frame, "A", earlier_audits=paths[:3])
    assert ratios(again) == ratios(result)


def test_an_audit_of_another_outcome_is_left_out_and_named(tmp_path):
    frame = counted(A=(100, 200), B=(80, 200))
    other = saved(audit_counts(frame, favourable="no", data_period="Q1"), tmp_path / "other.json")
    result = audit_counts(frame, earlier_audits=[other])
    assert list(ratios(result)) == ["This audit"]
    assert any("leaves out the audit of Q1" in gap.text for gap in result.not_assessed)


@pytest.mark.parametrize("pattern", [None, "%Y-%m-%d", "%d/%m/%Y", "%Y-%m"])
@pytest.mark.parametrize(("period", "frequency"), [("month", "M"), ("quarter", "Q")])
def test_a_column_of_dates_gives_the_ratios_of_each_period(pattern, period, frequency):
    frame = counted(A=(600, 1000), B=(400, 1000))
    days = np.random.default_rng(0).integers(180, size=len(frame))
    stamps = pd.Series(pd.Timestamp("2026-01-01") + pd.to_timedelta(days, "D")).mask(days == 3)
    frame["applied"] = stamps if pattern is None else stamps.dt.strftime(pattern)
    result = audit_counts(frame, "A", date_column="applied", period=period)
    rates = (frame.decision == "yes").groupby([frame.group, stamps.dt.to_period(frequency)]).mean()
    assert list(ratios(result).values()) == pytest.approx(list(rates["B"] / rates["A"]))
    assert result.history[0].undated_rows == (days == 3).sum()


def test_a_column_without_dates_is_refused():
    with pytest.raises(InputError, match="not dates"):
        audit_counts(counted(A=(60, 100), B=(40, 100)), date_column="group")


def test_an_audit_under_other_settings_is_named_in_every_later_history(tmp_path):
    frame = counted(A=(100, 200), B=(80, 200), C=(50, 100))
    first = audit_counts(frame, "A", data_period="Q1", where={"group": ["A", "B"]})
    second = audit_counts(frame, "A", data_period="Q2", previous=saved(first, tmp_path / "1.json"))
    third = audit_counts(frame, "A", previous=saved(second, tmp_path / "2.json"))
    (section,) = [one for one in document_of(third).sections if one.key == "history"]
    plot, table = section.blocks
    for text in (plot.caption, table.note):
        assert "with this audit: Q1. The setting for who is included has changed" in text
    rows = table_rows(third)["history.csv"]
    changed = {row["period"]: row["settings_changed_since"] for row in rows}
    assert changed == {"Q1": "where", "Q2": "", "This audit": ""}


@pytest.mark.parametrize(("step", "slides"), [(35, [("B", "Q1")]), (5, [])])
def test_a_slide_that_passes_every_gate_is_still_told(tmp_path, step, slides):
    keys = {}
    for quarter in range(1, 6):
        rows = 1000 - 30 * quarter
        approved = round((535 - step * quarter) * rows / 1000)
        frame = counted(A=(rows // 2, rows), B=(approved, rows))
        result = audit_counts(frame, "A", data_period=f"Q{quarter}", **keys)
        assert not keys or result.suite.passed
        keys = {"previous": saved(result, tmp_path / f"{quarter}.json"), "suite": gate(tmp_path)}
    assert [(slide.group, slide.period) for slide in result.history[0].slides] == slides
    in_matters = [name for matter in result.summary for name in matter.findings]
    assert ("slide/group/B" in in_matters) == bool(slides)
    assert ("than at the audit of Q1" in " ".join(result.suite.results[0].notes)) == bool(slides)
