"""Excel and Parquet against the clean CSV, and the limits on what unpacks."""

import io

import openpyxl
import pandas as pd
import pytest

from evenhand import InputError, files
from evenhand.data.reading import read_table
from evenhand.data.table import Expectations
from evenhand.read_options import ReadOptions


def read(content, name="data.xlsx", used=(), **options):
    return read_table(content, name, ReadOptions(**options), Expectations(frozenset(used)))


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.fixture
def clean(frame):
    frame.loc[3, "debt"] = None
    return read(frame.assign(flag=frame.age > 40).to_csv(index=False).encode(), "data.csv").frame


def test_a_sheet_with_a_title_and_gaps_reads_like_the_csv(clean):
    rows = clean.astype(object).fillna("N/A").to_numpy().tolist()
    content = workbook(
        notes=[["Read me"]], data=[["Loans, 2026"], [], list(clean), *rows[:9], [], *rows[9:]]
    )
    table = read(content, used=["income"])
    pd.testing.assert_frame_equal(table.frame, clean)
    assert table.notes[:3] == (
        "The sheet 'data' was read.",
        "Rows skipped above the table: 1.",
        "Empty rows skipped: 1.",
    )


def test_two_likely_sheets_need_a_choice():
    content = workbook(first=[["x"], [1]], second=[["x"], [2]])
    with pytest.raises(InputError, match=r"several sheets.*'first', 'second'"):
        read(content, used=["x"])
    assert read(content, sheet="Second").frame.x.tolist() == [2]


def test_decimal_commas_typed_as_text_leave_stored_numbers_alone():
    frame = read(
        workbook(data=[["typed", "stored", "gappy"], ["0,5", 1.234, "?"], ["2,25", 5.678, 1.125]])
    ).frame
    assert frame.iloc[1].tolist() == [2.25, 5.678, 1.125]


def test_parquet_reads_like_the_csv(clean):
    saved = (
        clean.astype({"income": "Int64"})
        .set_axis(clean.index * 2 + 1)
        .sample(frac=1, random_state=0)
        .sort_index()
    )
    pd.testing.assert_frame_equal(read(saved.to_parquet(index=True), "data.parquet").frame, clean)


def test_damaged_and_oversized_files_are_refused(clean, monkeypatch):
    sheets, columns = workbook(data=[list(clean), *[["x"] * 7] * 500]), clean.to_parquet()
    for content, name in ((sheets[:900], "data.xlsx"), (columns[:900], "data.parquet")):
        with pytest.raises(InputError, match="damaged"):
            read(content, name)
    with pytest.raises(InputError, match="limit is 2,000"):
        read(workbook(data=[[f"c{n}" for n in range(2001)], [1] * 2001]))
    monkeypatch.setattr(files, "MAX_BYTES", 2 * len(sheets))
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read(sheets)


def test_errors_and_unsaved_formulas_are_not_passed_over():
    table = read(workbook(data=[["x", "y"], [1, "#REF!"], [2, "a"]]))
    assert (table.frame.y.isna().sum(), "read as missing values: 1" in table.notes[-1]) == (1, True)
    with pytest.raises(InputError, match="no saved value, first in B2"):
        read(workbook(data=[["x", "y"], [1, "=A2"], [2, "=A3"]]))
