"""Deciding a rule on the lowered form: a confirmed counterexample, or none anywhere."""

from evenhand.analyses.rules.bound_rules import BoundOutcomeRule, BoundRule
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.decision_changes import find_decision_change
from evenhand.analyses.rules.regions import cut_up, whole_domain
from evenhand.analyses.rules.score_changes import find_score_change
from evenhand.analyses.rules.searches import first_counterexample, search_for
from evenhand.exact.form import Lowered
from evenhand.records import Floats


def counterexample(bound: BoundRule, lowered: Lowered, budget: SearchBudget) -> Floats | None:
    """A row or a pair that breaks the rule. None is a proof, unless the budget has a doubt."""
    if isinstance(bound, BoundOutcomeRule):
        return _find_outcome(bound, lowered, budget)
    if bound.rule.never == "changes_decision":
        return find_decision_change(bound, lowered, budget)
    return find_score_change(bound, lowered, budget)


def _find_outcome(bound: BoundOutcomeRule, lowered: Lowered, budget: SearchBudget) -> Floats | None:
    """A row that gets the rule's outcome although its formula is false."""
    pieces = cut_up(bound.axes, lowered.cells, bound.logic)
    searches = (
        search_for(conditions, lowered.body, lowered.cells, pieces, budget)
        for conditions in bound.context.ways_to(bound.goal)
    )
    return first_counterexample(searches, bound.logic, pieces, [whole_domain(pieces)])
