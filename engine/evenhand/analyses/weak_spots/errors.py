"""The first question: where do outcomes depart from those of others with the same scores?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evenhand.analyses.weak_spots.beam import Departure, Objective
from evenhand.analyses.weak_spots.curve import ScoreCurve
from evenhand.analyses.weak_spots.questions import TINY, UNTESTED, Halves, Trial
from evenhand.analyses.weak_spots.results import (
    LEAST_EXCESS,
    SMALLEST_SHARE,
    BlindSpot,
    FaceValue,
    Kind,
)
from evenhand.errors import UnavailableError
from evenhand.models.decisions import Decisions, Truth
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats.estimator import estimate
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.intervals import Z
from evenhand.stats.randomness import stream

# No row's variance is taken to be under this share of the mean, whatever its score.
_LEAST_VARIANCE = 0.05
# Residuals under this share of the outcomes' size are the rounding of arithmetic.
_ROUNDING = 1e-7
_BLIND_SHARES = (SMALLEST_SHARE, 0.05, 0.1, 0.25, 0.5)
# A segment this many standard errors out is chosen and confirmed only about half the time.
_BLIND_Z = 3


class Direction(NamedTuple):
    """One way to be wrong, with a value for each row."""

    kind: Kind
    outcomes: Floats
    # 1 where an outcome above its curve is an error of this kind, and -1 where one below it is.
    signs: Floats
    # What is reported of a segment.
    shown: Bools | Floats


class _Fit(NamedTuple):
    curve: ScoreCurve
    residuals: Floats
    # Each row's, going by its score.
    variances: Floats
    deviation: float


@dataclass(frozen=True)
class ErrorQuestion:
    halves: Halves
    is_counted: Bools
    scores: Floats
    directions: Sequence[Direction]
    # The predicted probability of an unfavourable outcome, where the score is one.
    risk: Floats | None = None

    @property
    def kinds(self) -> list[Kind]:
        return [direction.kind for direction in self.directions]

    @property
    def subject(self) -> dict[str, str]:
        return {}

    def objective(self, direction: int, is_open: Bools) -> Objective:
        searching = self.halves.searching
        is_used = (self.is_counted & is_open)[searching]
        rows = searching[is_used]
        way = self.directions[direction]
        fit = self._fit(way, rows)
        weights = self.halves.weights[rows]
        # Half from the residuals, so that one surprise among safe scores is not a segment.
        variances = (fit.variances + fit.residuals**2) / 2
        quantities = np.zeros((len(searching), 5))
        quantities[is_used] = np.column_stack(
            [
                np.ones(len(rows)),
                weights,
                weights**2,
                weights * way.signs[rows] * fit.residuals,
                weights**2 * variances,
            ]
        )
        smallest = SMALLEST_SHARE * self.is_counted[searching].sum()

        def departure(sums: Floats) -> Departure:
            count, weight, squared_weight, excess, variance = sums
            effective_rows = weight**2 / np.maximum(squared_weight, TINY)
            return Departure(
                z=excess / np.sqrt(np.maximum(variance, TINY * fit.deviation**2)),
                size=np.minimum(effective_rows / self.halves.fewest, count / smallest),
                is_large=excess >= LEAST_EXCESS * fit.deviation * weight,
            )

        return Objective(is_used, quantities, departure)

    def trial(self, direction: int, is_inside: Bools, is_open: Bools) -> Trial:
        halves = self.halves
        everyone = halves.confirming(self.is_counted & is_open)
        members = everyone.where(is_inside)
        if len(members) in (0, len(everyone)) or members.effective_rows < halves.fewest:
            return UNTESTED
        way = self.directions[direction]
        rows = everyone.rows
        fit = self._fit(way, rows)
        weights = everyone.row_weights / members.total_weight
        marker = is_inside[rows] * way.signs[rows]
        excess = float(np.sum(weights * marker * fit.residuals))
        # The curve is learnt from the same rows, so only the part of the segment that the score
        # does not predict is free to vary.
        influence = weights * (marker - fit.curve.fitted(marker))
        variance = max(
            np.sum(influence**2 * fit.residuals**2), np.sum(influence**2 * fit.variances)
        )
        error = math.sqrt(variance)
        if excess < _ROUNDING * fit.deviation:
            return UNTESTED
        observed = estimate(observe(Metric(way.shown), members), stream(halves.seed, "weak spot"))
        assert observed is not None
        shift = -excess if way.kind == "overstated" else excess
        expected = observed.value - shift
        if way.shown.dtype == bool:
            expected = float(np.clip(expected, 0, 1))
        figures = {
            "confirming_rows": len(members),
            "observed": observed,
            "expected": expected,
            "excess": Estimate(
                value=shift, low=shift - Z * error, high=shift + Z * error, method="sandwich"
            ),
            "face_value": self._face_value(way, members, everyone.where(~is_inside)),
        }
        p_value = 2 * float(ndtr(-excess / error))
        return Trial(p_value, excess >= LEAST_EXCESS * fit.deviation, figures)

    def blind_spots(self) -> tuple[BlindSpot, ...]:
        """For segments of several sizes, the excess that would often go unseen."""
        everyone = self.halves.confirming(self.is_counted)
        deviation = self._fit(self.directions[0], everyone.rows).deviation
        spots = []
        for share in _BLIND_SHARES:
            rows = share * everyone.effective_rows
            if rows >= self.halves.fewest:
                excess = deviation * max(_BLIND_Z / math.sqrt(rows), LEAST_EXCESS)
                spots.append(BlindSpot(share=share, excess=excess))
        return tuple(spots)

    def _face_value(self, way: Direction, members: Members, rest: Members) -> FaceValue | None:
        """The figures that tell whether it is the segment or the rest that is scored wrongly."""
        if self.risk is None or way.kind == "wrong":
            return None
        return FaceValue(
            predicted=observe(Metric(self.risk), members).value,
            rest_predicted=observe(Metric(self.risk), rest).value,
            rest_observed=observe(Metric(way.shown), rest).value,
        )

    def _fit(self, way: Direction, rows: Ints) -> _Fit:
        weights = self.halves.weights[rows]
        outcomes = way.outcomes[rows]
        curve = ScoreCurve(self.scores[rows], weights)
        residuals = outcomes - curve.fitted(outcomes)
        rounding = (_ROUNDING * np.abs(outcomes).max()) ** 2 or TINY
        variance = max(float(np.average(residuals**2, weights=weights)), rounding)
        variances = np.maximum(curve.fitted(residuals**2), _LEAST_VARIANCE * variance)
        return _Fit(curve, residuals, variances, math.sqrt(variance))


def error_question(
    halves: Halves, decisions: Decisions, truth: Truth, is_counted: Bools, fewest_of_each: int
) -> ErrorQuestion:
    """Put the question in the task's own terms. Raises UnavailableError where it cannot be."""
    ones = np.ones(len(is_counted))
    if truth.value is not None and decisions.value is not None:
        amounts = truth.value
        sizes = np.abs(amounts - decisions.value)
        directions = [
            Direction("understated", amounts, ones, amounts),
            Direction("overstated", amounts, -ones, amounts),
            Direction("wrong", sizes, ones, sizes),
        ]
        return ErrorQuestion(halves, is_counted & np.isfinite(sizes), decisions.value, directions)

    scores = decisions.banded_score
    if truth.good is not None and scores is not None and decisions.approved is not None:
        is_event = ~truth.good
        approved = decisions.approved
        directions = [
            Direction("understated", is_event * ones, ones, is_event),
            Direction("overstated", is_event * ones, -ones, is_event),
        ]
        # Errors on the two sides of the cut-off cancel in the rate of outcomes, but add up here.
        if approved[is_counted].any() and not approved[is_counted].all():
            signs = np.where(approved, 1.0, -1.0)
            directions.append(Direction("wrong", is_event * ones, signs, approved == is_event))
    elif truth.actual is not None and decisions.probabilities is not None:
        is_event = np.asarray(decisions.predicted != truth.actual)
        scores = decisions.probabilities.max(axis=1)
        directions = [Direction("wrong", is_event * ones, ones, is_event)]
    else:
        raise UnavailableError("there are decisions but no scores")
    assert scores is not None
    rarer = min(np.sum(is_counted & is_event), np.sum(is_counted & ~is_event))
    if rarer < 2 * fewest_of_each:
        raise UnavailableError("one outcome is too rare to both choose segments and confirm them")
    return ErrorQuestion(halves, is_counted, scores, directions, decisions.risk)
