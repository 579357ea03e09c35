"""Outcomes against decisions, and the patterns there that cast doubt on the outcomes."""

from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from evenhand.records import Bools
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Share

Side: TypeAlias = Literal["approved", "declined"]
# From this many declined rows, one outcome for them all is taken to have been filled in.
_FEWEST_UNIFORM = 100
_REVERSED_P_VALUE = 0.001


class OutcomeTable(NamedTuple):
    """Labelled rows, counted by their outcome and their decision."""

    good_approved: int
    bad_approved: int
    good_declined: int
    bad_declined: int

    @classmethod
    def of(cls, good: Bools, approved: Bools) -> Self:
        return cls(
            good_approved=int(np.count_nonzero(good & approved)),
            bad_approved=int(np.count_nonzero(~good & approved)),
            good_declined=int(np.count_nonzero(good & ~approved)),
            bad_declined=int(np.count_nonzero(~good & ~approved)),
        )

    @property
    def approved(self) -> int:
        return self.good_approved + self.bad_approved

    @property
    def declined(self) -> int:
        return self.good_declined + self.bad_declined

    @property
    def looks_filled_in(self) -> bool:
        """Whether many declined rows share one outcome, while the approved have both."""
        is_uniform = min(self.good_declined, self.bad_declined) == 0
        vary_when_approved = min(self.good_approved, self.bad_approved) > 0
        return is_uniform and vary_when_approved and self.declined >= _FEWEST_UNIFORM

    @property
    def looks_reversed(self) -> bool:
        """Whether the approved turn out badly more often than the declined, far beyond chance."""
        if self.bad_approved * self.declined <= self.bad_declined * self.approved:
            return False
        among_approved = Share(self.bad_approved, self.approved)
        among_declined = Share(self.bad_declined, self.declined)
        return p_value(among_approved, among_declined) < _REVERSED_P_VALUE


def one_sided_in_words(side: Side) -> str:
    return f"almost no {'declined' if side == 'approved' else 'approved'} row has an outcome"
