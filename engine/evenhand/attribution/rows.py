"""The rows whose scores are attributed, once for both the drivers and the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.attribution.shapley import Attributor, attribute, attributor_of
from evenhand.records import Floats, Ints
from evenhand.runtime.execution import Executor
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.grouping import Grouping
from evenhand.subject.subject import Subject

ATTRIBUTED_ROWS = 2000


@dataclass(frozen=True)
class AttributedRows:
    subject: Subject
    groupings: Sequence[Grouping]
    executor: Executor

    @cached_property
    def attributor(self) -> Attributor:
        return attributor_of(self.subject)

    @cached_property
    def sample(self) -> tuple[Ints, Floats]:
        """Rows and their weights."""
        subject, wanted = self.subject, self.subject.definition.drivers.rows
        approved = (
            np.zeros(len(subject.frame), int)
            if subject.decisions.approved is None
            else subject.decisions.approved * 1
        )
        strata = [2 * grouping.codes + approved for grouping in self.groupings] or [approved]
        size = len(approved) if wanted == "all" else int(wanted or ATTRIBUTED_ROWS)
        return stratified_sample(strata, size, stream(subject.definition.seed, "attributed rows"))

    @cached_property
    def values(self) -> Floats:
        """By sampled row and feature."""
        rows = self.subject.matrix[self.sample[0]]
        return attribute(self.attributor, rows, self.executor, self.subject.fingerprint)
