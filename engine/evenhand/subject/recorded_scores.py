"""Whether recorded scores came from a model, and where their cut-off lies on its output.

`scores` and `outputs` have one entry a row, and both are turned so that higher is better.
"""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.records import Bools, Floats

# The same model gives outputs this far apart, relative to their size, in single precision.
_NOISE = 1e-6
# Rows with one output may differ by this share of the scores' range, which allows for rounding.
_TIE_SLACK = 0.01
_MOST_DECIMALS = 12


@dataclass(frozen=True)
class ScoredRows:
    scores: Floats
    outputs: Floats
    are_probabilities: bool

    @property
    def noise(self) -> float:
        """How far an output may move by rounding error alone."""
        return _NOISE if self.are_probabilities else _NOISE * float(np.abs(self.outputs).max())

    def rank_correlation(self) -> float | None:
        if np.ptp(self.scores) == 0 or np.ptp(self.outputs) == 0:
            return None
        return float(pd.Series(self.scores).rank().corr(pd.Series(self.outputs).rank()))

    def rows_off_the_curve(self) -> int:
        """How many rows must go for the scores to be a rising function of the outputs."""
        if np.ptp(self.scores) == 0:
            # One score for everyone follows from any model, and so confirms none.
            return len(self.scores) if np.ptp(self.outputs) > self.noise else 0
        kept = ~self._breaks_a_tie()
        outputs = self.outputs[kept]
        by_score = np.lexsort((outputs, self.scores[kept]))
        return len(self.scores) - _longest_rising(outputs[by_score], self.noise)

    def _breaks_a_tie(self) -> Bools:
        """The rows whose score is not that of most others with the very same output."""
        by_output = pd.Series(self.scores).groupby(self.outputs)
        usual = by_output.transform("quantile", 0.5, interpolation="lower").to_numpy()
        differs = np.abs(self.scores - usual) > _TIE_SLACK * np.ptp(self.scores)
        if not self.are_probabilities:
            return np.asarray(differs)
        # Probabilities run together near 0 and 1, where log odds and points do not.
        is_saturated = np.abs(self.outputs - self.outputs.round()) < _NOISE
        if is_saturated.all():
            return np.asarray(differs)
        return np.asarray(differs & ~is_saturated)

    def matching_threshold(self, threshold: float, approved: int) -> float:
        """The output from which the model approves as nearly as it can `approved` rows.

        It lies between two outputs of the data, about where `threshold` lies between the scores.
        """
        levels, counts = np.unique(self.outputs, return_counts=True)
        if len(levels) == 1:
            return float(levels[0])
        # For a cut just above each level, the number of rows approved.
        rows_above = len(self.outputs) - np.cumsum(counts)[:-1]
        level = int(np.abs(rows_above - approved).argmin())
        lower = float(levels[level])
        upper = float(levels[level + 1])

        ordered = np.sort(self.scores)
        best_declined = ordered[-approved - 1]
        worst_approved = ordered[-approved]
        fraction = (threshold - best_declined) / (worst_approved - best_declined)
        # Clear of both rows, so that the last digit of an output decides nothing.
        target = lower + float(np.clip(fraction, 0.1, 0.9)) * (upper - lower)
        return _shortest_near(target, 0.05 * (upper - lower))


def are_equal_when_rounded(scores: Floats, outputs: Floats) -> bool:
    """Whether the scores are the outputs, to as many decimals as the scores have."""
    noise = _NOISE * max(float(np.abs(outputs).max()), 1.0)
    return bool(np.abs(scores - outputs).max() <= _rounding_unit(scores) / 2 + noise)


def _rounding_unit(scores: Floats) -> float:
    """The unit of the scores' last decimal, such as 0.01; 0 if they were not rounded."""
    for decimals in range(_MOST_DECIMALS):
        if np.allclose(scores, scores.round(decimals), rtol=0, atol=1e-13):
            return 10.0**-decimals
    return 0.0


def _longest_rising(values: Floats, noise: float) -> int:
    """The length of the longest subsequence that never falls, if each value may move by `noise`."""
    # The lowest value on which a subsequence of each length can end.
    ends: list[float] = []
    for value in values.tolist():
        first_above = bisect_right(ends, value + noise)
        if first_above < len(ends):
            del ends[first_above]
        ends.insert(bisect_right(ends, value - noise), value - noise)
    return len(ends)


def _shortest_near(target: float, slack: float) -> float:
    """The number within `slack` of `target` that is written with the fewest digits."""
    candidates = (float(f"{target:.{digits}g}") for digits in range(1, 18))
    return next(number for number in candidates if abs(number - target) <= slack)
