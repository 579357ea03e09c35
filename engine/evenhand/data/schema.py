"""Features in the user's own terms, and rows of them as a matrix of numbers.

In the matrix a category is its position in `Feature.categories`, and a missing value is NaN.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.one_hot import OneHotSet, find_one_hot_sets, is_flag
from evenhand.data.table import require_columns
from evenhand.data.values import Vocabulary, natural_order, plain, spell
from evenhand.definition import FeatureSettings, Kind
from evenhand.errors import InputError, listing
from evenhand.records import Floats, Scalar

SIGNIFICANT_DIGITS = 6
_OUTLYING = 100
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

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def encode(self, frame: pd.DataFrame) -> Floats:
        if self.hot_columns:
            dropped = self.hot_columns.index(None) if None in self.hot_columns else np.nan
            codes = np.full(len(frame), float(dropped))
            for code, column in enumerate(self.hot_columns):
                if column is not None:
                    codes[frame[column].to_numpy() == 1] = code
            return codes
        if self.is_category:
            seen, values = pd.factorize(frame[self.name])
            places = {category: code for code, category in enumerate(self.categories)}
            return np.array([*(places.get(value, np.nan) for value in values), np.nan])[seen]
        return _numbers(frame[self.name])

    def decode(self, values: Floats) -> dict[str, "pd.Series[Any]"]:
        if self.hot_columns:
            return {
                column: pd.Series(values == code).astype(self.dtypes[column])
                for code, column in enumerate(self.hot_columns)
                if column is not None
            }
        dtype, missing = self.dtypes[self.name], np.isnan(values)
        if self.is_category:
            levels = pd.Series(self.categories, dtype=dtype).array
            codes = np.where(missing, -1, values).astype(np.intp)
            cells = levels.take(codes, allow_fill=bool(missing.any()))
            return {self.name: pd.Series(cells, dtype=object if dtype == np.object_ else None)}
        numbers = pd.Series(values)
        cannot_hold = (values % 1 > 0).any() or (missing.any() and isinstance(dtype, np.dtype))
        if dtype.kind in "iub" and cannot_hold:
            return {self.name: numbers}
        return {self.name: numbers.astype(dtype)}

    def value(self, number: float) -> Scalar | None:
        """One entry of the matrix as the user knows it."""
        if math.isnan(number):
            return None
        if self.is_category:
            return plain(self.categories[int(number)])
        is_whole = self.dtypes[self.name].kind in "iu" and float(number).is_integer()
        return int(number) if is_whole else float(number)

    def cells(self, number: float) -> dict[str, Scalar | None]:
        """One entry of the matrix as cells of the data's own columns."""
        if not self.hot_columns:
            return {self.name: self.value(number)}
        kinds: dict[str, type[Scalar]] = {"b": bool, "f": float}
        return {
            column: kinds.get(dtype.kind, int)(column == self.hot_columns[int(number)])
            for column, dtype in self.dtypes.items()
        }


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def place(self, name: str) -> int | None:
        """The position of the feature with this name, or with a column of this name."""
        for place, feature in enumerate(self.features):
            if name == feature.name or name in feature.dtypes:
                return place
        return None

    def encode(self, frame: pd.DataFrame) -> Floats:
        matrix = np.empty((len(frame), len(self.features)))
        for place, feature in enumerate(self.features):
            matrix[:, place] = feature.encode(frame)
        return matrix

    def encode_new(self, frame: pd.DataFrame, name: str) -> Floats:
        """Rows from outside the data, which may hold values that the features do not have."""
        for feature in self.features:
            require_columns(frame, feature.dtypes, name)
        matrix = self.encode(frame)
        for feature, codes in zip(self.features, matrix.T, strict=True):
            cells = frame[list(feature.dtypes)]
            is_strange = np.isnan(codes) & cells.notna().any(axis=1)
            if feature.hot_columns:
                is_strange |= (cells.sum(axis=1) > 1) | ~cells.isin([0, 1]).all(axis=1)
            if is_strange.any():
                row = int(is_strange.argmax())
                raise InputError(
                    f"{name}: in row {row + 1:,}, {listing(map(spell, cells.iloc[row]))} is not a "
                    f"value of '{feature.name}' that the data or the model has."
                )
        return matrix

    def decode(self, matrix: Floats) -> pd.DataFrame:
        columns: dict[str, pd.Series[Any]] = {}
        for place, feature in enumerate(self.features):
            columns |= feature.decode(matrix[:, place])
        return pd.DataFrame(columns, copy=False)


