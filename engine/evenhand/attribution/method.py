"""What the exact and the sampled attribution both offer."""

from typing import NamedTuple, Protocol

import numpy as np

from evenhand.analyses.drivers.results import AttributionMethod
from evenhand.records import Bools, Floats
from evenhand.runtime.execution import Executor

STAGE = "Attributing scores to features"
BACKGROUND_ROWS = 5000
# Drivers want about this many rows.
USUAL_ROWS = 2000


class Attributions(NamedTuple):
    # By row and feature. A row's add up to its score less a number that is the same for all rows.
    values: Floats
    # For the rows whose reasons were asked for: values that may be finer, and whether they settle
    # which reasons are given.
    for_reasons: Floats
    is_settled: Bools


class Attributor(Protocol):
    """Gives the interventional Shapley values of the user's own features."""

    @property
    def method(self) -> AttributionMethod: ...

    @property
    def affordable_rows(self) -> int:
        """The most rows that the budget of work allows."""

    def attribute(
        self, rows: Floats, executor: Executor, needs_reasons: Bools | None = None
    ) -> Attributions: ...


def evenly_spaced(rows: Floats, most: int) -> Floats:
    """All the rows, or this many at even steps from the first to the last."""
    if len(rows) <= most:
        return rows
    places = np.linspace(0, len(rows) - 1, most).round().astype(int)
    return rows.take(places, axis=0)
