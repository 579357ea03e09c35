"""The second question: where is the gap in approvals between two groups much wider than overall?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from evenhand.analyses.weak_spots.beam import Departure, Objective
from evenhand.analyses.weak_spots.questions import TINY, UNTESTED, Halves, Trial
from evenhand.analyses.weak_spots.results import GAP_FACTOR, GAP_MARGIN, SMALLEST_SHARE, Kind
from evenhand.records import Bools, Estimate, Floats
from evenhand.stats.evidence import Evidence, Metric, observe
from evenhand.stats.intervals import Z
from evenhand.subject.grouping import Grouping

# A category is not named if one group is this many times as likely to be in it. Otherwise the
# widest gap would set one group's best category against the other's worst: husbands against widows.
_MOST_IMBALANCE = 4


@dataclass(frozen=True)
class GapQuestion:
    """Either may fare worse in a segment: the group in direction 0, or the reference in 1."""

    halves: Halves
    approved: Bools
    grouping: Grouping
    group: str
    reference: str

    @property
    def kinds(self) -> list[Kind]:
        return ["gap", "gap"]

    @property
    def is_counted(self) -> Bools:
        return self.grouping.members(self.group) | self.grouping.members(self.reference)

    @property
    def subject(self) -> dict[str, str]:
        return {"grouping": self.grouping.name, "group": self.group, "reference": self.reference}

    def objective(self, direction: int, is_open: Bools) -> Objective:
        rows = self.halves.searching
        is_counted = self.is_counted[rows]
        columns = [is_counted.astype(float)]
        for label in self._sides(direction):
            weights = self.halves.weights[rows] * self.grouping.members(label)[rows]
            columns += [weights, weights**2, weights * self.approved[rows]]
        quantities = np.column_stack(columns)
        totals = quantities.sum(axis=0)
        smallest = SMALLEST_SHARE * totals[0]
        overall_worse, _ = _rate_and_rows(totals[1:4])
        overall_better, _ = _rate_and_rows(totals[4:])
        baseline = max(float(overall_better - overall_worse), 0)

        def departure(sums: Floats) -> Departure:
            worse, worse_rows = _rate_and_rows(sums[1:4])
            better, better_rows = _rate_and_rows(sums[4:])
            variance = _variance(worse, worse_rows) + _variance(better, better_rows)
            fewer_rows = np.minimum(worse_rows, better_rows)
            return Departure(
                z=(better - worse - baseline) / np.sqrt(variance),
                size=np.minimum(fewer_rows / self.halves.fewest, sums[0] / smallest),
                is_large=_is_much_wider(worse, better, float(overall_worse), float(overall_better)),
            )

        def holds_both(sums: Floats) -> Bools:
            shares = np.array([sums[1] * totals[4], sums[4] * totals[1]])
            return np.asarray(shares.min(axis=0) * _MOST_IMBALANCE > shares.max(axis=0))

        return Objective(is_counted & is_open[rows], quantities, departure, holds_both)

    def trial(self, direction: int, is_inside: Bools, is_open: Bools) -> Trial:
        labels = self._sides(direction)
        wholes = [self.halves.confirming(self.grouping.members(label)) for label in labels]
        parts = [whole.where(is_inside & is_open) for whole in wholes]
        if any(len(part) == 0 or part.effective_rows < self.halves.fewest for part in parts):
            return UNTESTED
        metric = Metric(self.approved)
        worse, better = (observe(metric, part) for part in parts)
        overall_worse, overall_better = (observe(metric, whole) for whole in wholes)
        gap = better.value - worse.value
        overall = overall_better.value - overall_worse.value
        variance = _variance_of_gap(worse, better)
        # The two gaps share rows, so adding their variances errs on the safe side.
        joint_variance = variance + _variance_of_gap(overall_worse, overall_better)
        z = (gap - max(overall, 0)) / math.sqrt(joint_variance)
        is_large = _is_much_wider(
            np.array(worse.value), np.array(better.value), overall_worse.value, overall_better.value
        )
        figures = {
            "confirming_rows": worse.rows + better.rows,
            "observed": _estimate(gap, variance, limit=1),
            "expected": overall,
            "excess": _estimate(gap - overall, joint_variance, limit=2),
            "grouping": self.grouping.name,
            "group": labels[0],
            "compared_with": labels[1],
            "group_rate": worse.value,
            "compared_rate": better.value,
        }
        return Trial(min(2 * float(ndtr(-z)), 1), bool(is_large), figures)

    def _sides(self, direction: int) -> tuple[str, str]:
        """The group that may fare worse, and the other."""
        return (self.reference, self.group) if direction else (self.group, self.reference)


def _is_much_wider(
    worse: Floats, better: Floats, overall_worse: float, overall_better: float
) -> Bools:
    """Whether the gap is much wider in points, and the ratio of the rates is lower too."""
    overall = max(overall_better - overall_worse, 0)
    is_wider = better - worse >= max(GAP_FACTOR * overall, overall + GAP_MARGIN)
    return np.asarray(is_wider & (worse * overall_better <= better * overall_worse))


def _rate_and_rows(sums: Floats) -> tuple[Floats, Floats]:
    """The approval rate and Kish's effective rows, from one group's three sums."""
    weight, squared_weight, approvals = sums
    rate = np.clip(approvals / np.maximum(weight, TINY), 0, 1)
    return rate, weight**2 / np.maximum(squared_weight, TINY)


def _variance(rate: Floats, rows: Floats) -> Floats:
    """Agresti and Caffo's, which adds one approval and one decline."""
    shrunk = (rate * rows + 1) / (rows + 2)
    return np.asarray(shrunk * (1 - shrunk) / (rows + 2))


def _variance_of_gap(*sides: Evidence) -> float:
    rates = np.array([side.value for side in sides])
    rows = np.array([side.effective_counts[1] for side in sides])
    return float(_variance(rates, rows).sum())


def _estimate(value: float, variance: float, limit: float) -> Estimate:
    margin = Z * math.sqrt(variance)
    low = max(value - margin, -limit)
    high = min(value + margin, limit)
    return Estimate(value=value, low=low, high=high, method="adjusted wald")
