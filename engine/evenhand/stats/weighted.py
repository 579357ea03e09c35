"""Rates of rows that count unequally, and the size of the plain sample that each is worth."""

from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from evenhand.records import Bools, Floats
from evenhand.stats.intervals import RARE, Z

# The rounding of arithmetic leaves a rate this near to the fraction that it stands for.
_ROUNDING = 1e-13
_LARGEST_DENOMINATOR = 10**6


def effective_size(weights: Floats) -> float:
    """Return Kish's effective number of rows, (sum w)^2 / sum w^2."""
    return WeightSums.of(weights).effective_rows


def critical_value(weights: Floats) -> float:
    """The standard errors to either end of a 95% interval.

    With unequal weights the error itself is estimated from the few heavy rows, so this is Student's
    value, with Satterthwaite's degrees of freedom.
    """
    if np.ptp(weights) == 0:
        return Z
    return float(stdtrit(effective_size(weights**2), 0.975))


def as_fraction(rate: float) -> Fraction:
    """Return the fraction that a rate was rounded from, so that a tie with a limit stays one."""
    nearest = Fraction(rate).limit_denominator(_LARGEST_DENOMINATOR)
    return nearest if abs(nearest - rate) < _ROUNDING else Fraction(rate)


class WeightSums(NamedTuple):
    """The sum of some rows' weights, and of their squares."""

    total: float
    squares: float

    @classmethod
    def of(cls, weights: Floats) -> Self:
        return cls(float(weights.sum()), float(weights @ weights))

    @property
    def effective_rows(self) -> float:
        # Rounded, so that 30 equal weights are never just under 30 rows.
        return round(self.total**2 / self.squares, 6) if self.squares else 0.0

    @property
    def typical(self) -> float:
        """The mean weight, with each row counted by its weight."""
        return self.squares / self.total if self.total else 0.0


class WeightedShare(NamedTuple):
    """The evidence behind a weighted rate."""

    events: WeightSums
    others: WeightSums
    rows: int
    # Where one side is rare: what a row of that side weighs in the rest of the data.
    unseen_weight: float = 0.0

    @classmethod
    def of(cls, is_event: Bools, weights: Floats) -> Self:
        events = WeightSums.of(weights[is_event])
        return cls(events, WeightSums.of(weights[~is_event]), len(weights))

    @property
    def value(self) -> float:
        return self.events.total / self._everyone.total

    @property
    def exact(self) -> Fraction:
        return as_fraction(self.value)

    @property
    def complement(self) -> "WeightedShare":
        return self._replace(events=self.others, others=self.events)

    @property
    def is_rare(self) -> bool:
        return min(self.events.effective_rows, self.others.effective_rows) < RARE

    @property
    def effective_rows(self) -> float:
        return self._everyone.effective_rows

    @property
    def effective_counts(self) -> tuple[float, float]:
        """The events and rows of an unweighted sample that would be as precise.

        This is Korn and Graubard's size, from the rate's linearised variance. Unlike Kish's, it
        holds where the weights go with the event, as when declined rows were oversampled.
        """
        rate = self.value
        if rate in (0, 1):
            return rate * self._rows_if_rare, self._rows_if_rare
        deviations = self.events.squares * (1 - rate) ** 2 + self.others.squares * rate**2
        rows = rate * (1 - rate) * self._everyone.total**2 / deviations
        if self.is_rare:
            rows = min(rows, self._rows_if_rare)
        # The variance is itself estimated, and mostly from the heavy rows.
        rows *= (Z / float(stdtrit(self.effective_rows, 0.975))) ** 2
        return rate * rows, rows

    @property
    def _rows_if_rare(self) -> float:
        """The most that it is worth, since a rare side may have heavy rows that were not drawn."""
        return self._everyone.total / max(self._everyone.typical, self.unseen_weight)

    @property
    def _everyone(self) -> WeightSums:
        total = self.events.total + self.others.total
        return WeightSums(total, self.events.squares + self.others.squares)


def shares_up_to(scores: Floats, weights: Floats, limits: Floats) -> list[WeightedShare]:
    """Collect, for each limit, the weighted rate at which the scores are at most that."""
    order = np.argsort(scores)
    powers = np.column_stack([weights[order], weights[order] ** 2])
    nothing = np.zeros((1, 2))
    # Each side is summed from its own end, so that an empty side is exactly 0.
    below = np.vstack([nothing, powers.cumsum(axis=0)])
    above = np.vstack([powers[::-1].cumsum(axis=0)[::-1], nothing])
    cuts = np.searchsorted(scores[order], limits, side="right")
    return [
        WeightedShare(WeightSums(*events), WeightSums(*others), len(scores))
        for events, others in zip(below[cuts].tolist(), above[cuts].tolist(), strict=True)
    ]
