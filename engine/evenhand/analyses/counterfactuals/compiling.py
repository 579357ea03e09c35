"""Compiling the search of sums in the side process, while the first audit does its other work.

The search of trees is left to its turn, since the proofs of rules would compile it too meanwhile.
"""

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.counterfactuals.moves import gains_of, new_moves
from evenhand.analyses.counterfactuals.nearest_in_sums import nearest_in_sums, search_each
from evenhand.analyses.counterfactuals.tasks import Task, cell_table
from evenhand.exact.form import Cells
from evenhand.runtime.garbage import without_collections
from evenhand.runtime.kernels import is_on_disk
from evenhand.search.space import Rows, Space

COMPILING = "Preparing the search (slow only the first time)"


def begin_compiling(context: AuditContext) -> bool:
    """Give the side process this work, if the audit needs it and no earlier one has done it."""
    executor = context.executor
    if executor.side is None or executor.cluster is not None or is_on_disk(search_each):
        return False
    if context.definition.counterfactuals.method == "search":
        return False
    return context.subject.model_size.is_sum and executor.side.begin(COMPILING, compile_sums)


def compile_sums() -> None:
    """Search for no goals at all, over one feature that has one value."""
    space = Space(
        is_category=np.zeros(1, dtype=bool),
        scale=np.ones(1),
        median=np.zeros(1),
        step=np.ones(1),
        divisor=np.ones(1),
        choices=np.zeros(0),
        starts=np.zeros(2, dtype=np.int64),
        sparsity=0.0,
        max_changes=1,
    )
    cells = Cells(np.zeros(1), np.zeros(1), has_missing=False)
    no_rows = np.zeros((0, 1))
    rows = Rows(no_rows, no_rows, no_rows)
    task = Task(
        own_cells=np.zeros((0, 1), dtype=np.int64),
        limits=no_rows,
        rejected=np.zeros((0, 1), dtype=np.uint64),
        max_work=0,
        cost=np.zeros(0),
        lower_bound=np.zeros(0),
        best=no_rows,
        signature=np.zeros(0, dtype=np.uint64),
        work=np.zeros(0, dtype=np.int64),
    )
    gains = gains_of([np.zeros((len(cells), 1))], np.zeros((1, 1)))
    with without_collections():
        nearest_in_sums(space, rows, cell_table(space, [cells]), task, gains, new_moves(1, 1))