def infer_schema(
    frame: pd.DataFrame,
    columns: Sequence[str],
    known: Mapping[str, Sequence[Any]],
    settings: Mapping[str, FeatureSettings],
    nominal: Collection[str] = (),
) -> Schema:
    """`known` holds the categories that the model knows. It takes `nominal` columns as such too."""
    unset = [name for name in columns if name not in settings or settings[name].kind is None]
    sets = {
        column: found
        for found in find_one_hot_sets(frame, unset, taken=columns)
        for column in found.columns
    }
    features = []
    for name in columns:
        if name not in sets:
            chosen = settings.get(name, FeatureSettings())
            if name in nominal and chosen.kind is None:
                chosen = chosen.model_copy(update={"kind": "category"})
            features.append(_feature(frame[name], name, known.get(name, ()), chosen))
        elif name == sets[name].columns[0]:
            chosen = settings.get(sets[name].name, FeatureSettings())
            features.append(_one_hot_feature(frame, sets[name], chosen))
    return Schema(tuple(features))


def guess_kind(column: "pd.Series[Any]") -> Kind:
    if not pd.api.types.is_numeric_dtype(column) or is_flag(column.dropna()):
        return "category"
    numbers = column.dropna().to_numpy(float)
    return "integer" if (numbers == np.round(numbers)).all() else "number"


def _numbers(column: "pd.Series[Any]") -> Floats:
    if column.dtype == np.float32:
        # By way of text, so that float32's 0.1 is 0.1 and not 0.10000000149.
        return column.to_numpy().astype(str).astype(float)
    return column.to_numpy(float, na_value=np.nan)


def _feature(
    column: "pd.Series[Any]", name: str, known: Sequence[Any], settings: FeatureSettings
) -> Feature:
    kind = settings.kind or ("category" if known or settings.order else guess_kind(column))
    dtypes = {name: column.dtype}
    if kind == "category":
        seen = list(column.dropna().unique())
        is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
        possible = [*seen, *(v for v in known if not is_categorical or v in column.cat.categories)]
        categories = sorted(dict.fromkeys(possible), key=natural_order)
        if is_categorical and column.cat.ordered and not settings.order:
            in_order = tuple(value for value in column.cat.categories if value in categories)
            return Feature(name, kind, dtypes, in_order, ordered=True)
        in_order = tuple(categories[place] for place in _order(name, categories, settings))
        return Feature(name, kind, dtypes, in_order, ordered=bool(settings.order))

    if not pd.api.types.is_numeric_dtype(column):
        raise InputError(f"features > {name}: the column holds text, so its kind is category.")
    numbers = _numbers(column.dropna())
    if len(numbers) == 0:
        return Feature(name, kind, dtypes)
    low, high = float(numbers.min()), float(numbers.max())
    decimals = 0 if kind == "integer" else _decimals(numbers, high - low)
    return Feature(name, kind, dtypes, low=low, high=high, decimals=decimals)


def _decimals(numbers: Floats, spread: float) -> int:
    if spread == 0:
        return 0
    # One far outlier would otherwise make the grid too coarse for all the other rows.
    usual = float(np.ptp(np.quantile(np.unique(numbers), [0.1, 0.9], method="lower")))
    spread = min(spread, _OUTLYING * usual or spread)
    finest = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(spread))
    for decimals in range(max(finest, 0)):
        # The tolerance forgives the last bit of a sum such as 0.1 + 0.2.
        if np.allclose(np.round(numbers, decimals), numbers, rtol=1e-15, atol=0):
            return decimals
    return finest


def _order(name: str, categories: Sequence[Any], settings: FeatureSettings) -> list[int]:
    if not settings.order:
        return list(range(len(categories)))
    vocabulary = Vocabulary(categories)
    places = [
        vocabulary.require(v, f"features > {name} > order", "its values") for v in settings.order
    ]
    left_out = [spell(value) for place, value in enumerate(categories) if place not in places]
    if left_out or len(set(places)) < len(places):
        lacks = f" It lacks {listing(left_out)}." if left_out else ""
        raise InputError(f"features > {name} > order must list each value once.{lacks}")
    return places


def _one_hot_feature(frame: pd.DataFrame, found: OneHotSet, settings: FeatureSettings) -> Feature:
    levels = [*found.levels, *[DROPPED_LEVEL] * found.has_dropped_level]
    hot_columns = [*found.columns, None]
    places = _order(found.name, levels, settings)
    return Feature(
        found.name,
        "category",
        {column: frame[column].dtype for column in found.columns},
        categories=tuple(levels[place] for place in places),
        ordered=bool(settings.order),
        hot_columns=tuple(hot_columns[place] for place in places),
    )
