"""The people of an audit: their groups, their outcomes, and how much each row counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.models.decisions import Truth
from evenhand.records import Bools, Floats, Ints
from evenhand.settings.people import MISSING, SmallN
from evenhand.stats.estimator import choose_reference
from evenhand.stats.evidence import Evidence, Members
from evenhand.subject.grouping import Grouping
from evenhand.subject.outcomes import is_sufficient
from evenhand.subject.probable_groupings import ProbableGrouping


@dataclass(frozen=True)
class Population:
    """Says who is in each group. Weights reach the estimator from here alone."""

    size: int
    groupings: Sequence[Grouping]
    truth: Truth | None
    small_n: SmallN
    # By row, above 0 and with a mean of 1. None where every row counts once.
    weights: Floats | None = None

    @property
    def everyone(self) -> Members:
        return Members.of(np.ones(self.size, dtype=bool), self.weights)

    def grouping(self, name: str) -> Grouping:
        return next(grouping for grouping in self.groupings if grouping.name == name)

    def members(self, grouping: str, label: str | None) -> Members:
        return Members.of(self.grouping(grouping).members(label), self.weights)

    def sampled_members(
        self, grouping: str, label: str | None, rows: Ints, weights: Floats | None = None
    ) -> Members:
        """Find a group's members as positions in a sample of rows.

        The `weights` of an uneven sample are those that `sample_weights` gives.
        """
        if weights is None and self.weights is not None:
            weights = self.weights[rows]
        return Members.of(self.grouping(grouping).members(label)[rows], weights)

    def sample_weights(self, rows: Ints, inverse_chances: Floats) -> Floats:
        """Weigh a sample of the rows by their own weights, and back to all the rows."""
        return inverse_chances if self.weights is None else self.weights[rows] * inverse_chances

    def strata(self, side: Bools) -> list[Ints]:
        """Partition the rows by group and by side of the decision, once for each grouping."""
        sides = side.astype(int)
        return [2 * grouping.codes + sides for grouping in self.groupings] or [sides]

    def is_sufficient(self, members: Members) -> bool:
        """Whether the group is large enough for any estimate."""
        return is_sufficient(members, self.truth, self.small_n)


@dataclass(frozen=True)
class GroupedEvidence:
    """One metric's evidence in each group of a grouping, from which its reference follows."""

    grouping: Grouping | ProbableGrouping
    evidence: Sequence[Evidence]
    is_sufficient: Sequence[bool]
    better_direction: int = 1

    @cached_property
    def reference(self) -> int | None:
        """The position of the named group, or else of the best treated sufficient one."""
        candidates = {
            index: evidence for index, evidence in self._known.items() if self.is_sufficient[index]
        }
        return choose_reference(candidates, self.grouping.reference, self.better_direction)

    @property
    def yardstick(self) -> int | None:
        """The group that the others are tested against: the reference, or else the largest."""
        return choose_reference(self._known, self.reference, better_direction=0)

    @property
    def _known(self) -> dict[int, Evidence]:
        """The evidence of every group but that of the rows with no group, by position."""
        labels = self.grouping.labels
        return {index: one for index, one in enumerate(self.evidence) if labels[index] != MISSING}
