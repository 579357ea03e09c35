"""From the data and the definition's `features` to the moves that each row may make."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.data.schema import Feature, Schema
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError
from evenhand.records import Bools, Floats
from evenhand.search.space import Rows, Space, changed
from evenhand.settings.features import FeatureSettings
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell


@dataclass(frozen=True)
class Limits:
    """What one feature may do, whatever the row."""

    low: float
    high: float
    change: str = "any"
    within: float | None = None
    choices: tuple[float, ...] = ()


@dataclass(frozen=True)
class Constraints:
    space: Space
    limits: tuple[Limits, ...]

    def rows(self, origin: Floats) -> Rows:
        low, high = np.empty((2, *origin.shape))
        for place, limits in enumerate(self.limits):
            own = origin[:, place]
            lowest, highest = np.full(len(own), limits.low), np.full(len(own), limits.high)
            # A missing value spreads its NaN: with no value to start from, it cannot move.
            if limits.change == "up":
                lowest = np.maximum(lowest, own)
            if limits.change == "down":
                highest = np.minimum(highest, own)
            if limits.within is not None:
                # The slack keeps a limit that is exact on paper, such as 10% of 110, in reach.
                reach = np.abs(own) * limits.within * (1 + 1e-12)
                lowest, highest = np.maximum(lowest, own - reach), np.minimum(highest, own + reach)
            is_free = (lowest <= highest) & (limits.change != "never")
            low[:, place] = np.where(is_free, lowest, np.inf)
            high[:, place] = np.where(is_free, highest, -np.inf)
        return Rows(np.ascontiguousarray(origin), low, high)

    def allow(self, rows: Rows, proposed: Floats) -> Bools:
        """A check of finished rows that shares no code with the searches."""
        legal = (rows.low <= proposed) & (proposed <= rows.high)
        for place, limits in enumerate(self.limits):
            values = proposed[:, place]
            if limits.choices:
                legal[:, place] &= np.isin(values, limits.choices)
            else:
                steps = values * self.space.divisor[place] / self.space.step[place]
                legal[:, place] &= np.isclose(steps, np.round(steps), rtol=1e-14, atol=1e-6)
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
    chosen = _settings_by_place(schema, features)
    limits = tuple(
        _limits(feature, matrix[:, place], chosen.get(place, FeatureSettings()), place in protected)
        for place, feature in enumerate(schema.features)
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


def _settings_by_place(
    schema: Schema, features: Mapping[str, FeatureSettings]
) -> dict[int, FeatureSettings]:
    chosen: dict[int, FeatureSettings] = {}
    for name, settings in features.items():
        place = schema.index_of(name)
        if place is None:
            continue
        whole = schema.features[place].name
        if name != whole and settings != FeatureSettings(change="never"):
            raise InputError(
                f"features > {name}: the column is part of the one-hot set '{whole}'. "
                f"Put the constraint on '{whole}'."
            )
        if name != whole or place not in chosen:
            chosen[place] = settings
    return chosen


def _median(column: Floats) -> float:
    values = column[~np.isnan(column)]
    return float(np.median(values)) if len(values) else 0.0


def _scale(column: Floats, method: str) -> float:
    values = column[~np.isnan(column)]
    if len(values) == 0 or values.min() == values.max():
        return 1.0
    if method == "range":
        return float(values.max() - values.min())
    deviations = np.abs(values - np.median(values))
    return float(np.median(deviations) or deviations.mean())


def _limits(feature: Feature, column: Floats, chosen: FeatureSettings, protected: bool) -> Limits:
    def refuse(reason: str) -> InputError:
        return InputError(f"features > {feature.name}: {reason}")

    has_range = any(limit is not None for limit in (chosen.min, chosen.max, chosen.within))
    is_limited = has_range or chosen.values is not None
    if chosen.change == "never" and is_limited:
        raise refuse("'change: never' contradicts its other limits. Remove one or the other.")
    if chosen.values == ():
        raise refuse("'values' is empty. To freeze the feature, write 'change: never'.")
    change = chosen.change or ("never" if protected and not is_limited else "any")
    if len(np.unique(column)) == 1:
        change = "never"

    if feature.is_category:
        if has_range:
            raise refuse("min, max and within apply to numbers. For a category, list 'values'.")
        if chosen.change in ("up", "down") and not feature.ordered:
            raise refuse(f"'change: {chosen.change}' needs an 'order' of its categories.")
        codes = list(range(len(feature.categories)))
        if chosen.values is not None:
            vocabulary, where = Vocabulary(feature.categories), f"features > {feature.name}"
            codes = sorted({vocabulary.require(v, where, "its values") for v in chosen.values})
        return Limits(0, len(feature.categories) - 1, change, choices=tuple(map(float, codes)))

    if chosen.order:
        raise refuse("'order' applies to categories, and it is a quantity.")
    if feature.timeline is not None and has_range:
        raise refuse("min, max and within apply to numbers. For a date, give 'change' or 'values'.")
    low = feature.low if chosen.min is None else max(feature.low, chosen.min)
    high = feature.high if chosen.max is None else min(feature.high, chosen.max)
    span = f"In the data it runs from {feature.span(feature.low, feature.high)}."
    if chosen.min is not None and chosen.max is not None and chosen.min > chosen.max:
        raise refuse(f"min ({spell(chosen.min)}) is above max ({spell(chosen.max)}).")
    if low > high:
        raise refuse(f"its min and max leave no value. {span}")
    try:
        listed = sorted({feature.number_of(str(value)) for value in chosen.values or ()})
    except ValueError as error:
        raise refuse(str(error)) from None
    if feature.kind == "integer" and not all(value.is_integer() for value in listed):
        raise refuse("it holds whole numbers, so its 'values' must be whole too.")
    choices = tuple(value for value in listed if low <= value <= high)
    if listed and not choices:
        raise refuse(f"none of its 'values' is within its limits. {span}")
    within = None if chosen.within is None else float(exact(chosen.within))
    return Limits(low, high, change, within, choices)
