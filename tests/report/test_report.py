import csv
import io

import pytest

from evenhand import Audit, write_outputs
from evenhand.report.csv_tables import csv_tables
from evenhand.report.pdf import render_pdf
from tests.helpers import audit_counts, counted, pdf_pages


def test_an_audit_goes_to_json_and_back_without_loss(full_audit):
    assert Audit.from_json(full_audit.to_json()) == full_audit


def test_page_one_stands_alone(full_audit):
    first, *rest = pdf_pages(render_pdf(full_audit))
    expected = ["Loans", "300 people", "does not certify", "What could not be assessed", "too few"]
    for text in expected:
        assert text in first
    assert full_audit.summary[0].headline in first
    later = [
        "A note on scope.",
        "Proxies",
        "Counterfactuals",
        "Methods",
        "Random seed 0",
        "Sign-off",
    ]
    for text in later:
        assert text in " ".join(rest)


def test_the_pdf_needs_no_rows_and_no_timings(full_audit):
    bare = full_audit.without_rows().model_copy(update={"seconds": {}})
    assert render_pdf(bare) == render_pdf(full_audit)


@pytest.mark.slow
def test_many_findings_leave_page_one_whole():
    counts = {f"group number {number}": (10 + number // 4, 100) for number in range(40)}
    result = audit_counts(counted(top=(90, 100), tiny=(1, 2), **counts))
    pages = pdf_pages(render_pdf(result))
    assert "37 other groups are also behind" in pages[0]
    assert "too few people whose group is tiny for an estimate" in pages[0]
    for name in counts:
        assert f"whose group is {name} are approved" in " ".join(pages[1:])


def test_a_small_groups_estimates_are_withheld_everywhere():
    result = audit_counts(counted(few=(7, 19), some=(20, 50), many=(40, 100)))
    assert "36.8%" not in " ".join(pdf_pages(render_pdf(result)))
    assert "0.368" not in result.to_json()
    for table in csv_tables(result).values():
        assert b"0.368" not in table


def test_users_text_stays_text():
    names = ['#panic("x") *b* $y$', "=1+1", "<=50K", "nul\0 \N{GRINNING FACE} 中"]
    result = audit_counts(counted(**dict.fromkeys(names, (20, 40))), title="@ref _a_")
    text = " ".join(pdf_pages(render_pdf(result)))
    for name in names[:3]:
        assert name in text
    assert "@ref _a_" in text
    rows = csv.DictReader(io.StringIO(csv_tables(result)["groups.csv"].decode()))
    assert "'=1+1" in [row["group"] for row in rows]


def test_tables_of_an_earlier_audit_do_not_linger(full_audit, tmp_path):
    write_outputs(full_audit, tmp_path)
    write_outputs(audit_counts(counted(a=(1, 2))), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        ".evenhand-files",
        "audit.json",
        "report.pdf",
        "report.html",
        "report.docx",
        "findings.csv",
        "groups.csv",
    }
