import pandas as pd
import pytest

from evenhand import InputError
from evenhand.definition import definition_from
from evenhand.subject.grouping import build_groupings


def members(columns, *groups):
    """Each row's label in the last of these groupings."""
    definition = definition_from({"groups": groups})
    grouping = build_groupings(pd.DataFrame(columns), definition.groups)[-1]
    return [grouping.labels[code] for code in grouping.codes]


def test_a_band_starts_at_its_edge():
    labels = members({"age": [24, 25, 39, 40, 62, None]}, {"column": "age", "bands": [25, 40, 62]})
    assert labels == ["under 25", "25-39", "25-39", "40-61", "62+", "(missing)"]


def test_bands_of_fractions_do_not_pretend_to_be_whole():
    assert members({"x": [1.5, 2.0]}, {"column": "x", "bands": [1, 2]}) == ["1 to under 2", "2+"]


def test_a_cross_is_missing_where_either_part_is():
    columns = {"sex": ["f", "m", None, "f"], "age": [20, 30, 30, 30]}
    labels = members(columns, "sex", {"column": "age", "bands": 25}, {"cross": ["sex", "age"]})
    assert labels == ["f, under 25", "m, 25+", "(missing)", "f, 25+"]


def test_spellings_of_one_group_count_as_one():
    assert members({"sex": ["Male", "male ", "Male", "F"]}, "sex") == ["Male", "Male", "Male", "F"]


def test_codes_read_as_floats_keep_their_names():
    assert members({"code": [1, 2, None]}, "code") == ["1", "2", "(missing)"]


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ("age", r"bands: \[25, 40, 62\]"),
        ("name", "limit is 200"),
        ({"column": "sex", "bands": [1]}, "holds text"),
        ({"column": "sex", "reference": "x"}, "Choose from 'f', 'm'"),
        ({"cross": ["sex", "age"]}, "not a grouping"),
    ],
)
def test_bad_groupings_name_the_remedy(group, message):
    columns = {"age": [18 + row % 60 for row in range(300)], "sex": ["f", "m"] * 150}
    with pytest.raises(InputError, match=message):
        members(columns | {"name": [f"n{row}" for row in range(300)]}, group)
