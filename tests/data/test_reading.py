import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from evenhand import InputError
from evenhand.data.reading import read_table
from evenhand.data.table import Expectations
from evenhand.settings.read_options import ReadOptions


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


CLEAN = "city,amount,rate\nZürich,1200,0.5\nMálaga,35,1.25\nBern,7,\nBern,1000000,2\n"
EXPECTED = pd.DataFrame(
    {
        "city": ["Zürich", "Málaga", "Bern", "Bern"],
        "amount": [1200, 35, 7, 1_000_000],
        "rate": [0.5, 1.25, None, 2],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstandard": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped({"loans/data.csv": CLEAN, "__MACOSX/._data.csv": "x"}),
    "row of dashes": CLEAN.replace("rate\n", "rate\n,-,-\n"),
    "excel's error": CLEAN.replace("7,", "7,#DIV/0!"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "decimal comma": EUROPEAN,
    "points for thousands": EUROPEAN.replace("1200", "1.200").replace("1000000", "1.000.000"),
    "commas for thousands": CLEAN.replace("1200", '"1,200"'),
    "title": "Loans, by city\n\n" + CLEAN,
    "padded title": "Loans,,\n,,\n" + CLEAN,
    "second header": "X1,X2,X3\n" + CLEAN,
    "excel's hint": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("Bern,7", "\n,,\n  \nBern,7") + ",,\n",
    "repeated header": CLEAN.replace("Bern,7", "city,amount,rate\nBern,7"),
    "totals": CLEAN + "Total,1001242,\n",
    "totals and averages": CLEAN + "Total,1001242,\nAverage:,250310.5,1.25\nMax,1000000,2\n",
    "padding": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "question mark": CLEAN.replace("7,", "7,?"),
    "not available": CLEAN.replace("7,", "7,N/A"),
}


def read(content, options=None, **expected):
    content = content if isinstance(content, bytes) else content.encode()
    return read_table(content, "f.csv", ReadOptions(**options or {}), Expectations(**expected))


@pytest.mark.parametrize("used", [frozenset(), frozenset(EXPECTED)], ids=["unknown", "known"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(variant, used):
    pd.testing.assert_frame_equal(read(VARIANTS[variant], used=used).frame, EXPECTED)


def test_what_was_skipped_or_assumed_is_told():
    notes = " ".join(read("Title\n" + VARIANTS["question mark"] + ",,\n").notes)
    assert "above the table: 1" in notes
    assert "Empty rows skipped: 1" in notes
    assert "'?'" in notes


@pytest.mark.parametrize(
    "content",
    [
        "name,x\nAda,1\nMax,2\n",
        "rating,x\nAverage,1\nGood,2\nAverage,3\n",
        "rating,sex,x\nGood,f,1\nAverage,m,2\n",
    ],
)
def test_a_person_is_not_taken_for_a_row_of_statistics(content):
    assert len(read(content).frame) == content.count("\n") - 1


def test_a_file_with_no_header_keeps_its_first_row():
    assert read("1,a\n2,b\n3,a\n").frame.to_dict("list") == {
        "column_1": [1, 2, 3],
        "column_2": list("aba"),
    }


def test_categories_that_the_model_knows_stay_categories():
    known = {"plan": ("None", "NA", "?"), "code": ("01", "02"), "flag": (False, True)}
    frame = read("plan,code,flag\nNone,01,TRUE\nNA,2,false\n?,02,1\n", categories=known).frame
    assert frame.to_dict("list") == {
        "plan": ["None", "NA", "?"],
        "code": ["01", "02", "02"],
        "flag": [True, False, True],
    }


@pytest.mark.parametrize(
    ("content", "message", "options", "value"),
    [
        ("x;y\n1,200;a\n7;b\n", "thousands or decimals", {"decimal": ","}, 1.2),
        ("x;y\n1,200;a\n7;b\n", "thousands or decimals", {"decimal": "."}, 1200),
        ("x;y\n1.200;a\n950;b\n", "thousands or decimals", {"decimal": ","}, 1200),
        ("x\ty\n6.248\ta\n378\tb\n", "thousands or decimals", {"decimal": ","}, 6248),
        ("x|y\n6.248|a\n378|b\n", "thousands or decimals", {"decimal": ","}, 6248),
        ("x,y\n6.248,a\n378,b\n", "thousands or decimals", {"decimal": "."}, 6.248),
        ("x,y\n12%,a\n7%,b\n", "percentages", {"percent": "fraction"}, 0.12),
        ("x,y\n12%,a\n7%,b\n", "percentages", {"percent": "points"}, 12),
    ],
)
def test_an_ambiguous_number_is_refused_until_a_key_settles_it(content, message, options, value):
    with pytest.raises(InputError, match=message):
        read(content, used=frozenset("x"))
    assert read(content, options, used=frozenset("x")).frame.x[0] == value
    assert len(read(content, used=frozenset("y")).frame) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"x,y\n", "no rows"),
        (bytes(range(256)) * 9, "not a text table"),
        ("x,y\n1,2\n1,2\n3,4,5\n", "'3,4,5' has 3 cells"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', "row 2.*opens a quote"),
        ('x,y\n1,a\n2,"b\n3,c\n4,"d\n5,e\n', "row 2.*opens a quote"),
        ('x,y\n1,a\n2,"\n3,c\n4,"\n5,e\n', "row 2.*opens a quote"),
        (gzip.compress(b"x\n1\n" * 99, mtime=0)[:-9], "damaged compressed file"),
        (zipped({"a.csv": "x\n1\n", "b.csv": "x\n2\n"}), "archive of 'a.csv', 'b.csv'"),
        ("x,x\n1,2\n", "2 columns called 'x'"),
        ("x,y\n1,2\nten,3\n", "data row 2 holds 'ten'"),
        ("x,y\n1,2\ninf,3\n", "infinite in data row 2"),
    ],
)
def test_an_unreadable_file_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content, used=frozenset("x"), numeric=frozenset("x"))


@pytest.mark.parametrize("others", ["378.000", "0", "-999", "378\n0.125", "378\n6.25", "1378"])
def test_an_ordinary_column_with_three_decimals_gets_no_question(others):
    table = read(f"x\n6.248\n{others}\n", used=frozenset("x"))
    assert table.frame.x[0] == 6.248
    assert not table.notes


def test_a_point_that_may_separate_thousands_is_named_where_other_columns_settle_it():
    table = read("x,rate\n6.248,0.5\n378,1.25\n", used=frozenset("x"))
    assert table.frame.x[0] == 6.248
    assert "'6.248' was read as a decimal point" in table.notes[0]


def test_an_unused_column_of_lists_does_not_set_the_decimal_mark():
    assert read('x,y\n1.027,"1,4"\n2.500,"2,3"\n', used=frozenset("x")).frame.x[0] == 1.027


def test_none_is_missing_where_the_model_or_the_user_says_so():
    content = "job,x,id\nNone,-999,1\na,2,2\n"
    assert read(content).frame.job[0] == "None"
    assert read(content, categories={"job": ("a",)}).frame.job.isna()[0]
    assert read(content, {"missing": ["None", -999]}).frame.isna().iloc[0, :2].all()


def test_a_row_of_nothing_but_missing_marks_is_no_person():
    table = read_table(b"a,b\nn/a,?\n1,x\n2,y\n", "data.csv", ReadOptions(), Expectations())
    assert table.frame.a.tolist() == [1, 2]
    assert "Rows of nothing but missing values skipped: 1." in table.notes


@pytest.mark.parametrize(
    "content",
    [b"x\ty\n7\t1\ta\n8\t20\tb\n", b"x,y\n1,a,\n20,b,\n", b"  x   y\n  1   a\n 20   b\n"],
    ids=["row names", "trailing commas", "lined up"],
)
def test_columns_keep_their_own_names(content):
    frame = read_table(content, "data.txt", ReadOptions(), Expectations(frozenset("xy"))).frame
    assert frame[["x", "y"]].to_numpy().tolist() == [[1, "a"], [20, "b"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_the_encodings_that_excel_saves_are_read_and_named(encoding):
    table = read(CLEAN.encode(encoding))
    pd.testing.assert_frame_equal(table.frame, EXPECTED)
    assert any("not UTF-8" in note for note in table.notes)


@pytest.mark.parametrize("encoding", ["CP1252", "UTF_16", "utf-16-be", "mac_roman", "utf-8-sig"])
def test_a_named_encoding_is_used(encoding):
    content = CLEAN.encode(encoding)
    pd.testing.assert_frame_equal(read(content, {"encoding": encoding}).frame, EXPECTED)


@pytest.mark.parametrize("encoding", ["klingon", "rot13", "ascii", "utf-16-le"])
def test_a_wrong_encoding_is_refused(encoding):
    with pytest.raises(InputError, match="encoding"):
        read("x\né\n", {"encoding": encoding})


def test_utf_8_with_few_foreign_letters_is_utf_8():
    male = "\N{CYRILLIC CAPITAL LETTER EM}"
    female = "\N{CYRILLIC CAPITAL LETTER ZHE}"
    assert read(f"sex,x\n{male},1\n{female},2\n").frame.sex.tolist() == [male, female]


@pytest.mark.parametrize(
    "note", ["Hi,\na car, a roof, and rent.\nBye", 'A "b"\r\nc, d, e', "\n,,,\n"]
)
@pytest.mark.parametrize("order", [["note", "x", "y"], ["x", "note", "y"], ["x", "y", "note"]])
def test_a_quoted_cell_may_hold_lines_with_commas(note, order):
    frame = pd.DataFrame({"x": range(9), "y": 1.5, "note": ["none given"] * 8 + [note]})[order]
    assert read(frame.to_csv(index=False)).frame.x.tolist() == list(range(9))


@pytest.mark.parametrize("row", [1, 500])
def test_a_huge_cell_is_named(row):
    content = "x,y\n" + "1,a\n" * row + f"2,{'b' * 3_000_000}\n" + "3,c\n" * 9
    with pytest.raises(InputError, match=f"line {row + 2} is 3,000,003 bytes long"):
        read(content)


def test_a_repeated_name_is_numbered_as_pandas_numbers_it():
    content = "x,y,x,y,x.1\n1,2,1,3,4\n5,6,5,7,8\n"
    expected = pd.read_csv(io.StringIO(content))
    pd.testing.assert_frame_equal(read(content, used=frozenset("x")).frame, expected)
    pd.testing.assert_frame_equal(read(content, used=frozenset({"y", "y.1"})).frame, expected)


def test_infinity_is_a_number_beside_any_other_spelling():
    frame = read("x;y\ninf;a\n1,5;b\n?;c\n-inf;d\n").frame
    assert frame.x.dropna().tolist() == [float("inf"), 1.5, float("-inf")]


@pytest.mark.parametrize("stray", ["MALE", "male.", "\N{FULLWIDTH LATIN SMALL LETTER M}ale"])
def test_a_stray_spelling_reaches_the_model_as_it_knows_it_and_is_told(stray):
    table = read(f"sex,x\n{stray},1\nfemale,2\n", categories={"sex": ("female", "male")})
    assert table.frame.sex.tolist() == ["male", "female"]
    assert f"'male' for '{stray}'" in table.notes[0]


@pytest.mark.parametrize(
    ("second", "first", "message"),
    [
        ("30/02/2020", "13/01/2020", "holds '30/02/2020'"),
        ("soon", "2020-01-13", "holds 'soon'"),
        ("01/14/2020", "01/13/2020", "cannot all be read as day_first"),
        ("14/01/20", "13/01/20", "year in full"),
    ],
)
def test_dates_that_the_key_cannot_read_are_refused_if_used(second, first, message):
    content = f"x,y\n{first},1\n{second},2\n"
    with pytest.raises(InputError, match=message):
        read(content, {"dates": "day_first"}, used=frozenset("x"))
    assert read(content, {"dates": "day_first"}, used=frozenset("y")).frame.x[0] == first


def test_a_mark_of_a_missing_number_matches_its_other_spellings():
    frame = read("x,y\n-99.50,1\n2.25,-9.0\n", {"missing": [-99.5, -9]}).frame
    assert frame.isna().to_numpy().tolist() == [[True, False], [False, True]]


def test_padding_that_the_model_knows_is_kept_without_a_remark():
    table = read("x,sex\n1, male\n2, female\n", categories={"sex": (" female", " male")})
    assert table.frame.sex.tolist() == [" male", " female"]
    assert not table.notes
