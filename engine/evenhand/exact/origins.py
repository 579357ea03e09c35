"""The feature that a preprocessed column comes from, and the way in which it follows it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any


class Shape(IntEnum):
    """How a column follows its feature, from the most to the least that can be assumed."""

    AFFINE = 0
    MONOTONE = 1
    # Monotone and piecewise constant.
    STEPPED = 2
    # One of a set of indicators that together tell such pieces apart.
    INDICATOR = 3
    # Constant between known values of the feature, and anything at each of them.
    BINNED = 4
    ARBITRARY = 5


@dataclass(frozen=True)
class Column:
    """The origin of one preprocessed column."""

    # An index in the schema; None for a column that the model drops, and for a constant.
    feature: int | None
    shape: Shape = Shape.AFFINE
    # The line that an affine column follows.
    slope: float = 1.0
    offset: float = 0.0
    # Whether a step has made some numbers missing, as a logarithm does.
    has_new_gaps: bool = False
    # The feature's values between which a binned column is constant.
    cuts: tuple[float, ...] = ()

    @staticmethod
    def constant(value: float) -> "Column":
        """A column that holds one value in every row, as an intercept's does."""
        return Column(None, slope=0.0, offset=value)

    @property
    def is_constant(self) -> bool:
        return self.feature is None and self.shape == Shape.AFFINE and self.slope == 0

    def along_line(self, factor: float, shift: float) -> "Column":
        """This column after a step that scales it and then shifts it."""
        return replace(self, slope=self.slope * factor, offset=self.offset * factor + shift)

    def cut_at(self, cuts: Iterable[float]) -> "Column":
        """This column after a step that is constant between the given values of it."""
        is_the_feature = self.shape == Shape.AFFINE and (self.slope, self.offset) == (1, 0)
        if not is_the_feature:
            return self.at_least(Shape.ARBITRARY)
        return replace(self, shape=Shape.BINNED, cuts=tuple(cuts))

    def at_least(self, shape: Shape) -> "Column":
        """This column after a step that has the given shape."""
        if self.shape == Shape.BINNED:
            # Whatever a step makes of one value a bin is again one value a bin.
            return self
        if self.shape == Shape.INDICATOR:
            # Once an indicator is flattened or gone, two distant pieces can look alike.
            shape = Shape.ARBITRARY
        return replace(self, shape=max(self.shape, shape))


class InnerStep(ABC):
    """Preprocessing that a model does by itself, set apart so that it can be run alone."""

    @abstractmethod
    def transform(self, rows: Any) -> Any:
        """The columns that the model's core reads."""

    @abstractmethod
    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        """Where each of those comes from, given the origins of the sample's columns."""
