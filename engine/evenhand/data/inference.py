"""Working out each feature's kind, categories and range from the data."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.dates import first_value, holds_dates, text_formats
from evenhand.data.one_hot import OneHotSet, find_one_hot_sets, is_flag
from evenhand.data.schema import DROPPED_LEVEL, SIGNIFICANT_DIGITS, Feature, Schema
from evenhand.data.timeline import timeline_of
from evenhand.data.values import Vocabulary, natural_order
from evenhand.errors import InputError, listing, refusal_at, with_remedy
from evenhand.records import Floats
from evenhand.settings.features import FeatureSettings, Kind
from evenhand.text.wording import spell

# The grid spans at most this many times the range of the middle values.
_MAX_SPREAD = 100
# So few dates in text are labels, such as reporting dates, and a model may know no others.
_MAX_DATE_LABELS = 12
_HAVE_AN_ORDER = ("interval", "period", "timedelta", "date", "datetime")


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
            problem = (
                "the column does not hold dates that can be read in only one way. Write them as "
                "2024-01-31, or give their order"
            )
            raise refusal_at(
                ("features", name),
                f"{problem} under 'read: {{dates: ...}}'.",
                in_form=f"{problem} under 'Dates'.",
                inside=["kind"],
            )
    elif not _holds_numbers(column) and column.dtype.kind != "m":
        real_kind = "date" if holds_dates(column) else "category"
        raise refusal_at(
            ("features", name),
            f"the column does not hold numbers, so its kind is {real_kind}.",
            inside=["kind"],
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
        raise with_remedy(
            f"Column '{feature.name}' holds lists or other collections, which Evenhand cannot "
            "vary.",
            "Leave it out of 'inputs', or make each cell a tuple.",
            in_form="Leave it out of the model's columns.",
            setting=("inputs",),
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
    setting = ("features", name, "order")
    order = [vocabulary.require(value, setting, "its values") for value in settings.order]
    left_out = [spell(value) for index, value in enumerate(categories) if index not in order]
    if left_out or len(set(order)) < len(order):
        lacks = f" It lacks {listing(left_out)}." if left_out else ""
        raise InputError(
            f"{' > '.join(setting)} must list each value once.{lacks}",
            setting=setting,
            in_form=f"For '{name}', the order must list each value once.{lacks}",
        )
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
