"""An audit in Python: its summary, its HTML and its tables."""

import io
import pickle
import subprocess
import sys

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import evenhand
from evenhand.records import Finding
from evenhand.report.csv_tables import csv_tables
from evenhand.result import Audit as EngineAudit
from tests.helpers import audit_counts, counted
from tests.report.test_saved import FORMAT_2


def shown_in_notebook(audit):
    return BeautifulSoup(audit._repr_html_(), "html.parser").get_text(" ")


@pytest.fixture(params=[str, shown_in_notebook])
def summary_of(request):
    """Each form of the summary, as one line of text."""
    return lambda audit: " ".join(request.param(audit).split())


def two_groups(name, **keys):
    return audit_counts(counted(**{name: (30, 100), "others": (60, 100)}), **keys)


def test_every_way_to_an_audit_gives_the_public_class(full_audit):
    assert type(full_audit) is evenhand.Audit
    assert type(full_audit.without_rows()) is evenhand.Audit
    assert type(evenhand.Audit.from_json(full_audit.to_json())) is evenhand.Audit


def test_an_audit_survives_pickling(full_audit):
    assert pickle.loads(pickle.dumps(full_audit)) == full_audit


def test_audits_are_equal_by_their_content(full_audit):
    engines = EngineAudit.from_json(full_audit.to_json())
    assert full_audit == engines
    assert engines == full_audit
    assert full_audit != full_audit.without_rows()
    assert full_audit != "an audit"


def test_repr_is_one_line():
    assert repr(two_groups("a", title="Two\nlines")).startswith("<Audit 'Two\\nlines': 200 rows")


def test_the_summary_says_what_was_audited_found_and_not_assessed(summary_of):
    audit = two_groups("women", title="Hiring")
    summary = summary_of(audit)
    assert summary.startswith("Hiring")
    assert "Data 200 people" in summary
    assert summary.index("Flagged (1)") < summary.index(audit.findings[0].headline)
    assert summary.index("Not assessed (") < summary.index(audit.not_assessed[0].text)
    assert "It does not certify" in summary


def test_a_notebook_also_shows_each_findings_detail():
    audit = two_groups("women")
    assert audit.findings[0].detail in shown_in_notebook(audit)


def test_the_summary_says_when_there_are_no_findings(summary_of):
    summary = summary_of(two_groups("women").model_copy(update={"findings": ()}))
    assert "No findings in what was assessed." in summary
    assert "Flagged" not in summary


def test_a_long_list_is_cut_short_and_counted(summary_of):
    flag = Finding(id="x", level="flag", section="groups", headline="A flag.")
    summary = summary_of(two_groups("women").model_copy(update={"findings": (flag,) * 13}))
    assert summary.count("A flag.") == 10
    assert "Flagged (13)" in summary
    assert "And 3 more in .findings" in summary


def test_users_text_cannot_act_on_the_summary(summary_of):
    name = "a\x1b[2J\N{RIGHT-TO-LEFT OVERRIDE}b"
    summary = summary_of(two_groups(name, title=name, owner=name))
    assert summary.count("a[U+001B][2J[U+202E]b") >= 3
    assert summary.isprintable()


def test_users_text_is_no_markup_in_a_notebook():
    name = "<img src=x>&amp;"
    audit = two_groups(name, title=name, owner=name)
    assert "<img" not in audit._repr_html_()
    assert shown_in_notebook(audit).count(name) >= 3


def test_the_tables_are_the_csv_files(full_audit):
    tables = full_audit.tables
    files = csv_tables(full_audit)
    assert [f"{name}.csv" for name in tables] == list(files)
    for name, table in tables.items():
        saved = pd.read_csv(io.BytesIO(files[f"{name}.csv"]))
        assert list(table.columns) == list(saved.columns)
        numbers = saved.select_dtypes("number").dropna(axis="columns", how="all")
        pd.testing.assert_frame_equal(table[numbers.columns], numbers, check_dtype=False)
        assert set(numbers.columns) <= set(table.select_dtypes("number").columns)


def test_a_figure_that_no_group_has_is_still_a_number():
    error_rates = two_groups("women").tables["groups"]["false_positive_rate"]
    assert error_rates.dtype == float
    assert error_rates.isna().all()


def test_a_column_of_booleans_with_gaps_filters_rows():
    decisions = counted(low=(30, 100), high=(60, 100), few=(1, 2))
    groups = audit_counts(decisions).tables["groups"]
    assert groups["below_screen"].isna().any()
    assert list(groups[groups["below_screen"]]["group"]) == ["low"]


def test_a_table_keeps_names_that_a_spreadsheet_would_run():
    assert "=1+1" in set(two_groups("=1+1").tables["groups"]["group"])


def test_tables_hold_no_rows_once_they_are_removed(full_audit):
    assert "counterfactuals" in full_audit.tables
    assert "counterfactuals" not in full_audit.without_rows().tables


@pytest.mark.slow
def test_a_saved_audit_opens_and_prints_without_the_model_code(full_audit):
    program = (
        "import sys, evenhand\n"
        "str(evenhand.Audit.from_json(sys.stdin.buffer.read()))\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", program]
    saved = full_audit.to_json().encode()
    done = subprocess.run(command, input=saved, check=True, capture_output=True)
    imported = set(done.stdout.decode().split())
    assert imported & {"evenhand.models", "evenhand.runner", "sklearn", "numba"} == set()


def test_the_summary_counts_rules_and_tests_whatever_the_findings_show(summary_of):
    saved = evenhand.Audit.from_json(FORMAT_2.read_bytes())
    summary = summary_of(saved.model_copy(update={"findings": ()}))
    assert "Rules 1 violated" in summary
    assert "Policy tests 1 passed" in summary
