"""A row that goes into the matrix comes out with the user's own values and types."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evenhand import InputError
from evenhand.data.inference import infer_schema
from evenhand.settings.features import FeatureSettings

NUMBERS = np.arange(20) ** 2
DAYS = pd.Series(pd.Timestamp("2021-03-01") + pd.to_timedelta(NUMBERS, "D"))
GAPPY = DAYS.mask(NUMBERS == 4)
TIMES = GAPPY + pd.to_timedelta(NUMBERS * 1001, "ms")
DATES = {
    "datetimes": GAPPY,
    "seconds": DAYS.astype("datetime64[s]"),
    "times": TIMES,
    "zoned days": GAPPY.dt.tz_localize("Europe/Berlin"),
    "zoned times": TIMES.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
    "date objects": DAYS.dt.date.where(NUMBERS != 4, None),
    "arrow dates": GAPPY.dt.date.astype(pd.ArrowDtype(pa.date32())),
    "iso text": GAPPY.dt.strftime("%Y-%m-%d"),
    "iso times": TIMES.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "day first": GAPPY.dt.strftime("%d.%m.%Y"),
    "unpadded": DAYS.map(lambda day: f"{day.month}/{day.day}/{day.year}"),
    "named months": GAPPY.dt.strftime("%d %b %Y"),
    "far future": DAYS.astype("datetime64[us]").mask(NUMBERS == 361, pd.Timestamp("9999-12-31")),
}
OTHERS = {
    "intervals": pd.cut(pd.Series(NUMBERS), [0, 9, 100, 400]),
    "interval objects": pd.cut(pd.Series(NUMBERS), [-1, 9, 100, 400]).astype(object),
    "ordered": pd.Series(pd.Categorical(["low", "high"] * 10, ["low", "mid", "high"], True)),
    "integer categories": pd.Series(NUMBERS % 3, dtype="category"),
    "booleans": pd.Series(NUMBERS > 50),
    "gappy booleans": pd.Series([True, False, None, True] * 5),
    "nullable booleans": pd.Series([True, False, None, True] * 5, dtype="boolean"),
    "nullable integers": pd.Series(NUMBERS, dtype="Int32").mask(NUMBERS == 4),
    "nullable floats": pd.Series(NUMBERS / 10, dtype="Float32").mask(NUMBERS == 4),
    "arrow integers": pd.Series(NUMBERS, dtype="int64[pyarrow]").mask(NUMBERS == 4),
    "nullable text": pd.Series(["a", "b", None, "a"] * 5, dtype="string"),
    "text with None": pd.Series(["a", "b", None, "a"] * 5, dtype=object),
    "mixed": pd.Series([1, "b", 2.5, "1"] * 5),
    "tuples": pd.Series([(1, 2), (3, 4)] * 10),
    "decimals": pd.Series([None if n == 4 else Decimal(int(n)) / 100 for n in NUMBERS]),
    "durations": GAPPY - DAYS[0],
    "periods": GAPPY.dt.to_period("M"),
    "infinities": pd.Series([np.inf, -np.inf, np.nan, 0.5, 7.25] * 4),
}


def schema_of(column, **settings):
    frame = column.to_frame("x")
    return infer_schema(frame, ["x"], {}, {"x": FeatureSettings(**settings)}), frame


@pytest.mark.parametrize("name", DATES | OTHERS)
def test_a_column_comes_back_as_it_was(name):
    schema, frame = schema_of((DATES | OTHERS)[name])
    matrix = schema.encode(frame)
    decoded = schema.decode(matrix)
    assert not np.isinf(matrix).any()
    pd.testing.assert_frame_equal(decoded, frame, check_exact=True)
    assert list(map(type, decoded.x.dropna())) == list(map(type, frame.x.dropna()))


@pytest.mark.parametrize("name", DATES)
def test_dates_are_a_quantity_that_can_be_shown_and_typed(name):
    schema, frame = schema_of(DATES[name])
    feature = schema.features[0]
    numbers = schema.encode(frame)[3:, 0]
    assert feature.kind == "date"
    assert (np.diff(numbers) > 0).all()
    assert [feature.number_of(feature.value(number)) for number in numbers] == list(numbers)


def test_a_date_that_is_not_in_the_data_is_written_as_the_data_would():
    schema, frame = schema_of(DATES["day first"])
    assert schema.decode(schema.encode(frame)[:1] + 40).x[0] == "10.04.2021"


def test_text_with_two_readings_is_no_date():
    months = pd.Series([f"01/{month:02}/{year}" for month in range(1, 13) for year in (2020, 2021)])
    assert schema_of(months)[0].features[0].kind == "category"
    with pytest.raises(InputError, match="only one way"):
        schema_of(months, kind="date")


def test_intervals_keep_their_order():
    feature = schema_of(OTHERS["interval objects"])[0].features[0]
    assert feature.ordered
    assert [interval.right for interval in feature.categories] == [9, 100, 400]
