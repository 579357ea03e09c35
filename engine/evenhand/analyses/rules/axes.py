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
    """The values that one feature may take. For a category, they are its codes."""

    feature: Feature
    low: float
    high: float
    # Values lie on a grid with this many decimals; None allows every number.
    decimals: int | None
    has_missing: bool
    # The value that a counterexample takes where any would do.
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
        """The values that the lowered form must be right about."""
        is_whole = self.decimals == 0
        if self.is_unbounded:
            return Domain(max(self.low, -FARTHEST), FARTHEST, is_whole, self.has_missing)
        ends = [self.low, self.high, *self.infinities]
        return Domain(min(ends), max(ends), is_whole, self.has_missing)

    def round_up(self, values: Floats) -> Floats:
        """Each value, raised to the grid if it is not on it."""
        if self.decimals is None:
            return values
        # One of the two is 1. Whole powers of ten are exact, where 0.1 is not.
        step = 10.0 ** max(-self.decimals, 0)
        divisor = 10.0 ** max(self.decimals, 0)
        steps = np.rint(values * divisor / step)
        steps[steps * step / divisor < values] += 1
        rounded = np.maximum(steps * step / divisor, values)
        # Adding zero turns -0.0 into 0.0.
        return np.asarray(rounded + 0.0)

    def round_down(self, values: Floats) -> Floats:
        """Each value, lowered to the grid if it is not on it."""
        return 0.0 - self.round_up(-values)

    def in_words(self) -> str:
        values = self._values_in_words()
        return f"{values}, or missing" if self.has_missing else values

    def _values_in_words(self) -> str:
        if self.feature.is_category:
            return listing(map(spell, self.feature.categories), limit=12)
        if self.is_unbounded:
            start = f" from {self.low!r}" if self.low > -LARGEST else ""
            return f"any finite number{start}"
        span = self.feature.span(self.low, self.high)
        if self.decimals is None or self.feature.timeline is not None:
            return span
        if self.decimals == 0:
            return f"{span}, whole"
        return f"{span}, in steps of {spell(10.0**-self.decimals)}"


def axis_in_data(feature: Feature, column: Floats) -> Axis:
    """The axis that a column spans. It has a grid only if all of the column's values lie on it."""
    has_missing = bool(np.isnan(column).any())
    infinities = tuple(stand_in for stand_in in feature.infinities or () if stand_in in column)
    finite = column[~np.isnan(column) & ~np.isin(column, infinities)]
    typical = float(np.quantile(finite, 0.5, method="lower")) if len(finite) else 0.0
    if feature.is_category:
        return _category_axis(feature, has_missing, typical)
    axis = Axis(
        feature,
        low=feature.low,
        high=feature.high,
        decimals=feature.decimals,
        has_missing=has_missing,
        typical=typical,
        scale=(feature.high - feature.low) or 1,
        infinities=infinities,
    )
    is_on_grid = feature.decimals >= 0 and (axis.round_up(finite) == finite).all()
    return axis if is_on_grid else replace(axis, decimals=None)


def axis_without_data(feature: Feature, bounds: tuple[float, float] | None) -> Axis:
    """The axis within the bounds that the model states, or else of every finite number."""
    if feature.is_category:
        return _category_axis(feature, has_missing=False, typical=0)
    if bounds is None:
        return Axis(
            feature, -LARGEST, LARGEST, decimals=None, has_missing=False, typical=0, scale=100
        )
    low, high = bounds
    middle = float(round((low + high) / 2))
    return Axis(
        feature,
        low=low,
        high=high,
        decimals=0 if feature.kind == "integer" else None,
        has_missing=False,
        typical=min(max(middle, low), high),
        scale=(high - low) or 1,
    )


def _category_axis(feature: Feature, has_missing: bool, typical: float) -> Axis:
    last_code = len(feature.categories) - 1
    return Axis(
        feature, 0, last_code, decimals=0, has_missing=has_missing, typical=typical, scale=1
    )
