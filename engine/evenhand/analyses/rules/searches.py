"""Running searches of either kind of model over the regions where a rule could break."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.in_sums import SumSearch
from evenhand.analyses.rules.in_trees import TreeSearch, search_of_outcome
from evenhand.analyses.rules.logic import Logic
from evenhand.analyses.rules.regions import Pieces, Region, regions_where
from evenhand.exact.conditions import LinearConditions
from evenhand.exact.form import Cells, FeatureSum, TreeSum
from evenhand.records import Floats

Search: TypeAlias = TreeSearch | SumSearch


def search_for(
    conditions: LinearConditions,
    body: TreeSum | FeatureSum,
    cells: Sequence[Cells],
    pieces: Sequence[Pieces],
    budget: SearchBudget,
) -> Search:
    """The search for a row at which the body's scores meet the conditions."""
    if isinstance(body, TreeSum):
        return search_of_outcome(body, cells, conditions, pieces, budget)
    return SumSearch(body, conditions, pieces, budget)


def first_counterexample(
    searches: Iterable[Search], logic: Logic, pieces: Sequence[Pieces], starts: Sequence[Region]
) -> Floats | None:
    """The first row that any search finds, in the parts of `starts` where the logic is true."""
    for search in searches:
        for start in starts:
            for region in regions_where(logic, pieces, start, search.is_open):
                row = search.counterexample(region)
                if row is not None:
                    return row
    return None
