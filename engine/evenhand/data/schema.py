"""Features in the user's own terms, and rows of them as a matrix of numbers.

In the matrix a category is its position in `Feature.categories`, a date is its number on the
feature's timeline, a duration is its days, and a missing value is NaN. It is never infinite.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.dates import first_value, holds_dates, text_formats
from evenhand.data.one_hot import OneHotSet, find_one_hot_sets, is_flag
from evenhand.data.table import require_columns
from evenhand.data.timeline import Timeline, timeline_of
from evenhand.data.values import Vocabulary, natural_order, plain
from evenhand.errors import InputError, listing
from evenhand.records import Floats, Scalar
from evenhand.settings.features import FeatureSettings, Kind
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell

SIGNIFICANT_DIGITS = 6
# The grid spans at most this many times the range of the middle values.
_MAX_SPREAD = 100
DROPPED_LEVEL = "(other)"
# So few dates in text are labels, such as reporting dates, and a model may know no others.
_MAX_DATE_LABELS = 12
_HAVE_AN_ORDER = ("interval", "period", "timedelta", "date", "datetime")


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
        numbers = _numbers(frame[self.name])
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

    def encode_new(self, frame: pd.DataFrame, name: str) -> Floats:
        """The matrix for rows from outside the data. Refuses a value that no feature has."""
        for feature in self.features:
            require_columns(frame, feature.dtypes, name)
        matrix = self.encode(frame)
        for feature, codes in zip(self.features, matrix.T, strict=True):
            cells = frame[list(feature.dtypes)]
            is_unknown = ~np.isfinite(codes) & cells.notna().any(axis=1)
            if feature.hot_columns:
                is_unknown |= (cells.sum(axis=1) > 1) | ~cells.isin([0, 1]).all(axis=1)
            if is_unknown.any():
                row = int(is_unknown.argmax())
                raise InputError(
                    f"{name}: in row {row + 1:,}, {listing(map(spell, cells.iloc[row]))} is not a "
                    f"value of '{feature.name}' that the data or the model has."
                )
        return matrix

    def decode(self, matrix: Floats) -> pd.DataFrame:
        columns: dict[str, pd.Series[Any]] = {}
        for index, feature in enumerate(self.features):
            columns |= feature.decode(matrix[:, index])
        return pd.DataFrame(columns, copy=False)


def infer_schema(
    frame: pd.DataFrame,
    columns: Sequence[str],
    known: Mapping[str, Sequence[Any]],
    settings: Mapping[str, FeatureSettings],
    nominal: Collection[str] = (),
) -> Schema:
    """The features that the columns make up.

    `known` holds the categories that the model knows. It takes `nominal` columns as categories too.
    """
    without_kind = [name for name in columns if name not in settings or settings[name].kind is None]
    sets = find_one_hot_sets(frame, without_kind, taken=columns)
    set_of = {column: one_hot for one_hot in sets for column in one_hot.columns}
    features = []
    for name in columns:
        one_hot = set_of.get(name)
        if one_hot is None:
            chosen = settings.get(name, FeatureSettings())
            if name in nominal and chosen.kind is None:
                chosen = chosen.model_copy(update={"kind": "category"})
            features.append(_feature(frame[name], name, known.get(name, ()), chosen))
        elif name == one_hot.columns[0]:
            chosen = settings.get(one_hot.name, FeatureSettings())
            features.append(_one_hot_feature(frame, one_hot, chosen))
    return Schema(tuple(features))


def guess_kind(column: "pd.Series[Any]") -> Kind:
    """Whether the column holds categories or numbers. Here dates count as categories."""
    if not _holds_numbers(column) or is_flag(column.dropna()):
        return "category"
    numbers = column.dropna().to_numpy(float)
    return "integer" if (numbers == np.round(numbers)).all() else "number"


def feature_kind(column: "pd.Series[Any]") -> Kind:
    """The kind that the column has as a feature, unless the model or a setting gives another."""
    if column.dtype.kind == "m":
        return "number"
    if holds_dates(column):
        return "date"
    if len(text_formats(column)) == 1 and column.nunique() > _MAX_DATE_LABELS:
        return "category" if timeline_of(column) is None else "date"
    return guess_kind(column)


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in ("decimal", "floating", "mixed-integer-float")
    return pd.api.types.is_numeric_dtype(column)


def _numbers(column: "pd.Series[Any]") -> Floats:
    if column.dtype.kind == "m":
        return np.asarray(column.astype("timedelta64[us]") / pd.Timedelta(days=1), dtype=float)
    if column.dtype == np.float32:
        # By way of text, so that float32's 0.1 is 0.1 and not 0.10000000149.
        return column.to_numpy().astype(str).astype(float)
    return column.to_numpy(float, na_value=np.nan)


def _feature(
    column: "pd.Series[Any]", name: str, known: Sequence[Any], settings: FeatureSettings
) -> Feature:
    kind = settings.kind
    if kind is None:
        kind = "category" if known or settings.order else feature_kind(column)
    feature = Feature(name, kind, {name: column.dtype})
    if column.dtype == object and column.hasnans:
        feature = replace(feature, gap=column[column.isna()].iloc[0])
    if kind == "category":
        return _with_categories(feature, column, known, settings)

    if kind == "date":
        feature = replace(feature, timeline=timeline_of(column))
        if feature.timeline is None:
            raise InputError(
                f"features > {name}: the column does not hold dates that can be read in only one "
                "way. Write them as 2024-01-31, or give their order under 'read: {dates: ...}'."
            )
    elif not _holds_numbers(column) and column.dtype.kind != "m":
        real_kind = "date" if holds_dates(column) else "category"
        raise InputError(
            f"features > {name}: the column does not hold numbers, so its kind is {real_kind}."
        )
    feature = replace(feature, holds_decimal_objects=isinstance(first_value(column), Decimal))
    return _with_range(feature, feature.encode(column.to_frame(name)))


def _with_categories(
    feature: Feature, column: "pd.Series[Any]", known: Sequence[Any], settings: FeatureSettings
) -> Feature:
    """The feature with the data's categories and the model's, in their order if they have one."""
    try:
        seen = list(column.dropna().unique())
    except TypeError:
        raise InputError(
            f"Column '{feature.name}' holds lists or other collections, which Evenhand cannot "
            "vary. Leave it out of 'inputs', or make each cell a tuple."
        ) from None
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if is_categorical:
        levels = set(column.cat.categories)
        known = [value for value in known if value in levels]
    categories = sorted(dict.fromkeys([*seen, *known]), key=natural_order)
    if not is_categorical and not _can_hold(column.dtype, categories):
        feature = replace(feature, dtypes={feature.name: np.dtype(object)})

    if settings.order:
        in_order = [categories[index] for index in _order(feature.name, categories, settings)]
    elif is_categorical and column.cat.ordered:
        present = set(categories)
        in_order = [value for value in column.cat.categories if value in present]
    elif pd.api.types.infer_dtype(categories) in _HAVE_AN_ORDER:
        in_order = sorted(categories)
    else:
        return replace(feature, categories=tuple(categories))
    return replace(feature, categories=tuple(in_order), ordered=True)


def _can_hold(dtype: Any, categories: Sequence[Any]) -> bool:
    """Whether every category that the model knows is still itself in the column's dtype."""
    try:
        return bool(pd.Series(categories, dtype=dtype).tolist() == list(categories))
    except (TypeError, ValueError, OverflowError):
        return False


