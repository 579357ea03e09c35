"""Trees as their libraries store them, over preprocessed columns, in one common layout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evenhand.records import Bools, Floats

# LightGBM takes anything this near to 0 for 0.
NEAR_ZERO = float(np.float32(1e-35))


class Split(NamedTuple):
    """A row goes left at or below the threshold or, where they are given, in the categories."""

    column: int
    threshold: float
    missing_left: bool
    categories: frozenset[int] | None = None
    # Whether `categories` lists those that go right instead.
    is_inverted: bool = False
    zero_is_missing: bool = False
    # Whether a fraction counts as the category of its whole part.
    truncates: bool = True

    def goes_left(self, values: Floats) -> Bools:
        missing = np.isnan(values)
        if self.zero_is_missing:
            missing |= np.abs(values) <= NEAR_ZERO
        if self.categories is None:
            return np.where(missing, self.missing_left, values <= self.threshold)
        codes = np.trunc(values) if self.truncates else values
        listed = np.isin(codes, list(self.categories))
        return np.where(missing, self.missing_left, listed != self.is_inverted)


@dataclass(frozen=True)
class SplitTree:
    """One tree, as lists by node with the root first. A leaf has no split."""

    splits: Sequence[Split | None]
    left: Sequence[int]
    right: Sequence[int]
    # By node and score.
    values: Floats

    @property
    def leaf_count(self) -> int:
        return (len(self.splits) + 1) // 2


@dataclass(frozen=True)
class Ensemble:
    """Trees whose leaves are added up, and the habits of the library that runs them."""

    trees: Sequence[SplitTree]
    # The type in which the library compares values, and that in which it adds leaves.
    compares_in: type[np.floating[Any]] = np.float64
    adds_in: type[np.floating[Any]] = np.float64
    # The constant that is added to the trees, by score, where the library states it.
    base: Floats | None = None
    # The model's raw scores for preprocessed rows, where only they show that constant.
    raw_scores: Callable[[Any], Any] | None = None
    # XGBoost takes what a sparse matrix leaves out for missing, and not for 0.
    sparse_is_missing: bool = False
    # LightGBM reads a dense row's values within NEAR_ZERO of 0 as 0.
    has_zero_band: bool = False
    # Preprocessing that the model does by itself.
    steps: Sequence[Any] = field(default_factory=tuple)


def one_score(values: Any, score: int, score_count: int) -> Floats:
    """The values of a tree that adds to only one of several scores."""
    table = np.zeros((len(values), score_count))
    table[:, score] = values
    return table
