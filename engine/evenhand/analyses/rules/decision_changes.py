"""Searching for a pair of rows that differ in one feature and get different decisions.

The two rows are searched as one, in a model that gives both rows' scores side by side.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.linalg import block_diag

from evenhand.analyses.rules.bound_rules import BoundPairRule
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.in_sums import is_idle
from evenhand.analyses.rules.pair_trees import pair_cells, pair_trees
from evenhand.analyses.rules.proof_context import goal_of_classes, goal_of_side
from evenhand.analyses.rules.regions import cut_up, whole_domain
from evenhand.analyses.rules.searches import first_counterexample, search_for
from evenhand.exact.conditions import LinearConditions
from evenhand.exact.form import FeatureSum, Lowered, TreeSum
from evenhand.records import Floats
from evenhand.search.goals import Goals


def find_decision_change(
    bound: BoundPairRule, lowered: Lowered, budget: SearchBudget
) -> Floats | None:
    """A pair whose change, of a kind that the rule speaks of, changes the decision."""
    body = _body_of_pairs(lowered, bound.index, budget)
    if body is None:
        return None
    cells = pair_cells(lowered.cells, bound.index)
    pieces = cut_up(bound.axes, cells, bound.logic)
    searches = (
        search_for(conditions, body, cells, pieces, budget) for conditions in _ways_to_differ(bound)
    )
    return first_counterexample(searches, bound.logic, pieces, [whole_domain(pieces)])


def _body_of_pairs(
    lowered: Lowered, index: int, budget: SearchBudget
) -> TreeSum | FeatureSum | None:
    """A body that gives a pair's scores before the change, then after. None if they are equal."""
    body = lowered.body
    if isinstance(body, FeatureSum):
        return None if is_idle(body, index) else _sum_of_pairs(body, index)
    pairs = pair_trees(body.trees, lowered.cells, index, budget, needs_scores=True)
    before = body.values[pairs.first_leaves]
    after = body.values[pairs.second_leaves]
    if (before == after).all():
        return None
    rounding = np.maximum(body.rounding[pairs.first_leaves], body.rounding[pairs.second_leaves])
    return TreeSum(pairs.trees, np.c_[before, after], rounding)


def _sum_of_pairs(body: FeatureSum, index: int) -> FeatureSum:
    """A sum in which the changed feature adds only to the first row, and a copy to the second."""
    changed_table = body.tables[index]
    tables = [np.c_[table, table] for table in body.tables]
    tables[index] = np.c_[changed_table, 0 * changed_table]
    tables.append(np.c_[0 * changed_table, changed_table])

    changed_slopes = body.slopes[index]
    slopes = np.c_[body.slopes, body.slopes]
    slopes[index] = np.r_[changed_slopes, 0 * changed_slopes]
    slopes = np.vstack([slopes, np.r_[0 * changed_slopes, changed_slopes]])
    return replace(body, tables=tables, slopes=slopes)


def _ways_to_differ(bound: BoundPairRule) -> Iterator[LinearConditions]:
    """The sets of conditions on a pair's scores under which its decisions differ."""
    ways_to = bound.context.ways_to
    for goal_before, goal_after in _opposed_goals(bound):
        for before, after in product(ways_to(goal_before), ways_to(goal_after)):
            yield LinearConditions(
                block_diag(before.weights, after.weights),
                np.c_[before.possible, after.possible],
                np.c_[before.certain, after.certain],
            )


def _opposed_goals(bound: BoundPairRule) -> list[tuple[Goals, Goals]]:
    """The goal of getting each decision, paired with that of getting any other."""
    decision_rule = bound.context.decision_rule
    if decision_rule.cut_off is not None:
        declined = goal_of_side(decision_rule, is_approval=False)
        approved = goal_of_side(decision_rule, is_approval=True)
        goals = [(declined, approved), (approved, declined)]
    else:
        if decision_rule.favourable:
            decisions = [decision_rule.favourable_mask, ~decision_rule.favourable_mask]
        else:
            decisions = list(np.eye(len(decision_rule.classes), dtype=bool))
        goals = [(goal_of_classes(classes), goal_of_classes(~classes)) for classes in decisions]
    if bound.rule.entering is not None:
        return goals
    # Any change can also be made backwards, so a change from the last decision is covered.
    return goals[:-1]
