"""The rows whose scores are attributed, once for both the drivers and the reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.attribution.shapley import Attributor, attribute, attributor_of
from evenhand.records import Floats, Ints
from evenhand.runtime.execution import Executor
from evenhand.stats.evidence import Members
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.population import Population
from evenhand.subject.subject import Subject

ATTRIBUTED_ROWS = 2000


@dataclass(frozen=True)
class AttributedRows:
    """A weighted sample of the rows, with each feature's part in each one's score."""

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

    @cached_property
    def values(self) -> Floats:
        """The attributions, by sampled row and feature."""
        rows = self.subject.matrix[self.rows]
        return attribute(self.attributor, rows, self.executor, self.subject.fingerprint)

    def members(self, grouping: str, label: str) -> Members:
        """Find a group's members, as positions in the sample."""
        return self.population.sampled_members(grouping, label, self.rows, self.weights)

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        definition = self.subject.definition
        total = len(self.subject.frame)
        approved = self.subject.decisions.approved
        strata = self.population.strata(np.zeros(total, bool) if approved is None else approved)
        wanted = definition.drivers.rows or ATTRIBUTED_ROWS
        size = total if wanted == "all" else int(wanted)
        rows, weights = stratified_sample(strata, size, stream(definition.seed, "attributed rows"))
        return rows, self.population.sample_weights(rows, weights)