def _with_range(feature: Feature, numbers: Floats) -> Feature:
    """The feature with the range and the precision of its numbers."""
    finite = numbers[np.isfinite(numbers)]
    if len(finite):
        low = float(finite.min())
        high = float(finite.max())
        is_in_days = feature.timeline is not None and feature.timeline.unit == "day"
        is_whole = feature.kind == "integer" or is_in_days
        decimals = 0 if is_whole else _decimals(finite, high - low)
        feature = replace(feature, low=low, high=high, decimals=decimals)
    if not np.isinf(numbers).any():
        return feature
    # One step beyond the range, so that a move from there has a distance like any other.
    magnitude = max(abs(feature.low), abs(feature.high))
    step = max(10.0**-feature.decimals, 1e-9 * magnitude)
    return replace(feature, infinities=(feature.low - step, feature.high + step))


def _decimals(numbers: Floats, spread: float) -> int:
    """The fewest decimals that write the numbers, up to `SIGNIFICANT_DIGITS` of their spread."""
    if spread == 0:
        return 0
    # One far outlier would otherwise make the grid too coarse for all the other rows.
    deciles = np.quantile(np.unique(numbers), [0.1, 0.9], method="lower")
    middle_spread = float(np.ptp(deciles))
    if middle_spread > 0:
        spread = min(spread, _MAX_SPREAD * middle_spread)
    finest = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(spread))
    for decimals in range(max(finest, 0)):
        # The tolerance forgives the last bit of a sum such as 0.1 + 0.2.
        if np.allclose(np.round(numbers, decimals), numbers, rtol=1e-15, atol=0):
            return decimals
    return finest


def _order(name: str, categories: Sequence[Any], settings: FeatureSettings) -> list[int]:
    """The categories' indices in the user's order, or as they stand if there is none."""
    if not settings.order:
        return list(range(len(categories)))
    vocabulary = Vocabulary(categories)
    setting = f"features > {name} > order"
    order = [vocabulary.require(value, setting, "its values") for value in settings.order]
    left_out = [spell(value) for index, value in enumerate(categories) if index not in order]
    if left_out or len(set(order)) < len(order):
        lacks = f" It lacks {listing(left_out)}." if left_out else ""
        raise InputError(f"{setting} must list each value once.{lacks}")
    return order


def _one_hot_feature(frame: pd.DataFrame, one_hot: OneHotSet, settings: FeatureSettings) -> Feature:
    levels = list(one_hot.levels)
    hot_columns: list[str | None] = list(one_hot.columns)
    if one_hot.has_dropped_level:
        levels.append(DROPPED_LEVEL)
        hot_columns.append(None)
    order = _order(one_hot.name, levels, settings)
    return Feature(
        one_hot.name,
        "category",
        {column: frame[column].dtype for column in one_hot.columns},
        categories=tuple(levels[index] for index in order),
        ordered=bool(settings.order),
        hot_columns=tuple(hot_columns[index] for index in order),
    )
