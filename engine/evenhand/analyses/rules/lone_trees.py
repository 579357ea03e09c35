"""How many of a forest's trees would keep a rule if each decided alone."""

import numpy as np

from evenhand.analyses.rules.bound_rules import BoundOutcomeRule
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.regions import Region, cut_up, regions_where, whole_domain
from evenhand.analyses.rules.solver import may_have_rows
from evenhand.exact.form import Head, Lowered, TreeSum, passing_table
from evenhand.models.rule import DecisionRule
from evenhand.records import Ints
from evenhand.search.goals import Reading


def trees_keeping(
    bound: BoundOutcomeRule, lowered: Lowered, budget: SearchBudget
) -> tuple[int, int] | None:
    """The number of trees that keep the rule alone, and the number of trees.

    None if the model's trees do not each give a decision, or if the count is in doubt.
    """
    body = lowered.body
    is_forest = lowered.head.is_average or lowered.head.is_ratio
    if not isinstance(body, TreeSum) or not is_forest:
        return None
    trees = body.trees
    pieces = cut_up(bound.axes, lowered.cells, bound.logic)
    decisions = _leaf_decisions(body, lowered.head, bound.context.decision_rule)
    leaves_with_outcome = np.flatnonzero(bound.is_outcome(decisions, len(body.values)))
    # By tree.
    is_broken = np.zeros(trees.leaf_tree[-1] + 1, dtype=bool)

    def suspect_leaves(region: Region) -> Ints:
        """The leaves in the box that give the outcome, in trees that have kept the rule so far."""
        budget.check_time()
        leaves = leaves_with_outcome[~is_broken[trees.leaf_tree[leaves_with_outcome]]]
        for index, live in enumerate(region.box):
            tests, inverse = np.unique(trees.leaf_tests[index, leaves], return_inverse=True)
            can_pass = passing_table(trees, tests, pieces[index].cells)[:, live].any(axis=1)
            leaves = leaves[np.take(can_pass, inverse)]
        return leaves

    def is_open(region: Region) -> bool:
        return len(suspect_leaves(region)) > 0

    def is_reached(leaf: int, region: Region) -> bool:
        """Whether the relations allow a row in a leaf that overlaps the region's box."""
        for index in region.related_indices:
            (live,) = passing_table(trees, trees.leaf_tests[index, [leaf]], pieces[index].cells)
            region = region.within(index, live)
        return may_have_rows(pieces, region, budget)

    for region in regions_where(bound.logic, pieces, whole_domain(pieces), is_open):
        for leaf in suspect_leaves(region):
            tree = trees.leaf_tree[leaf]
            if not is_broken[tree]:
                is_broken[tree] = is_reached(leaf, region)
    if budget.doubt:
        return None
    return int((~is_broken).sum()), len(is_broken)


def _leaf_decisions(body: TreeSum, head: Head, decision_rule: DecisionRule) -> Reading:
    """What each leaf decides by itself."""
    if head.kind == "value":
        return Reading(body.values[:, 0])
    if decision_rule.cut_off is None:
        return Reading(predicted=body.values.argmax(axis=1))
    totals = body.values.sum(axis=1, keepdims=True).clip(1e-300)
    return Reading(decision_rule.cut_off_probability(body.values / totals))
