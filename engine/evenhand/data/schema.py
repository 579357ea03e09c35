"""Features in the user's own terms, and rows of them as a matrix of numbers.

In the matrix a category is its position in `Feature.categories`, a date is its number on the
feature's timeline, a duration is its days, and a missing value is NaN. It is never infinite.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.table import require_columns
from evenhand.data.timeline import Timeline
from evenhand.data.values import plain
from evenhand.errors import Place, listing, refusal_at
from evenhand.records import Floats, Scalar
from evenhand.settings.features import Kind
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell

SIGNIFICANT_DIGITS = 6
DROPPED_LEVEL = "(other)"


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    # The data's columns behind the feature, with their dtypes: several for a one-hot set.
    dtypes: Mapping[str, Any]
    categories: tuple[Any, ...] = ()
    ordered: bool = False
    # For a one-hot set, the column that holds the 1 of each category.
    hot_columns: tuple[str | None, ...] = ()
    low: float = 0.0
    high: float = 0.0
    decimals: int = 0
    timeline: Timeline | None = None
    # The numbers that stand in the matrix for -inf and inf, if the data has either. They lie
    # outside `low` to `high`, so no search proposes them.
    infinities: tuple[float, float] | None = None
    # In a column of objects, the mark of a missing value: encoders tell None from NaN.
    gap: Any = np.nan
    holds_decimal_objects: bool = False

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The feature's column of the matrix."""
        if self.hot_columns:
            dropped = self.hot_columns.index(None) if None in self.hot_columns else np.nan
            codes = np.full(len(frame), float(dropped))
            for code, column in enumerate(self.hot_columns):
                if column is not None:
                    codes[frame[column].to_numpy() == 1] = code
            return codes
        if self.is_category:
            value_indices, values = pd.factorize(frame[self.name])
            code_of = {category: code for code, category in enumerate(self.categories)}
            value_codes = [code_of.get(value, np.nan) for value in values]
            # A missing value has the index -1, which picks the last entry.
            return np.array([*value_codes, np.nan])[value_indices]
        if self.timeline is not None:
            return self.timeline.encode(frame[self.name])
        numbers = as_numbers(frame[self.name])
        if self.infinities is None:
            return numbers
        below, above = self.infinities
        return np.nan_to_num(numbers, nan=np.nan, neginf=below, posinf=above)

    def decode(self, values: Floats) -> dict[str, "pd.Series[Any]"]:
        """The data's own columns, by name, for a column of the matrix."""
        if self.hot_columns:
            return {
                column: pd.Series(values == code).astype(self.dtypes[column])
                for code, column in enumerate(self.hot_columns)
                if column is not None
            }
        cells = self._column(values)
        if cells.dtype == object:
            objects = cells.to_numpy(copy=True)
            objects[np.isnan(values)] = self.gap
            cells = pd.Series(objects, dtype=object)
        return {self.name: cells}

    def _column(self, values: Floats) -> "pd.Series[Any]":
        dtype = self.dtypes[self.name]
        missing = np.isnan(values)
        if self.is_category:
            levels = pd.Series(self.categories, dtype=dtype).array
            codes = np.where(missing, -1, values).astype(np.intp)
            cells = levels.take(codes, allow_fill=bool(missing.any()))
            return pd.Series(cells, dtype=object if dtype == np.object_ else None)
        if self.timeline is not None:
            return self.timeline.decode(values)
        if dtype.kind == "m":
            return pd.Series(pd.to_timedelta(values, unit="D").round("us")).astype(dtype)
        numbers = pd.Series(self._with_infinities(values))
        if self.holds_decimal_objects:
            decimals = [
                None if math.isnan(number) else Decimal(spell(number)) for number in numbers
            ]
            return pd.Series(decimals, dtype=object)
        if dtype == np.float64:
            return numbers
        has_fractions = (values % 1 > 0).any()
        # NumPy's integers and booleans have no missing value.
        would_lose_gaps = missing.any() and isinstance(dtype, np.dtype)
        if dtype.kind in "iub" and (has_fractions or would_lose_gaps):
            return numbers
        return numbers.astype(dtype)

    def _with_infinities(self, values: Floats) -> Floats:
        if self.infinities is None:
            return values
        below, above = self.infinities
        return np.select([values == below, values == above], [-np.inf, np.inf], values)

    def value(self, number: float) -> Scalar | None:
        """One entry of the matrix as the user knows it."""
        if math.isnan(number):
            return None
        if self.is_category:
            return plain(self.categories[int(number)])
        if self.timeline is not None:
            return self.timeline.spell(number)
        if self.infinities is not None and number in self.infinities:
            # As text, since JSON has no such number.
            return "-inf" if number == self.infinities[0] else "inf"
        is_whole = self.dtypes[self.name].kind in "iu" and float(number).is_integer()
        return int(number) if is_whole else float(number)

    def number_of(self, text: str) -> float:
        """The entry of the matrix for a quantity that was typed. Raises ValueError."""
        if self.infinities is not None and text.strip() in ("-inf", "inf"):
            below, above = self.infinities
            return above if text.strip() == "inf" else below
        if self.timeline is None:
            return float(exact(text))
        number = self.timeline.number_of(text)
        if math.isnan(number):
            raise ValueError(f"'{text}' is not a date. Write it as {self.value(self.high)}.")
        return number

    def span(self, low: float, high: float) -> str:
        """A range of a quantity in words."""
        return f"{spell(self.value(low))} to {spell(self.value(high))}"

    def cells(self, number: float) -> dict[str, Scalar | None]:
        """One entry of the matrix as cells of the data's own columns."""
        if not self.hot_columns:
            return {self.name: self.value(number)}
        hot_column = self.hot_columns[int(number)]
        types: dict[str, type[Scalar]] = {"b": bool, "f": float}
        cells: dict[str, Scalar | None] = {}
        for column, dtype in self.dtypes.items():
            cell_type = types.get(dtype.kind, int)
            cells[column] = cell_type(column == hot_column)
        return cells


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def with_python_text(self) -> "Schema":
        """The schema whose made-up rows hold pandas's `str` as Python's strings, not as Arrow's."""
        features = []
        for feature in self.features:
            dtypes = {name: _held_in_python(dtype) for name, dtype in feature.dtypes.items()}
            features.append(replace(feature, dtypes=dtypes))
        return Schema(tuple(features))

    def index_of(self, name: str) -> int | None:
        """The index of the feature with this name, or with a column of this name."""
        for index, feature in enumerate(self.features):
            if name == feature.name or name in feature.dtypes:
                return index
        return None

    def encode(self, frame: pd.DataFrame) -> Floats:
        matrix = np.empty((len(frame), len(self.features)))
        for index, feature in enumerate(self.features):
            matrix[:, index] = feature.encode(frame)
        return matrix

    def encode_new(self, frame: pd.DataFrame, place: Place) -> Floats:
        """The matrix for rows from outside the data. Refuses a value that no feature has."""
        for feature in self.features:
            require_columns(frame, feature.dtypes, place)
        matrix = self.encode(frame)
        for feature, codes in zip(self.features, matrix.T, strict=True):
            cells = frame[list(feature.dtypes)]
            is_unknown = ~np.isfinite(codes) & cells.notna().any(axis=1)
            if feature.hot_columns:
                is_unknown |= (cells.sum(axis=1) > 1) | ~cells.isin([0, 1]).all(axis=1)
            if is_unknown.any():
                row = int(is_unknown.argmax())
                raise refusal_at(
                    place,
                    f"in row {row + 1:,}, {listing(map(spell, cells.iloc[row]))} is not a "
                    f"value of '{feature.name}' that the data or the model has.",
                )
        return matrix

    def decode(self, matrix: Floats) -> pd.DataFrame:
        columns: dict[str, pd.Series[Any]] = {}
        for index, feature in enumerate(self.features):
            columns |= feature.decode(matrix[:, index])
        return pd.DataFrame(columns, copy=False)


def _held_in_python(dtype: Any) -> Any:
    if isinstance(dtype, pd.StringDtype):
        return pd.StringDtype("python", na_value=dtype.na_value)
    return dtype


def as_numbers(column: "pd.Series[Any]") -> Floats:
    if column.dtype.kind == "m":
        return np.asarray(column.astype("timedelta64[us]") / pd.Timedelta(days=1), dtype=float)
    if column.dtype == np.float32:
        # By way of text, so that float32's 0.1 is 0.1 and not 0.10000000149.
        return column.to_numpy().astype(str).astype(float)
    return column.to_numpy(float, na_value=np.nan)
