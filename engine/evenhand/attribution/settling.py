"""Walking from more background rows, until a row's reasons no longer hang on the sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.attribution.ranking import NEGLIGIBLE, NO_REASON, Ranking
from evenhand.attribution.walks import Walks
from evenhand.records import Bools, Floats

TYPICAL_ROWS = 4
# A reason must lead its rivals by this many standard errors.
_STANDARD_ERRORS = 2.5
# Walks that are held in memory at once, times their features.
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Settler:
    """Doubles a row's walks until it is clear which reasons it gets, and which comes first."""

    walks: Walks
    ranking: Ranking
    # The most background rows that one row may meet.
    most_rows: int
    # The share of the whole background that `walks` holds.
    coverage: float
    # By typical row, background row and feature: how far the gains lie from their mean. Much of any
    # row's error is the same, and for a sum all of it is.
    typical_errors: Floats

    def __call__(self, rows: Floats, first_gains: Floats) -> tuple[Floats, Bools]:
        """The attributions by row and feature, and whether each row's reasons are settled."""
        values = np.empty(rows.shape)
        is_settled = np.empty(len(rows), dtype=bool)
        size = max(_CELLS_AT_ONCE // (self.most_rows * rows.shape[1]), 1)
        for start in range(0, len(rows), size):
            some = slice(start, start + size)
            values[some], is_settled[some] = self._settle(rows[some], first_gains[some])
        return values, is_settled

    def _settle(self, rows: Floats, gains: Floats) -> tuple[Floats, Bools]:
        values = np.empty(rows.shape)
        is_settled = np.zeros(len(rows), dtype=bool)
        waiting = np.arange(len(rows))
        while True:
            steadied = self._steadied(gains)
            values[waiting] = steadied.mean(axis=1)
            is_clear = self._is_clear(steadied, gains)
            is_settled[waiting] = is_clear
            met = gains.shape[1]
            if is_clear.all() or met >= self.most_rows:
                return values, is_settled
            waiting = waiting[~is_clear]
            further = self.walks.part(met, min(2 * met, self.most_rows))
            gains = np.concatenate([gains[~is_clear], further.gains(rows[waiting])], axis=1)

    def _steadied(self, gains: Floats) -> Floats:
        """The gains less the typical rows' errors, for the rows whose gains then vary less."""
        corrected = gains - self.typical_errors[:, : gains.shape[1]].mean(axis=0)
        is_steadier = corrected.var(axis=1).sum(axis=1) < gains.var(axis=1).sum(axis=1)
        return np.where(is_steadier[:, None, None], corrected, gains)

    def _is_clear(self, steadied: Floats, gains: Floats) -> Bools:
        """Whether each reason surely leads all that are not given, and the first the rest too."""
        reasons = self.ranking.principal_reasons(steadied.mean(axis=1))
        steadied = self._helpfulness(steadied)
        gains = self._helpfulness(gains)
        rows = np.arange(len(reasons))
        is_left_out = np.ones((len(reasons), gains.shape[2]), dtype=bool)
        is_left_out[rows[:, None], reasons] = False
        is_left_out[:, NO_REASON] = True

        is_clear = np.ones(len(reasons), dtype=bool)
        for rank, reason in enumerate(reasons.T):
            leads = steadied - steadied[rows, :, reason][:, :, None]
            raw_leads = gains - gains[rows, :, reason][:, :, None]
            least = self._least_variances + self._least_variances[reason, None]
            least[rows, reason] = 0
            variance = np.maximum(leads.var(axis=1), least) / max(leads.shape[1] - 1, 1)
            # The rows of `walks` are themselves a sample, if they are not the whole background.
            variance += raw_leads.var(axis=1) * (1 - self.coverage) / len(self.walks)
            is_close = leads.mean(axis=1) < _STANDARD_ERRORS * np.sqrt(variance) - NEGLIGIBLE
            is_rival = is_left_out | (rank == 0)
            is_clear &= ~(is_close & is_rival).any(axis=1)
        return is_clear

    @cached_property
    def _least_variances(self) -> Floats:
        """By candidate, how far the typical rows' errors differ over the whole background.

        A small sample can miss a rare kind of background row, and so look steadier than it is.
        """
        errors = self._helpfulness(self.typical_errors)
        return np.asarray(np.median((errors - errors.mean(axis=0)).var(axis=1), axis=0))

    def _helpfulness(self, gains: Floats) -> Floats:
        """The gains by candidate, with a last one of 0 for NO_REASON, which a reason must beat."""
        by_candidate = self.ranking.contributions(gains) * self.ranking.direction
        return np.pad(by_candidate, ((0, 0), (0, 0), (0, 1)))


def typical_gains(walks: Walks) -> Floats:
    """The gains from every background row to a few of them, whose scores run from low to high."""
    ranks = (len(walks) * np.linspace(0.1, 0.7, TYPICAL_ROWS)).astype(int)
    typical = np.argsort(walks.baseline, kind="stable")[ranks]
    return walks.gains(walks.background[typical])
