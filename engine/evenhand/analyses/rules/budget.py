"""The state of one search for a counterexample."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import z3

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

    @cached_property
    def z3_context(self) -> Any:
        """A context for this search alone.

        Which solution z3 picks depends on all that its context has held, so with a shared one a
        counterexample would depend on what was proved before.
        """
        return z3.Context()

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
