"""Excel and Parquet against the clean CSV, and the limits on what unpacks."""

import gzip
import io
import re
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evenhand import InputError
from evenhand.data import limits
from evenhand.data.reading import read_table
from evenhand.data.table import Expectations
from evenhand.settings.read_options import ReadOptions
from evenhand.storage import files


def read(content, name="data.xlsx", used=(), **options):
    return read_table(content, name, ReadOptions(**options), Expectations(frozenset(used)))


def workbook(then=None, **sheets):
    """A workbook's bytes, from each sheet's rows. `then` edits it before it is saved."""
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if then:
        then(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def with_sheet_xml(content, pattern, replacement):
    """The workbook with a change that openpyxl cannot write."""
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name)))
    return changed.getvalue()


def parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, compression="zstd", store_schema=False, **options)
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
    saved = clean.set_axis(clean.index * 2 + 1).sample(frac=1, random_state=0).sort_index()
    pd.testing.assert_frame_equal(read(saved.to_parquet(index=True), "data.parquet").frame, clean)


def test_damaged_and_oversized_files_are_refused(clean, monkeypatch):
    sheets = workbook(data=[list(clean), *[["x"] * 7] * 500])
    columns = clean.to_parquet()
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
    assert table.frame.y.isna().sum() == 1
    assert "read as missing values: 1" in table.notes[-1]
    with pytest.raises(InputError, match="no saved value, first in B2"):
        read(workbook(data=[["x", "y"], [1, "=A2"], [2, "=A3"]]))


def test_an_error_is_missing_whatever_its_name():
    content = workbook(data=[["x", "y"], [1, "#REF!"], [2, 5]])
    assert read(with_sheet_xml(content, rb"#REF!", b"#NEW!")).frame.y.isna().tolist() == [1, 0]


def test_unsaved_formulas_in_part_of_a_column_are_named():
    content = workbook(data=[["x", "y"], [1, 5], [2, 6], [3, "=A4"], [4, "=A5"]])
    with pytest.raises(InputError, match=r"'y'.*first in B4 \(2 in all\)"):
        read(content, used=["y"])
    assert any("first in B4" in note for note in read(content, used=["x"]).notes)


def test_a_formula_counts_by_its_saved_value():
    content = workbook(data=[["x", "y"], [1, "=A2"], [2, "=A3"]])
    no_value = rb"><f>(A\d)</f><v ?(/>|></v>)"
    saved = with_sheet_xml(content, no_value, rb"><f>\1</f><v>7</v>")
    assert read(saved).frame.y.tolist() == [7, 7]
    empty_text = with_sheet_xml(content, no_value, rb' t="str"><f>\1</f><v></v>')
    assert read(empty_text).frame.y.isna().all()
    placeholders = with_sheet_xml(content, no_value, rb"><f>\1</f><v>0</v>")
    with pytest.raises(InputError, match="no saved value"):
        read(placeholders)
    computed = with_sheet_xml(placeholders, rb'fullCalcOnLoad="1"', b"")
    assert read(computed).frame.y.tolist() == [0, 0]


def test_merged_cells_take_the_merged_value():
    frame = pd.DataFrame({"sex": list("fffmm"), "area": list("nnsss"), "x": [1, 2, 3, 4, 5]})
    content = io.BytesIO()
    frame.set_index(["sex", "area"]).to_excel(content)
    pd.testing.assert_frame_equal(read(content.getvalue()).frame, frame)


def test_a_merged_title_is_no_header_and_a_merged_name_is_one():
    def merge(book):
        for area in ("A1:C1", "A2:A3", "B2:C2"):
            book["data"].merge_cells(area)

    rows = [["Loans"], ["sex", "money"], [None, "x", "y"], ["f", 1, 2], ["m", 3, 4], ["m", 5, 6]]
    frame = read(workbook(merge, data=rows)).frame
    assert frame.to_dict("list") == {"sex": ["f", "m", "m"], "x": [1, 3, 5], "y": [2, 4, 6]}


