"""Features cut into bins, and the segments that sets of bins make."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from evenhand.analyses.weak_spots.results import Condition
from evenhand.data.schema import Feature
from evenhand.records import Bools, Floats, Ints
from evenhand.text.wording import spell

# Every feature has this many bins. The last two hold missing values, and rare categories.
BINS = 32
MISSING_BIN = 30
RARE_BIN = 31
_QUANTILES = (0.025, *np.linspace(0.05, 0.95, 19), 0.975)
# A cut may move by this share of the rows to reach a round number.
_LEEWAY = 0.01
# A rarer category is never named, since it could point to a person.
_FEWEST_IN_CATEGORY = 10


class Term(NamedTuple):
    """One condition: a feature by its position, and the bins that meet it."""

    feature: int
    bins: tuple[int, ...]


# Its terms are in the order of their features.
Segment: TypeAlias = tuple[Term, ...]


@dataclass(frozen=True)
class BinnedFeature:
    feature: Feature
    # Where each bin after the first starts, or for categories, the code of each bin's.
    marks: Floats

    @classmethod
    def of(cls, feature: Feature, values: Floats) -> "BinnedFeature":
        """Choose the bins from the feature's values in the rows to be searched."""
        known = values[~np.isnan(values)]
        return cls(feature, _common_codes(known) if feature.is_category else _cuts(known))

    @property
    def bin_count(self) -> int:
        """The number of bins that hold known, common values."""
        return len(self.marks) if self.feature.is_category else len(self.marks) + 1

    def bins_of(self, values: Floats) -> Ints:
        if self.feature.is_category:
            bins = pd.Index(self.marks).get_indexer(pd.Index(values))
            bins[bins < 0] = RARE_BIN
        else:
            bins = np.searchsorted(self.marks, values, side="right")
        return np.where(np.isnan(values), MISSING_BIN, bins)

    def condition(self, bins: Sequence[int]) -> Condition:
        """State a set of bins in the feature's own values."""
        name = self.feature.name
        known = [index for index in bins if index != MISSING_BIN]
        if self.feature.is_category or not known:
            values = [spell(self.feature.value(self.marks[index])) for index in known]
            return Condition(feature=name, values=tuple(values), missing=MISSING_BIN in bins)
        return Condition(feature=name, at_least=self._cut(known[0] - 1), below=self._cut(known[-1]))

    def _cut(self, index: int) -> float | str | None:
        if not 0 <= index < len(self.marks):
            return None
        cut = float(self.marks[index])
        timeline = self.feature.timeline
        return cut if timeline is None else timeline.spell(cut)


def rows_in(segment: Segment, features: Sequence[BinnedFeature], frame: pd.DataFrame) -> Bools:
    """Mark the frame's rows that meet every condition."""
    is_inside = np.ones(len(frame), dtype=bool)
    for term in segment:
        binned = features[term.feature]
        is_inside &= np.isin(binned.bins_of(binned.feature.encode(frame)), term.bins)
    return is_inside


def _common_codes(codes: Floats) -> Floats:
    distinct, counts = np.unique(codes, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MISSING_BIN]
    return np.sort(distinct[commonest[counts[commonest] >= _FEWEST_IN_CATEGORY]])


def _cuts(values: Floats) -> Floats:
    """Round numbers near the quantiles. A quantile among equal values is cut just above them."""
    if len(values) == 0:
        return np.empty(0)
    ordered = np.sort(values)
    cuts = set()
    for quantile in _QUANTILES:
        low = ordered[int((quantile - _LEEWAY) * len(ordered))]
        next_value = int(np.searchsorted(ordered, low, side="right"))
        if next_value < len(ordered):
            high = ordered[max(int((quantile + _LEEWAY) * len(ordered)), next_value)]
            cuts.add(_roundest(float(low), float(high)))
    return np.array(sorted(cuts))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    for digits in range(1, 17):
        rounded = float(Context(digits, ROUND_FLOOR).create_decimal(repr(high)))
        if rounded > low:
            return rounded
    return high
