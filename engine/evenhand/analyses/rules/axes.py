"""The domain of a proof: the values that each feature may take."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from evenhand.data.schema import Feature
from evenhand.errors import listing
from evenhand.exact.form import FARTHEST, Domain
from evenhand.records import Floats
from evenhand.text.wording import spell

LARGEST = sys.float_info.max


@dataclass(frozen=True)
class Axis:
    feature: Feature
    low: float
    high: float
    # Values lie on a grid with this many decimals; None allows every number.
    decimals: int | None
    has_missing: bool
    typical: float
    # What counts as a large change.
    scale: float
    # The numbers that stand for the data's infinite values. They lie outside the axis.
    infinities: tuple[float, ...] = ()

    @property
    def is_unbounded(self) -> bool:
        return self.high == LARGEST

    @property
    def domain(self) -> Domain:
        if self.is_unbounded:
            return Domain(max(self.low, -FARTHEST), FARTHEST, self.decimals == 0, self.has_missing)
        ends = [self.low, self.high, *self.infinities]
        return Domain(min(ends), max(ends), self.decimals == 0, self.has_missing)

    def at_least(self, values: Floats) -> Floats:
        if self.decimals is None:
            return values
        step, divisor = 10.0 ** max(-self.decimals, 0), 10.0 ** max(self.decimals, 0)
        steps = np.rint(values * divisor / step)
        steps += steps * step / divisor < values
        return np.asarray(np.maximum(steps * step / divisor, values) + 0.0)

    def at_most(self, values: Floats) -> Floats:
        return 0.0 - self.at_least(-values)

    def in_words(self) -> str:
        if self.feature.is_category:
            text = listing(map(spell, self.feature.categories), limit=12)
        elif self.is_unbounded:
            text = "any finite number" + (f" from {self.low!r}" if self.low > -LARGEST else "")
        else:
            text = self.feature.span(self.low, self.high)
            if self.decimals is not None and self.feature.timeline is None:
                step = spell(10.0**-self.decimals)
                text += f", in steps of {step}" if self.decimals else ", whole"
        return text + (", or missing" if self.has_missing else "")


def axis_in_data(feature: Feature, column: Floats) -> Axis:
    """A column keeps its decimals if all of its values do. Otherwise any number counts."""
    has_missing = bool(np.isnan(column).any())
    infinities = tuple(one for one in feature.infinities or () if one in column)
    present = column[~np.isnan(column) & ~np.isin(column, infinities)]
    typical = float(np.quantile(present, 0.5, method="lower")) if len(present) else 0.0
    if feature.is_category:
        return Axis(feature, 0, len(feature.categories) - 1, 0, has_missing, typical, 1)
    scale = feature.high - feature.low or 1
    axis = Axis(
        feature,
        feature.low,
        feature.high,
        feature.decimals,
        has_missing,
        typical,
        scale,
        infinities,
    )
    is_on_grid = feature.decimals >= 0 and (axis.at_least(present) == present).all()
    return axis if is_on_grid else replace(axis, decimals=None)


def axis_without_data(feature: Feature, bounds: tuple[float, float] | None) -> Axis:
    if feature.is_category:
        return Axis(feature, 0, len(feature.categories) - 1, 0, False, 0, 1)
    if bounds is None:
        return Axis(feature, -LARGEST, LARGEST, None, False, 0, 100)
    (low, high), decimals = bounds, 0 if feature.kind == "integer" else None
    middle = min(max(float(round((low + high) / 2)), low), high)
    return Axis(feature, low, high, decimals, False, middle, high - low or 1)
