"""What a search that found no counterexample has not shown, and when its proof says little."""

import contextlib
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.bound_rules import (
    BoundOutcomeRule,
    BoundPairRule,
    BoundRule,
    budget_for,
)
from evenhand.analyses.rules.budget import OutOfTimeError
from evenhand.analyses.rules.prover import counterexample
from evenhand.analyses.rules.regions import Region, cut_up, regions_where, whole_domain
from evenhand.analyses.rules.solver import may_have_rows
from evenhand.exact.form import Lowered, TreeSum
from evenhand.models.blackbox import ModelError
from evenhand.text.wording import count, series

# Some of the fields of a RuleResult.
ResultFields: TypeAlias = dict[str, Any]


def domain_alone(bound: BoundRule, seconds: float) -> ResultFields:
    """A proof that needs no model, if nothing in the domain could break the rule.

    If time runs out first, the fields are what any other proof must then disclose.
    """
    named = _named_indices(bound)
    axes = [axis for index, axis in enumerate(bound.context.proved_axes) if index in named]
    try:
        if any(axis.infinities for axis in axes) or _could_be_broken(bound, seconds):
            return {}
    except OutOfTimeError:
        reason = "time ran out before it was known whether the domain alone makes it true"
        return {"reason": reason, "is_timed_out": True}
    is_pair = isinstance(bound, BoundPairRule)
    inputs = bound.context.subject.schema
    names_no_input = all(inputs.index_of(name) is None for name in bound.rule.names)
    return {
        "verdict": "proved",
        "reason": _domain_alone_in_words(axes, is_pair),
        "is_true_of_domain": True,
        "is_vacuous": names_no_input or is_pair,
    }


def _domain_alone_in_words(axes: list[Axis], is_pair: bool) -> str:
    text = "it is true of the domain alone"
    if is_pair:
        text = f"the domain holds no such change, so {text}"
    if axes:
        ranges = "; ".join(f"{axis.feature.name}: {axis.in_words()}" for axis in axes)
        text += f" ({ranges})"
    return f"{text}. Any model would keep it there, and nothing is shown about other values"


def _named_indices(bound: BoundRule) -> set[int | None]:
    """The indices of the features that the rule names."""
    return {bound.context.schema.index_of(name) for name in bound.rule.names}


def _could_be_broken(bound: BoundRule, seconds: float) -> bool:
    """Whether the domain may hold a row at which some model would break the rule."""
    if isinstance(bound, BoundPairRule):
        axis = bound.axes[bound.index]
        if axis.low == axis.high and not axis.has_missing:
            return False
    budget = budget_for(bound, seconds)
    pieces = cut_up(bound.axes, None, bound.logic)

    def is_open(region: Region) -> bool:
        budget.check_time()
        return may_have_rows(pieces, region, budget)

    regions = regions_where(bound.logic, pieces, whole_domain(pieces), is_open)
    return any(map(is_open, regions)) or budget.doubt is not None


def left_uncovered(bound: BoundRule, lowered: Lowered) -> str | None:
    """Why a search of the whole domain is still no proof of what the rule says."""
    if isinstance(bound, BoundPairRule) and bound.followers:
        return (
            f"it holds when {bound.rule.feature} changes alone, but the model also reads "
            f"{series(bound.followers)}, which would change with it"
        )
    named = _named_indices(bound)
    infinite = [
        axis.feature.name
        for index, axis in enumerate(bound.context.axes)
        if axis.infinities and (index in named or _tells_infinity_apart(lowered, index, axis))
    ]
    if infinite:
        return (
            f"it holds for finite values, but the data has infinite ones in {series(infinite)}, "
            "which the proof does not cover"
        )
    return None


def _tells_infinity_apart(lowered: Lowered, index: int, axis: Axis) -> bool:
    """Whether the model may treat an infinite value otherwise than the nearest finite one."""
    if not isinstance(lowered.body, TreeSum):
        return True
    stand_ins = np.array(axis.infinities)
    nearest_finite = stand_ins.clip(axis.low, axis.high)
    cells = lowered.cells[index]
    return bool((cells.locate(stand_ins) != cells.locate(nearest_finite)).any())


def weakness(bound: BoundRule, lowered: Lowered, seconds: float) -> ResultFields:
    """Why a proof says less than it seems to, if it does."""
    if isinstance(bound, BoundOutcomeRule):
        return _unreached_outcome(bound, lowered, seconds)
    if not bound.is_about_an_input:
        return unread_feature(bound)
    reasons = []
    if held := _tied_inputs_in_words(bound):
        reasons.append(f"it holds when {bound.rule.feature} changes alone, but {held}")
    if rows := bound.rows_broken_by_a_gap():
        reasons.append(
            f"it holds between values of {bound.rule.feature}, but a change to or from a missing "
            f"value, which it does not cover, has that effect on {count(rows, 'row')}"
        )
    return {"reason": "; and ".join(reasons)} if reasons else {}


def unread_feature(bound: BoundPairRule) -> ResultFields:
    """The proof of a rule about a column that never reaches the model's answer."""
    reason = (
        f"the model does not read {bound.rule.feature}, so this holds by construction and is no "
        "evidence of fairness"
    )
    if held := _tied_inputs_in_words(bound):
        reason = f"it holds only because {bound.rule.feature} itself is no input: {held}"
    return {"verdict": "proved", "reason": reason, "is_vacuous": True}


def _tied_inputs_in_words(bound: BoundPairRule) -> str | None:
    """A clause on the inputs that the rule holds fixed, though they go with its feature."""
    if not bound.context.has_data:
        return None
    subject = bound.context.subject
    tied = subject.attributes.tied_inputs(bound.rule.feature)
    read = [column for column in tied if subject.schema.index_of(column) is not None]
    if not read:
        return None
    return (
        f"the model reads {series(read, 20)}, which the rule holds fixed and which may be made "
        f"from {bound.rule.feature} or all but give it away"
    )


def _unreached_outcome(bound: BoundOutcomeRule, lowered: Lowered, seconds: float) -> ResultFields:
    """The caveat for a rule about an outcome that no input is known to get."""
    context = bound.context
    if bound.is_outcome(context.readings, len(context.matrix)).any():
        return {}
    # Any row with the outcome is a counterexample to this.
    never_the_outcome = replace(bound, logic=True)
    budget = budget_for(never_the_outcome, seconds)
    with contextlib.suppress(OutOfTimeError, ModelError):
        if counterexample(never_the_outcome, lowered, budget) is not None:
            return {}
        if budget.doubt is None:
            reason = "the model never gives this outcome in the domain, so the proof is vacuous"
            return {"reason": reason, "is_vacuous": True}
    reason = "no input with this outcome was found, so the proof may be vacuous"
    return {"reason": reason, "is_timed_out": budget.is_over}
