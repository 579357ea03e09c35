"""What the two questions share: the halves of the data, and the shape of a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from evenhand.analyses.weak_spots.beam import Objective
from evenhand.analyses.weak_spots.results import Kind
from evenhand.records import Bools, Floats, Ints
from evenhand.stats.evidence import Members

# Keeps an empty segment's sums from dividing by 0.
TINY = 1e-12


@dataclass(frozen=True)
class Halves:
    """The rows to choose on, and the rows to confirm on."""

    # Positions among all the rows.
    searching: Ints
    is_confirming: Bools
    # None where every row counts once.
    sample_weights: Floats | None
    weights: Floats
    # The effective rows that a figure needs in either half.
    fewest: int
    seed: int

    def confirming(self, is_member: Bools) -> Members:
        return Members.of(is_member & self.is_confirming, self.sample_weights)


class Trial(NamedTuple):
    """A segment on the confirming rows."""

    p_value: float
    # Whether the departure is large enough to report, were it real.
    is_large: bool = False
    # The fields of its `WeakSpot` that the question supplies.
    figures: dict[str, Any] | None = None


UNTESTED = Trial(p_value=1.0)


class Question(Protocol):
    """Something to look for. Masks are over all the rows, and `is_open` marks those to use."""

    @property
    def kinds(self) -> Sequence[Kind]:
        """The kind of weak spot that each of its directions finds."""

    @property
    def is_counted(self) -> Bools:
        """The rows that bear on it."""

    @property
    def subject(self) -> dict[str, str]:
        """The fields of its `Searched` that say what it is about."""

    def objective(self, direction: int, is_open: Bools) -> Objective:
        """What to search for among the searching rows."""

    def trial(self, direction: int, is_inside: Bools, is_open: Bools) -> Trial:
        """Test a segment on the confirming rows."""
