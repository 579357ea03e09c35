"""From the data and the definition's `features` to the moves that each row may make."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.data.schema import Feature, Schema
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, blaming, refusal_at
from evenhand.records import Bools, Floats
from evenhand.search.space import Rows, Space, changed
from evenhand.settings.features import FeatureSettings
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell

_ONLY_NUMBERS = "'Min', 'Max' and 'Within %' do not apply."


@dataclass(frozen=True)
class Limits:
    """What one feature may do, whatever the row."""

    low: float
    high: float
    change: str = "any"
    within: float | None = None
    choices: tuple[float, ...] = ()

    def range_from(self, original: Floats) -> tuple[Floats, Floats]:
        """The least and greatest value that each may move to; crossed where it cannot move."""
        low = np.full(len(original), self.low)
        high = np.full(len(original), self.high)
        # A missing value spreads its NaN: with no value to start from, it cannot move.
        if self.change == "up":
            low = np.maximum(low, original)
        if self.change == "down":
            high = np.minimum(high, original)
        if self.within is not None:
            # The slack keeps a limit that is exact on paper, such as 10% of 110, in reach.
            reach = np.abs(original) * self.within * (1 + 1e-12)
            low = np.maximum(low, original - reach)
            high = np.minimum(high, original + reach)
        can_move = (low <= high) & (self.change != "never")
        return np.where(can_move, low, np.inf), np.where(can_move, high, -np.inf)


@dataclass(frozen=True)
class Constraints:
    space: Space
    limits: tuple[Limits, ...]

    def rows(self, origin: Floats) -> Rows:
        """The rows, with the range that each of their features may move to."""
        low = np.empty(origin.shape)
        high = np.empty(origin.shape)
        for feature, limits in enumerate(self.limits):
            low[:, feature], high[:, feature] = limits.range_from(origin[:, feature])
        return Rows(np.ascontiguousarray(origin), low, high)

    def allow(self, rows: Rows, proposed: Floats) -> Bools:
        """Whether each proposed row keeps the constraints. The searches share none of this code."""
        legal = (rows.low <= proposed) & (proposed <= rows.high)
        for feature, limits in enumerate(self.limits):
            values = proposed[:, feature]
            if limits.choices:
                legal[:, feature] &= np.isin(values, limits.choices)
            else:
                steps = values * self.space.divisor[feature] / self.space.step[feature]
                legal[:, feature] &= np.isclose(steps, np.round(steps), rtol=1e-14, atol=1e-6)
        moved = changed(rows.origin, proposed)
        within_cap = moved.sum(axis=1) <= self.space.max_changes
        return np.asarray((legal | ~moved).all(axis=1) & within_cap)


def build_constraints(
    schema: Schema,
    matrix: Floats,
    features: Mapping[str, FeatureSettings],
    protected: Collection[int],
    settings: CounterfactualSettings,
) -> Constraints:
    """Check the definition's constraints against the data, and state them for the searches."""
    declared = _settings_by_index(schema, features)
    limits = tuple(
        _limits(
            feature, matrix[:, index], declared.get(index, FeatureSettings()), index in protected
        )
        for index, feature in enumerate(schema.features)
    )
    decimals = np.array([feature.decimals for feature in schema.features])
    space = Space(
        is_category=np.array([feature.is_category for feature in schema.features]),
        scale=np.array([_scale(column, settings.scale) for column in matrix.T]),
        median=np.array([_median(column) for column in matrix.T]),
        step=10.0 ** np.maximum(-decimals, 0),
        divisor=10.0 ** np.maximum(decimals, 0),
        choices=np.array([value for entry in limits for value in entry.choices], dtype=float),
        starts=np.cumsum([0, *(len(entry.choices) for entry in limits)]),
        sparsity=float(settings.sparsity),
        max_changes=min(settings.max_changes or len(limits), len(limits)),
    )
    return Constraints(space, limits)


def _settings_by_index(
    schema: Schema, features: Mapping[str, FeatureSettings]
) -> dict[int, FeatureSettings]:
    """Each feature's settings. Freezing one column of a one-hot set freezes the whole set."""
    declared: dict[int, FeatureSettings] = {}
    for name, settings in features.items():
        index = schema.index_of(name)
        if index is None:
            continue
        whole = schema.features[index].name
        is_part_of_set = name != whole
        if is_part_of_set and settings != FeatureSettings(change="never"):
            raise refusal_at(
                ("features", name),
                f"the column is part of the one-hot set '{whole}'. "
                f"Put the constraint on '{whole}'.",
            )
        if is_part_of_set or index not in declared:
            declared[index] = settings
    return declared


def _median(column: Floats) -> float:
    values = column[~np.isnan(column)]
    return float(np.median(values)) if len(values) else 0.0


