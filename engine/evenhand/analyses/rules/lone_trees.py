"""How many of a forest's trees would keep a rule if each decided alone."""

import numpy as np

from evenhand.analyses.rules.bound_rules import OutcomeClaim
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.regions import Region, cut_up, regions_where, whole
from evenhand.analyses.rules.solver import Solver
from evenhand.exact.form import Head, Indices, Lowered, TreeSum
from evenhand.records import Bools, Ints
from evenhand.search.goals import Reading


def trees_keeping(
    claim: OutcomeClaim, lowered: Lowered, hunt: SearchBudget
) -> tuple[int, int] | None:
    """Those that keep it, and all. None for a model whose trees do not each give a decision."""
    body, head = lowered.body, lowered.head
    if not isinstance(body, TreeSum) or not (head.is_average or head.is_ratio):
        return None
    trees, pieces = body.trees, cut_up(claim.axes, lowered.cells, claim.logic)
    is_broken = np.zeros(trees.leaf_tree[-1] + 1, dtype=bool)
    leaves = np.flatnonzero(claim.is_outcome(_readings(claim, body, head), len(body.values)))

    def passing(place: int, tests: Indices) -> Bools:
        """By test and piece."""
        cells = pieces[place].cells
        words = trees.test_words[trees.test_start[tests, None] + (cells >> 6)]
        return np.asarray((words >> (cells & 63).astype(np.uint64)) & 1 > 0)

    def reachable(region: Region) -> Ints:
        hunt.seconds_left()
        found = leaves[~is_broken[trees.leaf_tree[leaves]]]
        for place, live in enumerate(region.box):
            tests, which = np.unique(trees.leaf_tests[place, found], return_inverse=True)
            found = found[np.take(passing(place, tests)[:, live].any(axis=1), which)]
        return found

    for region in regions_where(
        claim.logic, pieces, whole(pieces), lambda region: len(reachable(region)) > 0
    ):
        for leaf in reachable(region):
            if not is_broken[trees.leaf_tree[leaf]]:
                inside = region
                for place in region.related:
                    inside = inside.within(
                        place, passing(place, trees.leaf_tests[place, [leaf]])[0]
                    )
                is_broken[trees.leaf_tree[leaf]] = (
                    not region.relations or Solver(pieces, inside, hunt).is_possible()
                )
    return None if hunt.doubt else (int((~is_broken).sum()), len(is_broken))


def _readings(claim: OutcomeClaim, body: TreeSum, head: Head) -> Reading:
    """What each leaf decides by itself."""
    rule = claim.setting.subject.rule
    if head.kind == "value":
        return Reading(body.values[:, 0])
    if rule.cut_off is None:
        return Reading(predicted=body.values.argmax(axis=1))
    return Reading(rule.compared(body.values / body.values.sum(axis=1, keepdims=True).clip(1e-300)))
