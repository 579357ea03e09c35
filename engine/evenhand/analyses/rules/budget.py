"""The state of one search for a counterexample."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from evenhand.records import Floats

ROUNDING = "some inputs score within rounding of the threshold, and too many to try each"


class OutOfTimeError(Exception):
    """A search has passed its deadline."""


@dataclass
class SearchBudget:
    """A search's deadline, its check on the real model, and what it had to pass over."""

    deadline: float
    # Puts a row to the real model, and says whether it breaks the rule.
    confirm: Callable[[Floats], bool]
    # Set when part of the domain was passed over, so that finding nothing is no proof.
    doubt: str | None = None

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self.deadline

    def check_time(self) -> None:
        """Raise OutOfTimeError if the deadline has passed."""
        if time.monotonic() >= self.deadline:
            raise OutOfTimeError

    def seconds_left(self) -> float:
        """The time until the deadline. Raises OutOfTimeError if there is none."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTimeError
        return left