def _scale(column: Floats, method: str) -> float:
    """The change that costs 1: the column's range, or its median absolute deviation."""
    values = column[~np.isnan(column)]
    if len(values) == 0 or values.min() == values.max():
        return 1.0
    if method == "range":
        return float(values.max() - values.min())
    deviations = np.abs(values - np.median(values))
    # The median is 0 where most rows have the same value.
    return float(np.median(deviations) or deviations.mean())


def _limits(
    feature: Feature, column: Floats, settings: FeatureSettings, is_protected: bool
) -> Limits:
    """One feature's limits. A protected one is frozen unless its settings say how it may move."""
    is_limited = _has_range(settings) or settings.values is not None
    if settings.change == "never" and is_limited:
        raise _refusal(
            feature,
            "change",
            "'change: never' contradicts its other limits. Remove one or the other.",
            "'May change' is never, which contradicts its other limits. Remove one or the other.",
        )
    if settings.values == ():
        raise _refusal(
            feature,
            "values",
            "'values' is empty. To freeze the feature, write 'change: never'.",
            "no value is allowed. To freeze it, set 'May change' to never.",
        )

    default_change = "never" if is_protected and not is_limited else "any"
    change = settings.change or default_change
    if len(np.unique(column)) == 1:
        change = "never"
    if feature.is_category:
        return _category_limits(feature, settings, change)
    return _number_limits(feature, settings, change)


def _category_limits(feature: Feature, settings: FeatureSettings, change: str) -> Limits:
    if _has_range(settings):
        raise _refusal(
            feature,
            _range_keys(settings)[0],
            "min, max and within apply to numbers. For a category, list 'values'.",
            f"{_ONLY_NUMBERS} It is a category, so list its 'Allowed values'.",
        )
    if settings.change in ("up", "down") and not feature.ordered:
        raise _refusal(
            feature,
            "order",
            f"'change: {settings.change}' needs an 'order' of its categories.",
            f"a change {settings.change} needs its categories under 'Order, lowest first'.",
        )
    if settings.values is None:
        codes = list(range(len(feature.categories)))
    else:
        vocabulary = Vocabulary(feature.categories)
        place = ("features", feature.name)
        with blaming(*place, "values"):
            listed = {vocabulary.require(value, place, "its values") for value in settings.values}
        codes = sorted(listed)
    return Limits(0, len(feature.categories) - 1, change, choices=tuple(map(float, codes)))


def _number_limits(feature: Feature, settings: FeatureSettings, change: str) -> Limits:
    if settings.order:
        raise _refusal(
            feature,
            "order",
            "'order' applies to categories, and it is a quantity.",
            "clear 'Order, lowest first': it applies to categories, and this is a quantity.",
        )
    if feature.timeline is not None and _has_range(settings):
        raise _refusal(
            feature,
            _range_keys(settings)[0],
            "min, max and within apply to numbers. For a date, give 'change' or 'values'.",
            f"{_ONLY_NUMBERS} It is a date, so use 'May change' or 'Allowed values'.",
        )
    if settings.min is not None and settings.max is not None and settings.min > settings.max:
        raise _refusal(
            feature, "min", f"min ({spell(settings.min)}) is above max ({spell(settings.max)})."
        )

    low = feature.low if settings.min is None else max(feature.low, settings.min)
    high = feature.high if settings.max is None else min(feature.high, settings.max)
    span = f"In the data it runs from {feature.span(feature.low, feature.high)}."
    if low > high:
        raise _refusal(feature, "min", f"its min and max leave no value. {span}")
    listed = _listed_numbers(feature, settings)
    choices = tuple(value for value in listed if low <= value <= high)
    if listed and not choices:
        raise _refusal(
            feature,
            "values",
            f"none of its 'values' is within its limits. {span}",
            f"none of the 'Allowed values' is within its limits. {span}",
        )
    within = None if settings.within is None else float(exact(settings.within))
    return Limits(low, high, change, within, choices)


def _listed_numbers(feature: Feature, settings: FeatureSettings) -> list[float]:
    """The distinct numbers under `values`, in rising order."""
    try:
        listed = sorted({feature.number_of(str(value)) for value in settings.values or ()})
    except ValueError as error:
        raise _refusal(feature, "values", str(error)) from None
    if feature.kind == "integer" and not all(value.is_integer() for value in listed):
        raise _refusal(
            feature,
            "values",
            "it holds whole numbers, so its 'values' must be whole too.",
            "the 'Allowed values' must be whole numbers, as its own are.",
        )
    return listed


def _has_range(settings: FeatureSettings) -> bool:
    return bool(_range_keys(settings))


def _range_keys(settings: FeatureSettings) -> list[str]:
    """The keys that are set, of those that limit a number."""
    return [key for key in ("min", "max", "within") if getattr(settings, key) is not None]


def _refusal(feature: Feature, key: str, reason: str, in_form: str = "") -> InputError:
    return refusal_at(("features", feature.name), reason, in_form=in_form, inside=[key])
