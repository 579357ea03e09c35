"""The parts that every library's model is taken apart into."""

from dataclasses import dataclass, replace
from typing import Any

from evenhand.exact.form import Head
from evenhand.exact.splits import Ensemble
from evenhand.records import Floats


@dataclass(frozen=True)
class Linear:
    """A core whose scores are weighted sums of the preprocessed columns."""

    # By column and score.
    weights: Floats
    intercepts: Floats
    is_single_precision: bool


@dataclass(frozen=True)
class Parts:
    """A model's steps make columns, its core makes raw scores, and its head makes answers."""

    steps: tuple[Any, ...]
    core: Ensemble | Linear
    head: Head

    def behind(self, *steps: Any) -> "Parts":
        """These parts, with further steps in front of their own."""
        return replace(self, steps=(*steps, *self.steps))