def test_a_hidden_copy_gives_way_to_the_visible_sheet():
    def hide(book):
        book["old"].sheet_state = "hidden"

    content = workbook(hide, old=[["x"], [1]], new=[["x"], [2]])
    assert read(content, used=["x"]).frame.x.tolist() == [2]
    assert read(content, sheet="old").notes[0] == "The hidden sheet 'old' was read."


def test_formatting_far_from_the_table_adds_no_rows(monkeypatch):
    def embolden(book):
        for cell in ("A1048576", "XFD2"):
            book["data"][cell].font = openpyxl.styles.Font(bold=True)

    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 0)
    table = read(workbook(embolden, data=[["x", "y"], [1, 2]]))
    assert table.frame.shape == (1, 2)
    assert not any("Empty rows" in note for note in table.notes)


def test_date_cells_are_dates_unless_text_is_asked_for():
    rows = [["day", "mixed"], [date(2024, 1, 31), date(2024, 1, 31)], ["N/A", "soon"]]
    frame = read(workbook(data=rows)).frame
    assert frame.day.dropna().tolist() == [pd.Timestamp("2024-01-31")]
    assert frame.mixed.tolist() == ["2024-01-31", "soon"]
    assert read(workbook(data=rows), dates="text").frame.day[0] == "2024-01-31"


def test_a_cell_shown_as_a_percentage_follows_the_key():
    def show_as_percentage(book):
        book["data"]["A2"].number_format = "0.0%"
        book["data"]["B2"].number_format = '0.0"%"'

    content = workbook(show_as_percentage, data=[["x", "y"], [0.07, 0.07]])
    assert read(content).frame.iloc[0].tolist() == [0.07, 0.07]
    assert read(content, percent="points").frame.iloc[0].tolist() == [7, 0.07]


def test_parquet_keeps_its_types():
    frame = pd.DataFrame(
        {
            "id": ["a", "b", "c"],
            "code": pd.array([1, None, 2**60 + 1], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "grade": pd.Categorical(["c", "a", "c"], ["c", "b", "a"], ordered=True),
            "band": pd.interval_range(0, 3),
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "when": pd.date_range("2024-01-01", periods=3, tz="Europe/Paris"),
            "small": pd.array([0.1, 0.2, 0.3], "float32"),
        }
    )
    saved = frame.set_index("id").to_parquet()
    pd.testing.assert_frame_equal(read(saved, "data.parquet").frame, frame)


TEXTS = ["x" * 2000] * 2000
SWELLING = {
    "repeated text": lambda: parquet({"x": TEXTS}),
    "repeated prefix": lambda: parquet(
        {"x": TEXTS}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "plain text": lambda: parquet({"x": TEXTS}, use_dictionary=False),
    "fixed width": lambda: parquet({"x": pa.array(TEXTS, pa.binary(2000))}),
    "text in lists": lambda: parquet({"x": [TEXTS]}),
    "text in records": lambda: parquet({"x": [{"a": 1, "b": text} for text in TEXTS]}),
    "one long list": lambda: parquet({"x": [[0] * 200_000]}),
    "rows": lambda: parquet({"x": pa.repeat(True, 500_000)}),
    "compressed text": lambda: gzip.compress("\n".join(TEXTS).encode()),
    "compressed rows": lambda: gzip.compress(b"x,y\n" + b"1,1\n" * 200_000),
    "merged text": lambda: workbook(
        lambda book: book["data"].merge_cells("B2:B201"),
        data=[["x", "y"], [0, "x" * 30_000], *[[row] for row in range(199)]],
    ),
}


@pytest.mark.parametrize("kind", SWELLING)
def test_a_small_file_that_swells_is_refused_by_its_decoded_size(kind, monkeypatch):
    content = SWELLING[kind]()
    assert len(read(content).frame) > 0
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 2_000_000)
    with pytest.raises(InputError, match="too large once unpacked"):
        read(content)
