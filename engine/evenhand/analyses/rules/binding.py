"""Binding each rule to a model, and refusing a rule that does not fit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.analyses.rules.binder import Binder
from evenhand.analyses.rules.bound_rules import Claim, OutcomeClaim, PairClaim
from evenhand.analyses.rules.formulas import Node, PairRule, Spec, Specification, refusal
from evenhand.analyses.rules.logic import Gate, Logic, Relation, Variable, negation, present
from evenhand.analyses.rules.proof_context import ProofContext
from evenhand.data.schema import Feature
from evenhand.data.values import natural_order
from evenhand.errors import listing
from evenhand.records import Bools


def bind_claims(specs: Sequence[Spec], setting: ProofContext) -> list[tuple[Spec, Claim]]:
    """All at once, so that a mistake in any rule is named before the first is searched."""
    return [(spec, _bind(spec, setting)) for spec in specs]


def _bind(spec: Spec, setting: ProofContext) -> Claim:
    binder = Binder(
        setting.schema, spec.name, [*setting.schema.names, *setting.subject.frame.columns]
    )
    if isinstance(spec, Specification):
        return OutcomeClaim(
            setting,
            negation(binder.bind(spec.formula)),
            setting.goal_named(spec.outcome, spec.name),
        )
    place, twin = binder.place_of(spec.feature, "feature"), len(setting.schema.features)
    # Made-up rows say nothing of which columns determine which.
    places = setting.subject.indices_of(spec.feature) if setting.has_data else ()
    followers = tuple(setting.schema.names[other] for other in places if other != place)
    if followers and place not in places:
        advice = "Name that column." if len(followers) == 1 else "Write a rule for each."
        raise refusal(
            spec.name,
            "feature",
            f"the model reads '{spec.feature}' as {listing(followers)}. {advice}",
        )
    if spec.feature in setting.schema.features[place].hot_columns:
        raise refusal(
            spec.name,
            "feature",
            f"'{spec.feature}' cannot change alone. Name its one-hot set, "
            f"'{setting.schema.names[place]}'.",
        )
    parts: list[Logic] = [present(place), present(twin)]
    if spec.entering is not None:
        inside = binder.bind(spec.entering)
        parts += [negation(inside), _moved(inside, twin)]
    elif spec.is_increase:
        _require_order(spec, setting.schema.features[place])
        sides = tuple(Node("ArithmeticVariable", name=name) for name in ("before", "after"))
        parts.append(
            Relation(Node("<", sides), {"before": Variable(place), "after": Variable(twin)})
        )
    logic = Gate("and", tuple(parts))
    return PairClaim(setting, logic, spec, place, _scored(spec, setting), followers)


def _require_order(spec: PairRule, feature: Feature) -> None:
    is_numbered = not feature.hot_columns and not any(
        natural_order(level)[0] and not isinstance(level, bool | np.bool_)
        for level in feature.categories
    )
    if not (feature.ordered or is_numbered):
        raise refusal(
            spec.name,
            "feature",
            f"'{spec.feature}' has no order, so none of it is higher. Say which values it is "
            "'entering', or in an audit give its 'order' under 'features'.",
        )


def _scored(spec: PairRule, setting: ProofContext) -> Bools:
    rule = setting.subject.rule
    if spec.never == "changes_decision":
        if rule.task == "regression" and rule.cut_off is None:
            raise refusal(
                spec.name,
                "never",
                "a model that predicts a number decides nothing without a cut-off.",
            )
        return rule.favourable_mask
    if spec.outcome is not None and rule.classes:
        return setting.classes_named(spec.outcome, spec.name)
    if rule.classes and not rule.favourable:
        raise refusal(
            spec.name, "", "say whose score is meant, with 'outcome' or a favourable class."
        )
    return rule.favourable_mask


def _moved(logic: Logic, place: int) -> Logic:
    """A condition on one feature, for the feature at another place."""
    if isinstance(logic, Gate):
        return Gate(logic.kind, tuple(_moved(part, place) for part in logic.parts))
    if isinstance(logic, Relation):
        return Relation(
            logic.comparison,
            {name: replace(one, place=place) for name, one in logic.variables.items()},
        )
    return logic if isinstance(logic, bool) else replace(logic, place=place)
