"""Binding each rule to a model, and refusing a rule that does not fit it."""

from collections.abc import Sequence

import numpy as np

from evenhand.analyses.rules.binder import Binder
from evenhand.analyses.rules.bound_rules import BoundOutcomeRule, BoundPairRule, BoundRule
from evenhand.analyses.rules.formulas import Node, OutcomeRule, PairRule, Rule, refusal
from evenhand.analyses.rules.logic import (
    Gate,
    Logic,
    Relation,
    Variable,
    moved_to,
    negation,
    present,
)
from evenhand.analyses.rules.proof_context import ProofContext
from evenhand.data.schema import Feature
from evenhand.data.values import natural_order
from evenhand.errors import listing
from evenhand.records import Bools


def bind_rules(rules: Sequence[Rule], context: ProofContext) -> list[BoundRule]:
    """Bind each rule to the model's features.

    All are bound at once, so that a mistake in any is named before the first is searched.
    """
    return [_bind(rule, context) for rule in rules]


def _bind(rule: Rule, context: ProofContext) -> BoundRule:
    known_names = [*context.schema.names, *context.subject.frame.columns]
    binder = Binder(context.schema, rule.name, known_names)
    if isinstance(rule, OutcomeRule):
        logic = negation(binder.bind(rule.formula))
        goal = context.goal_named(rule.outcome, rule.name)
        return BoundOutcomeRule(rule, context, logic, goal)
    index = binder.index_of(rule.feature, "feature")
    followers = _followers(rule, index, context)
    if rule.feature in context.schema.features[index].hot_columns:
        one_hot_set = context.schema.names[index]
        problem = f"'{rule.feature}' cannot change alone. Name its one-hot set, '{one_hot_set}'."
        raise refusal(rule.name, "feature", problem)
    changes = _changes_meant(rule, index, context, binder)
    return BoundPairRule(rule, context, changes, index, _scored_classes(rule, context), followers)


def _followers(rule: PairRule, index: int, context: ProofContext) -> tuple[str, ...]:
    """The model's other features that the rule's feature determines in the data.

    The rule is refused if the model reads the feature only through them.
    """
    if not context.has_data:
        # Made-up rows say nothing of which columns determine which.
        return ()
    indices = context.subject.indices_of(rule.feature)
    followers = tuple(context.schema.names[other] for other in indices if other != index)
    if followers and index not in indices:
        advice = "Name that column." if len(followers) == 1 else "Write a rule for each."
        problem = f"the model reads '{rule.feature}' as {listing(followers)}. {advice}"
        raise refusal(rule.name, "feature", problem)
    return followers


def _changes_meant(rule: PairRule, index: int, context: ProofContext, binder: Binder) -> Gate:
    """The condition on a pair that its change is one that the rule speaks of."""
    after_index = len(context.schema.features)
    parts: list[Logic] = [present(index), present(after_index)]
    if rule.entering is not None:
        inside = binder.bind(rule.entering)
        parts += [negation(inside), moved_to(inside, after_index)]
    elif rule.is_increase:
        _require_order(rule, context.schema.features[index])
        variables = {"before": Variable(index), "after": Variable(after_index)}
        sides = tuple(Node("ArithmeticVariable", name=name) for name in variables)
        parts.append(Relation(Node("<", sides), variables))
    return Gate("and", tuple(parts))


def _require_order(rule: PairRule, feature: Feature) -> None:
    is_numbered = not feature.hot_columns and not any(map(_is_word, feature.categories))
    if not (feature.ordered or is_numbered):
        raise refusal(
            rule.name,
            "feature",
            f"'{rule.feature}' has no order, so none of it is higher. Say which values it is "
            "'entering', or in an audit give its 'order' under 'features'.",
            f"'{rule.feature}' has no order, so none of it is higher. Give a condition that the "
            "change makes true, or fill in its 'Order, lowest first' on Set up.",
        )


def _is_word(level: object) -> bool:
    """Whether a category is neither a number nor true or false."""
    sorts_as_word = natural_order(level)[0]
    return sorts_as_word and not isinstance(level, bool | np.bool_)


def _scored_classes(rule: PairRule, context: ProofContext) -> Bools:
    """The classes whose score the rule means. It is refused if that cannot be told."""
    decision_rule = context.decision_rule
    if rule.never == "changes_decision":
        if decision_rule.task == "regression" and decision_rule.cut_off is None:
            problem = "a model that predicts a number decides nothing without a cut-off."
            raise refusal(rule.name, "never", problem)
    elif decision_rule.classes:
        if rule.outcome is not None:
            return context.classes_named(rule.outcome, rule.name)
        if not decision_rule.favourable:
            problem = "say whose score is meant, with 'outcome' or a favourable class."
            in_form = "choose the favourable outcome on Set up, to say whose score is meant."
            raise refusal(rule.name, "", problem, in_form)
    return decision_rule.favourable_mask
