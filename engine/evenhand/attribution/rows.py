"""The rows whose scores are attributed, once for both the drivers and the reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.attribution.choice import attributor_of
from evenhand.attribution.method import USUAL_ROWS, Attributions, Attributor
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.execution import Executor
from evenhand.stats.evidence import Members
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.population import Population
from evenhand.subject.subject import Subject


@dataclass(frozen=True)
class AttributedRows:
    """All rows or a weighted sample of them, with each feature's part in each one's score."""

    subject: Subject
    population: Population
    executor: Executor

    @cached_property
    def attributor(self) -> Attributor:
        return attributor_of(self.subject)

    @property
    def rows(self) -> Ints:
        return self._sample[0]

    @property
    def weights(self) -> Floats:
        return self._sample[1]

    @property
    def values(self) -> Floats:
        """The attributions, by sampled row and feature."""
        return self.attributions.values

    @cached_property
    def attributions(self) -> Attributions:
        """The same, with the declined rows' values for their reasons if the audit gives any."""
        gives_reasons = not self.subject.definition.turns_off("reasons")
        needs_reasons = self._is_declined[self.rows] & gives_reasons
        rows = self.subject.matrix[self.rows]
        return self.attributor.attribute(rows, self.executor, needs_reasons)

    def members(self, grouping: str, label: str) -> Members:
        """Find a group's members, as positions in the sample."""
        return self.population.sampled_members(grouping, label, self.rows, self.weights)

    @cached_property
    def _is_declined(self) -> Bools:
        approved = self.subject.decisions.approved
        return np.zeros(len(self.subject.frame), dtype=bool) if approved is None else ~approved

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        """The rows that were asked for. By default, as many as the budget of work allows."""
        wanted = self.subject.definition.drivers.rows
        total = len(self.subject.frame)
        size = total if wanted == "all" else int(wanted or self.attributor.affordable_rows)
        # Every declined row is taken if that leaves the drivers enough of the others.
        has_room = size - self._is_declined.sum() >= USUAL_ROWS
        rows, weights = self._draw(size, is_certain=self._is_declined & has_room)
        return rows, self.population.sample_weights(rows, weights)

    def _draw(self, size: int, is_certain: Bools) -> tuple[Ints, Floats]:
        """Take the certain rows and a sample of the others, each with its inverse chance."""
        others = np.flatnonzero(~is_certain)
        strata = [parts[others] for parts in self.population.strata(~self._is_declined)]
        # Exact values are the same for every seed, and so is all that is made of them.
        seed = 0 if self.attributor.method.is_exact else self.subject.definition.seed
        room = size - int(is_certain.sum())
        drawn, drawn_weights = stratified_sample(strata, room, stream(seed, "attributed rows"))
        weights = is_certain.astype(float)
        weights[others[drawn]] = drawn_weights
        rows = np.flatnonzero(weights)
        return rows, weights[rows]
