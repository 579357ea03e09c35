"""What the analyses of one audit share. Each thing is worked out once, when first needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from evenhand.attribution.rows import AttributedRows
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions
from evenhand.records import Floats
from evenhand.runtime.execution import Executor
from evenhand.subject.grouping import build_groupings
from evenhand.subject.inputs import Inputs
from evenhand.subject.population import Population
from evenhand.subject.probable_groupings import ProbableGrouping, build_probable_groupings
from evenhand.subject.subject import Subject, group_decisions, prepare
from evenhand.subject.weights import read_weights

Shared = TypeVar("Shared")


@dataclass(frozen=True)
class AuditContext:
    definition: Definition
    inputs: Inputs
    executor: Executor
    # By function, the work that `once_per_audit` keeps.
    shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def subject(self) -> Subject:
        """The data and the model, checked against the definition."""
        return prepare(self.definition, self.inputs)

    @cached_property
    def population(self) -> Population:
        """The groups and the outcomes."""
        frame = self.subject.frame
        groupings = build_groupings(frame, self.definition.groups, self.inputs.table.file_values)
        small_n = self.definition.small_n
        return Population(len(frame), groupings, self.subject.truth, small_n, self.weights)

    @cached_property
    def probable_groupings(self) -> list[ProbableGrouping]:
        """These stand apart from the population's groupings, whose groups are known."""
        return build_probable_groupings(self.inputs.table, self.definition.groups)

    @cached_property
    def weights(self) -> Floats | None:
        """The sample weights, or None where every row counts the same."""
        return read_weights(self.inputs.table, self.definition.weight)

    @cached_property
    def decisions(self) -> Decisions:
        """The decisions that groups are judged on: recorded, out of fold, or the model's own."""
        return group_decisions(self.subject, self.executor)

    @property
    def model_decisions(self) -> Decisions:
        """The same, but the model's where a record stands beside it."""
        return self.decisions if self.subject.record is None else self.subject.decisions

    @cached_property
    def attributed(self) -> AttributedRows:
        """A sample of rows with their Shapley values."""
        return AttributedRows(self.subject, self.population, self.executor)

    def under(self, definition: Definition) -> "AuditContext":
        """Return the context of the same files under another definition."""
        if definition == self.definition:
            return self
        key = definition.model_dump_json()
        if key not in self.shared:
            self.shared[key] = AuditContext(definition, self.inputs, self.executor)
        return cast(AuditContext, self.shared[key])


def once_per_audit(compute: Callable[[AuditContext], Shared]) -> Callable[[AuditContext], Shared]:
    """Keep a function's result in the context, so that any analysis may call it at no cost."""

    @wraps(compute)
    def kept(context: AuditContext) -> Shared:
        if compute not in context.shared:
            context.shared[compute] = compute(context)
        return cast(Shared, context.shared[compute])

    return kept
