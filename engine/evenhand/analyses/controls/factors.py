"""The audit's controls and strata, checked, and the groups that are compared on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.controls.columns import Categories, Control, read_control, read_strata
from evenhand.analyses.controls.results import Basis, Disparity, Obstacle
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.data.table import require_columns
from evenhand.errors import refusal_at
from evenhand.records import Bools, Floats
from evenhand.settings.people import MISSING
from evenhand.stats.significance import comparisons
from evenhand.stats.weighted import effective_size
from evenhand.subject.grouping import Grouping

# A column with more values than this is not taken for a recoding of the decision.
_MOST_CODES = 12


@once_per_audit
def controls_of(context: AuditContext) -> tuple[Control, ...]:
    definition = context.definition
    controls = []
    for name in dict.fromkeys(definition.controls):
        settings = definition.features.get(name)
        is_category = settings is not None and settings.kind == "category"
        column = _checked_column(context, name, "controls")
        controls.append(read_control(column, definition.read, is_category))
    return tuple(controls)


@once_per_audit
def strata_of(context: AuditContext) -> Categories | None:
    name = context.definition.within
    return None if name is None else read_strata(_checked_column(context, name, "within"))


def check_factors(context: AuditContext) -> None:
    controls_of(context)
    strata_of(context)


def _checked_column(context: AuditContext, name: str, key: str) -> "pd.Series[Any]":
    """The column, unless it is absent, empty or the decision under any name."""
    definition = context.definition
    frame = context.subject.frame
    require_columns(frame, [name], (key,))
    column = frame[name]
    if column.isna().all():
        raise refusal_at((key,), f"'{name}' is empty. Remove it.")
    remedy = "A gap cannot be compared among people with the same decision. Remove it."
    if name in (definition.decision, definition.score):
        raise refusal_at((key,), f"'{name}' is the decision itself. {remedy}")
    approved = context.subject.decisions.approved
    if context.subject.record is not None:
        approved = context.decisions.approved
    if approved is not None and _gives_away(column, approved):
        problem = f"'{name}' alone tells every decision, so it is the decision under another name."
        raise refusal_at((key,), f"{problem} {remedy}")
    return column


def _gives_away(column: "pd.Series[Any]", approved: Bools) -> bool:
    """Whether a few codes, or having a value at all, tell the approved from the declined."""
    if approved.all() or not approved.any():
        return False
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if len(values) > min(_MOST_CODES, len(column) // 10):
        codes = column.isna().to_numpy().astype(np.int64)
    approvals = np.bincount(codes, approved)
    return bool(((approvals == 0) | (approvals == np.bincount(codes))).all())


@dataclass(frozen=True)
class Compared:
    """A grouping with its reference. Groups are named by their positions in it."""

    grouping: Grouping
    reference: int
    # The columns that make it.
    columns: frozenset[str]
    # By group.
    is_sufficient: tuple[bool, ...]
    fewest_rows: int
    # By row.
    weights: Floats
    is_weighted: bool

    @property
    def others(self) -> list[int]:
        """The known groups beside the reference."""
        labels = enumerate(self.grouping.labels)
        return [index for index, label in labels if index != self.reference and label != MISSING]

    @property
    def known(self) -> Bools:
        return np.isin(self.grouping.codes, [self.reference, *self.others])

    def members(self, group: int) -> Bools:
        return np.asarray(self.grouping.codes == group)

    def disparity(
        self, group: int, outcome: str, basis: Basis, eligible: Bools, used: Bools
    ) -> Disparity:
        """A gap with its counts, and no figure yet. It has an obstacle if the rows are too few."""
        own = self.members(group)
        other = self.members(self.reference)
        obstacle = None
        if not self.has_enough(group, used):
            obstacle = Obstacle(cause="few_rows")
        elif not self.has_enough(self.reference, used):
            obstacle = Obstacle(cause="few_reference_rows")
        return Disparity(
            grouping=self.grouping.name,
            group=self.grouping.labels[group],
            reference=self.grouping.labels[self.reference],
            outcome=outcome,
            basis=basis,
            rows=int((used & (own | other)).sum()),
            group_rows=int((used & own).sum()),
            reference_rows=int((used & other).sum()),
            left_out=int((eligible & ~used & own).sum()),
            reference_left_out=int((eligible & ~used & other).sum()),
            obstacle=obstacle,
        )

    def has_enough(self, group: int, used: Bools) -> bool:
        size = effective_size(self.weights[used & self.members(group)])
        return self.is_sufficient[group] and size >= max(self.fewest_rows, 2)


@once_per_audit
def compared_groupings(context: AuditContext) -> tuple[Compared, ...]:
    """Every grouping of known groups that has a reference: the one of the section on groups."""
    population = context.population
    references = {one.name: one.reference for one in measured_groups(context).groupings}
    weights = np.ones(population.size) if population.weights is None else population.weights
    compared = []
    for grouping in population.groupings:
        reference = references[grouping.name]
        if reference is None:
            continue
        members = (population.members(grouping.name, label) for label in grouping.labels)
        compared.append(
            Compared(
                grouping,
                grouping.labels.index(reference),
                _columns_behind(context, grouping.name),
                tuple(map(population.is_sufficient, members)),
                population.small_n.rows,
                weights,
                population.weights is not None,
            )
        )
    return tuple(compared)


def family_size(groupings: Sequence[Compared]) -> int:
    """The number of comparisons that one gap for each group stands for."""
    return sum(
        comparisons(len(one.others), one.grouping.reference is not None) for one in groupings
    )


def _columns_behind(context: AuditContext, name: str) -> frozenset[str]:
    groupings = context.definition.groups
    parts = next(one.cross for one in groupings if one.title == name) or (name,)
    return frozenset(name for one in groupings if one.title in parts for name in one.columns)
